// Slash commands that show or change something, and what can be done with a call.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, call, converse, finished, scene, send } from "./support/scene";

const clipboard = { browser: { permissions: ["clipboard-read", "clipboard-write"] } };

scene("commands copy, report and rename", clipboard, async ({ page, model }) => {
  model.script("<think>Hm.</think>It is **so**.");
  await converse(page, "Is it?");
  await send(page, "/copy");
  await page.getByText("Copied the last reply").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "It is **so**.");
  await send(page, "/status");
  await page.getByRole("dialog").getByRole("definition").getByText("lab/small").waitFor();
  await page.keyboard.press("Escape");
  await send(page, "/permissions allow example.com");
  await page.getByRole("dialog").getByText("1. commands and web_fetch to reach example.com").waitFor();
  await page.keyboard.press("Escape");
  await send(page, "/rename Settled");
  await page.getByRole("tab", { name: "Settled" }).waitFor();
});

scene("a running command is sent to the background", {}, async ({ page, model }) => {
  model.script(call("run_command", { command: "echo up$((1+1)); sleep 600" }), "It runs.");
  await send(page, "Serve");
  await page.getByText("up2").waitFor();
  await button(page, "Send to background").click();
  await finished(page);
  await send(page, "/jobs");
  await page.getByRole("dialog").getByText("sleep 600").waitFor();
  await page.keyboard.press("Escape");
  await send(page, "/jobs stop 1");
  await page.getByText("No job is running.").waitFor();
});

scene("a picture that the model looked at opens at full size", {}, async ({ page, lair, model }) => {
  writeFileSync(join(lair.root, "shot.png"), await page.screenshot());
  model.script(call("read_file", { file_path: "shot.png" }), "A page.");
  await converse(page, "Look");
  await page.getByTitle("Open the picture").click();
  await page.getByRole("radio", { name: "Full size" }).check();
  const box = await page.getByRole("dialog").getByRole("img").boundingBox();
  assert.equal(Math.round(box?.width ?? 0), page.viewportSize()?.width);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

const asking = { settings: `[rules]\nask = ["run_command"]` };

scene("a here-document shows as lines", asking, async ({ page, model }) => {
  const command = "cat > a.txt <<'END'\none\n  two\nEND";
  model.script(call("run_command", { command }), "Written.");
  await send(page, "Write");
  assert.equal(await page.getByRole("region", { name: "Approval" }).locator(".command").innerText(), command);
  await button(page, "Allow once").click();
  await finished(page);
  assert.equal(await page.locator(".step .command").innerText(), command);
  assert.equal(await page.locator(".step-toggle code").innerText(), "cat > a.txt <<'END' …");
});
