import assert from "node:assert/strict";
import { call, finished, scene, send } from "./support/scene";

const project = {
  settings: 'verify = "sh check.sh"',
  files: { "check.sh": 'test "$(sh sum.sh)" = 5\n', "sum.sh": "echo 4\n" },
};

scene("a receipt shows a changed test, its reason and its diff first", project, async ({ page, model }) => {
  const changed_tests = [{ file: "check.sh", reason: "<b>Four</b> is right." }];
  model.script(
    call("run_command", { command: "sed -i s/5/4/ check.sh" }),
    call("finish", { status: "done", summary: "Mended.", changed_tests, assumptions: ["2 + 2"] }),
  );
  await send(page, "Mend it");
  await finished(page);
  const receipt = page.getByRole("region", { name: "Receipt" });
  assert.match(
    await receipt.innerText(),
    /^Changed check.sh: <b>Four<\/b> is right\..*= 4.*Tests changed: .*Assumed: 2 \+ 2$/s,
  );
});

scene("a question after a proven change is not checked again", project, async ({ page, model }) => {
  const fix = call("run_command", { command: "echo 'echo 5' > sum.sh" });
  model.script(fix, "Mended.", call("run_command", { command: "ls" }), "Two files.");
  await send(page, "Mend it");
  await finished(page);
  await send(page, "What is here?");
  await finished(page, 2);
  assert.match(await page.getByRole("region", { name: "Receipt" }).innerText(), /^Proven/);
});
