// What passes between the extension and its panel. The panel has no network, and never sees a token.

import type { EditorSelection } from "../../../web/app/client/host";
import type { Transport } from "../../../web/app/client/transport";
import type { ClientFrame, ServerFrame } from "../../../web/app/client/types";

/** What the panel can call in the extension. */
export interface Calls {
  /** The page is ready for messages. */
  start(): { key: string; isLocal: boolean; route?: string[] };
  request: Transport["request"];
  connect(socket: number): void;
  send(socket: number, frame: ClientFrame): void;
  close(socket: number): void;
  openFile(workspace: string, path: string): Promise<void>;
  openDiff(workspace: string, patch: string): Promise<void>;
  selection(): EditorSelection | undefined;
  retry(): Promise<void>;
}

export interface ToExtension {
  id: number;
  name: keyof Calls;
  args: unknown[];
}

export type ToPanel =
  | { type: "result"; id: number; value?: unknown; error?: string }
  | { type: "open" | "close"; socket: number }
  | { type: "frame"; socket: number; frame: ServerFrame }
  | { type: "navigate"; route: string[] }
  /** The server may have failed or come back, or have another default model. */
  | { type: "changed" };

/** What the editor keeps of a panel while the window reloads. */
export interface PanelState {
  key: string;
  route: string[];
}
