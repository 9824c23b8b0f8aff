import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { button, call, eventually, finished, openPage, scene, send, signIn } from "./support/scene";
import { addTasks } from "./support/study";

const inNairobi = { browser: { timezoneId: "Africa/Nairobi", locale: "en-GB" } };

const heading = (page: Page, name: string) => page.getByRole("heading", { name, level: 1 }).waitFor();
const mode = (page: Page, name: string) => page.getByRole("radio", { name, exact: true });

async function submit(page: Page, action: string, fields: Record<string, string>): Promise<void> {
  const dialog = page.getByRole("dialog");
  for (const [label, text] of Object.entries(fields))
    await dialog.getByLabel(label, { exact: true }).fill(text);
  await button(dialog, action).click();
}

scene(
  "a new student adds a subject, a task and a class, in their own time",
  inNairobi,
  async ({ page, lair }) => {
    const task = async () => (await lair.api.get("/study/records/{kind}", { kind: "task" })).records[0];
    await openPage(page, "Study");
    await page.getByText("No subjects yet").waitFor();
    await button(page, "New subject").click();
    await submit(page, "Add", { Name: "Biology", Term: "Atumn", Syllabus: "ftp://biology.example" });
    await page.getByRole("alert").getByText("https://").waitFor();
    await submit(page, "Add", { Term: "Autumn", Syllabus: "" });
    await page.getByRole("link", { name: "Biology" }).waitFor();
    assert.equal((await lair.api.get("/study/records/{kind}", { kind: "term" })).total, 1);
    await button(page, "New task").click();
    await submit(page, "Add", { Title: "Essay", "Due at": "17:00" });
    await page.getByRole("alert").getByText("no day").waitFor();
    await submit(page, "Add", { Due: "2199-03-05" });
    await page.getByText(/Biology · Assignment · Tue,? 5 Mar 2199, 17:00/).waitFor();
    assert.match(JSON.stringify(await task()), /2199-03-05T17:00:00\+03:00/);

    await page.getByRole("checkbox", { name: "Done: Essay" }).click();
    await page.getByText("Nothing is due.").waitFor();
    await page.getByRole("link", { name: "Biology" }).click();
    await button(page, "New class").click();
    await submit(page, "Add", { Title: "Mitosis", Starts: "2199-01-01", Notes: "## Phases\n<img src=x>" });
    await page.getByText("Scheduled").first().waitFor();
    await page.getByRole("link", { name: "Mitosis" }).click();
    await page.getByText("<img src=x>").waitFor();
    await button(page, "Edit").click();
    await submit(page, "Save", { Title: "Cell division", Starts: "" });
    await heading(page, "Cell division");
    assert.equal(await page.getByText("Starts").count(), 0);

    await page.getByRole("link", { name: "Biology" }).click();
    await button(page, "Delete the subject").click();
    await submit(page, "Delete", {});
    await page.getByText("No subjects yet").waitFor();
    assert.equal(await task(), undefined);
  },
);

scene(
  "each message has a mode, the record in view and the reply language",
  inNairobi,
  async ({ page, lair, model }) => {
    const [taskId = ""] = await addTasks(lair, { title: "Essay on <b>cells</b>", due_date: "2020-03-05" });
    const said = () =>
      String(model.requests.at(-1)?.messages.findLast(({ role }) => role === "user")?.content);
    model.script(
      "First question.",
      call("deleteTask", { taskId }),
      "Kept.",
      call("deleteTask", { taskId }),
      "Gone.",
    );
    await openPage(page, "Study");
    await button(page, "Preferences").click();
    await submit(page, "Save", { "Reply language": "Swahili", "Time zone": "Nowhere" });
    await page.getByRole("alert").getByText("IANA").waitFor();
    await submit(page, "Save", { "Time zone": "" });
    await page.getByText("Overdue").waitFor();
    await page.getByRole("link", { name: "Essay on <b>cells</b>" }).click();
    await heading(page, "Essay on <b>cells</b>");
    await mode(page, "Exam").check();
    await send(page, "Quiz me");
    await finished(page);
    assert.match(model.heard, /This mode: exam practice/);
    assert.match(said(), /Essay on <b>cells<\/b>.*Africa\/Nairobi.*Reply language: Swahili/s);
    assert.equal(await page.getByText("Reply language").count(), 0);

    await page.reload();
    assert(await mode(page, "Exam").isChecked());
    await eventually(async () => assert.equal(await page.getByLabel("About").inputValue(), `task/${taskId}`));
    await mode(page, "Default").check();
    await page.getByLabel("About").selectOption("");
    await send(page, "Delete my essay");
    await page
      .getByRole("heading", { name: "deleting the task “Essay on <b>cells</b>” in Biology" })
      .waitFor();
    assert.doesNotMatch(said(), /open/);
    await button(page, "Deny").click();
    await finished(page, 2);
    await lair.api.get("/study/records/{kind}/{id}", { kind: "task", id: taskId });

    await send(page, "Yes, do");
    await button(page, "Allow once").click();
    await finished(page, 3);
    await openPage(page, "Study");
    await page.getByText("Nothing is due.").waitFor();
  },
);

