// One task: what it asks for, what its agents said, and what they changed.

import { Pencil, RotateCcw, Trash2, Undo2 } from "lucide";
import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { ActionButton, Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { cost } from "../../ui/format";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Choice, Loaded } from "../../ui/parts";
import { Changes } from "./Changes";
import { control } from "./control";
import { type Run, type TaskStatus, useRun } from "./live";
import { openReopen } from "./Replies";
import { TaskDetails } from "./TaskDetails";
import { openRemoval, openTaskForm } from "./TaskForm";
import { Transcripts } from "./Transcripts";
import { TaskBadge } from "./words";

const TABS = { task: "Task", transcript: "Transcript", diff: "Diff" };

export const openTask = (runId: string, taskId: string) =>
  openDialog(<TaskDialog runId={runId} taskId={taskId} />);

function TaskDialog({ runId, taskId }: { runId: string; taskId: string }) {
  const loading = useRun(runId);
  const [tab, setTab] = useState<keyof typeof TABS>("task");
  const task = loading.data?.tasks.find(({ id }) => id === taskId);
  return (
    <Dialog title={task?.task.title ?? taskId} isWide>
      <Loaded from={loading}>
        {(run) =>
          task ? (
            <div class="stack team-sheet">
              <div class="row">
                <Choice label="View" options={TABS} value={tab} onChange={setTab} />
                <TaskBadge run={run} task={task} />
                <span class="muted team-cost">{task.sessions.length > 0 && cost(task.usage)}</span>
                {run.state !== "cancelled" && !run.is_merging && <TaskActions run={run} task={task} />}
              </div>
              {tab === "task" && <TaskDetails run={run} task={task} />}
              {tab === "transcript" && <Transcripts sessions={task.sessions} />}
              {tab === "diff" && <Changes run={run} task={task} />}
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
  const retry = () => control(client, run, { type: "retry", tasks: [task.id] });
  const reopen = (
    <Button icon={Undo2} onClick={() => openReopen(client, run, task)}>
      Reopen
    </Button>
  );
  if (task.state === "landed") return reopen;
  return (
    <>
      {task.state === "failed" && reopen}
      {task.state === "failed" && (
        <ActionButton icon={RotateCcw} action={retry}>
          Retry
        </ActionButton>
      )}
      <Button icon={Pencil} onClick={() => openTaskForm(client, run, task.task)}>
        Edit
      </Button>
      <IconButton icon={Trash2} label="Remove the task" onClick={() => openRemoval(client, run, task.task)} />
    </>
  );
}
