// Planning, and then building.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, converse, finished, Gate, messageBox, scene, send } from "./support/scene";
import { write } from "./support/team";

const mode = (page: Page, name: string) => page.getByRole("radio", { name, checked: true }).waitFor();
const accept = (page: Page) => button(page, "Accept the plan and start");

scene(
  "a first message can ask for a plan, and accepting it starts the work",
  {},
  async ({ page, lair, model }) => {
    model.script(write("early.txt", "x"), "I would write a.txt.", write("a.txt", "done"), "Written.");
    await messageBox(page).press("Shift+Tab");
    await mode(page, "Plan");
    await converse(page, "Write a file");
    assert.throws(() => lair.read("early.txt"));
    await page.reload();
    await accept(page).dblclick();
    await finished(page, 2);
    await mode(page, "Work");
    assert.equal(lair.read("a.txt"), "done");
    assert.equal(model.heard.match(/I accept the plan/g)?.length, 1);
    assert.equal(await accept(page).count(), 0);
  },
);

scene(
  "the switch follows others, keeps the effort, and offers only a plan",
  {},
  async ({ page, lair, model }) => {
    model.script("Hello.", write("a.txt", "x"), "A plan.");
    await converse(page, "Hi");
    const id = (await lair.api.get("/sessions"))[0]?.id ?? "";
    await send(page, "/effort high");
    await page.getByText("high effort").waitFor();
    await lair.api.post("/sessions/{id}/commands", { id, body: { text: "/plan" } });
    await mode(page, "Plan");
    await messageBox(page).fill("Think");
    assert.equal(await accept(page).count(), 0);
    await lair.api.post("/sessions/{id}/commands", { id, body: { text: "/plan" } });
    await mode(page, "Work");

    // A message waits for a switch that is slow.
    const slow = new Gate();
    await page.route("**/mode", (route) => slow.opened.then(() => route.continue()));
    await messageBox(page).press("Shift+Tab");
    await messageBox(page).press("Enter");
    slow.open();
    await accept(page).waitFor();
    assert.throws(() => lair.read("a.txt"));
    assert.deepEqual(await lair.api.get("/sessions/{id}/mode", { id }), {
      is_planning: true,
      effort: "high",
    });
  },
);

const readOnly = { settings: `sandbox.mode = "read-only"` };

scene("a read-only sandbox plans, and cannot be made to work", readOnly, async ({ page, model }) => {
  model.script("A plan.");
  await converse(page, "Think");
  await mode(page, "Plan");
  assert.equal(await accept(page).count(), 0);
  await messageBox(page).press("Shift+Tab");
  await page.getByText("opened with a read-only sandbox").waitFor();
  await mode(page, "Plan");
});

scene("Shift+Tab lets someone pass who moves by keys", {}, async ({ page }) => {
  const isInBox = () => messageBox(page).evaluate((box) => box === document.activeElement);
  await messageBox(page).press("Tab");
  await page.keyboard.press("Shift+Tab");
  assert(await isInBox());
  await page.keyboard.press("Shift+Tab");
  assert(!(await isInBox()));
  await mode(page, "Work");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Plan it");
  await page.keyboard.press("Shift+Tab");
  await mode(page, "Plan");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Shift+Tab");
  assert(!(await isInBox()));
});
