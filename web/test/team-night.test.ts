// What a run needs of the user, and whether the page tells the truth about it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { button, call, eventually, Gate, scene } from "./support/scene";
import {
  BLOCKED,
  card,
  finish,
  nodeTest,
  planRun,
  stands,
  startRun,
  task,
  work,
  write,
} from "./support/team";

async function namesNoFlag(page: Page) {
  assert.doesNotMatch((await page.locator("body").textContent()) ?? "", /--[a-z]|lair (team|auth)/);
}

scene("a question is answered, tasks are reopened, and each keeps its evidence", {}, async (scene) => {
  const { page, lair } = scene;
  let reviews = 0;
  const reject = (reason: string) => call("submit_review", { verdict: "reject", reasons: [reason] });
  const { dialog } = await startRun(scene, {
    spec: "A shop with refunds.",
    tasks: [task("tax", { files: ["tax.txt"], acceptance_criteria: ["It rounds."] }), task("stock")],
    reviewer: (id) =>
      id ? (reviews++ ? undefined : reject("It does not round.")) : reject("There are no refunds."),
    kobold(id, heard) {
      if (id === "stock") return heard.includes("Make one up") ? undefined : BLOCKED;
      if (heard.includes("Name the rate")) return [write("rate.txt", "19\n"), finish()];
      if (heard.includes("It does not round")) {
        return [write("round.txt", "up\n"), finish({ assumptions: ["Prices are in euros."] })];
      }
      return heard.includes("Germany") ? undefined : call("ask_user", { question: "Which <b>country</b>?" });
    },
  });
  await stands(page, "Waits for your answer");
  await card(page, "Build tax").getByText("Asks you").waitFor();
  const question = page.getByRole("form", { name: "Question of tax" });
  await question.getByText("Which <b>country</b>?").waitFor();
  await question.getByLabel("Your answer").fill("Germany");
  await button(question, "Answer").click();
  await stands(page, "Failed");

  await card(page, "Build tax").click();
  for (const text of ["Answer: Germany", "Prices are in euros.", "Accepted", "round.txt"]) {
    await dialog.getByText(text).waitFor();
  }
  await dialog.getByRole("region", { name: "Receipt" }).getByText("Passes").waitFor();
  await dialog.getByText("Attempt 1 did not land").click();
  await dialog.getByText("It does not round.").waitFor();
  await button(dialog, "Close").click();

  for (const [title, feedback] of [
    ["Build stock", "Make one up"],
    ["Build tax", "Name the rate"],
  ] as const) {
    await card(page, title).click();
    await button(dialog, "Reopen").click();
    await dialog.getByLabel("What should change?").fill(feedback);
    await button(dialog, "Reopen").click();
    await dialog.waitFor({ state: "detached" });
  }
  await eventually(async () => assert.equal(await lair.run("git", "show", "lair/shop:rate.txt"), "19"));
  await stands(page, "Specification not met");
  await page.getByText("There are no refunds.").waitFor();
  await page
    .getByRole("list", { name: "Roles" })
    .getByRole("button", { name: /Reviewer.*1 thing missing/ })
    .waitFor();

  await button(page, "Report").click();
  await dialog.getByText("Missing, says the reviewer: There are no refunds.").waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(dialog, "Download Markdown").click(),
  ]);
  assert.equal(download.suggestedFilename(), "shop-report.md");
  assert.match(await readFile(await download.path(), "utf8"), /^# shop: .*Prices are in euros/s);
});

scene("a missing check, a wrong one and a spent budget are mended on the page", {}, async (scene) => {
  const { page } = scene;
  const { dialog } = await planRun(scene, {
    spec: "Sell tea.",
    verify: null,
    flags: ["--attempts", "1"],
    wyrm: () =>
      call("submit_survey", { summary: "Tea.", stack: [], agents: [], verify: "", setup: "make deps" }),
    wyvern: () => call("submit_plan", { tasks: [task("tea", { acceptance_criteria: [] })] }),
  });
  const set = async (opener: string, fields: Record<string, string>) => {
    await namesNoFlag(page);
    await button(page, opener).click();
    for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
    await dialog.getByRole("button", { name: "Save" }).click();
    await dialog.waitFor({ state: "detached" });
  };
  await page.getByText("suggests `make deps` as the setup command").waitFor({ state: "attached" });
  await set("Set the check command", { "Check command": "test -f coffee.txt", Budget: "0.001" });
  await stands(page, "Over budget");
  await set("Raise the budget", { Budget: "" });
  await button(page, "Approve the plan").click();
  await stands(page, "Failed");
  await set("Settings of the run", { "Check command": "test -f README.md" });
  await button(page, "Retry").click();
  await stands(page, "Ready to merge");
  await set("Settings of the run", { "Check command": "false" });
  await page.getByText("Every task has landed, but `false` still fails.").waitFor();
  await button(page, "Report").click();
  await dialog.getByText("make deps").waitFor();
  await namesNoFlag(page);
});

