import { useState } from "preact/hooks";
import type { Api } from "../../client/api";
import type { Schemas } from "../../client/types";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { openDialog, toast } from "../../ui/overlays";
import { Callout } from "../../ui/parts";
import { DoubtfulFiles } from "./DoubtfulFiles";

/** Takes back the last turn. It first asks about the files that may be the user's work. */
export async function undo(api: Api, id: string): Promise<void> {
  const undoExcept = async (keep: string[]) =>
    report("Undid the turn", await api.post("/sessions/{id}/undo", { id, body: { keep } }));
  const { doubtful } = await api.get("/sessions/{id}/undo", { id });
  if (doubtful.length === 0) return undoExcept([]);
  openDialog(<AskFirst files={doubtful} undoExcept={undoExcept} />);
}

export async function redo(api: Api, id: string): Promise<void> {
  report("Redid the turn", await api.post("/sessions/{id}/redo", { id }));
}

function AskFirst({ files, undoExcept }: { files: string[]; undoExcept(keep: string[]): Promise<void> }) {
  const [kept, setKept] = useState<string[]>([]);
  return (
    <FormDialog title="Undo these files too?" action="Undo the turn" onSubmit={() => undoExcept(kept)}>
      <DoubtfulFiles files={files} kept={kept} onChange={setKept} />
    </FormDialog>
  );
}

/** Reports the outcome. Warnings about files that were left alone stay on view until they are dismissed. */
export function report(title: string, { changes, warnings }: Schemas["Rewind"]): void {
  if (warnings.length === 0) {
    toast([title, ...changes].join("\n"));
    return;
  }
  const dialog = (
    <Dialog title={`${title}, in part`}>
      <div class="stack">
        <Callout tone="warn">{warnings.join("\n")}</Callout>
        <pre class="plain">{changes.join("\n")}</pre>
      </div>
    </Dialog>
  );
  // It waits until the form that asked has closed.
  setTimeout(() => openDialog(dialog));
}
