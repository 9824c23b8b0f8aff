// A click does what the user saw, and nothing that they have chosen or typed is lost.

import assert from "node:assert/strict";
import {
  button,
  call,
  clickTwice,
  converse,
  eventually,
  finished,
  messageBox,
  openPage,
  scene,
  sees,
  send,
} from "./support/scene";
import { addTasks } from "./support/study";

scene("a double click approves one call, not the next too", {}, async ({ page, lair, model }) => {
  const ids = await addTasks(lair, { title: "Essay" }, { title: "Poster" });
  model.script(...ids.map((taskId) => call("deleteTask", { taskId })), "One is gone.");
  await openPage(page, "Study");
  await send(page, "Delete both");
  const approval = page.getByRole("region", { name: "Approval" });
  await clickTwice(button(approval, "Allow once"), async () => {
    await approval.getByRole("heading", { name: "Poster" }).waitFor();
    await eventually(async () => assert(await button(approval, "Allow once").isEnabled()));
    await button(approval, "Allow once").hover();
  });
  await button(approval, "Deny").click();
  await finished(page);
  assert.equal((await lair.api.get("/study/records/{kind}", { kind: "task" })).total, 1);
});

scene("a double click undoes one turn", {}, async ({ page, model }) => {
  model.script("First.", "Second.", "Third.");
  await converse(page, "One", "Two", "Three");
  await clickTwice(button(page, "Undo"), async () => {
    await sees(page, "1 turn undone");
    await button(page, "Undo").hover();
  });
  await button(page, "Redo").click();
  await sees(page, "Third.");
  assert.equal(await button(page, "Redo").count(), 0);
});

scene("a double tap is one click, also where the browser counts no taps", {}, async ({ page }) => {
  const heard = await page.locator("body").evaluate((body) => {
    const clicks: number[] = [];
    body.addEventListener("click", (event) => clicks.push((event as MouseEvent).clientX));
    for (const clientX of [100, 110, 300]) {
      body.dispatchEvent(new PointerEvent("pointerdown", { pointerType: "touch", clientX }));
      body.dispatchEvent(new MouseEvent("click", { detail: 1, clientX }));
    }
    return clicks;
  });
  assert.deepEqual(heard, [100, 300]);
});

scene(
  "the start page keeps its folder and agent over a reload",
  { files: { "shop/api/a.txt": "" } },
  async ({ page, lair, model }) => {
    model.script("Seen.");
    await page.getByLabel("Folder").selectOption("shop");
    await page.getByLabel("Folder").selectOption("shop/api");
    await page.getByRole("combobox", { name: "Agent" }).selectOption("debug");
    await messageBox(page).fill("Look");
    await page.reload();
    await button(page, "Send").click();
    await finished(page);
    const [session] = await lair.api.get("/sessions");
    assert.deepEqual([session?.workspace, session?.agent, session?.title], ["shop/api", "debug", "Look"]);

    await button(page, "New agent").click();
    await page.getByLabel("Folder").fill("shop/a");
    await page.locator("datalist option[value='shop/api']").waitFor({ state: "attached" });
  },
);

scene("Escape keeps a form's notes, and Cancel discards them", {}, async ({ page, lair }) => {
  await addTasks(lair);
  await openPage(page, "Study");
  await button(page, "New task").click();
  await page.getByLabel("Instructions").fill("Long\nnotes");
  await page.keyboard.press("Escape");
  await button(page, "New task").click();
  assert.equal(await page.getByLabel("Instructions").inputValue(), "Long\nnotes");
  await button(page, "Cancel").click();
  await button(page, "New task").click();
  assert.equal(await page.getByLabel("Instructions").inputValue(), "");
});
