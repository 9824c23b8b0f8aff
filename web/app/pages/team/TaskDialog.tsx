// One task: what it asks for, what its agents said, and what they changed.

import { CircleCheck, CircleDashed, CircleMinus, CircleX, Pencil, RotateCcw, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { Transcript } from "../../chat/Transcript";
import { useConversation, useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Dialog } from "../../ui/Dialog";
import { Patch } from "../../ui/Diff";
import { cost } from "../../ui/format";
import { useAction, useLoad } from "../../ui/hooks";
import { Icon, IconButton } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { openDialog } from "../../ui/overlays";
import { Callout, Choice, Loaded } from "../../ui/parts";
import { Terminal } from "../../ui/Terminal";
import { control, isClosed } from "./Actions";
import { type Run, type TaskStatus, useRun } from "./live";
import { openRemoval, openTaskForm } from "./TaskForm";
import { flagged, roleName, TaskBadge } from "./words";

type Session = Schemas["TeamSession"];

const TABS: ["task" | "transcript" | "diff", string][] = [
  ["task", "Task"],
  ["transcript", "Transcript"],
  ["diff", "Diff"],
];

const STEP_ICONS = {
  pending: <Icon of={CircleDashed} />,
  completed: <Icon of={CircleCheck} class="good" />,
  failed: <Icon of={CircleX} class="bad" />,
  skipped: <Icon of={CircleMinus} />,
};

export const openTask = (runId: string, taskId: string) =>
  openDialog(<TaskDialog runId={runId} taskId={taskId} />);

function TaskDialog({ runId, taskId }: { runId: string; taskId: string }) {
  const loading = useRun(runId);
  const [tab, setTab] = useState<(typeof TABS)[number][0]>("task");
  const task = loading.data?.tasks.find(({ id }) => id === taskId);
  return (
    <Dialog title={task?.task.title ?? taskId} isWide>
      <Loaded from={loading}>
        {(run) =>
          task ? (
            <div class="stack team-sheet">
              <div class="row">
                <Choice label="View" options={TABS} value={tab} onChange={setTab} />
                <TaskBadge state={task.state} />
                <span class="muted grow">{task.sessions.length > 0 && cost(task.usage)}</span>
                {task.state !== "landed" && !isClosed(run) && <TaskActions run={run} task={task} />}
              </div>
              {tab === "task" && <Details task={task} />}
              {tab === "transcript" && <Transcripts sessions={task.sessions} />}
              {tab === "diff" && <Changes id={runId} task={taskId} commit={task.commit} />}
            </div>
          ) : (
            <p class="muted">This task is no longer in the plan.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

function TaskActions({ run, task }: { run: Run; task: TaskStatus }) {
  const { client } = useLair();
  const { isBusy, run: act } = useAction();
  const retry = () => act(() => control(client, run, { type: "retry", tasks: [task.id] }));
  return (
    <>
      {task.state === "failed" && (
        <button type="button" class="button" disabled={isBusy} onClick={retry}>
          <Icon of={RotateCcw} /> Retry
        </button>
      )}
      <button type="button" class="button" onClick={() => openTaskForm(client, run, task.task)}>
        <Icon of={Pencil} /> Edit
      </button>
      <IconButton icon={Trash2} label="Remove the task" onClick={() => openRemoval(client, run, task.task)} />
    </>
  );
}

function Details({ task: { task, steps, summary, evidence, flags, branch, state } }: { task: TaskStatus }) {
  const facts = {
    After: task.depends_on?.join(", "),
    Agent: task.agent,
    Priority: task.priority,
    Check: task.verify && <code>{task.verify}</code>,
    Files: task.files?.join(", "),
    "Kept on": branch && <code>{branch}</code>,
    "Done when": task.acceptance_criteria?.map((criterion) => <p key={criterion}>{criterion}</p>),
    Steps:
      steps.length > 0 &&
      steps.map((step, index) => (
        <p key={index} class="team-step" title={step.state}>
          {STEP_ICONS[step.state]} {step.step.title}
        </p>
      )),
    Report: summary && <Markdown text={summary} />,
  };
  return (
    <>
      {flags.length > 0 && (
        <Callout tone="warn">{flags.map((flag) => `It ${flagged(flag)}.`).join("\n")}</Callout>
      )}
      <Markdown text={task.description} />
      <dl class="facts">
        {Object.entries(facts).flatMap(([name, value]) =>
          value ? [<dt key={name}>{name}</dt>, <dd key={`${name} value`}>{value}</dd>] : [],
        )}
      </dl>
      {evidence && state !== "landed" && (
        <>
          <h3>Why the last attempt did not land</h3>
          <Terminal text={evidence} />
        </>
      )}
    </>
  );
}

/** Shows the newest transcript, unless the user picks another. */
export function Transcripts({ sessions }: { sessions: Session[] }) {
  const [picked, setPicked] = useState<string>();
  const shown = sessions.find(({ id }) => id === picked) ?? sessions.at(-1);
  if (!shown) return <p class="muted">Nobody has worked on it yet.</p>;
  return (
    <div class="stack">
      <select
        aria-label="Session"
        value={shown.id}
        onChange={(event) => setPicked(event.currentTarget.value)}
      >
        {sessions.map(({ id, role, model, usage }, index) => (
          <option key={id} value={id}>
            {index + 1}. {roleName(role)} · {model} · {cost(usage)}
          </option>
        ))}
      </select>
      <Log key={shown.id} id={shown.id} />
    </div>
  );
}

function Log({ id }: { id: string }) {
  return <Transcript conversation={useConversation(id)} />;
}

export function Changes({ id, task, commit }: { id: string; task?: string; commit?: string | null }) {
  const { api } = useLair().client;
  return (
    <Loaded from={useLoad(() => api.get("/teams/runs/{id}/diff", { id, task }), [id, task, commit])}>
      {({ patch }) =>
        patch ? (
          <Patch patch={patch} />
        ) : (
          <p class="muted">No changes. They show here when an attempt ends.</p>
        )
      }
    </Loaded>
  );
}
