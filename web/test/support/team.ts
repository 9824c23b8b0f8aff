// A team's run on the page, with a model that plays every role.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import type { Task } from "../../app/pages/team/live";
import type { Lair } from "./lair";
import { call, type ModelRequest, type Part, type Step } from "./model";
import { button, type Scene } from "./scene";

export const write = (file_path: string, content: string) => call("write_file", { file_path, content });

export const finish = (more: object = {}) =>
  call("finish", { status: "done", summary: "It is done.", ...more });

export const BLOCKED = finish({ status: "blocked", summary: "The vendor's file is missing." });

export const task = (id: string, more: Partial<Task> = {}): Task => ({
  id,
  title: `Build ${id}`,
  description: `Write ${id}.txt.`,
  ...more,
});

/** Each may return nothing, for the usual: a Kobold writes `ID.txt`, and a reviewer accepts. */
export interface Crew {
  /** `heard` is all that its session holds. */
  kobold?(id: string, heard: string): Step | undefined;
  /** Without an id, it reads the whole branch. */
  reviewer?(id?: string): Step | undefined;
  wyrm?(): Step | undefined;
  wyvern?(heard: string): Step | undefined;
}

export function play(crew: Crew, { messages }: ModelRequest): Step {
  const brief = String(messages.find(({ role }) => role === "user")?.content);
  const [id, heard] = [/## Task (\S+)/.exec(brief)?.[1], JSON.stringify(messages)];
  const asks = (tool: string) => brief.includes(`call ${tool}`);
  const survey = { summary: "Small.", stack: ["Shell"], agents: [], verify: "true" };
  if (asks("submit_survey")) return crew.wyrm?.() ?? call("submit_survey", survey);
  if (asks("submit_plan")) return crew.wyvern?.(heard) ?? "I have no plan.";
  if (asks("submit_review")) return crew.reviewer?.(id) ?? call("submit_review", { verdict: "accept" });
  if (asks("create_implementation_plan"))
    return call("create_implementation_plan", { steps: [{ title: "Write it" }] });
  return crew.kobold?.(id ?? "", heard) ?? work(id ?? "");
}

export const work = (id: string): Part[] => [write(`${id}.txt`, `this is ${id}\n`), finish()];

export async function commit(lair: Lair, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) lair.write(path, text);
  await lair.run("git", "add", ".");
  await lair.run("git", "commit", "--message", "Work of the user");
}

/** Makes the root a repository on the branch `trunk`, with one commit. */
export async function makeRepository(lair: Lair, files: Record<string, string>): Promise<void> {
  await lair.run("git", "init", "--initial-branch", "trunk");
  await lair.run("git", "config", "user.name", "User");
  await lair.run("git", "config", "user.email", "user@example.com");
  await commit(lair, files);
}

export interface Setting extends Crew {
  /** Without these, Wyvern plans. */
  tasks?: Task[];
  spec?: string;
  files?: Record<string, string>;
  flags?: string[];
  /** With `null`, it is left to Wyrm. */
  verify?: string | null;
}

/** Makes the root a repository on the branch `trunk`, and opens the run `shop`, whose plan waits for review. */
export async function planRun({ page, lair, model }: Scene, setting: Setting) {
  const { tasks, spec, files, flags = [], verify = "true" } = setting;
  model.fallback = (request) => play(setting, request);
  await makeRepository(lair, { "README.md": "# Shop\n", ...files });
  const file = (name: string, text: string) => {
    writeFileSync(join(lair.home, name), text);
    return join(lair.home, name);
  };
  const args = [
    ...(spec ? [file("spec.md", spec)] : []),
    ...(tasks ? ["--plan", file("plan.json", JSON.stringify({ tasks }))] : []),
    ...(verify ? ["--verify", verify] : []),
  ];
  // Without a check the command fails, and leaves the run for the page to mend.
  await lair.run("lair", "team", "run", "--name", "shop", "--review", ...args, ...flags).catch((error) => {
    if (verify) throw error;
  });
  const id = (await lair.api.get("/teams")).runs[0]?.id ?? "";
  await page.goto(`${lair.url}#/team/hierarchy/${id}`);
  await page.getByRole("heading", { name: "shop" }).waitFor();
  return { id, status: () => lair.api.get("/teams/runs/{id}", { id }), dialog: page.getByRole("dialog") };
}

/** As `planRun`, and approves the plan. */
export async function startRun(scene: Scene, setting: Setting) {
  const run = await planRun(scene, setting);
  await button(scene.page, "Approve the plan").click();
  return run;
}

export const card = (page: Page, title: string) =>
  page.getByRole("region", { name: "Task graph" }).getByRole("button", { name: title });

/** Waits until the run's badge says so. */
export const stands = (page: Page, label: string) =>
  page.locator(".team-run > header").getByText(label, { exact: true }).waitFor();

/** A file for `node --test`, whose test passes if the expression holds. */
export const nodeTest = (name: string, expression: string) =>
  `const fs = require("node:fs");\nrequire("node:test")("${name}", () => require("node:assert")(${expression}));\n`;
