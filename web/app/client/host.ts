/** What the program around the UI offers: a browser tab, or an editor. */
export interface Host {
  /** If set, new sessions work in this folder below the server's root, and nothing offers another. */
  workspace?: string;
  /** With this, a file's name in a tool call is a link. `path` is as the model wrote it. */
  openFile?(workspace: string, path: string): void;
  /** With this, changes open in the host. `patch` is a unified diff, of one file or several. */
  openDiff?(workspace: string, patch: string): void;
  /** What is selected in the editor. It fills a skill's form, and can be added to a message. */
  selection?(): Promise<EditorSelection | undefined>;
  /** With this, the sidebar offers the browser's notifications. An editor has its own. */
  hasNotifications?: boolean;
  /** With this, the sidebar offers to sign out. */
  signOut?(): void;
}

export interface EditorSelection {
  /** Relative to the workspace. */
  path: string;
  text: string;
  language?: string;
}
