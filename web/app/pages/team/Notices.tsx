// What the user should know of a run, with the way on beside each thing that holds it up.

import { useLair } from "../../client/context";
import { LinkButton } from "../../ui/Button";
import { forPage, plural } from "../../ui/format";
import { Callout } from "../../ui/parts";
import { Doubts, Flags, Gaps } from "./Concerns";
import { type Run, useOutlook } from "./live";
import { Question } from "./Replies";
import { openExcuses, openSettings } from "./Settings";
import { isClosed, isHeldUp } from "./states";
import { Busy, Lines, Listing } from "./words";

export function Notices({ run }: { run: Run }) {
  const isOpen = !isClosed(run);
  return (
    <>
      <MergeNews run={run} />
      {isOpen && <Obstacle run={run} />}
      {isOpen &&
        run.tasks.map((task) => task.state === "asking" && <Question key={task.id} run={run} task={task} />)}
      {run.state === "review" && <PlanReview run={run} />}
      {isOpen && <FailingTests run={run} />}
      <Gaps run={run} />
      {run.state !== "merged" && !run.is_live && <Doubts run={run} />}
      {run.state !== "merged" && <Flags run={run} />}
      <Listing tone="info" title="Flaky: these failed, and then passed on the same files" lines={run.flaky} />
      <Notes run={run} />
    </>
  );
}

function MergeNews({ run }: { run: Run }) {
  const { merged, merge_failure, branch } = run;
  const outlook = useOutlook(run).data;
  if (run.is_merging) {
    return (
      <p class="team-status" role="status">
        <Busy /> {branch} is being merged{outlook?.into && ` into ${outlook.into}`}.
      </p>
    );
  }
  const hasMore = outlook?.into === merged?.into && !outlook?.is_merged;
  return (
    <>
      {merge_failure && <Callout tone="bad">The last merge failed: {forPage(merge_failure)}</Callout>}
      {merged && (
        <Callout tone="info">
          Merged into <code>{merged.into}</code> as <code>{merged.commit.slice(0, 8)}</code>.{" "}
          {hasMore && `${branch} has work that is not there now. `}
          {merged.skipped}
        </Callout>
      )}
      {!merged && outlook?.is_merged && (
        <Callout tone="info">
          {outlook.into} has all of {branch} already.
        </Callout>
      )}
      {outlook?.moved && <Callout tone="info">{outlook.moved}</Callout>}
    </>
  );
}

/** Why it has stopped, or what it waits for. */
function Obstacle({ run }: { run: Run }) {
  const { client } = useLair();
  const { state, reason, verify } = run;
  if (isHeldUp(run))
    return (
      <Callout tone="warn">
        {forPage(reason ?? "")}
        {"\n"}It goes on by itself, and this costs no attempt.
      </Callout>
    );
  if (state === "spec_changed") {
    return (
      <Callout tone="warn">
        The specification was edited, and this plan is for the old one. Resume the run to plan again; what has
        landed stays.
      </Callout>
    );
  }
  const isUnnamed = state === "tests_failing" && run.unexcused.length === 0;
  const text = isUnnamed ? `Every task has landed, but \`${verify}\` still fails.` : !run.is_live && reason;
  if (!text) return null;
  const wayOn =
    state === "over_budget" ? "Raise the budget" : verify ? "Open the settings" : "Set the check command";
  return (
    <Callout tone="warn">
      {forPage(text)
        .replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())
        .replace(/(?<![.!?])$/, ".")}{" "}
      <LinkButton onClick={() => openSettings(client, run)}>{wayOn}</LinkButton>
    </Callout>
  );
}

function PlanReview({ run: { open_questions } }: { run: Run }) {
  return (
    <>
      <Callout tone="info">
        Nothing is built until you approve this plan. Open a task to read or edit it.
      </Callout>
      <Listing tone="warn" title="Wyvern's open questions" lines={open_questions}>
        To approve is to accept what it assumes. Otherwise edit the task, or tell Dragon.
      </Listing>
    </>
  );
}

function FailingTests({ run }: { run: Run }) {
  const { client } = useLair();
  return (
    <Listing tone="warn" title="Still failing, as before the run" lines={run.unexcused}>
      The run is done only once they pass, or you excuse them.{" "}
      <LinkButton onClick={() => openExcuses(client, run)}>Excuse tests</LinkButton>
    </Listing>
  );
}

function Notes({ run }: { run: Run }) {
  const excused = run.failing.filter((name) => !run.unexcused.includes(name));
  const notes = [
    ...excused.map((name) => `Known failure: ${name}`),
    ...(run.state === "review" ? [] : run.open_questions.map((text) => `Open question: ${text}`)),
    ...run.notes.map(forPage),
  ];
  if (notes.length === 0) return null;
  return (
    <details class="team-notes">
      <summary>{plural(notes.length, "note")}</summary>
      <Lines of={notes} />
    </details>
  );
}
