import type { Api } from "../client/api";
import { Dialog } from "../ui/Dialog";
import { openDialog, toast } from "../ui/overlays";
import { Callout } from "../ui/parts";

/** Undoes or redoes a turn, and says what that did. What it had to leave alone stays on view until it is read. */
export async function rewind(api: Api, id: string, direction: "undo" | "redo"): Promise<void> {
  const { changes, warnings } = await api.post(`/sessions/{id}/${direction}`, { id });
  const title = direction === "undo" ? "Undid the turn" : "Redid the turn";
  if (warnings.length === 0) return toast([title, ...changes].join("\n"));
  openDialog(
    <Dialog title={`${title}, in part`}>
      <div class="stack">
        <Callout tone="warn">{warnings.join("\n")}</Callout>
        <pre class="plain">{changes.join("\n")}</pre>
      </div>
    </Dialog>,
  );
}
