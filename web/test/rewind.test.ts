// Going back to an earlier message, and forking there.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import {
  button,
  call,
  conversation,
  converse,
  eventually,
  finished,
  Gate,
  messageBox,
  scene,
  sees,
  send,
} from "./support/scene";
import { makeRepository, write } from "./support/team";

const steps = [write("a.txt", "1"), "First.", write("a.txt", "2"), "Second.", write("a.txt", "3"), "Third."];
const choose = (page: Page, name: string | RegExp) => page.getByRole("radio", { name }).check();
const holds = (page: Page, text: string) =>
  eventually(async () => assert.equal(await messageBox(page).inputValue(), text));

scene("a rewind takes back files but those that are kept", {}, async ({ page, lair, model }) => {
  model.script(...steps.slice(0, 4), call("run_command", { command: "touch mine built" }), "Third.");
  await converse(page, "One", "Two\nlines", "Three");
  await send(page, "/rewind");
  await choose(page, "Two");
  await page.getByRole("checkbox", { name: "mine" }).uncheck();
  await button(page, "Rewind").dblclick();
  await holds(page, "Two\nlines");
  await sees(page, "2 turns undone");
  assert.deepEqual([lair.read("a.txt"), lair.read("mine")], ["1", ""]);
  assert.throws(() => lair.read("built"));
});

scene("a message that began a turn leads back to that turn", {}, async ({ page, lair, model }) => {
  const gate = new Gate();
  model.script([gate, write("a.txt", "1")], ...steps.slice(1));
  await send(page, "Go");
  await sees(page, "The agent is working");
  await send(page, "Go");
  await sees(page, "The agent reads this");
  gate.open();
  await finished(page);
  for (const turn of [2, 3]) {
    await send(page, "Go");
    await finished(page, turn);
  }
  await messageBox(page).fill("Unsent");
  assert.equal(await button(page, "Rewind or fork here").count(), 3);
  await button(page, "Rewind or fork here").nth(1).click();
  await page.getByRole("radio", { name: "2 Go", checked: true }).waitFor();
  await choose(page, "conversation only");
  await button(page, "Rewind").click();
  await holds(page, "Go\nUnsent");
  await conversation(page).getByText("Second.").waitFor({ state: "detached" });
  await sees(page, "First.");
  assert.equal(lair.read("a.txt"), "3");
});

scene(
  "a fork gets the message, and in a worktree the files as they were",
  {},
  async ({ page, lair, model }) => {
    await makeRepository(lair, { "README.md": "Hi\n" });
    model.script(...steps, call("run_command", { command: "echo has $(cat a.txt)" }), "Read.");
    await converse(page, "One", "Two", "Three");
    const original = page.url();
    await button(page, "Rewind or fork").click();
    await choose(page, "1 One");
    await choose(page, /^Fork A new/);
    await button(page, "Fork").dblclick();
    await holds(page, "One");
    assert.notEqual(page.url(), original);
    assert.equal((await lair.api.get("/sessions")).length, 2);

    await page.goto(original);
    await sees(page, "Third.");
    await button(page, "Rewind or fork").click();
    await choose(page, "Fork into a worktree");
    await page.getByLabel("Name of the worktree").fill("not this");
    await button(page, "Fork").click();
    await page.getByRole("alert").getByText("letters, digits").waitFor();
    await page.getByLabel("Name of the worktree").fill("other-way");
    await button(page, "Fork").click();
    await holds(page, "Three");
    await page.getByRole("tabpanel").getByTitle("In the worktree other-way").waitFor();
    await button(page, "Send").click();
    await finished(page, 3);
    assert.match(model.heard, /has 2/);
    assert.equal(lair.read("a.txt"), "3");
  },
);
