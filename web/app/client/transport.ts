// How the UI reaches a lair server. A host with no network of its own, such as a webview, brings another.

import type { ClientFrame, ServerFrame } from "./types";

export interface Transport {
  /** `path` is below `/api/v1`, with its query. It rejects only if the server gave no answer. */
  request(method: string, path: string, body?: unknown): Promise<{ status: number; body: unknown }>;
  /** Opens the event socket once. After `onClose`, the client asks for a new one. */
  connect(listener: SocketListener): Socket;
}

export interface SocketListener {
  onOpen(): void;
  onFrame(frame: ServerFrame): void;
  onClose(): void;
}

export interface Socket {
  send(frame: ClientFrame): void;
  close(): void;
}

/** `base` is the address of the server's page. Without a token, the browser's cookies speak for the user. */
export function httpTransport(base: string, token?: string): Transport {
  const locate = (path: string) => new URL(`api/v1${path}`, base);
  return {
    async request(method, path, body) {
      const headers = new Headers();
      if (token) headers.set("authorization", `Bearer ${token}`);
      if (body !== undefined) headers.set("content-type", "application/json");
      const response = await fetch(locate(path), { method, headers, body: JSON.stringify(body) });
      const isJson = response.headers.get("content-type")?.includes("json");
      return { status: response.status, body: isJson ? await response.json() : undefined };
    },
    connect(listener) {
      const url = locate("/ws");
      url.protocol = url.protocol.replace("http", "ws");
      if (token) url.searchParams.set("token", token);
      const socket = new WebSocket(url);
      socket.onopen = () => listener.onOpen();
      socket.onmessage = ({ data }) => listener.onFrame(JSON.parse(data));
      socket.onclose = () => listener.onClose();
      return { send: (frame) => socket.send(JSON.stringify(frame)), close: () => socket.close() };
    },
  };
}
