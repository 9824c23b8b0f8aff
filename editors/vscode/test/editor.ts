// The packaged extension in a real code-server, with a scratch home and an environment built from nothing.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";
import { eventually } from "../../../web/test/support/scene";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
export const LAIR = resolve(process.env.LAIR_BIN ?? here("../../../target/debug/lair"));
const PATIENCE_MS = 120_000;

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Default Dark Modern",
  "chat.disableAIFeatures": true,
  // The built-in extensions go by this, and not by code-server's flag.
  "telemetry.telemetryLevel": "off",
  "json.schemaDownload.enable": false,
  "git.enabled": false,
  "editor.minimap.enabled": false,
};

export class Editor {
  private readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "lair-vscode-")));
  private server?: ChildProcess;
  private browser?: Browser;
  page!: Page;

  path(name: string): string {
    return join(this.scratch, name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  write(name: string, text: string, mode?: number): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode });
  }

  async open(workspace: string, settings: object): Promise<void> {
    if (!existsSync(LAIR)) throw new Error(`There is no ${LAIR}. Build lair, or set LAIR_BIN.`);
    const program = find("CODE_SERVER", "code-server");
    const env = {
      PATH: [dirname(program), "/usr/bin", "/bin"].join(delimiter),
      HOME: this.path("home"),
      LAIR_HOME: this.path("lair"),
      // There is no keychain, and no marketplace.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path("no-bus")}`,
      EXTENSIONS_GALLERY: "{}",
    };
    this.write("data/User/settings.json", JSON.stringify(QUIET));
    this.write("data/Machine/settings.json", JSON.stringify(settings));
    mkdirSync(env.HOME, { recursive: true });
    const folders = ["--user-data-dir", this.path("data"), "--extensions-dir", this.path("extensions")];
    execFileSync(program, [...folders, "--install-extension", here("../lair.vsix")], { env });
    const flags = [
      "--bind-addr",
      "127.0.0.1:0",
      "--auth",
      "none",
      "--disable-telemetry",
      "--disable-update-check",
    ];
    const server = spawn(program, [...folders, ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    const url = await new Promise<string>((resolve, reject) => {
      server.once("exit", () => reject(new Error("code-server did not start.")));
      createInterface(server.stdout).on("line", (line) => {
        const url = /listening on (http:\S+)/.exec(line)?.[1];
        if (url) resolve(url);
      });
    });

    const args = [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ];
    this.browser = await chromium.launch({ executablePath: find("CHROMIUM", "chromium"), args });
    this.page = await this.browser.newPage({ viewport: { width: 1600, height: 900 }, colorScheme: "dark" });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${url}?workspace=${encodeURIComponent(this.path(workspace))}`);
  }

  async close(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The web UI, in the panel that is on view. */
  get panel(): FrameLocator {
    return this.page.locator("iframe.webview:visible").contentFrame().locator("#active-frame").contentFrame();
  }

  /** The rows of the sidebar that have all of `texts`. */
  row(...texts: string[]): Locator {
    const rows = this.page.locator(".part.sidebar").getByRole("treeitem");
    return texts.reduce((rows, hasText) => rows.filter({ hasText }), rows);
  }

  toast(hasText: string): Locator {
    return this.page.locator(".notification-toast").filter({ hasText });
  }

  /** Opens the search box and types. The box closes if the editor moves the focus meanwhile, and is opened again. */
  async search(text: string): Promise<void> {
    await eventually(async () => {
      await this.page.locator(".command-center-center").click();
      await this.page.locator(".quick-input-box input").fill(text, { timeout: 5_000 });
    });
  }

  async command(title: string): Promise<void> {
    await this.search(`>${title}`);
    await this.pick(title);
  }

  async pick(hasText: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row").filter({ hasText }).first().click();
  }

  /** Answers the input box that has this title. */
  async type(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title").filter({ hasText: title }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async shoot(name: string): Promise<void> {
    const path = here(`shots/${name.replace(/\W+/g, "-")}.png`);
    await this.page.screenshot({ path, animations: "disabled" });
  }
}

function find(variable: string, name: string): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const program = process.env[variable] ?? onPath.find((path) => existsSync(path));
  if (!program) throw new Error(`${name} is not on PATH. Install it, or set ${variable}.`);
  return resolve(program);
}
