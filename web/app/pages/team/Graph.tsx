// The tasks in columns: each stands to the right of all that it depends on.

import { Ban, CircleCheck, CircleDashed, CircleX, Hourglass, type IconNode, TriangleAlert } from "lucide";
import { useState } from "preact/hooks";
import { Icon } from "../../ui/Icon";
import { Spinner } from "../../ui/parts";
import type { Run, TaskStatus } from "./live";
import { openTask } from "./TaskDialog";
import { holder, roleName, TASK_STATES } from "./words";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [236, 80, 56, 14];

/** A state without an icon here means that the task is under way. */
const ICONS: Partial<Record<TaskStatus["state"], IconNode>> = {
  pending: CircleDashed,
  queued: Hourglass,
  landed: CircleCheck,
  failed: CircleX,
  blocked: Ban,
};

type Place = { task: TaskStatus; x: number; y: number };

/** A task is put level with those that it depends on, as far as there is room. */
function layOut(tasks: TaskStatus[]): Map<string, Place> {
  const places = new Map<string, Place>();
  const wish = ({ task: { depends_on = [] } }: TaskStatus) =>
    depends_on.reduce((sum, id) => sum + (places.get(id)?.y ?? 0), 0) / (depends_on.length || 1);
  for (let level = 0; tasks.some((task) => task.level === level); level++) {
    let free = 0;
    for (const task of tasks.filter((task) => task.level === level).sort((a, b) => wish(a) - wish(b))) {
      const y = Math.max(free, wish(task));
      places.set(task.id, { task, x: level * (WIDTH + GAP_X), y });
      free = y + HEIGHT + GAP_Y;
    }
  }
  return places;
}

function curve(from: Place, to: Place): string {
  const [start, end] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const middle = to.x - GAP_X / 2;
  return `M${from.x + WIDTH} ${start}H${to.x - GAP_X}C${middle} ${start} ${middle} ${end} ${to.x} ${end}`;
}

export function Graph({ run }: { run: Run }) {
  const [pointed, setPointed] = useState<string>();
  const places = layOut(run.tasks);
  const all = [...places.values()];
  const width = Math.max(...all.map(({ x }) => x)) + WIDTH;
  const height = Math.max(...all.map(({ y }) => y)) + HEIGHT;
  const edges = all.flatMap((to) =>
    (to.task.task.depends_on ?? []).flatMap((id) => places.get(id) ?? []).map((from) => ({ from, to })),
  );
  return (
    <div class="team-graph">
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ from, to }) => (
            <path
              key={`${from.task.id} ${to.task.id}`}
              d={curve(from, to)}
              class={[from.task.id, to.task.id].includes(pointed ?? "") ? "pointed" : from.task.state}
            />
          ))}
        </svg>
        {all.map(({ task, x, y }) => (
          <button
            key={task.id}
            type="button"
            class={`team-task ${TASK_STATES[task.state][1] ?? ""}`}
            style={{ left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` }}
            title={task.task.title}
            onClick={() => openTask(run.id, task.id)}
            onMouseEnter={() => setPointed(task.id)}
            onMouseLeave={() => setPointed(undefined)}
          >
            <Node task={task} />
          </button>
        ))}
      </div>
    </div>
  );
}

function Node({ task }: { task: TaskStatus }) {
  const { state, steps, attempts, flags } = task;
  const { title, agent, depends_on = [] } = task.task;
  const [icon, role] = [ICONS[state], holder(task)];
  const done = steps.filter((step) => step.state !== "pending").length;
  const details = [
    task.id,
    agent,
    state === "working" && steps.length > 0 && `step ${Math.min(done + 1, steps.length)} of ${steps.length}`,
    attempts > 1 && `attempt ${attempts}`,
  ];
  return (
    <>
      <b class="clip">{title}</b>
      <small class="clip muted">{details.filter(Boolean).join(" · ")}</small>
      <small class="team-task-state">
        {icon ? <Icon of={icon} /> : <Spinner label="" />}
        <span class="clip grow">
          {TASK_STATES[state][0]} {role && <span class="muted">· {roleName(role)}</span>}
        </span>
        {flags.length > 0 && <Icon of={TriangleAlert} class="warn" />}
      </small>
      {depends_on.length > 0 && <span class="unseen">After {depends_on.join(", ")}</span>}
    </>
  );
}
