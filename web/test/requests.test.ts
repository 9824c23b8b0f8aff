// Questions and approvals.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { button, call, finished, messageBox, scene, sees, send } from "./support/scene";

const asking = { settings: `[rules]\nask = ["run_command(touch *)"]` };
const touch = (name: string) => call("run_command", { command: `touch ${name}` });

scene("a question waits for its answer, also over a reload", {}, async ({ page, model }) => {
  model.script(call("ask_user", { question: "Which colour?", context: "For the logo" }), "Noted.");
  await send(page, "Paint it");
  await page.getByRole("region", { name: "Question" }).getByText("For the logo").waitFor();
  await page.getByLabel("Your answer").fill("Ember");
  await page.reload();
  await page.getByRole("tab", { name: "Waiting for you" }).waitFor();
  assert.equal(model.requests.length, 1);
  await page.getByLabel("Your answer").press("Enter");
  await finished(page);
  assert.match(model.heard, /Ember/);
});

scene("a message answers the open question", {}, async ({ page, model }) => {
  model.script(call("ask_user", { question: "Which colour?" }), "Noted.");
  await send(page, "Paint it");
  await page.getByLabel("Your answer").waitFor();
  await send(page, "Ember");
  await finished(page);
  const last = model.requests.at(-1)?.messages.at(-1);
  assert.deepEqual([last?.role, String(last?.content).includes("Ember")], ["tool", true]);
});

scene("a call runs only when it is approved", asking, async ({ page, lair, model }) => {
  model.script(touch("denied"), touch("allowed"), touch("unasked"), "Finished.");
  await send(page, "Go");
  const approval = page.getByRole("region", { name: "Approval" });
  await approval.getByText("touch denied").waitFor();
  await page.getByLabel("Reason for denying").fill("Not that name");
  await button(page, "Deny").click();
  await approval.getByText("touch allowed").waitFor();
  assert.match(model.heard, /Not that name/);
  assert.throws(() => lair.read("allowed"));
  await button(page, "Allow for this session").click();
  await finished(page);
  assert.deepEqual([lair.read("allowed"), lair.read("unasked")], ["", ""]);
  assert.throws(() => lair.read("denied"));
  await messageBox(page).and(page.locator(":focus")).waitFor();
});

scene("an approval says where a command starts, and what it would cover", {}, async ({ page, model }) => {
  model.script(call("run_command", { command: "git status", cwd: "..", unsandboxed: true }));
  await send(page, "Go");
  const approval = page.getByRole("region", { name: "Approval" });
  await approval.getByText("cd .. && git status").waitFor();
  await approval.getByText("commands that begin with `git status`").waitFor();
  await page.getByText("Run unsandboxed").waitFor();
});

scene("an approval spells out characters that would hide", asking, async ({ page, model }) => {
  model.script(touch("a\u202eb\u001b[8m"));
  await send(page, "Go");
  await page.getByRole("region", { name: "Approval" }).getByText("touch a\\u{202e}b\\u{1b}[8m").waitFor();
});

scene(
  "a subagent's own call is approved, and its transcript opens",
  asking,
  async ({ page, lair, model }) => {
    model.script(
      call("delegate", { task: "Make the file" }),
      ["I am the helper.", touch("made")],
      "It is made.",
      "Finished.",
    );
    await send(page, "Go");
    const approval = page.getByRole("region", { name: "Approval" });
    await approval.getByText("A subagent needs").waitFor();
    await approval.getByText("touch made").waitFor();
    await button(page, "Delegate Make the file").click();
    await sees(page, "I am the helper.");
    await button(page, "Allow once").click();
    await sees(page, "It is made.");
    assert.equal(lair.read("made"), "");
  },
);

const server = fileURLToPath(new URL("support/mcp-server.js", import.meta.url));
const searching = {
  settings: `mcp_tool_tokens = 1\n[mcp_servers.greeter]\ncommand = ${JSON.stringify([process.execPath, server])}`,
};

scene("a call through the MCP wrapper shows the real tool", searching, async ({ page, model }) => {
  model.script(
    call("call_mcp_tool", { name: "mcp__greeter__greet", arguments: { who: "world" } }),
    "Greeted.",
  );
  await send(page, "Go");
  const approval = page.getByRole("region", { name: "Approval" });
  assert.match(await approval.innerText(), /greeter › greet\s+who\s+world/);
  await button(page, "Allow once").click();
  await button(page, "greeter › greet who: world").click();
  await sees(page, "Hello, world");
});
