// A run's tasks as a graph or a list, with a filter, and a jump to the next that matters.

import { Crosshair, FileDiff, Plus } from "lucide";
import { useRef, useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { openDialog } from "../../ui/overlays";
import { Choice, matches, SearchBox } from "../../ui/parts";
import { Changes } from "./Changes";
import { Graph } from "./Graph";
import type { Run, TaskStatus } from "./live";
import { isClosed, needsUser, taskStanding, urgency } from "./states";
import { openTask } from "./TaskDialog";
import { openTaskForm } from "./TaskForm";
import { particulars, TaskBadge } from "./words";

const VIEWS = { graph: "Graph", list: "List" };
/** A larger plan opens as a list, because its graph fits no screen. */
const MAX_GRAPH_AT_FIRST = 20;

export function Tasks({ run }: { run: Run }) {
  const [view, setView] = useState<keyof typeof VIEWS>(
    run.tasks.length > MAX_GRAPH_AT_FIRST ? "list" : "graph",
  );
  const [query, setQuery] = useState("");
  const [state, setState] = useState("");
  const { ref, jump } = useJump();
  const sorted = run.tasks.toSorted((a, b) => urgency(a) - urgency(b));
  const label = (task: TaskStatus) => taskStanding(run, task)[0];
  const shown = sorted.filter(
    (task) => matches(query, task.id, task.task.title) && (!state || label(task) === state),
  );
  const isFiltered = Boolean(query.trim() || state);
  const targets = isFiltered ? shown : sorted.filter((task) => needsUser(run, task));
  return (
    <section ref={ref} class="stack" aria-label="Task graph">
      <Heading run={run} />
      <div class="row team-tools">
        <Choice label="Show as" options={VIEWS} value={view} onChange={setView} />
        <SearchBox label="Filter tasks" value={query} onInput={setQuery} />
        <StatePicker labels={sorted.map(label)} value={state} onPick={setState} />
        {targets.length > 0 && (
          <Button icon={Crosshair} onClick={() => jump(targets)}>
            {isFiltered ? "Next match" : "Next that needs you"} ({targets.length})
          </Button>
        )}
      </div>
      {shown.length === 0 && <p class="muted">No task matches.</p>}
      {view === "graph" ? <Graph run={run} matching={new Set(shown)} /> : <List run={run} tasks={shown} />}
    </section>
  );
}

function useJump() {
  const ref = useRef<HTMLElement>(null);
  const last = useRef<string>(undefined);
  function jump(targets: TaskStatus[]) {
    last.current = targets[(targets.findIndex(({ id }) => id === last.current) + 1) % targets.length]?.id;
    const element = ref.current?.querySelector<HTMLElement>(
      `[data-task="${CSS.escape(last.current ?? "")}"]`,
    );
    element?.scrollIntoView({ block: "center", inline: "center" });
    element?.focus({ preventScroll: true });
  }
  return { ref, jump };
}

function Heading({ run }: { run: Run }) {
  const { client } = useLair();
  const showChanges = () =>
    openDialog(
      <Dialog title={run.branch} isWide>
        <Changes run={run} />
      </Dialog>,
    );
  return (
    <header class="row">
      <h2 class="grow">Tasks</h2>
      {run.tip !== run.base && (
        <Button icon={FileDiff} class="quiet" onClick={showChanges}>
          All changes
        </Button>
      )}
      {!isClosed(run) && (
        <Button icon={Plus} class="quiet" onClick={() => openTaskForm(client, run)}>
          Add a task
        </Button>
      )}
    </header>
  );
}

/** The chosen state stays on offer after the last task has left it. */
function StatePicker({
  labels,
  value,
  onPick,
}: {
  labels: string[];
  value: string;
  onPick(value: string): void;
}) {
  return (
    <select aria-label="State" value={value} onChange={(event) => onPick(event.currentTarget.value)}>
      <option value="">All states ({labels.length})</option>
      {[...new Set([...labels, value])].filter(Boolean).map((label) => (
        <option key={label} value={label}>
          {label} ({labels.filter((other) => other === label).length})
        </option>
      ))}
    </select>
  );
}

function List({ run, tasks }: { run: Run; tasks: TaskStatus[] }) {
  return (
    <ul class="boxed-list team-list" aria-label="Tasks">
      {tasks.map((task) => (
        <li key={task.id}>
          <button type="button" data-task={task.id} onClick={() => openTask(run.id, task.id)}>
            <span class="grow">
              <b>{task.task.title}</b>
              <small class="muted">{particulars(task)}</small>
            </span>
            <TaskBadge run={run} task={task} />
          </button>
        </li>
      ))}
    </ul>
  );
}
