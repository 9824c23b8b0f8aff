//! lair's team of parallel agents: plans, worktrees and the merge queue.
