// The scanners here are stand-ins, which send nothing.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { button, call, finished, scene, send } from "./support/scene";

const OPEN = "23/tcp open telnet <img src=x>";
const inScope = {
  settings: 'scope = ["127.0.0.1"]',
  standIns: { nmap: `echo "${OPEN}"`, sqlmap: 'echo "testing $2"; exec sleep 600' },
};

const view = (page: Page, name: string) => page.getByRole("radio", { name }).check();

scene("an assessment goes from a scan to a downloaded report", inScope, async ({ page, model }) => {
  const finding = {
    title: "Telnet is open",
    severity: "high",
    target: "127.0.0.1:23",
    evidence: OPEN,
    remedy: "Turn it off, and use SSH.",
  };
  model.script(
    call("nmap_scan", { target: "127.0.0.1", scan_type: "quick" }),
    call("generate_report", { summary: "One service sends passwords in clear.", findings: [finding] }),
    "The report is ready.",
  );
  await page.getByRole("combobox", { name: "Agent" }).selectOption("security");
  await send(page, "Check my host");
  await finished(page);
  await page.getByRole("region", { name: "Scope" }).getByText("127.0.0.1").waitFor();
  assert.doesNotMatch(
    await page.getByRole("region", { name: "Conversation" }).innerText(),
    /generate_report|"severity"/,
  );

  await view(page, "Terminal");
  const [runs, dialog] = [page.getByRole("region", { name: "All runs" }), page.getByRole("dialog")];
  await runs.getByText(OPEN).waitFor();
  await button(page, "Run a tool").click();
  await dialog.getByLabel("Tool", { exact: true }).selectOption("sqlmap_test");
  await dialog.getByLabel("url").fill("http://127.0.0.2/item?id=1");
  await dialog.getByLabel("I confirm").check();
  await button(dialog, "Run").click();
  await dialog.getByRole("alert").getByText("scope").waitFor();
  await dialog.getByLabel("url").fill("http://127.0.0.1/item?id=1");
  assert(!(await dialog.getByLabel("I confirm").isChecked()));
  await dialog.getByLabel("I confirm").check();
  await button(dialog, "Run").click();
  await runs.getByText("testing http://127.0.0.1/item?id=1").waitFor();
  await button(page, "Stop the run").click();
  await runs.getByText(/^Stopped/).waitFor();
  await page.reload();
  for (const text of [OPEN, /^Refused/, "testing http://127.0.0.1"]) await runs.getByText(text).waitFor();

  await view(page, "Findings (1)");
  await page
    .getByRole("region", { name: "Report" })
    .getByRole("article", { name: "Telnet is open" })
    .getByText("High")
    .waitFor();
  assert.equal(await page.locator("img").count(), 0);
  for (const [format, ending] of [
    ["Markdown", "md"],
    ["HTML", "html"],
  ]) {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, `Download ${format}`).click(),
    ]);
    assert.equal(download.suggestedFilename(), `report-check-my-host.${ending}`);
    assert.match(await readFile(await download.path(), "utf8"), /Telnet is open.*23\/tcp open.*sqlmap/s);
  }
});
