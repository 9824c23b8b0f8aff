// A test with a scripted model, a lair server and a page in Chromium, all its own.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { Lair, type LairOptions } from "./lair";
import { Model } from "./model";

export { call, Gate } from "./model";

const PATIENCE_MS = 30_000;

export interface Scene {
  page: Page;
  lair: Lair;
  model: Model;
  /** Opens a blank page: in the same browser, or with `device` in another. */
  open(device?: BrowserContextOptions): Promise<Page>;
}

export interface SceneOptions extends LairOptions {
  browser?: BrowserContextOptions;
  /** Leaves the page blank. Otherwise it is open, and signed in as the operator. */
  isBlank?: boolean;
}

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

function launch(): Promise<Browser> {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const executablePath = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  assert(executablePath, "These tests need chromium on the PATH.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Besides its own assertions, it fails on a script error, a breach of the CSP, or a native dialog. */
export function scene(name: string, options: SceneOptions, body: (scene: Scene) => Promise<void>): void {
  test(name, { timeout: 6 * PATIENCE_MS }, async (context) => {
    browser ??= launch();
    const launched = browser;
    const model = await Model.start();
    const lair = new Lair(model.url, options);
    context.after(() => lair.stop().finally(() => model.stop()));
    await lair.start();
    const faults: string[] = [];
    async function newDevice(options?: BrowserContextOptions) {
      const device = await (await launched).newContext(options);
      context.after(() => device.close());
      device.setDefaultTimeout(PATIENCE_MS);
      device.on("page", (page) => watch(page, faults));
      return device;
    }
    const first = await newDevice(options.browser);
    const open: Scene["open"] = async (device) => (device ? await newDevice(device) : first).newPage();
    const page = await open();
    if (!options.isBlank) await signIn(page, lair);
    await body({ page, lair, model, open }).catch(async (error) => {
      context.diagnostic([...faults, await page.locator("body").ariaSnapshot()].join("\n"));
      throw error;
    });
    assert.deepEqual(faults, []);
  });
}

function watch(page: Page, faults: string[]): void {
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on(
    "console",
    (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()),
  );
  page.on("dialog", (dialog) => {
    faults.push(`a native dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
}

export async function signIn(page: Page, lair: Lair, token = lair.token): Promise<void> {
  await page.goto(`${lair.url}?token=${token}`);
  await page.getByText("Connected", { exact: true }).waitFor({ state: "attached" });
}

export const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });

export const messageBox = (page: Page) => page.getByRole("textbox", { name: "Message", exact: true });

export const conversation = (page: Page) => page.getByRole("region", { name: "Conversation" });

/** Waits until the conversation shows the text, once. */
export const sees = (page: Page, text: string | RegExp) => conversation(page).getByText(text).waitFor();

export const openPage = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();

export async function send(page: Page, text: string): Promise<void> {
  await messageBox(page).fill(text);
  await button(page, "Send").click();
}

/** Waits until the conversation has so many finished turns, and nothing runs. */
export async function finished(page: Page, turns = 1): Promise<void> {
  await conversation(page)
    .getByText(/^Done( ·|$)/)
    .nth(turns - 1)
    .waitFor();
  await sees(page, "The agent is idle");
}

/** Sends each message once the turn before it has finished. The session must be new. */
export async function converse(page: Page, ...messages: string[]): Promise<void> {
  for (const [index, message] of messages.entries()) {
    await send(page, message);
    await finished(page, index + 1);
  }
}

export async function newAgent(page: Page, name: string, provider?: string): Promise<void> {
  await page.getByRole("complementary").getByRole("button", { name: "New agent" }).click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByLabel("Provider").selectOption(provider ?? "lab");
  await button(page, "Create").click();
  await page.getByRole("tab", { name, selected: true }).waitFor();
}

/** A double click whose halves are apart, so that the page can change under the pointer `between` them. */
export async function clickTwice(target: Locator, between: () => Promise<unknown>): Promise<void> {
  const { mouse } = target.page();
  await target.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

/** Tries an assertion until it holds. */
export async function eventually(check: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
