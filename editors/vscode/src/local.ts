// The lair that serves one folder. It starts on first need, and again after a crash.

import * as vscode from "vscode";
import { createApi } from "../../../web/app/client/api";
import { httpTransport, type Transport } from "../../../web/app/client/transport";
import { messageOf } from "../../../web/app/ui/format";
import type { Connection } from "./backend";
import type { Keys } from "./keys";
import { MissingProgram, type Server, startServer } from "./process";
import { program } from "./settings";

/** One that crashes again this soon is left stopped. */
const CRASH_LOOP_MS = 30_000;
const IDLE_POLL_MS = 3_000;

export class LocalServer implements Connection {
  private server?: Promise<Server>;
  /** The keys that it was started with. */
  private variables = "";
  private lastCrash = 0;
  private poll?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly folder: vscode.WorkspaceFolder,
    private readonly keys: Keys,
    private readonly log: vscode.LogOutputChannel,
    private readonly onChange: () => void,
  ) {}

  /** After a failure it rejects with the cause, until `restart`. */
  async transport(): Promise<Transport> {
    if (this.isClosed) throw new Error("This folder is no longer open.");
    const { url, token } = await (this.server ?? this.launch());
    return httpTransport(url, token);
  }

  async restart(): Promise<void> {
    if (!this.server) return;
    await this.launch().catch(() => {});
    this.onChange();
  }

  async retry(): Promise<void> {
    await this.server?.catch(() => this.restart());
  }

  /** lair reads its variables once, so a new key takes a restart. That waits until no turn runs. */
  async renew(): Promise<void> {
    const isStale = async () => JSON.stringify(await this.keys.variables()) !== this.variables;
    const server = await this.server?.catch(() => undefined);
    if (!server || !(await isStale())) return;
    const api = createApi(httpTransport(server.url, server.token));
    const sessions = await api.get("/sessions").catch(() => []);
    clearTimeout(this.poll);
    if (sessions.some(({ state }) => state !== "idle"))
      this.poll = setTimeout(() => this.renew(), IDLE_POLL_MS);
    else if (server === (await this.server?.catch(() => undefined))) await this.restart();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.poll);
    const server = this.server;
    this.server = undefined;
    await stop(server);
  }

  /** The old process goes first: it holds the locks of its sessions. */
  private launch(): Promise<Server> {
    const server = stop(this.server).then(() => this.start());
    this.server = server;
    server.then(
      async ({ ended }) => {
        const how = await ended;
        if (this.server === server) await this.crashed(how);
      },
      async (error) => {
        if (this.server === server) await this.report(error);
      },
    );
    return server;
  }

  private async start(): Promise<Server> {
    const env = await this.keys.variables();
    this.variables = JSON.stringify(env);
    return startServer({
      program: program(),
      folder: this.folder.uri.fsPath,
      env,
      log: (line) => this.log.info(`${this.folder.name}: ${line}`),
    });
  }

  private async crashed(how: string): Promise<void> {
    const cause = `The lair of ${this.folder.name} stopped (${how})`;
    const isLoop = Date.now() - this.lastCrash < CRASH_LOOP_MS;
    this.lastCrash = Date.now();
    if (isLoop) {
      const error = new Error(
        `${cause}, for the second time. Read its log, and restart it. Your sessions are kept.`,
      );
      this.server = Promise.reject(error);
      this.server.catch(() => this.report(error));
      return this.onChange();
    }
    this.log.warn(cause);
    void this.restart();
    const next = "It is starting again. Continue, in the chat, finishes a turn that was cut off.";
    if (await vscode.window.showWarningMessage(`${cause}. ${next}`, "Show Log")) this.log.show();
  }

  private async report(error: unknown): Promise<void> {
    this.log.error(messageOf(error));
    const help = error instanceof MissingProgram ? "Open Settings" : "Show Log";
    const choice = await vscode.window.showErrorMessage(messageOf(error), help, "Restart");
    if (choice === "Restart") await vscode.commands.executeCommand("lair.retry");
    if (choice === "Show Log") this.log.show();
    if (choice === "Open Settings")
      await vscode.commands.executeCommand("workbench.action.openSettings", "lair.path");
  }
}

async function stop(server?: Promise<Server>): Promise<void> {
  await (await server?.catch(() => undefined))?.stop();
}
