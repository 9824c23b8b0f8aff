import { GitBranch } from "lucide";
import type { Session } from "../client/types";
import { Icon } from "./Icon";

/** Nothing, for a session that works in the folder itself. */
export function WorktreeBadge({ session: { worktree } }: { session: Session }) {
  if (!worktree) return null;
  return (
    <span class="badge worktree-badge" title={`In the worktree ${worktree}`}>
      <Icon of={GitBranch} />
      <span class="unseen">In the worktree</span> <span class="clip">{worktree}</span>
    </span>
  );
}
