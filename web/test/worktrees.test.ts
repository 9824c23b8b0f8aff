// Working in a worktree, merging it and removing it.

import assert from "node:assert/strict";
import { button, call, conversation, openPage, type Scene, scene, sees, send } from "./support/scene";
import { makeRepository, write } from "./support/team";

async function workApart(
  { page, lair, model }: Scene,
  files: Record<string, string>,
  step: ReturnType<typeof call>,
) {
  await makeRepository(lair, files);
  model.script(step);
  model.fallback = () => "Written.";
  await button(page, "Worktree: none").click();
  await page.getByLabel("Name of the worktree").fill("idea");
  await button(page, "Use this").click();
  await send(page, "Try the idea");
  await conversation(page).getByText("Written.").first().waitFor();
  await sees(page, "The agent is idle");
  await page.getByRole("navigation", { name: "Sessions" }).getByTitle("In the worktree idea").waitFor();
  await openPage(page, "Worktrees");
  return { card: page.getByRole("article", { name: "idea" }), dialog: page.getByRole("dialog") };
}

const readme = { "README.md": "Hi\n" };

scene("a worktree is merged once, with a word that nothing was checked", {}, async (scene) => {
  const { page, lair } = scene;
  const { card, dialog } = await workApart(scene, readme, write("a.txt", "new"));
  await card.getByText("a.txt").waitFor();
  assert.throws(() => lair.read("a.txt"));
  const merges: string[] = [];
  page.on("request", (request) => request.url().includes("/merge") && merges.push(request.url()));
  await button(card, "Merge").click();
  await button(dialog, "Merge").dblclick();
  await dialog.getByText("Nothing was checked").waitFor();
  assert.deepEqual([merges.length, lair.read("a.txt")], [1, "new"]);
  assert.equal(await lair.run("git", "log", "--format=%s"), "Try the idea\nWork of the user");
  await page.keyboard.press("Escape");
  await card.getByText("Nothing to merge").waitFor();
  await button(card, "Remove").click();
  await button(dialog, "Remove").click();
  await page.getByText("No worktree yet").waitFor();
});

const fussy = { settings: `verify = "test ! -e a.txt -o -e ignored || { seq 40; false; }"` };

scene("a failed merge is shown whole, and a removal keeps the work", fussy, async (scene) => {
  const { page, lair } = scene;
  const files = { ...readme, ".gitignore": "ignored\n" };
  const { card, dialog } = await workApart(
    scene,
    files,
    call("run_command", { command: "touch a.txt ignored" }),
  );
  await button(card, "Merge").click();
  await button(dialog, "Merge").click();
  assert.match(await dialog.getByRole("alert").innerText(), /Nothing was merged.*\n1\n2\n.*\n40/s);
  assert.equal(await dialog.getByRole("checkbox").count(), 0);
  await button(dialog, "Cancel").click();
  await button(card, "Remove").click();
  await button(dialog, "Keep the branch and remove").click();
  await page.getByText("Its work is on the branch worktree/idea").waitFor();
  assert.match(await lair.run("git", "ls-tree", "worktree/idea"), /a\.txt/);
});

const tested = { settings: `verify = "sh tests/test_a.sh"` };

scene("changed tests stop a merge until they are accepted", tested, async (scene) => {
  const { lair } = scene;
  const files = { "a.txt": "1\n", "tests/test_a.sh": "grep 1 a.txt\n" };
  const change = call("run_command", { command: "sed -i s/1/2/ a.txt tests/test_a.sh" });
  const { card, dialog } = await workApart(scene, files, change);
  await button(card, "Merge").click();
  await button(dialog, "Merge").click();
  await dialog.getByRole("checkbox", { name: "Accept the changed tests" }).check();
  assert.equal(lair.read("a.txt"), "1\n");
  await button(dialog, "Merge").click();
  await dialog.getByRole("region", { name: "Receipt" }).getByText("accepted at the merge").waitFor();
  assert.equal(lair.read("a.txt"), "2\n");
});
