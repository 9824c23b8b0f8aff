// The commands for providers and their keys.

import * as vscode from "vscode";
import type { Backend } from "./backend";
import type { Backends } from "./backends";
import type { Documents } from "./documents";
import type { Keys } from "./keys";
import { removeStoredKeys } from "./process";
import { signOut } from "./remote";
import { choices, program, setModel } from "./settings";

const { window } = vscode;

export async function switchProvider(backend: Backend): Promise<void> {
  const { projectFile } = (await choices(backend)).model;
  if (projectFile) {
    return void window.showInformationMessage(
      `This project chooses its own model, in ${projectFile}. Change it there.`,
    );
  }
  const providers = await backend.api.get("/providers");
  const items = providers
    .toSorted((a, b) => Number(b.is_configured) - Number(a.is_configured))
    .map((it) => ({
      label: it.name,
      description: (it.is_configured ? it.default_model : it.problem) ?? "",
      it,
    }));
  const provider = (await window.showQuickPick(items, { title: "The provider of new chats" }))?.it;
  if (!provider) return;
  if (!provider.is_configured) {
    if (!provider.needs_key || provider.key_source) throw new Error(provider.problem ?? "It is not set up.");
    if (!(await askForKey(backend, provider.name))) return;
  }
  const model = provider.name === "relay" ? provider.name : await pickModel(backend, provider.name);
  if (model) await setModel(backend, model);
}

async function pickModel(backend: Backend, name: string): Promise<string | undefined> {
  const list = (served: boolean) => backend.api.get("/providers/{name}/models", { name, served });
  const known = await list(false);
  const models = known.length > 0 ? known : await list(true).catch(() => []);
  const other = "Another model…";
  const title = `A model of ${name}`;
  const names = models.map((model) => model.name);
  const picked = names.length > 0 ? await window.showQuickPick([...names, other], { title }) : other;
  if (picked !== other) return picked;
  const id = (await window.showInputBox({ title, prompt: "The model's id" }))?.trim();
  return id && (id.startsWith(`${name}/`) ? id : `${name}/${id}`);
}

export async function setKey(backend: Backend): Promise<void> {
  const providers = (await backend.api.get("/providers")).filter(({ name }) => name !== "relay");
  const items = providers.map(({ name, key_source }) => ({ label: name, description: key_source ?? "" }));
  const picked = await window.showQuickPick(items, { title: "Whose key?" });
  if (picked && (await askForKey(backend, picked.label))) {
    void window.showInformationMessage(`Saved the key for ${picked.label}.`);
  }
}

async function askForKey(backend: Backend, name: string): Promise<boolean> {
  const key = await window.showInputBox({
    title: `Your key for ${name}`,
    prompt:
      backend.folder && "Uninstalling the extension leaves it stored. Run “lair: Remove All Keys” first.",
    password: true,
    ignoreFocusOut: true,
  });
  if (key) await backend.api.put("/providers/{name}/key", { name, body: { key } });
  return Boolean(key);
}

/** A remote server's keys are its operator's, and stay. */
export async function removeKeys(
  backends: Backends,
  keys: Keys,
  secrets: vscode.SecretStorage,
): Promise<void> {
  const detail =
    "This covers the editor's secret storage, and the keys that lair has stored, which the terminal uses too. Turns under way are stopped.";
  if (!(await window.showWarningMessage("Remove all keys?", { modal: true, detail }, "Remove"))) return;
  await signOut(secrets);
  await keys.removeAll();
  // An open session holds its key in memory.
  await removeStoredKeys(program()).finally(() => backends.restart());
  void window.showInformationMessage(
    "The keys are removed. They stay valid until you revoke them with their providers.",
  );
}

export async function showAuditLog(backend: Backend, documents: Documents): Promise<void> {
  const records = (await backend.api.get("/keys/audit")).toReversed();
  const lines = records.map(({ time, action, id, store, success, workspace }) =>
    [
      new Date(time).toLocaleString(),
      action.padEnd(6),
      store.padEnd(8),
      success ? "ok    " : "failed",
      id,
      workspace ?? "",
    ]
      .join("  ")
      .trimEnd(),
  );
  await documents.show("Key audit.log", `${lines.join("\n") || "No key has been stored yet."}\n`);
}
