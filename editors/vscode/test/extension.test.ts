// One sitting in the editor, from a folder that is not trusted to a remote server. Each step builds on the last,
// and leaves a picture in test/shots.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Lair } from "../../../web/test/support/lair";
import { call, Gate, Model } from "../../../web/test/support/model";
import { eventually } from "../../../web/test/support/scene";
import { Editor, LAIR } from "./editor";

const GREETER = fileURLToPath(new URL("../../../web/test/support/mcp-server.js", import.meta.url));
const CART = `def total(items):
    result = 0
    for item in items:
        result += item.price
    return result


def count(items):
    return len(items)


def is_empty(items):
    return count(items) == 0
`;
const TIDY = `---
description: Makes code shorter
parameters: [{name: code, required: true}, {name: file, type: file}]
---
Tidy this part of {{file}}: {{code}}`;
const KEY = "sk-only-for-this-test";

const editor = new Editor();
let model: Model;
let hasFailed = false;

before(async () => {
  model = await Model.start();
  const off = ["ollama", "vllm", "sglang", "llamacpp", "lmstudio"].map(
    (name) => `providers.${name}.enabled = false`,
  );
  const settings = [
    'model = "lab/small"',
    `providers.lab = { base_url = "${model.url}", model = "small" }`,
    `providers.deepseek = { base_url = "${model.url}", model = "large" }`,
    `mcp_servers.greeter.command = ${JSON.stringify([process.execPath, GREETER])}`,
  ];
  editor.write("lair/config.toml", [...settings, ...off].join("\n"));
  editor.write("shop/cart.py", CART);
  editor.write("shop/.claude/skills/tidy/SKILL.md", TIDY);
  editor.write("shop/.claude/agents/cashier.md", "---\ndescription: Adds up\n---\nYou add up.");
  editor.write("site/go.mod", "module site\n");
  editor.write("site/.lair/config.toml", 'model = "lab/pinned"\n');
  editor.write("both.code-workspace", JSON.stringify({ folders: [{ path: "shop" }, { path: "site" }] }));
  await editor.open("both.code-workspace", { "lair.path": editor.path("bin/lair") });
});

after(async () => {
  await editor.close();
  model.stop();
});

function step(name: string, body: () => Promise<void>): void {
  test(name, async (context) => {
    if (hasFailed) return context.skip("an earlier step failed");
    hasFailed = true;
    await body().finally(() => editor.shoot(name));
    hasFailed = false;
  });
}

/** The processes that have served a folder, the newest last. */
const started = (folder: string) => editor.read(`${folder}.pids`).trim().split("\n").map(Number);

