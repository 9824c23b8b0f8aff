// The folder that the pages describe: agents, skills and MCP servers differ from one project to the next.

import { signal } from "@preact/signals";
import { ChevronDown, Folder } from "lucide";
import { useLair } from "../client/context";
import { folderName, isRoot } from "../ui/format";
import { Icon } from "../ui/Icon";

const chosen = signal(".");

export function useWorkspace(): string {
  return useLair().host.workspace ?? chosen.value;
}

export function chooseWorkspace(folder: string): void {
  chosen.value = folder;
}

/** Offers the root, and each folder that a session works in. */
export function WorkspacePicker() {
  const { client, host } = useLair();
  const used = (client.sessions.value ?? []).map(({ workspace }) => workspace).concat(chosen.value);
  const folders = [...new Set(used)].filter((folder) => !isRoot(folder)).sort();
  if (host.workspace !== undefined || folders.length === 0) return null;
  return (
    <span class="picker">
      <Icon of={Folder} />
      <span class="clip" aria-hidden="true">
        {folderName(chosen.value)}
      </span>
      <Icon of={ChevronDown} />
      <select
        aria-label="Folder"
        value={chosen.value}
        onChange={(event) => chooseWorkspace(event.currentTarget.value)}
      >
        {[".", ...folders].map((folder) => (
          <option key={folder} value={folder}>
            {folderName(folder)}
          </option>
        ))}
      </select>
    </span>
  );
}
