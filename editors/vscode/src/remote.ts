// Signing in to a lair server on another machine. The settings hold its address, and secret storage its token.

import * as vscode from "vscode";
import { createApi } from "../../../web/app/client/api";
import { httpTransport } from "../../../web/app/client/transport";
import type { Connection } from "./backend";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const SECRET = "server";

interface Stored {
  url: string;
  token: string;
}

export function serverAddress(): string {
  return vscode.workspace.getConfiguration("lair").get("server", "").trim();
}

/** A token goes only to the address that it was given for, whatever the setting says later. */
export function remoteConnection(secrets: vscode.SecretStorage, url: string): Connection {
  return {
    async transport() {
      const stored: Stored | null = JSON.parse((await secrets.get(SECRET)) ?? "null");
      if (stored?.url !== url)
        throw new Error(`You are not signed in to ${url}. Sign in, or sign out to work locally.`);
      return httpTransport(url, stored.token);
    },
  };
}

export async function signIn(secrets: vscode.SecretStorage): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Sign in to a lair server",
    prompt: "Its address, or the whole link that `lair serve` printed",
    placeHolder: "https://lair.example.com",
    value: serverAddress(),
    ignoreFocusOut: true,
    validateInput: (text) => (parse(text) ? undefined : "An address starts with https:// or http://"),
  });
  const link = typed === undefined ? undefined : parse(typed);
  if (!link || !(await mayUse(link))) return;
  const token = link.searchParams.get("token") ?? (await askForToken(link.host));
  if (!token) return;

  const url = `${link.origin}${link.pathname.replace(/\/?$/, "/")}`;
  const me = await createApi(httpTransport(url, token)).get("/me");
  if (!me?.owner) throw new Error(`${url} does not answer as a lair server does. Check the address.`);
  await secrets.store(SECRET, JSON.stringify({ url, token } satisfies Stored));
  await setAddress(url);
  void vscode.window.showInformationMessage(`Signed in to ${link.host}.`);
}

export async function signOut(secrets: vscode.SecretStorage): Promise<void> {
  await secrets.delete(SECRET);
  if (serverAddress()) await setAddress(undefined);
}

async function setAddress(url: string | undefined): Promise<void> {
  await vscode.workspace.getConfiguration("lair").update("server", url, vscode.ConfigurationTarget.Global);
}

function parse(text: string): URL | undefined {
  return /^https?:\/\//i.test(text.trim()) && URL.canParse(text) ? new URL(text) : undefined;
}

async function mayUse(link: URL): Promise<boolean> {
  if (link.protocol === "https:" || LOOPBACK.includes(link.hostname)) return true;
  const warning = `Without https, anyone between here and ${link.host} can read your token and your chats.`;
  return (await vscode.window.showWarningMessage(warning, { modal: true }, "Sign In Anyway")) !== undefined;
}

async function askForToken(host: string): Promise<string | undefined> {
  const title = `Your token for ${host}`;
  return (await vscode.window.showInputBox({ title, password: true, ignoreFocusOut: true }))?.trim();
}
