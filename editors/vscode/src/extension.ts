// lair in VS Code. The agent runs in `lair serve`; this starts it, shows it, and lends it the editor.

import * as vscode from "vscode";
import { messageOf } from "../../../web/app/ui/format";
import type { Backend } from "./backend";
import { Backends } from "./backends";
import { Documents } from "./documents";
import { Keys } from "./keys";
import { Panels } from "./panel";
import { removeKeys, setKey, showAuditLog, switchProvider } from "./providers";
import { signIn, signOut } from "./remote";
import { type Row, showSidebar } from "./sidebar";

let close = async () => {};

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("lair", { log: true });
  const keys = new Keys(context);
  const documents = new Documents();
  const backends = new Backends(context, keys, log);
  const panels = new Panels(context, backends, documents);
  context.subscriptions.push(log, documents, showSidebar(backends));
  close = () => backends.close();

  /** A row of the sidebar names its server. The palette gives nothing, and the editor's menu a file. */
  const on = (action: (backend: Backend, name: string) => unknown) => async (row?: Partial<Row>) => {
    const backend = row?.backend ?? (await backends.pick());
    if (backend) await action(backend, row?.label ?? "");
  };
  const commands: Record<string, (row?: Row) => unknown> = {
    openChat: on((backend) => panels.show(backend)),
    runSkill: on(async (backend) => {
      const name = await pickSkill(backend);
      if (name) panels.show(backend, ["skills", name]);
    }),
    openSkill: on((backend, name) => panels.show(backend, ["skills", name])),
    openSession: on((backend, id) => panels.show(backend, ["session", id])),
    newChat: on(async (backend, agent) => {
      const { id } = await backend.api.post("/sessions", { body: { workspace: ".", agent } });
      panels.show(backend, ["session", id]);
    }),
    startMcp: on((backend, name) => busy(backend.api.post("/mcp/{name}/start", { name }))),
    stopMcp: on((backend, name) => busy(backend.api.post("/mcp/{name}/stop", { name }))),
    switchProvider: on(switchProvider),
    setKey: on(setKey),
    showAuditLog: on((backend) => showAuditLog(backend, documents)),
    removeKeys: () => removeKeys(backends, keys, context.secrets),
    signIn: () => signIn(context.secrets),
    signOut: () => signOut(context.secrets),
    restart: () => busy(backends.restart()),
    retry: () => busy(backends.retry()),
    showLog: () => log.show(),
  };
  for (const [name, command] of Object.entries(commands)) {
    const run = async (row?: Row) => {
      try {
        await command(row);
      } catch (error) {
        void vscode.window.showErrorMessage(messageOf(error));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`lair.${name}`, run));
  }
}

export function deactivate(): Promise<void> {
  return close();
}

async function pickSkill(backend: Backend): Promise<string | undefined> {
  const skills = await backend.api.get("/skills");
  const items = skills.map(({ name, description }) => ({ label: name, description }));
  return (await vscode.window.showQuickPick(items, { title: "Run a skill", matchOnDescription: true }))
    ?.label;
}

function busy<T>(work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: { viewId: "lair.projects" } }, () => work);
}
