// The one step that changes the user's files: what it would meet, the question, and the way to stop it.

import { useRef, useState } from "preact/hooks";
import { ApiError } from "../../client/api";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import { FormDialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import type { Fields } from "../../ui/forms";
import { openDialog, toast } from "../../ui/overlays";
import { Callout, Loaded } from "../../ui/parts";
import { TestChanges } from "./Changes";
import { Doubts, Flags, flagsOnlyTests, Gaps } from "./Concerns";
import { type Outlook, type Run, useOutlook, useRun } from "./live";
import { Busy } from "./words";

const REPEAT_MS = 200;

export const cancelMerge = ({ api }: Client, { id }: Run) => api.delete("/teams/runs/{id}/merge", { id });

export const openMerge = (run: Run) => openDialog(<MergeDialog opened={run} />);

/** It follows the run, so that the version which the user agrees to is the one that they see. */
function MergeDialog({ opened }: { opened: Run }) {
  const run = useRun(opened.id).data ?? opened;
  const outlook = useOutlook(run);
  const into = outlook.data?.into;
  const { phase, start, abort } = useMerge(run);
  const flagged = run.tasks.filter(({ flags }) => flags.length > 0);
  async function merge(field: Fields) {
    await start(into, Boolean(field("accept"))).catch((error) => {
      outlook.reload();
      throw error;
    });
  }
  return (
    <FormDialog
      title={into ? `Merge ${run.branch} into ${into}?` : `Merge ${run.branch}?`}
      action="Merge"
      isWide={flagged.length > 0}
      isDisabled={!into}
      onSubmit={merge}
      onAbort={abort}
    >
      {!run.is_live && (
        <Loaded from={outlook}>{(found) => found && <Prospect run={run} outlook={found} />}</Loaded>
      )}
      <Gaps run={run} />
      <Doubts run={run} />
      <Flags run={run} />
      {flagged.map((task) => (
        <TestChanges key={task.id} run={run} task={task} />
      ))}
      {flagged.length > 0 && (
        <label class="row" key={run.tip}>
          <input type="checkbox" name="accept" required /> I accept these changes
          {flagsOnlyTests(run) && " to tests"}
        </label>
      )}
      {phase && (
        <p class="team-status" role="status">
          <Busy />{" "}
          {phase === "cancelling" ? "Cancelling the merge." : "Merging. If you close this, it goes on."}
        </p>
      )}
    </FormDialog>
  );
}

function Prospect({ run, outlook: { into, moved, skipped } }: { run: Run; outlook: Outlook }) {
  const { tally, branch, state } = run;
  if (!into) return <Callout tone="warn">Check out the branch that {branch} should be merged into.</Callout>;
  const warnings = [
    state === "spec_changed" && "This work is for the specification as it was before its edit.",
    (state === "tests_failing" || run.unexcused.length > 0) && "The check still fails on this work.",
    skipped,
  ];
  return (
    <>
      <p>
        {tally.landed} of {plural(tally.total, "task")} landed. Their work goes into <code>{into}</code>, and
        so into your files. {moved}
      </p>
      {warnings.map(
        (text) =>
          text && (
            <Callout key={text} tone="warn">
              {text}
            </Callout>
          ),
      )}
    </>
  );
}

function useMerge(run: Run) {
  const { client } = useLair();
  const { id, version, branch } = run;
  const [phase, setPhase] = useState<"merging" | "cancelling">();
  const attempt = useRef({ isOver: true, isCancelled: false });

  async function merge(target: Outlook["into"], accept_changed_tests: boolean) {
    const { into } = await client.api.get("/teams/runs/{id}/merge", { id });
    if (into !== target) throw new Error(`Nothing was merged: ${target} is no longer checked out.`);
    if (attempt.current.isCancelled) return "The merge was cancelled.";
    const merged = await client.api.post("/teams/runs/{id}/merge", { id, version, accept_changed_tests });
    if (!merged.has_moved) return `${merged.into} has all of ${branch} already.`;
    return `${attempt.current.isCancelled ? "It was too late to cancel. " : ""}Merged ${branch} into ${merged.into}.`;
  }

  async function start(target: Outlook["into"], acceptsChangedTests: boolean) {
    attempt.current = { isOver: false, isCancelled: false };
    setPhase("merging");
    try {
      toast(await merge(target, acceptsChangedTests));
    } catch (error) {
      if (!(error instanceof ApiError && error.reason === "cancelled")) throw error;
      toast("The merge was cancelled.");
    } finally {
      attempt.current.isOver = true;
      setPhase(undefined);
    }
  }

  /** The order may reach the server before the merge has begun there, so it is given until that has ended. */
  async function abort() {
    const { current } = attempt;
    if (current.isCancelled) return;
    current.isCancelled = true;
    setPhase("cancelling");
    while (!current.isOver) {
      // If the server is gone, the merge's own request fails and says so.
      await cancelMerge(client, run).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, REPEAT_MS));
    }
  }

  return { phase, start, abort };
}
