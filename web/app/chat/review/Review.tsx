import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Session } from "../../client/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { firstLine, plural } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { closeDialog } from "../../ui/overlays";
import { Callout, Loaded } from "../../ui/parts";
import { commentsOf } from "./comments";
import { ReviewedPatch } from "./ReviewedPatch";

/** What the whole session has changed, or one of its turns. */
export function Review({ session: { id, workspace, worktree } }: { session: Session }) {
  const { client, host } = useLair();
  const [turn, setTurn] = useState("all");
  const turns = useLoad(() => client.api.get("/sessions/{id}/turns", { id })).data ?? [];
  const diff = useLoad(() => client.api.get("/sessions/{id}/diff", { id, turn }), [turn]);
  const patch = diff.data?.patch;
  const pending = commentsOf(id).value.length;
  function openInEditor(patch: string) {
    closeDialog();
    host.openDiff?.(workspace, patch);
  }
  return (
    <Dialog title="Changes" isWide>
      <div class="stack review">
        <div class="row">
          <select
            class="grow"
            aria-label="Changes of"
            value={turn}
            onChange={(event) => setTurn(event.currentTarget.value)}
          >
            <option value="all">The whole session</option>
            {turns.toReversed().map(({ number, message }) => (
              <option key={number} value={number}>
                Turn {number}: {firstLine(message).slice(0, 80)}
              </option>
            ))}
          </select>
          {patch && host.openDiff && !worktree && (
            <Button onClick={() => openInEditor(patch)}>Open in the editor</Button>
          )}
        </div>
        <Loaded key={turn} from={diff}>
          {({ patch, warnings }) => (
            <>
              {warnings.length > 0 && <Callout tone="warn">{warnings.join("\n")}</Callout>}
              {patch ? (
                <ReviewedPatch sessionId={id} patch={patch} />
              ) : (
                <p class="muted">
                  {turn === "all" ? "No turn has changed a file." : "That turn changed no file."}
                </p>
              )}
            </>
          )}
        </Loaded>
        {pending > 0 && (
          <footer class="row">
            <span class="grow">{plural(pending, "comment")} will go with your next message.</span>
            <Button class="primary" onClick={closeDialog}>
              Back to the chat
            </Button>
          </footer>
        )}
      </div>
    </Dialog>
  );
}
