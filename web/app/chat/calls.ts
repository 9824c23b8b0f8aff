// The words and pictures for tool calls.

import {
  Bot,
  FilePen,
  FilePlus,
  FileText,
  FileX,
  Flame,
  FolderOpen,
  GraduationCap,
  type IconNode,
  Image,
  MessageCircleQuestionMark,
  Plug,
  Search,
  Sparkles,
  SquareTerminal,
  Wrench,
} from "lucide";
import type { Permission, ToolCall } from "../client/types";

export interface Description {
  icon: IconNode;
  verb: string;
  object: string;
  /** Whether the verb and object leave out arguments that matter. */
  hasMore?: boolean;
}

/** A tool's icon, its verb, and the argument that is the verb's object. */
const TOOLS = new Map<string, [IconNode, string, string]>([
  ["read_file", [FileText, "Read", "file_path"]],
  ["write_file", [FilePlus, "Write", "file_path"]],
  ["edit_file", [FilePen, "Edit", "file_path"]],
  ["edit_lines", [FilePen, "Edit", "file_path"]],
  ["delete_file", [FileX, "Delete", "file_path"]],
  ["list_files", [FolderOpen, "List", "directory"]],
  ["search_code", [Search, "Search", "query"]],
  ["run_command", [SquareTerminal, "Run", "command"]],
  ["check_command", [SquareTerminal, "Check job", "job"]],
  ["render_svg", [Image, "Render", "file_path"]],
  ["load_skill", [Sparkles, "Load skill", "name"]],
  ["delegate", [Bot, "Delegate", "task"]],
  ["ask_user", [MessageCircleQuestionMark, "Ask", "question"]],
  ["find_mcp_tools", [Plug, "Find tools", "query"]],
]);

const STUDY_TOOL = /^(list|get|create|update|delete)((?:Term|Subject|Class|Task)(?:e?s)?)$/;
const STUDY_VERBS: Record<string, string> = {
  list: "List",
  get: "Read",
  create: "Add",
  update: "Change",
  delete: "Delete",
};

/** The verbs of Dragon's tools. Their cards open to all arguments. */
const DRAGONS = new Map(
  Object.entries({
    list_projects: "List projects",
    agent_status: "Check progress",
    manage_specification: "Specification",
    manage_feature: "Feature",
    add_existing_project: "Adopt",
    approve_specification: "Ask to build",
    approve_plan: "Ask to build the plan",
    git_status: "Repository",
    git_merge: "Branch",
    pause_project: "Pause",
    suspend_project: "Suspend",
    resume_project: "Resume",
    cancel_project: "Ask to cancel",
    retry_analysis: "Analysis",
    retry_failed_task: "Failed tasks",
    set_task_priority: "Set priority",
    manage_agents: "Roles",
    manage_external_paths: "External folders",
  }),
);

/** When MCP tools are too many to declare, the model calls them through another. This is the call that it means. */
export function innerCall(call: ToolCall): ToolCall {
  const name = argument(call, "name");
  if (call.name !== "call_mcp_tool" || !name?.startsWith("mcp__")) return call;
  const { name: _name, arguments: given, ...others } = call.arguments;
  if (Object.values(others).some((value) => value !== null)) return call;
  const inner = given ?? {};
  // Arguments in any other form are shown as they came, so that an approval hides nothing.
  const isObject = typeof inner === "object" && !Array.isArray(inner);
  return { ...call, name, arguments: isObject ? (inner as ToolCall["arguments"]) : { arguments: inner } };
}

export function describe(call: ToolCall): Description {
  const line = shellLine(call);
  if (line !== undefined) {
    return {
      icon: SquareTerminal,
      verb: call.arguments.unsandboxed === true ? "Run unsandboxed" : "Run",
      object: line,
    };
  }
  const known = TOOLS.get(call.name);
  if (known) {
    const [icon, verb, key] = known;
    return { icon, verb, object: asText(call.arguments[key] ?? (key === "directory" ? "." : "")) };
  }
  const [, action, noun] = STUDY_TOOL.exec(call.name) ?? [];
  if (action && noun) {
    const object = ["title", "name", "search"].map((key) => argument(call, key)).find(Boolean) ?? "";
    return {
      icon: GraduationCap,
      verb: `${STUDY_VERBS[action]} ${noun.toLowerCase()}`,
      object,
      hasMore: true,
    };
  }
  const object = Object.values(call.arguments).map(asText).join(", ");
  const verb = DRAGONS.get(call.name);
  if (verb) {
    const names = Object.values(call.arguments).filter(
      (value) => typeof value === "string" && value.length < 40,
    );
    return { icon: Flame, verb, object: names.join(" · "), hasMore: object !== "" };
  }
  const icon = call.name.startsWith("mcp__") ? Plug : Wrench;
  return { icon, verb: toolName(call.name), object, hasMore: object !== "" };
}

export function argument(call: ToolCall, key: string): string | undefined {
  const value = call.arguments[key];
  return typeof value === "string" ? value : undefined;
}

export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

const toolName = (name: string) => name.replace(/^mcp__(.+?)__/, "$1 › ");

/** Completes the sentence "This needs …". */
export function need(permission: Permission): string {
  if (typeof permission === "object") {
    if ("tool" in permission) return `confirmation of ${toolName(permission.tool)}`;
    if ("rule" in permission) return `approval under the rule ${permission.rule}`;
    if ("read" in permission) return `to read ${permission.read}, which is outside the workspace`;
    return "to run outside the sandbox";
  }
  return {
    network: "network access",
    git_write: "write access to .git",
    large_write: "write access to files that are too large for undo",
    without_undo: "permission to make changes that cannot be undone",
    unsandboxed: "to run outside the sandbox",
  }[permission];
}

/** Whether a user who is not the server's operator may approve it. */
export function staysInside(permission: Permission): boolean {
  if (typeof permission === "object") return "tool" in permission || "rule" in permission;
  return permission === "large_write" || permission === "without_undo";
}

/** For a call of `run_command`, its line, after a `cd` to the folder that it names. */
export function shellLine(call: ToolCall): string | undefined {
  const command = call.name === "run_command" ? argument(call, "command") : undefined;
  const folder = argument(call, "directory");
  if (command === undefined || !folder || folder === ".") return command;
  const word = /^[\w/.~-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  return `cd ${word} && ${command}`;
}