async function until(what: string, isMet: () => boolean): Promise<void> {
  for (let tries = 0; !isMet(); tries++) {
    assert(tries < 600, `It never happened that ${what}.`);
    await sleep(100);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function say(text: string): Promise<void> {
  await editor.panel.getByRole("textbox", { name: "Message" }).fill(text);
  await editor.panel.getByRole("textbox", { name: "Message" }).press("Enter");
}

step("nothing starts in a folder that is not trusted", async () => {
  await editor.page.getByRole("tab", { name: "lair" }).click();
  await editor.page.getByText("it starts only once you trust the folder").waitFor();
  await editor.command("lair: Open Chat");
  await editor.toast("Trust this folder").waitFor();
  assert.equal(await editor.toast("was not found").count(), 0);
});

step("a missing program is named, with the next step", async () => {
  await editor.page.getByRole("button", { name: "Manage Workspace Trust" }).click();
  await editor.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await editor.toast("was not found. Install lair, or set lair.path").first().waitFor();
  await editor.page
    .locator(".monaco-modal-editor-block")
    .getByRole("button", { name: "Close" })
    .first()
    .click();
});

step("each folder's project is detected", async () => {
  editor.write(
    "bin/lair",
    `#!/bin/sh\necho "$*" >>'${editor.path("commands")}'\necho $$ >>"$3.pids"\nexec '${LAIR}' "$@"\n`,
    0o755,
  );
  await editor.row("Restart lair").first().click();
  await editor.row("shop", "Python").waitFor();
  await editor.row("site", "Go").waitFor();
  await editor.row("Project detected", ".claude").waitFor();
  await editor.row("Remove all keys", "before you uninstall").first().waitFor();
  await editor.row("Agents", "1 project").waitFor();
  await editor.row("lab/small").waitFor();
  await editor.row("lab/pinned", "project setting").waitFor();
  editor.write("site/.lair/skills/deploy/SKILL.md", "Deploys the site.");
  await editor.row("deploy").waitFor();
  await editor.command("Notifications: Clear All Notifications");
});

step("an MCP server starts and stops", async () => {
  const greeter = editor.row("greeter").first();
  for (const [action, state] of [
    ["Start", "running"],
    ["Stop", "stopped"],
  ] as const) {
    await greeter.hover();
    await greeter.getByRole("button", { name: `${action} MCP Server` }).click();
    await editor.row("greeter", state).waitFor();
  }
});

step("a skill's form is filled from the selection", async () => {
  await editor.search("cart.py");
  await editor.pick("cart.py");
  await editor.page.locator(".view-line", { hasText: "def total" }).click();
  await editor.page.keyboard.press("Control+Home");
  for (let line = 0; line < 5; line++) await editor.page.keyboard.press("Shift+ArrowDown");
  await editor.row("code-review").first().click();
  assert.match(await editor.panel.getByLabel("target").inputValue(), /^this part of cart\.py:\ndef total/);
  await editor.row("tidy").click();
  assert.equal(
    await editor.panel.getByLabel("code", { exact: true }).inputValue(),
    `${CART.split("\n\n")[0]}\n`,
  );
  assert.equal(await editor.panel.getByLabel("file (optional)").inputValue(), "cart.py");
});

step("the skill's edit opens as a diff", async () => {
  const old_text = CART.split("\n").slice(1, 5).join("\n");
  const edit = { file_path: "cart.py", old_text, new_text: "    return sum(item.price for item in items)" };
  model.script(
    call("read_file", { file_path: "cart.py" }),
    call("edit_file", edit),
    "`total` is one line now.",
  );
  await editor.panel.getByRole("dialog").getByRole("button", { name: "Run" }).click();
  await editor.panel.getByText("is one line now").waitFor();
  assert.match(model.heard, /Tidy this part of cart\.py: def total/);

  await editor.panel.getByRole("button", { name: "Open diff" }).click();
  await editor.page.getByRole("tab", { name: "cart.py (changed by lair)" }).waitFor();
  const diff = editor.page.locator(".monaco-diff-editor");
  await diff.locator(".line-delete").first().waitFor({ state: "attached" });
  await diff.locator(".modified .view-line", { hasText: "return sum(" }).waitFor();
});

step("a turn's changes and a file open in the editor", async () => {
  const write = (name: string) => call("write_file", { file_path: name, content: `Text of ${name}\n` });
  model.script([write("notes.md"), write("todo.md")], "Both are written.");
  await say("Write the notes.");
  await editor.panel.getByText("Both are written.").waitFor();
  await editor.panel.getByRole("button", { name: "Open file" }).last().click();
  await editor.page.locator(".view-line", { hasText: "Text of todo.md" }).waitFor();
  await editor.panel.getByRole("button", { name: "Changes" }).click();
  await editor.panel.getByRole("button", { name: "Open in the editor" }).click();
  await editor.page.locator(".multiDiffEntry", { hasText: "notes.md" }).waitFor();
});

step("a question in a hidden panel is announced", async () => {
  const gate = new Gate();
  model.script([gate, call("ask_user", { question: "Which currency?" })], "Euros, then.");
  await say("Add a currency.");
  // VS Code learns late that a webview has the focus, and the new file must open in the panel's group.
  await editor.page.getByRole("tab", { name: "lair: shop" }).click();
  await editor.command("File: New Untitled Text File");
  await editor.page.locator("iframe.webview").waitFor({ state: "hidden" });
  gate.open();
  await editor.toast("An agent in shop waits for you").getByRole("button", { name: "Show" }).click();
  await editor.panel.getByRole("textbox", { name: "Your answer" }).fill("Euros");
  await editor.page.keyboard.press("Enter");
  await editor.panel.getByText("Euros, then.").waitFor();
});

step("after a crash the session goes on", async () => {
  model.script(["I had only begun", new Gate()], "And now I have finished.");
  await say("Take your time.");
  await editor.panel.getByText("I had only begun").waitFor();
  process.kill(started("shop").at(-1) ?? assert.fail(), "SIGKILL");
  await editor.toast("The lair of shop stopped (SIGKILL)").waitFor();
  await editor.panel.getByRole("button", { name: "Continue" }).click();
  await editor.panel.getByText("And now I have finished.").waitFor();
  assert.match(model.heard, /Both are written.*Take your time/);
});

step("a provider gets its key, and the project's own model still wins", async () => {
  await editor.command("Notifications: Clear All Notifications");
  const box = editor.panel.getByRole("textbox", { name: "Message" });
  const hasFocus = () => box.evaluate((box) => document.hasFocus() && box === document.activeElement);
  const oldBox = await box.elementHandle();
  await editor.row("lab/small").click();
  await editor.pick("deepseek");
  await editor.type("Your key for deepseek", KEY);
  await editor.pick("deepseek/large");
  await editor.row("deepseek/large", "user setting").waitFor();
  await editor.row("lab/pinned", "project setting").waitFor();
  assert(await oldBox?.isVisible(), "The panel goes on as it was.");
  assert(!(await hasFocus()), "The focus stays in the sidebar.");

  await editor.row("Agents", "1 project").click();
  await editor.row("cashier").click();
  await editor.panel.getByText("Ready for a task").waitFor();
  await eventually(async () => assert(await hasFocus()));
  model.script("Four.");
  await say("Two and two?");
  await editor.panel.getByText("Four.").waitFor();
  assert.match(model.heard, /You add up/);
  assert.deepEqual(
    [model.requests.at(-1)?.model, model.requests.at(-1)?.authorization],
    ["large", `Bearer ${KEY}`],
  );
  assert(!editor.read("data/User/settings.json").includes(KEY));
});

step("the panel comes back after a reload, and no process is left behind", async () => {
  const old = started("shop");
  await editor.command("Developer: Reload Window");
  await until("the old processes ended", () => !old.some(isAlive));
  await editor.panel.getByText("Four.").waitFor();
});

step("all keys are removed, and the audit log tells of it", async () => {
  await editor.command("lair: Remove All Keys");
  await editor.page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await editor.toast("The keys are removed").waitFor();
  await editor.command("lair: Show Key Audit Log");
  await editor.pick("shop");
  assert.match(editor.read("commands"), /^auth logout --all$/m);
  await editor.page.locator(".view-line", { hasText: /create\s+editor\s+ok\s+deepseek\s.*shop/ }).waitFor();
  await editor.page.locator(".view-line", { hasText: /delete\s+editor\s+ok\s+deepseek/ }).waitFor();
});

step("a remote server takes the place of the local ones", async () => {
  const remote = new Lair(model.url, { files: { "Cargo.toml": "" } });
  try {
    await remote.start();
    const { host } = new URL(remote.url);
    await editor.command("lair: Sign In to a Server");
    await editor.type("Sign in to a lair server", `${remote.url}?token=wrong`);
    await editor.toast("token").waitFor();
    await editor.command("lair: Sign In to a Server");
    await editor.type("Sign in to a lair server", remote.url);
    await editor.type("Your token", remote.token);
    await editor.row(host, "Rust").waitFor();
    await until("the local processes ended", () => !started("site").some(isAlive));

    await editor.row("deepseek/large").click();
    await editor.pick("lab");
    await editor.pick("lab/small");
    await editor.row("lab/small").waitFor();
    await editor.command("lair: Open Chat");
    model.script(call("write_file", { file_path: "far.txt", content: "From afar\n" }), "Written over there.");
    await say("Write.");
    await editor.panel.getByRole("button", { name: "Open diff" }).click();
    await editor.page.locator(".modified .view-line", { hasText: "From afar" }).waitFor();
    assert.equal(remote.read("far.txt"), "From afar\n");
    await editor.shoot("remote");

    await editor.command("lair: Sign Out of the Server");
    await editor.row("shop", "Python").waitFor();
  } finally {
    await remote.stop();
  }
});
