// Editing the task graph. The server refuses a plan with a cycle or an unknown name, and says which.

import type { Client } from "../../client/client";
import { FormDialog } from "../../ui/Dialog";
import { slug } from "../../ui/format";
import { openDialog } from "../../ui/overlays";
import { Field } from "../../ui/parts";
import { control } from "./Actions";
import type { Run, Task } from "./live";

const PRIORITIES = ["low", "normal", "high", "critical"] as const;

/** It starts from the plan as it is now, which may not be as it was when the form opened. */
async function replan(client: Client, { id }: Run, change: (tasks: Task[]) => Task[]) {
  const run = await client.api.get("/teams/runs/{id}", { id });
  await control(client, run, { type: "plan", plan: { tasks: change(run.tasks.map(({ task }) => task)) } });
}

const split = (text: string, separator: RegExp) =>
  text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

/** Without `old`, it adds a task. */
export function openTaskForm(client: Client, run: Run, old?: Task) {
  function save(field: (name: string) => string) {
    const task: Task = {
      ...old,
      id: old?.id ?? slug(field("title")),
      title: field("title").trim(),
      description: field("description").trim(),
      acceptance_criteria: split(field("criteria"), /\n/),
      depends_on: split(field("after"), /[\s,]/),
      agent: field("agent").trim() || undefined,
      verify: field("verify").trim() || undefined,
      priority: PRIORITIES.find((priority) => priority === field("priority")),
    };
    return replan(client, run, (tasks) =>
      old ? tasks.map((other) => (other.id === task.id ? task : other)) : [...tasks, task],
    );
  }
  const others = run.tasks.map(({ id }) => id).filter((id) => id !== old?.id);
  const examples = others.slice(0, 8).join(", ") + (others.length > 8 ? "…" : "");
  openDialog(
    <FormDialog title={old ? `Edit ${old.id}` : "Add a task"} action="Save" onSubmit={save}>
      <Field label="Title">
        <input name="title" required defaultValue={old?.title} />
      </Field>
      <Field label="Description" hint="A task that asks for other work than before starts afresh.">
        <textarea name="description" rows={4} required defaultValue={old?.description} />
      </Field>
      <Field label="Done when" hint="One criterion a line.">
        <textarea name="criteria" rows={2} defaultValue={old?.acceptance_criteria?.join("\n")} />
      </Field>
      <Field label="After" hint={`The tasks that must land first: ${examples}`}>
        <input name="after" defaultValue={old?.depends_on?.join(", ")} />
      </Field>
      <Field label="Its own check">
        <input name="verify" defaultValue={old?.verify ?? ""} />
      </Field>
      <div class="team-pair">
        <Field label="Agent">
          <input name="agent" placeholder="coding" defaultValue={old?.agent ?? ""} />
        </Field>
        <Field label="Priority">
          <select name="priority">
            {PRIORITIES.map((priority) => (
              <option key={priority} selected={priority === (old?.priority ?? "normal")}>
                {priority}
              </option>
            ))}
          </select>
        </Field>
      </div>
    </FormDialog>,
  );
}

export function openRemoval(client: Client, run: Run, { id, title, depends_on: inherited = [] }: Task) {
  const rewire = (task: Task) => ({
    ...task,
    depends_on: [...new Set(task.depends_on?.flatMap((need) => (need === id ? inherited : need)))],
  });
  const remove = () => replan(client, run, (tasks) => tasks.filter((task) => task.id !== id).map(rewire));
  openDialog(
    <FormDialog title={`Remove “${title}”?`} action="Remove" isDangerous onSubmit={remove}>
      <p>The tasks that wait for it will wait for those that it waits for.</p>
    </FormDialog>,
  );
}
