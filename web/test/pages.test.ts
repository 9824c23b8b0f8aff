// The pages for keys, agents, skills, MCP servers, the project and the settings.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { button, finished, openPage, scene, send } from "./support/scene";

const files = {
  "Cargo.toml": "",
  ".lair/agents/poet.md": "---\ndescription: Answers in verse\n---\nRhyme always.",
  ".lair/skills/notes/SKILL.md": `---
description: Writes release notes
parameters:
  - { name: since, required: true }
  - { name: audience, enum: [users, developers], default: users }
  - { name: lines, type: integer, default: 5 }
  - { name: source, type: file }
---
Notes since {{since}} for {{audience}} in {{lines}} lines.`,
};

const keyless = { settings: `[providers.deepseek]\nbase_url = "MODEL_URL"\nmodel = "large"` };

scene("a key is stored, used, logged and removed", keyless, async ({ page, lair, model }) => {
  await openPage(page, "Providers");
  await page.getByRole("radio", { name: "All" }).check();
  const card = page.getByRole("article", { name: "deepseek" });
  await button(card, "Set key").click();
  await page.getByLabel("API key").fill(" a-key-for-tests ");
  await page.getByLabel("Keep it in").selectOption("file");
  await button(page, "Save").click();
  await button(card, "New agent").click();
  await page.getByLabel("Provider", { exact: true }).waitFor();
  await button(page, "Create").click();
  model.script("Hello.");
  await send(page, "Hi");
  await finished(page);
  assert.equal(model.requests[0]?.authorization, "Bearer a-key-for-tests");

  await openPage(page, "Providers");
  await button(card, "Remove key").click();
  await button(page, "Remove").click();
  await card.waitFor({ state: "detached" });
  await button(page, "Key log").click();
  await page.getByRole("cell", { name: "delete" }).waitFor();
  await page.getByRole("cell", { name: lair.root }).first().waitFor();
});

scene("a project's agent is found and started", { files }, async ({ page, model }) => {
  await openPage(page, "Project");
  await page.getByText("cargo test").waitFor();
  await page.getByText("Project detected", { exact: true }).waitFor();
  await openPage(page, "Agents");
  await page.getByRole("searchbox").fill("verse");
  await page.getByRole("article").nth(1).waitFor({ state: "detached" });
  await button(page.getByRole("article", { name: "poet" }), "Start").click();
  await page.getByLabel("Provider").waitFor();
  await button(page, "Create").click();
  model.script("A line.");
  await send(page, "Hi");
  await finished(page);
  assert.match(model.heard, /Rhyme always/);
});

scene(
  "a skill runs from its form, and a refused value leaves no session",
  { files },
  async ({ page, lair, model }) => {
    await openPage(page, "Skills");
    await button(page.getByRole("article", { name: "notes" }), "Run").click();
    const form = page.getByRole("dialog");
    await form.getByLabel("since").fill("v1.2");
    await form.getByLabel("audience").selectOption("developers");
    await form.getByLabel("source").fill("missing.txt");
    await button(form, "Run").click();
    await form.getByRole("alert").getByText("missing.txt").waitFor();
    assert.deepEqual(await lair.api.get("/sessions"), []);
    await form.getByLabel("source").clear();
    model.script("Here they are.");
    await button(form, "Run").click();
    await finished(page);
    assert.match(model.heard, /Notes since v1.2 for developers in 5 lines/);
  },
);

scene("an MCP server is added, started, stopped and removed", {}, async ({ page }) => {
  await openPage(page, "MCP servers");
  await button(page, "Add a server").click();
  const script = fileURLToPath(new URL("support/mcp-server.js", import.meta.url));
  await page.getByLabel("Name").fill("greeter");
  await page.getByLabel("Command or URL").fill(`"${process.execPath}" "${script}"`);
  await page.getByLabel("Variables").fill("no value");
  await button(page, "Add").click();
  await page.getByRole("alert").getByText("Line 1 needs a name").waitFor();
  await page.getByLabel("Variables").fill("MOOD=a=b");
  await button(page, "Add").click();
  await button(page, "Start").click();
  await page.getByText("1 tool").click();
  await page.getByText("Greets someone").waitFor();
  await button(page, "Stop").click();
  await page.getByText("stopped", { exact: true }).waitFor();
  await button(page, "Remove greeter").click();
  await button(page, "Remove").click();
  await page.getByText("No servers yet").waitFor();
});

scene("a setting is checked, changed and removed, and a secret is not shown", {}, async ({ page, model }) => {
  await openPage(page, "Settings");
  const row = (name: string) => page.getByRole("row", { name });
  await button(page, "Change max_steps").click();
  await page.getByLabel("Value").fill("many");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("max_steps").waitFor();
  await page.getByLabel("Value").fill("7");
  await button(page, "Save").click();
  await row("max_steps").getByText("7", { exact: true }).waitFor();
  await button(page, "Remove max_steps").click();
  await button(page, "Remove").click();
  await row("max_steps").getByText("built in").waitFor();

  await button(page, "Add a setting").click();
  await page.getByLabel("Name", { exact: true }).fill("providers.lab.headers.x-team");
  await page.getByLabel("Value").fill("not-for-the-page");
  await button(page, "Save").click();
  await button(page, "Change providers.lab.headers.x-team").click();
  assert.equal(await page.getByLabel("Value").inputValue(), "");
  await button(page, "Cancel").click();
  assert.doesNotMatch(await page.content(), /not-for-the-page|key-of-the-lab/);

  await button(page, "Change model").click();
  await page.getByLabel("Value").fill("lab/large");
  await button(page, "Save").click();
  await row("lab/large").waitFor();
  await openPage(page, "Start");
  await button(page, "Model: lab/large").waitFor();
  model.script("Hello.");
  await send(page, "Hi");
  await finished(page);
  assert.equal(model.requests[0]?.model, "large");
});

scene(
  "a provider's card sets its default model, and a skill runs on a chosen one",
  {},
  async ({ page, model }) => {
    await openPage(page, "Providers");
    const card = page.getByRole("article", { name: "lab" });
    await button(card, "Change the default model").click();
    await page.getByLabel("Model", { exact: true }).fill("large");
    await button(page, "Save").click();
    await card.getByText("large").waitFor();

    model.script("Reviewed.");
    await openPage(page, "Skills");
    await button(page.getByRole("article", { name: "code-review" }), "Run").click();
    assert.equal(await page.getByLabel("Model", { exact: true }).inputValue(), "large");
    await page.getByLabel("Model", { exact: true }).fill("small");
    await page.getByLabel("target").fill("a.py");
    await button(page.getByRole("dialog"), "Run").click();
    await finished(page);
    assert.equal(model.requests.at(-1)?.model, "small");
  },
);

scene(
  "a secret that is quoted as for a shell loses its quotes",
  { env: { MY_KEY: "k" } },
  async ({ page, lair }) => {
    await openPage(page, "MCP servers");
    await button(page, "Add a server").click();
    await page.getByLabel("Name").fill("ghost");
    await page.getByLabel("Command or URL").fill("no-such-program");
    await page.getByLabel("Variables").fill("API_KEY=spelt-out");
    await button(page, "Add").click();
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /'\$/);
    await page.getByLabel("Variables").fill(`API_KEY='\${MY_KEY}'`);
    await button(page, "Add").click();
    await page.getByRole("article", { name: "ghost" }).getByText("broken").waitFor();
    assert.match(lair.read("../lair/config.toml"), /API_KEY = "\$\{MY_KEY\}"/);
  },
);
