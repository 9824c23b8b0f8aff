// The main panel: the web UI in a webview, one for each server.

import * as vscode from "vscode";
import type { Socket } from "../../../web/app/client/transport";
import { messageOf } from "../../../web/app/ui/format";
import type { Backend } from "./backend";
import type { Backends } from "./backends";
import type { Documents } from "./documents";
import type { Calls, PanelState, ToExtension, ToPanel } from "./messages";

const VIEW_TYPE = "lair.panel";

export class Panels {
  private readonly open = new Map<Backend, Panel>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    backends: Backends,
    private readonly documents: Documents,
  ) {
    context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (view, state?: PanelState) => {
          const backend = backends.all.find(({ key }) => key === state?.key);
          if (backend && !this.open.has(backend)) this.adopt(view, backend);
          else view.dispose();
        },
      }),
      backends.onDidChange(() => {
        for (const [backend, panel] of this.open) {
          if (backends.all.includes(backend)) panel.post({ type: "changed" });
          else panel.view.dispose();
        }
      }),
    );
  }

  /** Without a `route`, it stays where it is. */
  show(backend: Backend, route?: string[]): void {
    const create = () => {
      const column = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
      return vscode.window.createWebviewPanel(VIEW_TYPE, "lair", column, { retainContextWhenHidden: true });
    };
    this.open.get(backend)?.view.reveal();
    const panel = this.open.get(backend) ?? this.adopt(create(), backend);
    if (route) panel.navigate(route);
  }

  private adopt(view: vscode.WebviewPanel, backend: Backend): Panel {
    const panel = new Panel(view, backend, this.documents, this.context.extensionUri);
    this.open.set(backend, panel);
    view.onDidDispose(() => this.open.delete(backend));
    return panel;
  }
}

class Panel {
  private readonly sockets = new Map<number, Socket>();
  private phase: "loading" | "ready" | "closed" = "loading";
  private firstRoute?: string[];

  constructor(
    readonly view: vscode.WebviewPanel,
    private readonly backend: Backend,
    private readonly documents: Documents,
    home: vscode.Uri,
  ) {
    const dist = vscode.Uri.joinPath(home, "dist");
    view.title = `lair: ${backend.name}`;
    view.iconPath = vscode.Uri.joinPath(home, "media", "lair.svg");
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.html = page(view.webview, dist);
    view.webview.onDidReceiveMessage((message) => this.answer(message));
    view.onDidDispose(() => {
      this.phase = "closed";
      this.closeSockets();
    });
  }

  navigate(route: string[]): void {
    if (this.phase === "ready") this.post({ type: "navigate", route });
    else this.firstRoute = route;
  }

  private readonly calls: Calls = {
    start: () => {
      // Moving the panel to another window loads the page again.
      this.closeSockets();
      const route = this.firstRoute;
      [this.phase, this.firstRoute] = ["ready", undefined];
      return { key: this.backend.key, isLocal: this.backend.folder !== undefined, route };
    },
    request: (method, path, body) => this.backend.request(method, path, body),
    connect: (socket) => {
      const opened = this.backend.connect({
        onOpen: () => this.post({ type: "open", socket }),
        onFrame: (frame) => {
          this.post({ type: "frame", socket, frame });
          if (frame.type === "session" && frame.session.state === "waiting")
            void this.beckon(frame.session.id);
        },
        onClose: () => this.sockets.delete(socket) && this.post({ type: "close", socket }),
      });
      this.sockets.set(socket, opened);
    },
    send: (socket, frame) => this.sockets.get(socket)?.send(frame),
    close: (socket) => this.sockets.get(socket)?.close(),
    openFile: async (workspace, path) => {
      const folder = this.folderOf(workspace);
      if (folder) await this.documents.openFile(folder, path, this.beside);
    },
    openDiff: (workspace, patch) => this.documents.openDiff(this.folderOf(workspace), patch, this.beside),
    selection: () => this.documents.selection(this.backend.folder),
    retry: async () => this.backend.connection.retry?.(),
  };

  private async answer({ id, name, args }: ToExtension): Promise<void> {
    try {
      this.post({ type: "result", id, value: await Reflect.apply(this.calls[name], undefined, args) });
    } catch (error) {
      this.post({ type: "result", id, error: messageOf(error) });
    }
  }

  post(message: ToPanel): void {
    if (this.phase !== "closed") void this.view.webview.postMessage(message);
  }

  /** A question in a hidden panel would wait unseen. */
  private async beckon(session: string): Promise<void> {
    if (this.phase === "closed" || this.view.visible) return;
    const isWanted = await vscode.window.showInformationMessage(
      `An agent in ${this.backend.name} waits for you.`,
      "Show",
    );
    if (isWanted)
      await vscode.commands.executeCommand("lair.openSession", { backend: this.backend, label: session });
  }

  private closeSockets(): void {
    for (const socket of this.sockets.values()) socket.close();
    this.sockets.clear();
  }

  private folderOf(workspace: string): vscode.Uri | undefined {
    return this.backend.folder && vscode.Uri.joinPath(this.backend.folder, workspace);
  }

  /** Where a file can open without hiding the chat. */
  private get beside(): vscode.ViewColumn {
    return this.view.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
  }
}

function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  const own = webview.cspSource;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; img-src data:">
    <link rel="stylesheet" href="${asset("panel.css")}">
    <script type="module" src="${asset("panel.js")}"></script>
  </head>
  <body></body>
</html>`;
}
