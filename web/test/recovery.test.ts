// A reload, a dropped connection or a restart loses nothing.

import assert from "node:assert/strict";
import type { Page, WebSocketRoute } from "playwright-core";
import {
  button,
  call,
  conversation,
  eventually,
  finished,
  Gate,
  messageBox,
  scene,
  sees,
  send,
  signIn,
} from "./support/scene";

scene(
  "a reload in mid-turn brings back the reply so far, and the unsent text",
  {},
  async ({ page, model }) => {
    const gate = new Gate();
    model.script(call("list_files"), ["Before", gate, " and after."]);
    await send(page, "Go");
    await sees(page, "Before");
    await messageBox(page).fill("Half a thought");
    await page.reload();
    await sees(page, /^Before$/);
    await page.getByRole("article", { name: "List ." }).waitFor();
    await button(page, "Stop").waitFor();
    gate.open();
    await finished(page);
    assert.deepEqual(await page.locator(".reply").allInnerTexts(), ["Before and after."]);
    assert.equal(await messageBox(page).inputValue(), "Half a thought");
  },
);

const warning = { settings: `[mcp_servers.ghost]\ncommand = "no-such-program"` };
const warnings = (page: Page) => conversation(page).locator(".callout.warn", { hasText: "ghost" }).count();

scene(
  "a reload keeps notices, a running command's output and a message that is not read yet",
  warning,
  async ({ page, lair, model }) => {
    const command = "echo tick-$((1+1)); until [ -e go ]; do sleep 0.05; done";
    model.script(call("run_command", { command }), "Finished.");
    await send(page, "Go");
    const output = page.getByRole("region", { name: "Output" }).getByText("tick-2");
    await output.waitFor();
    await send(page, "Use tabs");
    await sees(page, "The agent reads this before its next step");
    for (let round = 0; round < 2; round++) {
      await page.reload();
      await output.waitFor();
      await sees(page, "The agent reads this before its next step");
      assert.equal(await warnings(page), 1);
    }
    lair.write("go", "");
    await finished(page);
    assert.equal(await conversation(page).getByText("Use tabs").count(), 1);
  },
);

scene(
  "after a dropped connection, nothing is missing or doubled",
  { ...warning, isBlank: true },
  async ({ page, lair, model }) => {
    let isDown = false;
    let ends: WebSocketRoute[] = [];
    await page.routeWebSocket(/\/ws/, (socket) => {
      if (isDown) socket.close();
      else ends = [socket, socket.connectToServer()];
    });
    await signIn(page, lair);
    const [first, second] = [new Gate(), new Gate()];
    model.script(["One", first, " two", call("list_files")], ["Three", second, " four"]);
    await send(page, "Go");
    await sees(page, "One");
    const replies = (...texts: string[]) =>
      eventually(async () => assert.deepEqual(await page.locator(".reply").allInnerTexts(), texts));

    async function drop(meanwhile?: () => Promise<unknown>) {
      isDown = true;
      await Promise.all(ends.map((end) => end.close()));
      await page.getByText("The connection was lost").waitFor();
      await meanwhile?.();
      isDown = false;
      await page.getByText("Connected", { exact: true }).waitFor();
    }
    await drop(async () => {
      first.open();
      await lair.api.post("/sessions", { body: { title: "Made elsewhere" } });
      await eventually(() => assert.equal(model.requests.length, 2));
    });
    await replies("One two", "Three");
    await page.getByRole("navigation", { name: "Sessions" }).getByText("Made elsewhere").waitFor();
    await drop();
    second.open();
    await finished(page);
    await replies("One two", "Three four");
    assert.equal(await conversation(page).getByRole("article").count(), 1);
    assert.equal(await warnings(page), 1);
  },
);

scene(
  "a question outlasts a crash, and a message to no server is kept",
  {},
  async ({ page, lair, model }) => {
    const question = call("ask_user", { question: "Still there?" });
    model.script(question, "Good.");
    await send(page, "Go");
    await page.getByLabel("Your answer").waitFor();
    await lair.kill();
    await send(page, "Into the void");
    await page.getByText("The server does not answer").waitFor();
    assert.equal(await messageBox(page).inputValue(), "Into the void");
    await lair.start();
    await page.getByLabel("Your answer").fill("Yes");
    await button(page, "Answer").click();
    await finished(page);
    assert.doesNotMatch(await conversation(page).innerText(), /Into the void/);
  },
);

scene(
  "a message whose answer was lost runs once, and a second window shows it unread",
  {},
  async ({ page, lair, model }) => {
    const gate = new Gate();
    model.script(["Working", gate], "Noted.");
    await send(page, "Go");
    await sees(page, /^Working$/);
    const other = await page.context().browser()?.newPage();
    assert(other);
    await signIn(other, lair);
    await other.goto(page.url());
    await page.route(/messages$/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await send(page, "Use tabs");
    await page.getByText("The server does not answer").waitFor();
    await sees(other, "The agent reads this before its next step");
    await other.close();
    const resent = page.waitForResponse(/messages$/);
    await button(page, "Send").click();
    await resent;
    gate.open();
    await finished(page);
    assert.equal(await conversation(page).getByText("Use tabs").count(), 1);
  },
);
