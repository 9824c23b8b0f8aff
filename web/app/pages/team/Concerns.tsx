// What speaks against merging a run as it is.

import { Callout } from "../../ui/parts";
import type { Run } from "./live";
import { missing } from "./states";
import { flagged, isTestChange, Lines } from "./words";

export const flagsOnlyTests = (run: Run) => run.tasks.every(({ flags }) => flags.every(isTestChange));

export function Flags({ run }: { run: Run }) {
  const lines = run.tasks.flatMap(({ id, flags }) => flags.map((flag) => `The task ${id} ${flagged(flag)}`));
  if (lines.length === 0) return null;
  return (
    <Callout tone="warn">
      <b>
        {flagsOnlyTests(run) ? "Tests were changed" : "Work of yours was dropped"}, and a merge needs your yes
      </b>
      <Lines of={lines} />
    </Callout>
  );
}

export function Gaps({ run }: { run: Run }) {
  if (run.final_review && !run.final_review.review) {
    return <Callout tone="warn">The reviewer gave no verdict on the specification as a whole.</Callout>;
  }
  if (missing(run).length === 0) return null;
  return (
    <Callout tone="warn">
      <b>The reviewer finds this missing of the specification</b>
      <Lines of={missing(run)} />
    </Callout>
  );
}

/** What the branch has or lacks, though the tasks' states do not show it. */
export function Doubts({ run }: { run: Run }) {
  const lines = run.tasks.flatMap(({ id, state, steps, earlier_commits }) => {
    if (state !== "landed") {
      return earlier_commits.length > 0
        ? `The task ${id} was sent back, and the branch still has its earlier work.`
        : [];
    }
    const skipped = steps.filter(({ state }) => state === "skipped");
    return skipped.map(({ step }) => `The task ${id} skipped a step: ${step.title}`);
  });
  if (lines.length === 0) return null;
  return (
    <Callout tone="warn">
      <Lines of={lines} />
    </Callout>
  );
}
