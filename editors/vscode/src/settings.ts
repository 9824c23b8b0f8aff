// The editor's settings for lair.

import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Backend } from "./backend";

export interface Choice {
  /** The editor's, if it is in force. */
  ours?: string;
  /** The file of the project's that overrules the editor. */
  projectFile?: string;
  /** Where the value in force comes from, for the user. */
  origin?: string;
}

export function program(): string {
  const path = vscode.workspace.getConfiguration("lair").get("path", "").trim();
  return path.replace(/^~(?=\/)/, homedir()) || "lair";
}

/**
 * The model and agent of a new chat. The project's own lair settings win, then the editor's for the folder, the
 * workspace and the user, and last the user's lair settings.
 */
export async function choices(backend: Backend): Promise<{ model: Choice; agent: Choice }> {
  // Of a remote server, only its operator may read them.
  const settings = await backend.api.get("/settings").catch(() => []);
  const choice = (name: string): Choice => {
    const own = settings.find(({ key }) => key === name);
    if (own?.is_projects) return { projectFile: own.origin, origin: "project" };
    const ours = vscode.workspace.getConfiguration("lair", backend.folder).get(name, "").trim();
    return ours ? { ours, origin: levelOf(backend, name).origin } : {};
  };
  return { model: choice("model"), agent: choice("agent") };
}

/** Writes where the setting is made now, so that the change takes effect. */
export async function setModel(backend: Backend, model: string): Promise<void> {
  const settings = vscode.workspace.getConfiguration("lair", backend.folder);
  await settings.update("model", model, levelOf(backend, "model").target);
}

function levelOf(backend: Backend, name: string) {
  const { WorkspaceFolder, Workspace, Global } = vscode.ConfigurationTarget;
  const values = vscode.workspace.getConfiguration("lair", backend.folder).inspect(name);
  if (values?.workspaceFolderValue !== undefined) return { target: WorkspaceFolder, origin: "workspace" };
  if (values?.workspaceValue !== undefined) return { target: Workspace, origin: "workspace" };
  return { target: Global, origin: "user" };
}
