// How the UI reaches a lair server. A host with no network of its own, such as a webview, brings another.

import type { ClientFrame, ServerFrame } from "./types";

export interface Transport {
  /** `path` is below `/api/v1`, with its query. It rejects only if the server gave no answer. */
  request(method: string, path: string, body?: unknown): Promise<Reply>;
  /** Posts, and hands on each server-sent event. It ends as `request` does, or when `signal` says so. */
  stream?(
    path: string,
    body: unknown,
    onEvent: (event: unknown) => void,
    signal: AbortSignal,
  ): Promise<Reply>;
  /** Opens the event socket once. After `onClose`, the client asks for a new one. */
  connect(listener: SocketListener): Socket;
}

export interface Reply {
  status: number;
  body: unknown;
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
  function send(method: string, path: string, body?: unknown, signal?: AbortSignal) {
    const headers = new Headers();
    if (token) headers.set("authorization", `Bearer ${token}`);
    if (body !== undefined) headers.set("content-type", "application/json");
    return fetch(locate(path), { method, headers, body: JSON.stringify(body), signal });
  }
  return {
    request: (method, path, body) => send(method, path, body).then(read),
    async stream(path, body, onEvent, signal) {
      const response = await send("POST", path, body, signal);
      if (!response.ok || !response.body) return read(response);
      await readEvents(response.body.pipeThrough(new TextDecoderStream()), onEvent);
      return { status: response.status, body: undefined };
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

async function read(response: Response): Promise<Reply> {
  const isJson = response.headers.get("content-type")?.includes("json");
  return {
    status: response.status,
    body: isJson ? await response.json() : (await response.text()) || undefined,
  };
}

/** The server writes each event as one line of JSON. */
async function readEvents(stream: ReadableStream<string>, onEvent: (event: unknown) => void): Promise<void> {
  const reader = stream.getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) onEvent(JSON.parse(line.slice("data:".length)));
  }
}
