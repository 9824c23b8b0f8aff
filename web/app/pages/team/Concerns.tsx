// What speaks against merging a run as it is.

import { Callout } from "../../ui/parts";
import type { Run } from "./live";
import { missing } from "./states";
import { flagged, isTestChange, Listing } from "./words";

export const flagsOnlyTests = (run: Run) => run.tasks.every(({ flags }) => flags.every(isTestChange));

export function Flags({ run }: { run: Run }) {
  const lines = run.tasks.flatMap(({ id, flags }) => flags.map((flag) => `The task ${id} ${flagged(flag)}`));
  const cause = flagsOnlyTests(run) ? "Tests were changed" : "Work of yours was dropped";
  return <Listing tone="warn" title={`${cause}, and a merge needs your yes`} lines={lines} />;
}

export function Gaps({ run }: { run: Run }) {
  if (run.final_review && !run.final_review.review) {
    return <Callout tone="warn">The reviewer gave no verdict on the specification as a whole.</Callout>;
  }
  return (
    <Listing tone="warn" title="The reviewer finds this missing of the specification" lines={missing(run)} />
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
  return <Listing tone="warn" lines={lines} />;
}