scene("a chat is saved as Markdown, and printed whole", {}, async ({ page, model }) => {
  const long = Array.from({ length: 120 }, (_, index) => `Fact ${index + 1}.`).join("\n\n");
  model.script(call("listTasks"), `<think>Hm.</think>**Cells** divide.\n\n${long}`);
  await openPage(page, "Study");
  await send(page, "Cells & <such>\n```");
  await finished(page);
  await button(page, "Export or print").click();

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download Markdown").click(),
  ]);
  assert.equal(download.suggestedFilename(), "cells-such.md");
  const exported = await readFile(await download.path(), "utf8");
  assert(exported.startsWith("# Cells \\& \\<such\\>\n"), exported);
  assert(exported.includes("## User\n\n> Cells & <such>\n> ```\n\n## Assistant\n\n### "), exported);
  assert(exported.endsWith(`\n\n**Cells** divide.\n\n${long}\n`), exported);

  await page.emulateMedia({ media: "print" });
  assert(await page.getByRole("complementary").isHidden());
  assert(await button(page, "Print or save as PDF").isHidden());
  const sheets = (await page.pdf()).toString("latin1").match(/\/Type \/Page\b/g);
  assert(sheets && sheets.length > 2, `${sheets?.length} pages`);
});

scene(
  "a deadline stays as it was typed, on a device in another zone",
  inNairobi,
  async ({ page, lair, model, open }) => {
    const due = async () =>
      JSON.stringify((await lair.api.get("/study/records/{kind}", { kind: "task" })).records);
    model.script("Hello.");
    await page.getByRole("combobox", { name: "Agent" }).selectOption("study");
    await send(page, "What time is it?");
    await finished(page);
    assert.match(model.heard, /Africa\/Nairobi/);
    await addTasks(lair);
    await openPage(page, "Study");
    await button(page, "New task").click();
    await submit(page, "Add", { Title: "Essay", Due: "2199-03-05", "Due at": "00:00" });
    await page.getByText(/5 Mar 2199, 0?0:00/).waitFor();

    const abroad = await open({ timezoneId: "America/Lima", locale: "en-GB" });
    await signIn(abroad, lair);
    await openPage(abroad, "Study");
    await abroad.getByText("Times are in Africa/Nairobi").waitFor();
    await abroad.getByRole("link", { name: /Essay.*5 Mar 2199, 0?0:00/ }).click();
    await button(abroad, "Edit").click();
    await submit(abroad, "Save", { Due: "2199-03-06" });
    await eventually(async () => assert.match(await due(), /2199-03-06T00:00:00\+03:00/));
    await button(abroad, "Use America/Lima").click();
    await abroad.getByText(/5 Mar 2199, 16:00/).waitFor();
    await abroad.getByText("Times are in").waitFor({ state: "detached" });
  },
);

const ORAL = { ".lair/agents/oral.md": "---\ndescription: An oral exam\nextends: study\n---\nAsk aloud." };

scene(
  "a mode of one's own can be chosen, and a change names its record",
  { files: ORAL },
  async ({ page, lair, model }) => {
    const [taskId] = await addTasks(lair, { title: "Essay" });
    model.script(call("updateTask", { taskId, grade: "A $x%hidden$" }), "Marked.");
    await openPage(page, "Study");
    await mode(page, "oral").check();
    await page.reload();
    await send(page, "Mark it");
    await page.getByRole("region", { name: "Approval" }).getByText("grade: A $x%hidden$").waitFor();
    assert.match(model.heard, /Ask aloud/);
    assert.doesNotMatch(await page.getByRole("main").innerText(), new RegExp(`updateTask|${taskId}`));
    await button(page, "Allow once").click();
    await finished(page);
    await page.getByRole("article", { name: /task.*Essay/ }).waitFor();
    assert.doesNotMatch(await page.getByRole("main").innerText(), new RegExp(`updateTask|${taskId}`));
    assert(await mode(page, "oral").isChecked());
  },
);
