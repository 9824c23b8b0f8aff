import assert from "node:assert/strict";
import { button, call, openPage, scene, send, signIn } from "./support/scene";

scene("the token leaves the address, and holds until signing out", {}, async ({ page, lair }) => {
  assert.equal(page.url(), lair.url);
  await page.reload();
  await page.getByText("Connected", { exact: true }).waitFor();
  await button(page, "Sign out").click();
  await page.reload();
  await page.getByRole("heading", { name: "Sign in to lair" }).waitFor();
});

scene("a missing or wrong token leads to the sign-in page", { isBlank: true }, async ({ page, lair }) => {
  await page.goto(`${lair.url}#/skills`);
  await page.getByLabel("Access token").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
  for (const wrong of ["wrong", "fälsch €"]) {
    await page.goto(`${lair.url}?token=${wrong}#/skills`);
    await page.getByRole("alert").getByText("does not accept this token").waitFor();
  }
  await page.getByLabel("Access token").fill(` ${lair.url}?token=${lair.token} `);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Skills" }).waitFor();
});

const guest = "a-token-of-a-guest-for-tests";
const withGuest = { isBlank: true, settings: `[server.tokens.guest]\ntoken = "${guest}"` };

scene(
  "a guest is offered nothing that only the operator may do",
  withGuest,
  async ({ page, lair, model }) => {
    await signIn(page, lair, guest);
    model.script(call("run_command", { command: "true", unsandboxed: true }));
    await send(page, "Go");
    await page.getByText("Only this server's operator can allow that.").waitFor();
    assert.deepEqual(
      await page.getByRole("region", { name: "Approval" }).getByRole("button").allInnerTexts(),
      ["Deny"],
    );
    await openPage(page, "Providers");
    await page.getByRole("article", { name: "lab" }).waitFor();
    assert.equal(await button(page, "Set key").count(), 0);
    assert.equal(await page.getByRole("link", { name: "Settings" }).count(), 0);
  },
);
