// The panel's line to the extension, and through it to the server.

import type { SocketListener, Transport } from "../../../web/app/client/transport";
import type { Calls, PanelState, ToExtension, ToPanel } from "../src/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: ToExtension): void;
  getState(): PanelState | undefined;
  setState(state: PanelState): void;
};

export const editor = acquireVsCodeApi();
const pending = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
const sockets = new Map<number, SocketListener>();
let lastId = 0;

export function call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>) {
  return new Promise<Awaited<ReturnType<Calls[Name]>>>((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    editor.postMessage({ id: lastId, name, args });
  });
}

export const transport: Transport = {
  // As an argument, `undefined` would arrive as `null`, and be sent.
  request: (method, path, body) =>
    body === undefined ? call("request", method, path) : call("request", method, path, body),
  connect(listener) {
    const socket = ++lastId;
    sockets.set(socket, listener);
    void call("connect", socket);
    return { send: (frame) => void call("send", socket, frame), close: () => void call("close", socket) };
  },
};

export function listen(listener: (message: ToPanel) => void): void {
  addEventListener("message", ({ data, origin }) => origin === window.origin && listener(data));
}

listen((message) => {
  switch (message.type) {
    case "result":
      if (message.error === undefined) pending.get(message.id)?.resolve(message.value);
      else pending.get(message.id)?.reject(new Error(message.error));
      return pending.delete(message.id);
    case "open":
      return sockets.get(message.socket)?.onOpen();
    case "frame":
      return sockets.get(message.socket)?.onFrame(message.frame);
    case "close":
      sockets.get(message.socket)?.onClose();
      return sockets.delete(message.socket);
  }
});
