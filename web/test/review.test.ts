// Reviewing a session's changes, and commenting on their lines.

import assert from "node:assert/strict";
import { button, call, converse, finished, messageBox, scene, send } from "./support/scene";
import { write } from "./support/team";

const files = { "a.py": "x = 1\n" };
const edit = call("run_command", { command: "echo 'x = 2' > a.py" });

scene("the changes of the session and of each turn are shown by file", { files }, async ({ page, model }) => {
  model.script(edit, "Changed.", write("docs/new.md", "one\ntwo\n"), "Written.", "Because.");
  await converse(page, "Change x", "Add notes", "Why?");
  await button(page, "Changes").click();
  const dialog = page.getByRole("dialog");
  const headings = async () => (await dialog.locator("summary").allTextContents()).map((text) => text.trim());
  await dialog.getByText("2 files").waitFor();
  assert.deepEqual(await headings(), ["a.py +1−1", "docs/new.md +2 new"]);
  await button(page, "Fold or unfold all").click();
  await dialog.getByText("x = 2").waitFor({ state: "detached" });
  await page.getByRole("navigation", { name: "Changed files" }).getByText("a.py").click();
  await dialog.getByText("x = 2").waitFor();

  await page.getByLabel("Changes of").selectOption({ label: "Turn 2: Add notes" });
  await dialog.getByText("1 file", { exact: true }).waitFor();
  assert.deepEqual(await headings(), ["docs/new.md +2 new"]);
  await page.getByLabel("Changes of").selectOption("3");
  await dialog.getByText("That turn changed no file.").waitFor();
});

scene(
  "comments on lines wait by the box, and go with the next message",
  { files },
  async ({ page, model }) => {
    model.script([edit, write("b.py", "y = 1\n")], "Changed.", "Noted.", "Fine.");
    await converse(page, "Change x");
    await button(page, "Changes").click();
    const comment = async (line: string, text: string, key: string) => {
      await page.getByRole("dialog").getByText(line).click();
      await page.getByLabel("Comment", { exact: true }).fill(text);
      await page.keyboard.press(key);
    };
    await comment("x = 1", "Why <b>drop</b> it?", "Enter");
    await comment("y = 1", "Never mind", "Escape");
    await comment("x = 2", "Make it 3", "Enter");
    await button(page, "Back to the chat").click();
    await page.reload();
    await button(page, "Remove the comment on b.py:1").click();
    const pending = page.getByRole("list", { name: "Pending comments" });

    // Neither a command nor a message that fails uses them up.
    await send(page, "/jobs");
    await page.getByText("No job is running.").waitFor();
    await page.route("**/messages", (route) => route.abort(), { times: 1 });
    await send(page, "See below");
    await page.getByText("The server does not answer").waitFor();
    assert.equal(await messageBox(page).inputValue(), "See below");
    assert.equal(await pending.getByRole("listitem").count(), 2);

    await button(page, "Send").click();
    await finished(page, 2);
    const said = () => String(model.requests.at(-1)?.messages.at(-1)?.content).split("\n\n<environment>")[0];
    const expected = "a.py:1 (removed)\n> x = 1\nWhy <b>drop</b> it?\n\na.py:1\n> x = 2\nMake it 3";
    assert.equal(said(), `See below\n\nComments on the changes:\n\n${expected}`);
    assert.equal(await pending.count(), 0);

    await send(page, "/diff");
    await comment("y = 1", "Alone", "Enter");
    await page.keyboard.press("Escape");
    await button(page, "Send").click();
    await finished(page, 3);
    assert.equal(said(), "Comments on the changes:\n\nb.py:1\n> y = 1\nAlone");
  },
);