scene(
  "a run whose tasks all landed has not failed, and its old failures can be excused",
  {},
  async (scene) => {
    const { page } = scene;
    const { dialog, status } = await startRun(scene, {
      tasks: [task("cart")],
      files: { "old.test.js": nodeTest("leap years", "false"), "sum.test.js": nodeTest("sums", "true") },
      verify: "node --test",
    });
    await stands(page, "Tests still fail");
    await page.getByText("1 of 1 task landed").waitFor();
    await button(page, "Excuse tests").click();
    await dialog.getByLabel("leap years").waitFor();
    await button(dialog, "Excuse").click();
    await stands(page, "Ready to merge");
    assert.match((await status()).known_failures.join(), /leap years/);
  },
);

scene("flaky tests are named, and a best of two shows its table", {}, async (scene) => {
  const { page } = scene;
  const failsOnce = 'fs.existsSync("ran.log") || fs.writeFileSync("ran.log", "")';
  const { dialog } = await startRun(scene, {
    tasks: [task("cart", { best_of: 2 })],
    files: { "clock.test.js": nodeTest("clock ticks", failsOnce), ".gitignore": "*.log\n" },
    verify: "node --test",
  });
  await stands(page, "Ready to merge");
  await page.getByText(/^Flaky.*clock ticks/).waitFor();
  await card(page, "Build cart").click();
  const table = dialog.getByRole("table", { name: "Best of 2" });
  await table.getByText("Winner").waitFor();
  assert.equal(await table.getByRole("row", { name: "lab/small" }).count(), 2);
});

scene("nothing spins while the server is down, and the run goes on after a restart", {}, async (scene) => {
  const { page, lair } = scene;
  const [working, reviewing] = [new Gate(), new Gate()];
  await startRun(scene, {
    tasks: [task("cart", { acceptance_criteria: ["It adds up."] })],
    kobold: (id) => [working, ...work(id)],
    reviewer: () => [reviewing, call("submit_review", { verdict: "accept" })],
  });
  const spinners = page.locator(".team .spinner");
  await card(page, "Build cart").getByText("Kobold (worker)").waitFor();
  assert.equal(await spinners.count(), 2);
  await lair.kill();
  await stands(page, "Last seen: Building");
  assert.equal(await spinners.count(), 0);
  working.open();
  await lair.start();
  await card(page, "Build cart").getByText("In review · Reviewer").waitFor();
  await stands(page, "Building");
  reviewing.open();
  await stands(page, "Ready to merge");
});

scene("an outage is named, and nothing waits in a cancelled run", {}, async (scene) => {
  const { page, lair } = scene;
  await lair.run("lair", "config", "set", "providers.lab.max_retries", "0");
  const { dialog } = await startRun(scene, {
    tasks: [task("cart"), task("pay", { depends_on: ["cart"] })],
    kobold: () => ({ status: 503, message: "The lab is flooded" }),
  });
  await page.getByText(/The team waits.*The lab is flooded/s).waitFor();
  await stands(page, "Waits for the provider");
  await button(page, "Cancel the run").click();
  await button(dialog, "End the run").click();
  await stands(page, "Cancelled");
  await card(page, "Build pay").getByText("Never started").waitFor();
  assert.doesNotMatch(await page.locator(".team").innerText(), /wait/i);
});

const keyless = { settings: `[providers.deepseek]\nbase_url = "MODEL_URL"` };

scene("a missing key is mended on the Providers page", keyless, async (scene) => {
  const { page, lair } = scene;
  await planRun(scene, { tasks: [task("cart")] });
  await lair.run("lair", "config", "set", "team.models.kobold", "deepseek/small");
  await button(page, "Approve the plan").click();
  await page.getByText("Providers page").first().waitFor();
  await namesNoFlag(page);
});
