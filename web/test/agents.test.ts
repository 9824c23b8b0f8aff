// Providers, the dialog for a new agent, and tabs.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  call,
  conversation,
  eventually,
  finished,
  Gate,
  messageBox,
  newAgent,
  openPage,
  scene,
  sees,
  send,
} from "./support/scene";

const second = { settings: `[providers.attic]\nbase_url = "MODEL_URL"\nmodel = "large"` };

scene("providers show whether they are configured, under three filters", {}, async ({ page }) => {
  await openPage(page, "Providers");
  const names = () => page.getByRole("article").getByRole("heading").allInnerTexts();
  await page.getByRole("article", { name: "lab" }).getByText("Configured", { exact: true }).waitFor();
  assert.deepEqual(await names(), ["lab", "relay"]);
  await page.getByRole("radio", { name: "Not configured" }).check();
  await page.getByRole("article", { name: "anthropic" }).getByText("Not configured").waitFor();
  const others = await names();
  assert(!others.includes("lab"));
  await page.getByRole("radio", { name: "All" }).check();
  await eventually(async () => assert.deepEqual(await names(), ["lab", ...others, "relay"]));
});

scene(
  "a variable in the settings is expanded on the server, and stays there",
  {},
  async ({ page, lair, model }) => {
    model.script("Hello.");
    await send(page, "Hi");
    await finished(page);
    assert.equal(model.requests[0]?.authorization, "Bearer key-of-the-lab");
    assert.doesNotMatch(JSON.stringify(await lair.api.get("/providers")), /key-of-the-lab/);
  },
);

scene("the folder follows the name until it is edited", {}, async ({ page, lair, model }) => {
  await button(page, "New agent").click();
  const [name, folder] = [page.getByLabel("Name"), page.getByLabel("Folder")];
  for (const [typed, derived] of [
    ["Café Menü: v2!", "cafe-menu-v2"],
    ["../../etc", "etc"],
    ["?!", "workspace"],
  ] as const) {
    await name.fill(typed);
    await eventually(async () => assert.equal(await folder.inputValue(), derived));
  }
  await folder.fill("../outside");
  await name.fill("Notes");
  await page.getByLabel("Provider").waitFor();
  await button(page, "Create").click();
  await page.getByRole("dialog").getByRole("alert").waitFor();
  assert.equal(await folder.inputValue(), "../outside");
  assert(!existsSync(join(lair.root, "../outside")));

  await folder.fill("mine");
  await button(page, "Create").click();
  await page.getByRole("tab", { name: "Notes" }).waitFor();
  model.script(call("write_file", { file_path: "a.txt", content: "here" }), "Written.");
  await send(page, "Write it");
  await finished(page);
  assert.equal(lair.read("mine/a.txt"), "here");
});

scene("agents of two providers work at once, each in its own tab", second, async ({ page, model }) => {
  const gate = new Gate();
  model.script(["One begins", gate, " and ends."], "Two is quick.");
  await newAgent(page, "One");
  await send(page, "First task");
  await sees(page, "One begins");
  await messageBox(page).fill("Unsent words");
  await newAgent(page, "Two", "attic");
  await send(page, "Second task");
  await finished(page);
  assert.deepEqual(
    model.requests.map((request) => request.model),
    ["small", "large"],
  );
  assert.doesNotMatch(model.heard + (await conversation(page).innerText()), /First task|One begins/);

  await page.getByRole("tab", { name: "Working One" }).waitFor();
  gate.open();
  await page.getByRole("tab", { name: "Two" }).press("ArrowLeft");
  await sees(page, "One begins and ends.");
  assert.doesNotMatch(await conversation(page).innerText(), /Second task/);
  assert.equal(await messageBox(page).inputValue(), "Unsent words");
});

scene(
  "a card counts its open agents, and closing a tab stops watching",
  { isBlank: true },
  async ({ page, lair }) => {
    const sent: string[] = [];
    page.on("websocket", (socket) =>
      socket.on("framesent", ({ payload }) => sent.push(JSON.parse(String(payload)).type)),
    );
    await page.goto(`${lair.url}?token=${lair.token}#/providers`);
    const card = page.getByRole("article", { name: "lab" });
    for (const count of [1, 2]) {
      await button(card, "New agent").click();
      await page.getByLabel("Provider", { exact: true }).waitFor();
      await button(page, "Create").click();
      await messageBox(page).waitFor();
      await openPage(page, "Providers");
      await card.getByText(`${count} connected`).waitFor();
    }
    await button(page, "Close lab 2").click();
    await card.getByText("1 connected").waitFor();
    assert.deepEqual(await page.getByRole("tab").allInnerTexts(), ["lab"]);
    await eventually(() => assert.deepEqual(sent, ["watch_transcript", "watch_transcript", "unwatch"]));
    await page.getByRole("navigation", { name: "Sessions" }).getByText("lab 2").click();
    await page.getByRole("tab", { name: "lab 2", selected: true }).waitFor();
  },
);

scene("renaming and deleting ask in the page's own dialogs", {}, async ({ page, lair }) => {
  await newAgent(page, "Draft");
  await button(page, "Rename").click();
  await page.getByLabel("Name", { exact: true }).fill("Final");
  await page.keyboard.press("Enter");
  await page.getByRole("tab", { name: "Final" }).waitFor();
  await button(page, "Delete").click();
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Delete");
  await page.keyboard.press("Enter");
  await button(page.getByRole("dialog"), "Delete").click();
  await page.getByRole("heading", { name: "What shall we work on?" }).waitFor();
  assert.deepEqual(await lair.api.get("/sessions"), []);
});

scene("the agent and the model can change between turns", {}, async ({ page, model }) => {
  model.script("First.", "Second.");
  await send(page, "One");
  await finished(page);
  await page.getByRole("combobox", { name: "Agent" }).selectOption("debug");
  await button(page, "Model: lab/small").click();
  await page.getByLabel("Model", { exact: true }).fill("large");
  await page.locator("datalist option[value=large]").waitFor({ state: "attached" });
  await button(page, "Use this model").click();
  await button(page, "Model: lab/large").waitFor();
  await send(page, "Two");
  await sees(page, "Now debug on lab/large");
  await finished(page, 2);
  assert.equal(model.requests[1]?.model, "large");
});

const phone = { browser: { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true } };

scene("everything fits a phone", phone, async ({ page, model }) => {
  const fits = async (what: string) => {
    const overflow = await page.evaluate(() =>
      [...document.querySelectorAll("html, .page, .chat-scroll")].map(
        (box) => box.scrollWidth - box.clientWidth,
      ),
    );
    assert.equal(Math.max(...overflow), 0, what);
  };
  const long = "wide".repeat(80);
  model.script([
    `${long}\n\n\`\`\`\n${long}\n\`\`\``,
    call("run_command", { command: `echo ${long}`, network: true }),
  ]);
  await send(page, long);
  await button(page, "Allow once").waitFor();
  await fits("the chat");
  for (const name of ["Providers", "Agents", "Skills", "MCP servers", "Project", "Start"]) {
    await button(page, "Menu").click();
    await openPage(page, name);
    await page.getByRole("complementary").waitFor({ state: "hidden" });
    await page.locator(".card, .empty").first().waitFor();
    await fits(name);
  }
});

scene(
  "the theme follows the system until one is chosen",
  { browser: { colorScheme: "dark" } },
  async ({ page }) => {
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await ground();
    await button(page, "Theme: automatic").click();
    await page.reload();
    await button(page, "Theme: light").waitFor();
    assert.notEqual(await ground(), dark);
    await button(page, "Theme: light").click();
    assert.equal(await ground(), dark);
  },
);
