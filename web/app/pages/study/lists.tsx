// Tasks and classes, one to a line.

import { Plus } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { useAction } from "../../ui/hooks";
import { Badge, Choice } from "../../ui/parts";
import { Link } from "../../ui/router";
import { isPast, spoken } from "./dates";
import { choiceName } from "./fields";
import { openForm } from "./RecordForm";
import { type Kind, nameOf, placeOf, type StudyRecord, update } from "./records";

const SHOWN = { open: "Open", done: "Done" };

export function Section(props: { title: string; actions?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="study-section" aria-label={props.title}>
      <header class="row">
        <h2 class="grow">{props.title}</h2>
        {props.actions}
      </header>
      {props.children}
    </section>
  );
}

export function AddButton({ kind, subjectId }: { kind: Kind; subjectId?: string }) {
  return (
    <Button icon={Plus} onClick={() => openForm({ kind, subjectId })}>
      New {kind}
    </Button>
  );
}

/** Without `subjectId`, they are of all subjects. */
export function Tasks({ tasks, subjectId }: { tasks: StudyRecord<"task">[]; subjectId?: string }) {
  const [shown, setShown] = useState<keyof typeof SHOWN>("open");
  const listed = tasks.filter(({ status }) => (status === "done") === (shown === "done"));
  const actions = (
    <>
      <Choice label="Tasks to show" options={SHOWN} value={shown} onChange={setShown} />
      <AddButton kind="task" subjectId={subjectId} />
    </>
  );
  return (
    <Section title="Tasks" actions={actions}>
      <Lines none={shown === "open" ? "Nothing is due." : "Nothing is done yet."}>
        {listed.map((task) => (
          <TaskLine key={task.id} task={task} hasSubject={!subjectId} />
        ))}
      </Lines>
    </Section>
  );
}

function TaskLine({ task, hasSubject }: { task: StudyRecord<"task">; hasSubject: boolean }) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  const { title, status, due_date, priority, task_type, grade } = task;
  const isDone = status === "done";
  const about = [
    hasSubject && task.subject_name,
    choiceName(task_type),
    due_date && spoken(due_date, "due_date"),
  ];
  return (
    <li>
      <input
        type="checkbox"
        aria-label={`Done: ${title}`}
        checked={isDone}
        disabled={isBusy}
        onChange={() => run(() => update(api, task, { status: isDone ? "todo" : "done" }))}
      />
      <Summary record={task} about={about} />
      {grade && <Badge tone="good">{grade}</Badge>}
      {!isDone && status !== "todo" && <Badge>{choiceName(status)}</Badge>}
      {!isDone && priority === "high" && <Badge tone="warn">High priority</Badge>}
      {!isDone && due_date && isPast(due_date) && <Badge tone="bad">Overdue</Badge>}
    </li>
  );
}

export function Classes({ classes, subjectId }: { classes: StudyRecord<"class">[]; subjectId: string }) {
  return (
    <Section title="Classes" actions={<AddButton kind="class" subjectId={subjectId} />}>
      <Lines none="Add a class with its notes, and the assistant can teach and examine you from them.">
        {classes.map((one) => (
          <li key={one.id}>
            <Summary
              record={one}
              about={[one.start_date && spoken(one.start_date, "start_date"), one.topics]}
            />
            {one.status !== "completed" && <Badge>{choiceName(one.status)}</Badge>}
          </li>
        ))}
      </Lines>
    </Section>
  );
}

function Summary({ record, about }: { record: StudyRecord; about: unknown[] }) {
  return (
    <Link to={placeOf(record)} class="grow">
      <b>{nameOf(record)}</b> <small class="muted">{about.filter(Boolean).join(" · ")}</small>
    </Link>
  );
}

function Lines({ none, children }: { none: string; children: ComponentChildren[] }) {
  return children.length > 0 ? (
    <ul class="boxed-list study-lines">{children}</ul>
  ) : (
    <p class="muted">{none}</p>
  );
}
