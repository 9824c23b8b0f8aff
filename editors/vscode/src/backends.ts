// Which servers there are: the one that the user has signed in to, or else one for each trusted folder.

import * as vscode from "vscode";
import { Backend } from "./backend";
import type { Keys } from "./keys";
import { LocalServer } from "./local";
import { remoteConnection, serverAddress } from "./remote";

/** The files that lair reads a project's settings, agents, skills and MCP servers from. */
const PROJECT_FILES = "{.lair/**,.claude/**,.agentful/**,.agents/**,.mcp.json,.vscode/mcp.json}";

export class Backends {
  all: Backend[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  /** Anything that the sidebar shows may have changed. */
  readonly onDidChange = this.changed.event;
  private readonly watchers = new Map<Backend, vscode.Disposable>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
    private readonly log: vscode.LogOutputChannel,
  ) {
    keys.onChange = async () =>
      void (await Promise.all(this.all.map(({ connection }) => connection.renew?.())));
    context.subscriptions.push(
      this.changed,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.update()),
      // Another window may have signed in, or stored a key.
      context.secrets.onDidChange(() => keys.onChange().then(() => this.update())),
      vscode.workspace.onDidChangeConfiguration(({ affectsConfiguration }) => {
        if (affectsConfiguration("lair.path")) void this.restart();
        if (affectsConfiguration("lair")) this.update();
      }),
    );
    this.update();
  }

  /** The one that a command is meant for. */
  async pick(): Promise<Backend | undefined> {
    if (this.all.length === 0) {
      const need = vscode.workspace.isTrusted ? "Open a folder" : "Trust this folder";
      throw new Error(`${need} for lair to work in, or sign in to a server.`);
    }
    const document = vscode.window.activeTextEditor?.document;
    const active = document && vscode.workspace.getWorkspaceFolder(document.uri)?.uri.toString();
    const obvious = this.all.length === 1 ? this.all[0] : this.all.find(({ key }) => key === active);
    const items = this.all.map((backend) => ({ label: backend.name, backend }));
    return obvious ?? (await vscode.window.showQuickPick(items, { title: "In which folder?" }))?.backend;
  }

  async restart(): Promise<void> {
    await Promise.all(this.all.map(({ connection }) => connection.restart?.()));
    this.changed.fire();
  }

  async retry(): Promise<void> {
    await Promise.all(this.all.map(({ connection }) => connection.retry?.()));
  }

  async close(): Promise<void> {
    await Promise.all(this.all.splice(0).map((backend) => this.drop(backend)));
  }

  private update(): void {
    const old = this.all;
    const kept = (key: string) => old.find((backend) => backend.key === key);
    const address = serverAddress();
    const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    this.all = address
      ? [kept(address) ?? this.remote(address)]
      : folders
          .filter(({ uri }) => uri.scheme === "file")
          .map((it) => kept(it.uri.toString()) ?? this.local(it));
    for (const backend of old) if (!this.all.includes(backend)) void this.drop(backend);
    this.changed.fire();
  }

  private remote(address: string): Backend {
    const name = URL.canParse(address) ? new URL(address).host : address;
    return new Backend({ key: address, name }, remoteConnection(this.context.secrets, address), () =>
      this.changed.fire(),
    );
  }

  private local(folder: vscode.WorkspaceFolder): Backend {
    const fire = () => this.changed.fire();
    const place = {
      key: folder.uri.toString(),
      name: folder.name,
      local: { folder: folder.uri, keys: this.keys },
    };
    const backend = new Backend(place, new LocalServer(folder, this.keys, this.log, fire), fire);
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, PROJECT_FILES),
    );
    for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(fire);
    this.watchers.set(backend, watcher);
    return backend;
  }

  private async drop(backend: Backend): Promise<void> {
    this.watchers.get(backend)?.dispose();
    this.watchers.delete(backend);
    await backend.connection.close?.();
  }
}
