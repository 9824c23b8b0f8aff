// The words, colours and pictures for roles and states.

import {
  Flame,
  GitMerge,
  type IconNode,
  ListChecks,
  Pickaxe,
  ScanSearch,
  Telescope,
  Waypoints,
} from "lucide";
import type { ComponentChildren } from "preact";
import type { Schemas } from "../../client/types";
import { Badge, Callout, Spinner } from "../../ui/parts";
import { type ListedRun, type Run, type TaskStatus, useIsOffline, useRun } from "./live";
import { isAtWork, runStanding, taskStanding, VERDICTS } from "./states";

export type Role = Schemas["TeamSession"]["role"] | "dragon" | "drake";

export const ROLES: Record<Role, { name: string; job: string; icon: IconNode }> = {
  dragon: { name: "Dragon", job: "requirements", icon: Flame },
  wyrm: { name: "Wyrm", job: "survey", icon: Telescope },
  wyvern: { name: "Wyvern", job: "task graph", icon: Waypoints },
  drake: { name: "Drake", job: "scheduler", icon: GitMerge },
  planner: { name: "Planner", job: "steps", icon: ListChecks },
  kobold: { name: "Kobold", job: "worker", icon: Pickaxe },
  reviewer: { name: "Reviewer", job: "judge", icon: ScanSearch },
};

export const roleName = (role: Role) => `${ROLES[role].name} (${ROLES[role].job})`;

export function RunBadge({ run }: { run: ListedRun | Run }) {
  const [label, tone] = runStanding(run);
  const isUnknown = useIsOffline() && (isAtWork(run) || tone === "accent");
  return isUnknown ? <Badge>Last seen: {label}</Badge> : <Badge tone={tone}>{label}</Badge>;
}

/** The list of runs does not say whether one that is done is being merged, or has met its specification. */
export function ListedBadge({ run }: { run: ListedRun }) {
  return run.state === "done" ? <DoneBadge key={run.id} id={run.id} /> : <RunBadge run={run} />;
}

function DoneBadge({ id }: { id: string }) {
  const { data } = useRun(id);
  return data ? <RunBadge run={data} /> : <span />;
}

export function TaskBadge({ run, task }: { run: Run; task: TaskStatus }) {
  const [label, tone] = taskStanding(run, task);
  return <Badge tone={tone}>{label}</Badge>;
}

/** It turns only while the server says that work goes on. */
export function Busy({ label = "Working" }: { label?: string }) {
  return useIsOffline() ? null : <Spinner label={label} />;
}

const HOLDERS: Partial<Record<TaskStatus["state"], Role>> = {
  planning: "planner",
  working: "kobold",
  queued: "drake",
  verifying: "drake",
  reviewing: "reviewer",
};

/** Who has a task now, if anyone. */
export const holder = (run: Run, { state }: TaskStatus) => (isAtWork(run) ? HOLDERS[state] : undefined);

/** The line below a task's title. */
export function particulars({ id, task, state, steps, attempts, proof }: TaskStatus): string {
  const done = steps.filter((step) => step.state !== "pending").length;
  const parts = [
    id,
    task.agent,
    task.best_of && `best of ${task.best_of}`,
    state === "working" && steps.length > 0 && `step ${Math.min(done + 1, steps.length)} of ${steps.length}`,
    attempts > 1 && `attempt ${attempts}`,
    state === "landed" && proof?.verdict && VERDICTS[proof.verdict].toLowerCase(),
  ];
  return parts.filter(Boolean).join(" · ");
}

export const isTestChange = ({ kind }: Schemas["TeamFlag"]) => kind !== "change_dropped";

/** Completes the sentence "The task …". */
export function flagged({ file, kind, reason }: Schemas["TeamFlag"]): string {
  if (kind === "change_dropped") return `dropped your change to ${file}.`;
  const verb = kind === "test_deleted" ? "deleted" : "changed";
  return `${verb} ${file}, which the check depends on${reason ? `: ${reason}` : "."}`;
}

export function Lines({ of }: { of: string[] }) {
  return (
    <ul class="team-lines">
      {of.map((line, index) => (
        <li key={index} class="plain">
          {line}
        </li>
      ))}
    </ul>
  );
}

/** A callout around a list. Without lines, it shows nothing. */
export function Listing(props: {
  tone: "info" | "warn";
  title?: string;
  lines: string[];
  children?: ComponentChildren;
}) {
  if (props.lines.length === 0) return null;
  return (
    <Callout tone={props.tone}>
      {props.title && <b>{props.title}</b>}
      <Lines of={props.lines} />
      {props.children}
    </Callout>
  );
}

export function Progress({ run: { tally } }: { run: ListedRun }) {
  const { total, landed, queued, working, asking, failed } = tally;
  const parts = { good: landed, accent: working + queued, warn: asking, bad: failed };
  return (
    <div class="team-progress" role="img" aria-label={`${landed} of ${total} tasks landed`}>
      {Object.entries(parts).map(([tone, count]) => (
        <span key={tone} class={tone} style={{ width: `${(100 * count) / (total || 1)}%` }} />
      ))}
    </div>
  );
}
