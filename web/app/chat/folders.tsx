// Choosing among the folders that exist on the server.

import { useId } from "preact/hooks";
import { useLair } from "../client/context";
import { isRoot } from "../ui/format";
import { AS_TYPED, Suggestions } from "../ui/forms";
import { useLoad } from "../ui/hooks";
import { Field } from "../ui/parts";

/** The paths of the folders in `parent`. There are none while they load, or if the server refuses. */
export function useFolders(parent: string): string[] {
  const { api } = useLair().client;
  const names = useLoad(() => api.get("/folders", { workspace: parent }), [parent]).data ?? [];
  return names.map((name) => (isRoot(parent) ? name : `${parent}/${name}`));
}

/** Suggests the folders in the one that has been typed up to the last slash. */
export function FolderField({ value, onInput }: { value: string; onInput(folder: string): void }) {
  const list = useId();
  const folders = useFolders(value.replace(/\/?[^/]*$/, ""));
  return (
    <>
      <Field label="Folder" hint="Where it works, below the server's root. A missing folder is made.">
        <input
          value={value}
          list={list}
          placeholder="The root itself"
          {...AS_TYPED}
          autocapitalize="off"
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      </Field>
      <Suggestions id={list} values={folders} />
    </>
  );
}
