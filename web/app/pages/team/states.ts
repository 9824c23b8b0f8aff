// What is true of a run and its tasks, in a word or two.

import type { Schemas } from "../../client/types";
import type { Tone } from "../../ui/parts";
import type { ListedRun, Run, TaskStatus } from "./live";

type Standing = [label: string, tone: Tone | undefined];

const RUN_STATES: Record<ListedRun["state"], Standing> = {
  draft: ["Not started", undefined],
  surveying: ["Surveying", "accent"],
  planning: ["Planning", "accent"],
  review: ["Waits for your review", "warn"],
  running: ["Building", "accent"],
  paused: ["Paused", "warn"],
  spec_changed: ["Specification edited", "warn"],
  over_budget: ["Over budget", "bad"],
  interrupted: ["Stopped", "warn"],
  asking: ["Waits for your answer", "warn"],
  tests_failing: ["Tests still fail", "warn"],
  done: ["Ready to merge", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", undefined],
  merged: ["Merged", "good"],
};

/** In the order of the list of tasks: first those that need the user. */
const TASK_STATES: Record<TaskStatus["state"], Standing> = {
  asking: ["Asks you", "warn"],
  failed: ["Failed", "bad"],
  planning: ["Planning", "accent"],
  working: ["Working", "accent"],
  verifying: ["Verifying", "accent"],
  reviewing: ["In review", "accent"],
  queued: ["In the queue", "warn"],
  blocked: ["Blocked", undefined],
  pending: ["Waiting", undefined],
  landed: ["Landed", "good"],
};

export const VERDICTS: Record<Schemas["Verdict"], string> = {
  proven: "Proven",
  passes: "Passes",
  no_tests: "No tests",
  tests_changed: "Tests changed",
  unproven: "Unproven",
  failed: "Failed",
};

export const isAtWork = ({ state }: ListedRun) => ["surveying", "planning", "running"].includes(state);

export const isClosed = ({ state }: ListedRun) => state === "merged" || state === "cancelled";

/** While a run is at work, its `reason` is the outage that it waits out. */
export const isHeldUp = (run: ListedRun) => isAtWork(run) && Boolean(run.reason);

export const needsUser = (run: Run, { state }: TaskStatus) =>
  !isClosed(run) && (state === "asking" || state === "failed");

export const urgency = ({ state }: TaskStatus) => Object.keys(TASK_STATES).indexOf(state);

/** What the last reviewer finds missing of the specification. */
export function missing({ final_review }: Run): string[] {
  const review = final_review?.review;
  return review && !review.is_accepted ? review.reasons : [];
}

export function runStanding(run: ListedRun | Run): Standing {
  if (isHeldUp(run)) return ["Waits for the provider", "warn"];
  if ("tasks" in run && run.is_merging) return ["Merging", "accent"];
  if ("tasks" in run && run.state === "done" && missing(run).length > 0)
    return ["Specification not met", "warn"];
  return RUN_STATES[run.state];
}

/** A task waits only for something that is going to happen. */
export function taskStanding(run: Run, { state, attempts }: TaskStatus): Standing {
  if (state === "landed" || state === "failed") return TASK_STATES[state];
  if (run.state === "cancelled") return [attempts > 0 ? "Cancelled" : "Never started", undefined];
  if (run.state === "spec_changed") return ["Of the old plan", undefined];
  if (state !== "pending" || isAtWork(run)) return TASK_STATES[state];
  return [attempts > 0 ? "Stopped" : "Not started", undefined];
}
