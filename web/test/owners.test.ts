// Two people who share one browser.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { Issuer, logIn } from "./support/accounts";
import { button, converse, eventually, messageBox, openPage, scene, signIn } from "./support/scene";

const issuer = await Issuer.start();
const withAccounts = { isBlank: true, settings: `[accounts]\nallow = ["*"]\n${issuer.settings}` };
const PICTURE = { name: "a.png", mimeType: "image/png", buffer: Buffer.from("secret picture") };

const asksToSignIn = (page: Page) => page.getByRole("heading", { name: "Sign in to lair" }).waitFor();

async function showsNoSecret(page: Page): Promise<void> {
  const stored = await page.evaluate("JSON.stringify([localStorage, sessionStorage])");
  assert.doesNotMatch(
    `${stored} ${await page.title()} ${await page.locator("body").ariaSnapshot()}`,
    /secret|pictures|first@|lair\.tabs/i,
  );
}

scene(
  "a sign-out empties every tab, and the next user finds nothing",
  withAccounts,
  async ({ page, lair, model, open }) => {
    issuer.register(lair.url);
    model.script("A secret reply.", "Hello.");
    await page.goto(lair.url);
    await logIn(page, "first@example.com");
    await converse(page, "A secret question");
    await messageBox(page).fill("A secret follow-up");
    const other = await open();
    await other.goto(lair.url);
    await messageBox(other).fill("A secret draft");
    await other.locator("[type=file]").setInputFiles(PICTURE);
    await other.getByAltText("Attachment 1").waitFor();

    await openPage(page, "Account");
    await button(page, "Switch account").click();
    for (const tab of [page, other]) await asksToSignIn(tab);
    for (const tab of [page, other]) await eventually(() => showsNoSecret(tab));

    // The issuer still knows the first user, and must ask all the same.
    await logIn(page, "second@example.com");
    await converse(page, "My own question");
    await other.reload();
    await other.getByRole("navigation", { name: "Sessions" }).getByText("My own question").waitFor();
    assert.doesNotMatch(await other.locator("body").ariaSnapshot(), /secret|Attachment 1/);
  },
);

scene("a tab does not go on as whoever signs in next to it", withAccounts, async ({ page, lair, open }) => {
  issuer.register(lair.url);
  await page.goto(lair.url);
  await logIn(page, "first@example.com");
  await messageBox(page).fill("A secret draft");
  const other = await open();
  await other.goto(`${lair.url}auth/oidc?switch=true`);
  await other.locator("[name=email]").fill("second@example.com");
  await button(other, "Log in").click();
  await messageBox(other).waitFor();
  await eventually(() => showsNoSecret(page));
});

scene(
  "an expired tab forgets its draft when another user signs in",
  withAccounts,
  async ({ page, lair, open }) => {
    issuer.register(lair.url);
    await page.goto(lair.url);
    await logIn(page, "first@example.com");
    await messageBox(page).fill("A secret draft");
    await page.evaluate("fetch('auth/sign-out', { method: 'POST' })");
    await asksToSignIn(page);
    await signIn(await open(), lair);
    await eventually(() => showsNoSecret(page));
  },
);

scene(
  "what was typed outlasts an expired sign-in, for its owner alone",
  withAccounts,
  async ({ page, lair }) => {
    issuer.register(lair.url);
    const expire = async () => {
      await page.evaluate("fetch('auth/sign-out', { method: 'POST' })");
      await page.getByText("You have been signed out").waitFor();
      assert.equal(await page.title(), "lair");
    };
    await page.goto(lair.url);
    await logIn(page, "first@example.com");
    await messageBox(page).fill("A secret draft");
    await openPage(page, "Study");
    await button(page, "New subject").click();
    await page.getByLabel("Term").fill("A secret term");
    await expire();
    await page.getByRole("link", { name: "Continue with Campus" }).click();
    await button(page, "New subject").click();
    assert.equal(await page.getByLabel("Term").inputValue(), "A secret term");
    await page.keyboard.press("Escape");
    await openPage(page, "Start");
    assert.equal(await messageBox(page).inputValue(), "A secret draft");

    await expire();
    await page.getByLabel("Access token").fill(lair.token);
    await button(page, "Sign in").click();
    await messageBox(page).waitFor();
    await eventually(() => showsNoSecret(page));
  },
);

scene("signing out of a token reaches the other tabs too", {}, async ({ page, lair, open }) => {
  const other = await open();
  await signIn(other, lair);
  await messageBox(other).fill("A secret draft");
  await button(page, "Sign out").click();
  await asksToSignIn(other);
  await showsNoSecret(other);
});
