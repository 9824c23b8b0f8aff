import { GitBranch, GitMerge, Trash2 } from "lucide";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { useLair, useSessions } from "../../client/context";
import type { Session } from "../../client/types";
import { Button } from "../../ui/Button";
import { plural, titleOf } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { openDialog } from "../../ui/overlays";
import { Badge, Empty, Loaded, PageFrame } from "../../ui/parts";
import { Link } from "../../ui/router";
import { StateDot } from "../../ui/StateDot";
import type { Page } from "../page";
import { chooseWorkspace, useWorkspace, WorkspacePicker } from "../workspace";
import { Files, Merge, Remove, type Target } from "./dialogs";
import "./worktrees.css";

export const worktrees: Page = {
  path: "worktrees",
  title: "Worktrees",
  icon: GitBranch,
  View: Worktrees,
  isShown: (client) => client.isOperator,
};

const NONE = (
  <Empty icon={GitBranch} title="No worktree yet">
    <p>
      Name one on the <Link to={[]}>start page</Link>, or fork a session into one.
    </p>
  </Empty>
);

function Worktrees({ route: [folder] }: { route: string[] }) {
  const { client } = useLair();
  useLayoutEffect(() => void (folder && chooseWorkspace(folder)), [folder]);
  const workspace = useWorkspace();
  const listed = useLoad(() => client.api.get("/worktrees", { workspace }), [workspace]);
  const sessions = useSessions(true)?.filter((it) => it.worktree && it.workspace === workspace) ?? [];
  // A turn that has ended may have left more to merge.
  const states = sessions.map(({ state }) => state).join();
  useEffect(() => void (listed.data && listed.reload()), [states]);
  return (
    <PageFrame
      title="Worktrees"
      intro="Checkouts in which agents work apart, until you merge them into your branch."
      actions={<WorkspacePicker />}
    >
      <Loaded from={listed} empty={NONE}>
        {(all) => (
          <div class="cards">
            {all.map((worktree) => (
              <WorktreeCard
                key={worktree.name}
                target={{ worktree, workspace, onChange: listed.reload }}
                sessions={sessions.filter((session) => session.worktree === worktree.name)}
              />
            ))}
          </div>
        )}
      </Loaded>
    </PageFrame>
  );
}

function WorktreeCard({ target, sessions }: { target: Target; sessions: Session[] }) {
  const { name, branch, unmerged } = target.worktree;
  const isInUse = sessions.some(({ state }) => state !== "idle");
  const title = isInUse ? "An agent is at work in it" : undefined;
  return (
    <article class="card worktree" aria-label={name}>
      <header>
        <h2 class="clip grow">{name}</h2>
        {unmerged.length > 0 ? (
          <Badge tone="warn">{plural(unmerged.length, "unmerged file")}</Badge>
        ) : (
          <Badge tone="good">Nothing to merge</Badge>
        )}
      </header>
      <code class="muted clip">{branch}</code>
      <Files paths={unmerged} />
      {sessions.map((session) => (
        <Link key={session.id} to={["session", session.id]}>
          <StateDot state={session.state} /> <span class="clip">{titleOf(session)}</span>
        </Link>
      ))}
      <footer title={title}>
        <Button
          icon={GitMerge}
          class="primary"
          disabled={isInUse || unmerged.length === 0}
          onClick={() => openDialog(<Merge {...target} />)}
        >
          Merge
        </Button>
        <Button icon={Trash2} disabled={isInUse} onClick={() => openDialog(<Remove {...target} />)}>
          Remove
        </Button>
      </footer>
    </article>
  );
}
