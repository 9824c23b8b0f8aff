// Keys go to lair's keychain entries. Where there is no keychain, as over SSH, the editor's secret storage keeps
// them, and lair gets them as the providers' variables.

import type * as vscode from "vscode";
import type { Reply, Transport } from "../../../web/app/client/transport";
import type { Schemas } from "../../../web/app/client/types";

const SECRET = "keys";
const AUDIT = "keyAudit";
const STORE = "editor";
const MAX_RECORDS = 1_000;

/** A local server, and the folder that it serves. */
type Server = { send: Transport["request"]; workspace?: string };
type KeyUse = Schemas["KeyUse"];
/** By provider. */
type Stored = Record<string, { variable: string; key: string }>;

export class Keys {
  onChange = async () => {};

  constructor(private readonly context: vscode.ExtensionContext) {}

  async variables(): Promise<Record<string, string>> {
    return Object.fromEntries(Object.values(await this.read()).map(({ variable, key }) => [variable, key]));
  }

  /** Makes the server's routes for keys cover these too, so that every view treats both kinds alike. */
  async around(server: Server, method: string, path: string, body?: unknown): Promise<Reply> {
    const reply = await server.send(method, path, body);
    const provider = decodeURIComponent(/^\/providers\/([^/]+)\/key$/.exec(path)?.[1] ?? "");
    if (provider && method === "PUT") return this.put(server, provider, (body as { key: string }).key, reply);
    if (provider && (await this.remove(provider, server.workspace)) && reply.status === 404)
      return { status: 204, body: undefined };
    if (reply.status !== 200) return reply;
    if (path === "/providers")
      return { ...reply, body: await this.mark(reply.body as Schemas["Provider"][]) };
    if (path !== "/keys/audit") return reply;
    const records = [...(reply.body as KeyUse[]), ...this.audit()];
    return { ...reply, body: records.sort((a, b) => Date.parse(a.time) - Date.parse(b.time)) };
  }

  async removeAll(): Promise<void> {
    for (const provider of Object.keys(await this.read())) await this.remove(provider);
  }

  private async put(
    { send, workspace }: Server,
    provider: string,
    key: string,
    reply: Reply,
  ): Promise<Reply> {
    // An older key in a variable would win over the one that lair has just stored.
    if (reply.status < 400) await this.remove(provider, workspace);
    if ((reply.body as { code?: string } | undefined)?.code !== "NO_KEYCHAIN") return reply;
    const providers = (await send("GET", "/providers")).body as Schemas["Provider"][];
    const variable = providers.find(({ name }) => name === provider)?.key_variables[0];
    if (!variable) return reply;
    const stored = await this.read();
    const action = Object.hasOwn(stored, provider) ? "rotate" : "create";
    await this.write({ ...stored, [provider]: { variable, key: key.trim() } }, provider, action, workspace);
    return { status: 204, body: undefined };
  }

  private async remove(provider: string, workspace?: string): Promise<boolean> {
    const stored = await this.read();
    if (!Object.hasOwn(stored, provider)) return false;
    delete stored[provider];
    await this.write(stored, provider, "delete", workspace);
    return true;
  }

  private async mark(providers: Schemas["Provider"][]): Promise<Schemas["Provider"][]> {
    const stored = await this.read();
    return providers.map((provider) => {
      if (!Object.hasOwn(stored, provider.name)) return provider;
      const isInUse = provider.key_source === `$${stored[provider.name]?.variable}`;
      return {
        ...provider,
        has_stored_key: true,
        key_source: isInUse ? "the editor's secret storage" : provider.key_source,
      };
    });
  }

  private audit(): KeyUse[] {
    return this.context.globalState.get(AUDIT, []);
  }

  private async read(): Promise<Stored> {
    return JSON.parse((await this.context.secrets.get(SECRET)) ?? "{}");
  }

  private async write(stored: Stored, provider: string, action: string, workspace?: string): Promise<void> {
    const { secrets, globalState } = this.context;
    const record = {
      time: new Date().toISOString(),
      action,
      id: provider,
      provider,
      store: STORE,
      success: false,
      workspace,
    };
    try {
      await (Object.keys(stored).length
        ? secrets.store(SECRET, JSON.stringify(stored))
        : secrets.delete(SECRET));
      record.success = true;
    } finally {
      await globalState.update(AUDIT, [...this.audit(), record].slice(-MAX_RECORDS));
    }
    await this.onChange();
  }
}
