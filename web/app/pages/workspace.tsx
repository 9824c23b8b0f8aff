// The folder that the pages describe: agents, skills and MCP servers differ from one project to the next.

import { Folder } from "lucide";
import { useFolders } from "../chat/folders";
import { useLair } from "../client/context";
import { folderName, isRoot } from "../ui/format";
import { Picker } from "../ui/forms";
import { storedSignal } from "../ui/storage";

const chosen = storedSignal("workspace", "sessionStorage");

export function useWorkspace(): string {
  return useLair().host.workspace ?? (chosen.value || ".");
}

export function chooseWorkspace(folder: string): void {
  chosen.value = folder;
}

/** Offers the folders in the root, those in the chosen one, and each that a session works in. */
export function WorkspacePicker() {
  const { client, host } = useLair();
  const workspace = useWorkspace();
  const used = (client.sessions.value ?? []).map(({ workspace }) => workspace);
  const all = [...useFolders("."), ...useFolders(workspace), ...used, workspace];
  const folders = [...new Set(all)].filter((folder) => !isRoot(folder)).sort(Intl.Collator().compare);
  if (host.workspace !== undefined || folders.length === 0) return null;
  return (
    <Picker icon={Folder} text={folderName(workspace)}>
      <select
        aria-label="Folder"
        value={workspace}
        onChange={(event) => chooseWorkspace(event.currentTarget.value)}
      >
        {[".", ...folders].map((folder) => (
          <option key={folder} value={folder}>
            {folderName(folder)}
          </option>
        ))}
      </select>
    </Picker>
  );
}
