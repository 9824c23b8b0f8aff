// The sidebar: what lair finds in each folder.

import * as vscode from "vscode";
import type { Schemas } from "../../../web/app/client/types";
import { isProject, messageOf } from "../../../web/app/ui/format";
import type { Backend } from "./backend";
import type { Backends } from "./backends";
import { choices } from "./settings";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const GROUPS = {
  Agents: ["organization", Collapsed],
  Skills: ["sparkle", Expanded],
  "MCP Servers": ["plug", Expanded],
} as const;
const SET_UPS = [".lair", ".agentful", ".claude"];
/** A checkout changes many files at once. */
const SETTLE_MS = 200;

/** A row, which is also what its commands are given. */
export interface Row extends vscode.TreeItem {
  backend: Backend;
  label: string;
  children?: Row[];
}

export function showSidebar(backends: Backends): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let timer: NodeJS.Timeout | undefined;
  const refresh = () => {
    clearTimeout(timer);
    timer = setTimeout(() => changed.fire(), SETTLE_MS);
  };
  const view = vscode.window.createTreeView<Row>("lair.projects", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      getChildren: (row) => row?.children ?? Promise.all(backends.all.map(project)),
    },
  });
  return vscode.Disposable.from(
    view,
    changed,
    backends.onDidChange(refresh),
    // `lair trust` or `lair auth` in a terminal changes files that are not watched.
    view.onDidChangeVisibility(({ visible }) => visible && refresh()),
    vscode.commands.registerCommand("lair.refresh", refresh),
  );
}

async function project(backend: Backend): Promise<Row> {
  const icon = backend.folder ? "root-folder" : "remote";
  const top = { ...row(backend, backend.name, icon), collapsibleState: Expanded, contextValue: "project" };
  try {
    const { api } = backend;
    const [found, me, agents, skills, servers, { model }] = await Promise.all([
      api.get("/project"),
      api.get("/me"),
      api.get("/agents"),
      api.get("/skills"),
      api.get("/mcp"),
      choices(backend),
    ]);
    const running = servers.filter(({ state }) => state === "running").length;
    const children = [
      await status(backend, isProject(found)),
      {
        ...row(backend, me.default_model ?? "Choose a provider", "chip", "lair.switchProvider"),
        contextValue: "model",
        description: model.origin && `${model.origin} setting`,
        tooltip: "The model of new chats",
      },
      ...found.warnings.map((warning) => problem(backend, warning, "warning")),
      group(
        backend,
        "Agents",
        count(agents),
        agents.map((it) => agent(backend, it)),
      ),
      group(
        backend,
        "Skills",
        count(skills),
        skills.map((it) => skill(backend, it)),
      ),
      group(
        backend,
        "MCP Servers",
        servers.length ? `${running} running` : "none",
        servers.map((it) => server(backend, it, me.role === "operator")),
      ),
      ...(backend.folder
        ? [
            {
              ...row(backend, "Remove all keys", "key", "lair.removeKeys"),
              description: "before you uninstall",
            },
          ]
        : []),
    ];
    return { ...top, description: found.languages.join(", "), tooltip: facts(found), children };
  } catch (error) {
    const next = backend.folder
      ? row(backend, "Restart lair", "debug-restart", "lair.retry")
      : row(backend, "Sign in", "sign-in", "lair.signIn");
    return { ...top, children: [problem(backend, messageOf(error), "error"), next] };
  }
}

/** A folder is also a project if it has been set up for an agent. */
async function status(backend: Backend, hasProjectFiles: boolean): Promise<Row> {
  const entries = backend.folder ? await vscode.workspace.fs.readDirectory(backend.folder) : [];
  const setUps = SET_UPS.filter((folder) => entries.some(([name]) => name === folder));
  if (!hasProjectFiles && setUps.length === 0)
    return row(backend, "No project detected", "circle-large-outline");
  return { ...row(backend, "Project detected", "pass-filled"), description: setUps.join(", ") };
}

function row(backend: Backend, label: string, icon: string, command?: string): Row {
  const target = { backend, label };
  return {
    ...target,
    iconPath: new vscode.ThemeIcon(icon),
    command: command ? { command, title: label, arguments: [target] } : undefined,
  };
}

function group(backend: Backend, label: keyof typeof GROUPS, description: string, children: Row[]): Row {
  const [icon, state] = GROUPS[label];
  return {
    ...row(backend, label, icon),
    description,
    children,
    collapsibleState: children.length ? state : None,
  };
}

function problem(backend: Backend, text: string, level: "warning" | "error"): Row {
  const color = new vscode.ThemeColor(`list.${level}Foreground`);
  return { backend, label: text, tooltip: text, iconPath: new vscode.ThemeIcon(level, color) };
}

function agent(backend: Backend, { name, description, source }: Schemas["Agent"]): Row {
  return { ...row(backend, name, "hubot", "lair.newChat"), description: source, tooltip: description };
}

function skill(backend: Backend, { name, description }: Schemas["Skill"]): Row {
  return { ...row(backend, name, "play", "lair.openSkill"), description, tooltip: description };
}

function server(
  backend: Backend,
  { name, state, problem, target, tools }: Schemas["McpServer"],
  maySwitch: boolean,
): Row {
  const actions: Record<string, string> = {
    running: "mcp-stop",
    ready: "mcp-start-stop",
    stopped: "mcp-start",
  };
  return {
    ...row(backend, name, state === "running" ? "pass-filled" : problem ? "warning" : "circle-large-outline"),
    description: state,
    tooltip: [target, problem, ...tools.map((tool) => tool.name)].filter(Boolean).join("\n"),
    contextValue: maySwitch ? actions[state] : undefined,
  };
}

/** Such as "2 project, 12 built-in". */
function count(items: { source: string }[]): string {
  const sources = [...new Set(items.map(({ source }) => source))];
  return sources.map((name) => `${items.filter(({ source }) => source === name).length} ${name}`).join(", ");
}

function facts({ verify, test_command, product_spec, instructions }: Schemas["Project"]): string {
  const all = {
    Tests: verify ?? test_command,
    Specification: product_spec,
    Instructions: instructions.join(", "),
  };
  return Object.entries(all)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join("\n");
}
