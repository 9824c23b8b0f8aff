// Editing the task graph. The server refuses a cycle, an unknown name, or an edit of a task that has changed meanwhile.

import { ApiError } from "../../client/api";
import type { Client } from "../../client/client";
import { FormDialog } from "../../ui/Dialog";
import type { Fields } from "../../ui/forms";
import { openDialog } from "../../ui/overlays";
import { Field } from "../../ui/parts";
import { control, latest } from "./control";
import { asText, BLANK, changes, type Name, newId, PRIORITIES } from "./edits";
import { touched } from "./fields";
import type { Run, Task } from "./live";

const LABELS: Record<Name, string> = {
  title: "Title",
  description: "Description",
  acceptance_criteria: "Done when",
  depends_on: "After",
  verify: "Its own check",
  files: "Files",
  agent: "Agent",
  model: "Model",
  priority: "Priority",
  best_of: "Best of",
  plan_steps: "Have the Planner write its steps first",
};

/** Without `old`, it adds a task. */
export function openTaskForm(client: Client, run: Run, old?: Task) {
  const others = run.tasks.map(({ id }) => id).filter((id) => id !== old?.id);
  openDialog(
    <FormDialog
      title={old ? `Edit ${old.id}` : "Add a task"}
      action="Save"
      draftKey={`task.${run.id}.${old?.id ?? ""}`}
      onSubmit={old ? editor(client, run, old) : (field) => add(client, run, field)}
    >
      <TaskFields task={old ?? BLANK} others={others} />
    </FormDialog>,
  );
}

async function add(client: Client, run: Run, field: Fields) {
  const taken = (await latest(client, run)).tasks.map(({ id }) => id);
  const task = { ...BLANK, ...changes(BLANK, field), id: newId(field("title"), taken) };
  await control(client, run, { type: "edit", task });
}

/** If someone else has edited the task, the user is shown how, and a second save builds on that. */
function editor(client: Client, run: Run, opened: Task) {
  let was = opened;
  return async (field: Fields) => {
    const changed = changes(opened, field);
    if (Object.keys(changed).length === 0) return;
    try {
      await control(client, run, { type: "edit", was, task: { ...was, ...changed } });
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "CHANGED")) throw error;
      const now = (await latest(client, run)).tasks.find(({ id }) => id === was.id)?.task;
      if (!now) throw new Error("This task has been removed meanwhile.");
      const [before, theirs] = [asText(was), asText(now)];
      const names = touched(before, (name) => theirs[name as Name]);
      was = now;
      throw new Error(
        [
          "Nothing was saved: this task has been changed meanwhile.",
          ...names.map((name) => `${LABELS[name]}: ${theirs[name] || "none"}`),
          "Save again to replace only the fields that you have changed.",
        ].join("\n"),
      );
    }
  };
}

function TaskFields({ task, others }: { task: Task; others: string[] }) {
  const text = asText(task);
  const of = (name: Name) => ({ name, defaultValue: text[name] });
  const examples = others.slice(0, 8).join(", ") + (others.length > 8 ? "…" : "");
  return (
    <>
      <Field label={LABELS.title}>
        <input {...of("title")} required />
      </Field>
      <Field label={LABELS.description} hint="A task that asks for other work than before starts afresh.">
        <textarea {...of("description")} rows={4} required={task === BLANK} />
      </Field>
      <Field
        label={LABELS.acceptance_criteria}
        hint="One criterion a line. With any, a reviewer must accept it."
      >
        <textarea {...of("acceptance_criteria")} rows={2} />
      </Field>
      <Field label={LABELS.depends_on} hint={`The tasks that must land first: ${examples}`}>
        <input {...of("depends_on")} />
      </Field>
      <div class="team-pair">
        <Field label={LABELS.verify}>
          <textarea {...of("verify")} class="team-command" rows={2} />
        </Field>
        <Field label={LABELS.files}>
          <textarea {...of("files")} class="team-command" rows={2} placeholder="One a line" />
        </Field>
        <Field label={LABELS.agent}>
          <input {...of("agent")} placeholder="The usual one" />
        </Field>
        <Field label={LABELS.model}>
          <input {...of("model")} placeholder="The usual one" />
        </Field>
        <Field label={LABELS.priority}>
          <select name="priority">
            {PRIORITIES.map((priority) => (
              <option key={priority} selected={priority === text.priority}>
                {priority}
              </option>
            ))}
          </select>
        </Field>
        <Field label={LABELS.best_of} hint="Kobolds that try it side by side.">
          <input {...of("best_of")} type="number" min={1} max={16} placeholder="1" />
        </Field>
      </div>
      <label class="row">
        <input type="checkbox" name="plan_steps" defaultChecked={task.plan_steps} /> {LABELS.plan_steps}
      </label>
    </>
  );
}

export function openRemoval(client: Client, run: Run, was: Task) {
  const { id, title, depends_on: inherited = [] } = was;
  async function remove() {
    // This changes nothing, but is refused if the removal would be, before any other task is touched.
    await control(client, run, { type: "edit", was, task: was });
    for (const { task } of (await latest(client, run)).tasks) {
      if (!task.depends_on?.includes(id)) continue;
      const depends_on = [...new Set(task.depends_on.flatMap((need) => (need === id ? inherited : need)))];
      await control(client, run, { type: "edit", was: task, task: { ...task, depends_on } });
    }
    await control(client, run, { type: "edit", was });
  }
  openDialog(
    <FormDialog title={`Remove “${title}”?`} action="Remove" isDangerous onSubmit={remove}>
      <p>The tasks that wait for it will wait for those that it waits for.</p>
    </FormDialog>,
  );
}
