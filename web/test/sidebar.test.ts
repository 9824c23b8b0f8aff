// Finding a session, and hearing of one while looking elsewhere.

import assert from "node:assert/strict";
import {
  button,
  call,
  converse,
  eventually,
  finished,
  Gate,
  openPage,
  scene,
  sees,
  send,
  signIn,
} from "./support/scene";

scene("sessions are found by their words", {}, async ({ page, model }) => {
  model.script("A `<img src=x>` heron wades.", "Nothing here.");
  await converse(page, "Birds");
  await openPage(page, "Start");
  await converse(page, "Fish");
  const list = page.getByRole("navigation", { name: "Sessions" });
  await page.getByLabel("Search all sessions").fill('wad "heron');
  await list.getByText("<img src=x>").waitFor();
  assert.equal(await list.getByRole("link").count(), 1);
  await list.getByRole("link", { name: "Birds" }).click();
  await sees(page, "heron wades");
  await page.getByLabel("Search all sessions").fill("pelican");
  await list.getByText("None matches.").waitFor();
});

/** A browser without a screen shows no notification, and never loses the focus. */
const DESKTOP = `
  window.desktop = { asked: 0, shown: [], isAway: false };
  document.hasFocus = () => !desktop.isAway;
  window.Notification = class {
    static permission = "default";
    static async requestPermission() { desktop.asked++; return (this.permission = "granted"); }
    constructor(title, { body }) { this.text = title + ": " + body; desktop.shown.push(this); }
    close() {}
  };`;

scene(
  "whoever looks elsewhere hears of a wait and of an end",
  { isBlank: true },
  async ({ page, lair, model }) => {
    await page.addInitScript(DESKTOP);
    await signIn(page, lair);
    const shown = () => page.evaluate("desktop.shown.map(({ text }) => text)");
    const titled = (title: RegExp) => eventually(async () => assert.match(await page.title(), title));
    const gate = new Gate();
    model.script("Hello.", [gate, call("ask_user", { question: "Which?" })], "Thanks.");
    assert.equal(await page.evaluate("desktop.asked"), 0);
    await button(page, "Notifications: off").click();
    await button(page, "Notifications: on").waitFor();
    await converse(page, "Paint");
    await send(page, "Again");
    await openPage(page, "Start");
    assert.deepEqual(await shown(), []);

    await page.evaluate("desktop.isAway = true");
    gate.open();
    await titled(/^● \(1\) /);
    await page.evaluate(
      "desktop.shown[0].onclick(); desktop.isAway = false; dispatchEvent(new Event('focus'))",
    );
    await titled(/^\(1\) Paint/);
    await page.evaluate("desktop.isAway = true");
    await button(page, "Skip").click();
    await finished(page, 2);
    await titled(/^● Paint/);
    assert.deepEqual(await shown(), ["Paint: The agent waits for you.", "Paint: The agent has finished."]);
  },
);

scene(
  "older sessions come a page at a time, and a chat can be archived",
  { isBlank: true },
  async ({ page, lair }) => {
    const create = (title: string) => lair.api.post("/sessions", { body: { title } });
    const { id } = await create("The oldest");
    for (let number = 1; number <= 105; number++) await create(`Chat ${number}`);
    await signIn(page, lair);
    const list = page.getByRole("navigation", { name: "Sessions" });
    await list.getByRole("link", { name: "Chat 105" }).waitFor();
    assert.equal(await list.getByRole("link").count(), 100);
    await button(list, "Show older sessions").click();
    await list.getByRole("link", { name: "The oldest" }).click();
    await page.reload();
    await button(page, "Archive").click();
    await page.getByRole("tab").waitFor({ state: "detached" });
    assert((await lair.api.get("/sessions/{id}", { id })).is_archived);

    await button(list, "Show the archive").click();
    await list.getByRole("link", { name: "The oldest" }).click();
    await button(page, "Take out of the archive").click();
    await list.getByText("Nothing is archived.").waitFor();
  },
);
