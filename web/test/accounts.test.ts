import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { IntaSend, Issuer, logIn } from "./support/accounts";
import { button, call, finished, openPage, scene, send, signIn } from "./support/scene";

const issuer = await Issuer.start();
const intasend = await IntaSend.start();

const withAccounts = {
  isBlank: true,
  settings: `
[accounts]
allow = ["*@example.com"]
tiers = { free = { messages_per_day = 1 }, pro = { price = 199.5 }, premium = { price = 400 } }
${issuer.settings}
${intasend.settings}`,
};

const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

scene("a user signs in through OpenID Connect, and out again", withAccounts, async ({ page, lair }) => {
  issuer.register(lair.url);
  await page.goto(lair.url);
  await logIn(page, "");
  await page.getByRole("alert").getByText("it was cancelled").waitFor();
  await logIn(page, "stranger@example.org");
  await page
    .getByRole("alert")
    .getByText("stranger@example.org is not on this server's allow list")
    .waitFor();

  await logIn(page, "student@example.com", "Use another Campus account");
  await openPage(page, "Account");
  await card(page, "Profile").getByRole("heading", { name: "<b>student</b>" }).waitFor();
  assert.equal(await page.evaluate("document.cookie"), "");
  assert.equal(await page.getByRole("link", { name: /^(Users|Project)$/ }).count(), 0);

  await page.reload();
  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in to lair" }).waitFor();
  await page.reload();
  await page.getByRole("link", { name: "Continue with Campus" }).waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

scene("a user pays for more, and the operator sees it", withAccounts, async ({ page, lair, model }) => {
  issuer.register(lair.url);
  model.script(call("list_files"), "It is empty.", "Welcome back.");
  await page.goto(lair.url);
  await logIn(page, "student@example.com");
  await send(page, "Look around");
  await finished(page);
  const chat = page.url();
  await send(page, "And again");
  await page.getByText(/free tier allows 1 message a day/).waitFor();
  await openPage(page, "Account");
  await card(page, "Messages today").getByText("1 of 1").waitFor();
  await card(page, "Model cost today").getByText("$0.0120 of $").waitFor();

  await page.getByRole("link", { name: "See the plans" }).click();
  await button(page, "Get Premium").click();
  await button(page, "Pay 400.00").click();
  await page.getByText("IntaSend has not confirmed").waitFor();
  await intasend.confirm(lair.url);
  await card(page, "Premium").getByText("Yours until").waitFor();
  await page.getByRole("row", { name: /Premium.*400.*Paid.*QX7P2LM/ }).waitFor();
  assert.equal(await button(page, "Get Pro").count(), 0);
  await page.goto(chat);
  await send(page, "And again");
  await finished(page, 2);

  await signIn(page, lair);
  await openPage(page, "Users");
  const row = page.getByRole("table", { name: "Users" }).getByRole("row", { name: /student@example.com/ });
  await row.getByRole("cell", { name: "3,600" }).waitFor();
  await button(row, "<b>student</b>").click();
  await page.getByRole("row", { name: "list_files 1 0" }).waitFor();
  await button(page.getByRole("dialog"), "Close").click();
  await button(row, "Premium").click();
  assert.equal(await page.getByLabel("Tier", { exact: true }).inputValue(), "premium");
  assert.equal(await page.getByLabel("Days").inputValue(), "30");
  await page.getByLabel("Tier", { exact: true }).selectOption("pro");
  await button(page, "Set the tier").click();
  await button(row, "Pro").waitFor();
});

scene(
  "an order is made once, can be cancelled, and is paid without a webhook",
  withAccounts,
  async ({ page, lair }) => {
    issuer.register(lair.url);
    await page.goto(lair.url);
    await logIn(page, "student@example.com");
    await openPage(page, "Billing");
    const before = intasend.orders;
    await button(page, "Get Pro").dblclick();
    await button(page, "Pay 199.50").waitFor();
    assert.equal(intasend.orders, before + 1);
    await page.goBack();
    await button(page, "Cancel the order").click();
    await page.getByRole("row", { name: /Pro.*Cancelled/ }).waitFor();

    await button(page, "Get Premium").click();
    await button(page, "Pay 400.00").click();
    await button(page, "Check again").click();
    await page.getByText("no payment for this order yet").waitFor();
    intasend.isPaid = true;
    await button(page, "Check again").click();
    await card(page, "Premium").getByText("Yours until").waitFor();
  },
);
