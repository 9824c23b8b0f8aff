// The icons and labels of tool calls. The server describes what each call does.

import {
  Bot,
  FilePen,
  FileText,
  FileX,
  Globe,
  type IconNode,
  MessageCircleQuestionMark,
  MessageSquareText,
  NotebookPen,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide";
import type { Action, Permission, Schemas } from "../client/types";

const ICONS: Record<Schemas["CallKind"], IconNode> = {
  read: FileText,
  search: Search,
  edit: FilePen,
  delete: FileX,
  execute: SquareTerminal,
  delegate: Bot,
  ask: MessageCircleQuestionMark,
  show: MessageSquareText,
  record: NotebookPen,
  other: Wrench,
};

export const iconOf = ({ description }: Action) => (description.is_on_web ? Globe : ICONS[description.kind]);

/** An MCP tool reads as `server › tool`. */
export const toolName = (name: string) => name.replace(/^mcp__(.+?)__/, "$1 › ");

/** Completes the sentence "This needs …". */
export function need(permission: Permission): string {
  if (typeof permission === "object") {
    if ("tool" in permission) return `confirmation of ${toolName(permission.tool)}`;
    if ("rule" in permission) return `approval under the rule ${permission.rule}`;
    if ("read" in permission) return `to read ${permission.read}, which is outside the workspace`;
    if ("host" in permission) return `access to ${permission.host}`;
    if ("registries" in permission)
      return `access to your package registries (${permission.registries.join(", ")})`;
    if ("folder" in permission) return `write access to ${permission.folder}`;
    // A new kind of permission must get words of its own.
    permission satisfies { unsandboxed_prefix: string } | { unsandboxed_line: unknown };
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
