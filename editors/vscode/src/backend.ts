// A lair server as the sidebar and the panel use it: with the editor's settings and keys laid over it.

import type * as vscode from "vscode";
import { type Api, createApi } from "../../../web/app/client/api";
import type { Reply, Socket, SocketListener, Transport } from "../../../web/app/client/transport";
import type { Keys } from "./keys";
import { choices } from "./settings";

/** How a server is reached. */
export interface Connection {
  /** Rejects with a message for the user. */
  transport(): Promise<Transport>;
  restart?(): Promise<void>;
  /** Restarts it only if it has failed. */
  retry?(): Promise<void>;
  /** The editor's keys have changed. */
  renew?(): Promise<void>;
  close?(): Promise<void>;
}

export interface Place {
  /** Stays the same when the window reloads. */
  key: string;
  name: string;
  /** A remote server has none, and gets none of the editor's keys. */
  local?: { folder: vscode.Uri; keys: Keys };
}

export class Backend implements Transport {
  readonly api: Api = createApi(this);
  readonly key: string;
  readonly name: string;
  readonly folder?: vscode.Uri;
  private readonly keys?: Keys;

  /** `onWrite` hears of each change to what the sidebar shows. */
  constructor(
    { key, name, local }: Place,
    readonly connection: Connection,
    private readonly onWrite: () => void,
  ) {
    this.key = key;
    this.name = name;
    this.folder = local?.folder;
    this.keys = local?.keys;
  }

  async request(method: string, path: string, body?: unknown): Promise<Reply> {
    if (method === "POST" && path === "/sessions") {
      const { model, agent } = await choices(this);
      body = { model: model.ours, agent: agent.ours, ...(body as object) };
    }
    const send = (method: string, path: string, body?: unknown) => this.send(method, path, body);
    const reply = await (this.keys?.around({ send, workspace: this.folder?.fsPath }, method, path, body) ??
      send(method, path, body));
    if (path === "/me" && reply.status === 200) {
      const { ours } = (await choices(this)).model;
      if (ours) return { ...reply, body: { ...(reply.body as object), default_model: ours } };
    }
    if (method !== "GET" && !path.startsWith("/sessions")) this.onWrite();
    return reply;
  }

  connect(listener: SocketListener): Socket {
    const opened = this.connection.transport().then((transport) => transport.connect(listener));
    opened.catch(() => listener.onClose());
    const use = (action: (socket: Socket) => void) => void opened.then(action).catch(() => {});
    return {
      send: (frame) => use((socket) => socket.send(frame)),
      close: () => use((socket) => socket.close()),
    };
  }

  /** Why a server cannot be reached is told as a refusal, which every view can show. */
  private async send(method: string, path: string, body?: unknown): Promise<Reply> {
    const transport = await this.connection.transport().catch((error: Error) => error);
    if (transport instanceof Error) return { status: 503, body: { error: transport.message } };
    const reply = await transport.request(method, path, body);
    if (reply.status !== 401 || this.folder) return reply;
    return {
      status: 401,
      body: { error: `The server ${this.name} does not accept your token. Sign in again.` },
    };
  }
}
