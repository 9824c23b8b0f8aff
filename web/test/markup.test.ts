// Text from a model or a tool stays text.

import assert from "node:assert/strict";
import { call, conversation, finished, scene, sees, send } from "./support/scene";

scene("markup runs nothing and loads nothing", {}, async ({ page, lair, model }) => {
  const bait = `${model.url}/bait`;
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  const markup = `<img src="${bait}" onerror="alert(1)"><script>alert(2)</script><style>*{display:none}</style>`;
  const text = [
    markup,
    `<svg onload="alert(3)"></svg> <iframe src="${bait}"></iframe> <form action="${bait}"><input></form>`,
    `![a chart](${bait}) ![x"><img src=${bait}>](${bait}) [safe](${bait})`,
    "[script](javascript:alert(4)) [entity](&#106;avascript:alert(5)) [data](data:text/html,x) [own](/api/v1/me)",
    `\`\`\`"><img/src=x>\n${markup}\n\`\`\``,
    `\`\`\`constructor\nplain\n\`\`\``,
  ].join("\n\n");
  model.script(
    [
      text,
      call("write_file", { file_path: "<img src=x>.html", content: markup }),
      call("display_text", { title: markup, text }),
    ],
    [call("run_command", { command: "cat *.html" }), call(`<img src="${bait}">`)],
    "The end.",
  );
  await send(page, markup);
  await finished(page);

  assert.equal(
    await page.locator("body :is(img, script, style, iframe, form, [onerror], [onload])").count(),
    0,
  );
  assert((await page.locator(".reply").first().innerText()).startsWith(markup));
  await page.getByRole("link", { name: "Image: a chart" }).first().waitFor();
  for (const link of await conversation(page).locator("a[href]").all()) {
    assert((await link.getAttribute("href"))?.startsWith(bait));
    assert.equal(await link.getAttribute("rel"), "noopener noreferrer");
  }
  assert.deepEqual(
    requested.filter((url) => !url.startsWith(lair.url)),
    [],
  );
  const policy = (await fetch(lair.url)).headers.get("content-security-policy") ?? "";
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*/);
});

scene("Markdown is drawn, and what is too deep for that is shown as it is", {}, async ({ page, model }) => {
  model.script(
    "## Plan\n\n3. Use `Vec<T>` & Option<U>\n- [x] done\n\n| a | b |\n|--:|---|\n| 1 | 2 |\n\n```rust\nfn main() {}\n```",
  );
  await send(page, "Go");
  await finished(page);
  await page.getByRole("heading", { name: "Plan" }).waitFor();
  assert.equal(await page.locator("ol[start='3'] li").innerText(), "Use Vec<T> & Option<U>");
  assert.equal(await page.locator("td[align=right]").innerText(), "1");
  assert.equal(await page.locator("[data-token=keyword]").innerText(), "fn");
  model.script(`${">".repeat(20_000)} bottom`);
  await send(page, "Again");
  await sees(page, /bottom$/);
});

scene("formulas are drawn, and prices stay text", {}, async ({ page, model }) => {
  const plain = [
    "It costs $5 and $6, or $5-$7.",
    "Look in $HOME/$USER.",
    String.raw`$\frac{1$`,
    String.raw`$\href{https://a.example}{x}$`,
  ];
  const formulas = String.raw`So $a_1 * b_2 * c$ and \(f'(x) < 1\).
$$
x = \frac{-b \pm \sqrt{b^2-4ac}}{2a}
- \text{<img src=x>}
$$
\[ \begin{aligned} a &= 1 \\ b &= \int_0^1 x\,dx \end{aligned} \]`;
  model.script([formulas, ...plain, "See \\[1\\] and `$x$`."].join("\n\n"));
  await send(page, "Go");
  await finished(page);
  assert.equal(await page.locator("math").count(), 4);
  assert.equal(await page.locator("math[display=block] mfrac msqrt").count(), 1);
  for (const text of [...plain, "See [1] and $x$."]) await sees(page, text);
  assert.equal(await page.locator(".reply :is(img, [href], em, li)").count(), 0);
});
