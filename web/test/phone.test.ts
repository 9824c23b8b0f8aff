import assert from "node:assert/strict";
import { button, finished, openPage, scene, send } from "./support/scene";
import { addTasks } from "./support/study";

const PHONES = {
  "a small phone": { width: 320, height: 568 },
  "a phone on its side": { width: 844, height: 390 },
  "a small phone on its side": { width: 568, height: 320 },
};

for (const [name, viewport] of Object.entries(PHONES)) {
  scene(
    `on ${name}, sessions and pickers can be read`,
    { browser: { viewport, isMobile: true, hasTouch: true } },
    async ({ page, lair, model }) => {
      await addTasks(lair, { title: "Essay" });
      for (const title of ["Oldest", "Older", "Old"]) await lair.api.post("/sessions", { body: { title } });
      const fits = async () => {
        const clipped =
          "[...document.querySelectorAll('.picker .clip')].filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)";
        assert.deepEqual(await page.evaluate(clipped), []);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), viewport.width);
      };
      await fits();
      await button(page, "Menu").click();
      await openPage(page, "Study");
      model.script("Hello.");
      await send(page, "Hi");
      await finished(page);
      await fits();
      assert(((await page.locator(".chat-scroll").boundingBox())?.height ?? 0) > viewport.height / 3);

      await button(page, "Menu").click();
      const list = page.getByRole("navigation", { name: "Sessions" });
      assert(((await list.boundingBox())?.height ?? 0) > 190);
      await list.getByRole("link", { name: "Oldest" }).tap();
      await page.getByRole("tab", { name: "Oldest", selected: true }).waitFor();
      await fits();
    },
  );
}
