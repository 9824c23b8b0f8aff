// A task as the text of its form, and back. A task whose text changes starts afresh, so what the user has not
// touched must stay as it is, byte for byte.

import { slug } from "../../ui/format";
import type { Fields } from "../../ui/forms";
import { oneLine, split, touched } from "./fields";
import type { Task } from "./live";

export const PRIORITIES = ["low", "normal", "high", "critical"] as const;

export const BLANK: Task = { id: "", title: "", description: "" };

const MAX_ID_LENGTH = 40;

export function asText(task: Task) {
  return {
    title: oneLine(task.title),
    description: task.description,
    acceptance_criteria: (task.acceptance_criteria ?? []).map(oneLine).join("\n"),
    depends_on: (task.depends_on ?? []).join(", "),
    verify: task.verify ?? "",
    files: (task.files ?? []).map(oneLine).join("\n"),
    agent: oneLine(task.agent ?? ""),
    model: oneLine(task.model ?? ""),
    priority: task.priority ?? "normal",
    best_of: String(task.best_of || ""),
    plan_steps: task.plan_steps ? "on" : "",
  };
}

export type Name = keyof ReturnType<typeof asText>;

/** The fields that differ from the task that the form was opened with. */
export function changes(opened: Task, field: Fields): Partial<Task> {
  const text = (name: Name) => field(name).trim();
  const lines = (name: Name, old: string[] = []) =>
    split(field(name)).map((line) => old.find((item) => oneLine(item).trim() === line) ?? line);
  const typed = {
    title: text("title"),
    description: text("description"),
    acceptance_criteria: lines("acceptance_criteria", opened.acceptance_criteria),
    depends_on: split(field("depends_on"), /[\s,]/),
    verify: text("verify") || undefined,
    files: lines("files", opened.files),
    agent: text("agent") || undefined,
    model: text("model") || undefined,
    priority: PRIORITIES.find((priority) => priority === field("priority")),
    best_of: Number(field("best_of")) || undefined,
    plan_steps: field("plan_steps") === "on",
  } satisfies Partial<Task>;
  return Object.fromEntries(touched(asText(opened), field).map((name) => [name, typed[name]]));
}

/** An id names a branch, and is typed to depend on the task. So it is short and plain, whatever the title's script. */
export function newId(title: string, taken: string[]): string {
  const words = slug(title).match(/[a-z0-9]+/g) ?? [];
  const stem = (/[a-z]/i.test(title) && words.join("-").slice(0, MAX_ID_LENGTH).replace(/-$/, "")) || "task";
  const used = new Set(["task", ...taken.map((id) => id.toLowerCase())]);
  let id = stem;
  for (let number = stem === "task" ? taken.length + 1 : 2; used.has(id); number++) id = `${stem}-${number}`;
  return id;
}
