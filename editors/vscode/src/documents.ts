// Files, diffs and the selection: what the panel asks of the editor.

import { randomUUID } from "node:crypto";
import { isAbsolute, relative } from "node:path";
import * as vscode from "vscode";
import type { EditorSelection } from "../../../web/app/client/host";
import { type FilePatch, parsePatch } from "../../../web/app/ui/patch";
import { before, excerpt } from "./before";

const SCHEME = "lair";

export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, string>();

  /** While the panel has the focus, no text editor is active. */
  private lastEditor = vscode.window.activeTextEditor;
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.query),
    }),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.query),
    ),
    vscode.window.onDidChangeActiveTextEditor((editor) => {
      if (editor && ![SCHEME, "output"].includes(editor.document.uri.scheme)) this.lastEditor = editor;
    }),
  );

  dispose(): void {
    this.subscriptions.dispose();
  }

  selection(folder?: vscode.Uri): EditorSelection | undefined {
    if (!this.lastEditor || this.lastEditor.document.isClosed) return undefined;
    const { document, selection } = this.lastEditor;
    const path = folder
      ? relative(folder.fsPath, document.uri.fsPath)
      : vscode.workspace.asRelativePath(document.uri);
    return { path, text: document.getText(selection), language: document.languageId };
  }

  async openFile(folder: vscode.Uri, path: string, viewColumn: vscode.ViewColumn): Promise<void> {
    const uri = locate(folder, path);
    const { type } = await vscode.workspace.fs.stat(uri).then(undefined, () => {
      throw new Error(`${path} is no longer there.`);
    });
    if (type & vscode.FileType.Directory) await vscode.commands.executeCommand("revealInExplorer", uri);
    else await vscode.commands.executeCommand("vscode.open", uri, { viewColumn });
  }

  /** Without a `folder`, the files are on another machine. */
  async openDiff(
    folder: vscode.Uri | undefined,
    patch: string,
    viewColumn: vscode.ViewColumn,
  ): Promise<void> {
    const pairs = await Promise.all(parsePatch(patch).map((file) => this.compare(folder, file)));
    const [first, second] = pairs;
    if (!first) throw new Error("No file was changed.");
    if (second) {
      // This command takes no column.
      const group = viewColumn === vscode.ViewColumn.One ? "First" : "Second";
      await vscode.commands.executeCommand(`workbench.action.focus${group}EditorGroup`);
      const rows = pairs.map(({ old, now }) => [now, old, now]);
      await vscode.commands.executeCommand("vscode.changes", "Changes by lair", rows);
    } else {
      await vscode.commands.executeCommand("vscode.diff", first.old, first.now, first.title, { viewColumn });
    }
  }

  async show(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.readOnly(name, text));
  }

  /** The right side is the file itself, and so can be edited, as long as it still holds the change. */
  private async compare(folder: vscode.Uri | undefined, file: FilePatch) {
    const uri = folder && locate(folder, file.path);
    const text = uri && (await readText(uri).catch(() => undefined));
    const old = text === undefined ? undefined : before(text, file);
    if (uri && old !== undefined) {
      // Under another path, it would be shown as renamed.
      return { old: this.readOnly(uri.path, old), now: uri, title: `${file.path} (changed by lair)` };
    }
    return {
      old: this.readOnly(file.path, excerpt(file, "removed")),
      now: this.readOnly(file.path, excerpt(file, "added")),
      title: `${file.path} (the parts changed by lair)`,
    };
  }

  private readOnly(name: string, text: string): vscode.Uri {
    const query = randomUUID();
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: name.replace(/^\/*/, "/"), query });
  }
}

function locate(folder: vscode.Uri, path: string): vscode.Uri {
  return isAbsolute(path) ? folder.with({ path }) : vscode.Uri.joinPath(folder, path);
}

/** From the disk: an open document may not have caught up with the edit yet. */
async function readText(uri: vscode.Uri): Promise<string> {
  return vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { uri });
}
