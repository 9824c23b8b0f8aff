import { MessageSquare, MessageSquareOff } from "lucide";
import { useEffect, useMemo } from "preact/hooks";
import { Chat } from "../../chat/Chat";
import { LairContext, useLair, useSession } from "../../client/context";
import type { Session } from "../../client/types";
import { openTab } from "../../shell/tabs";
import { isRoot } from "../../ui/format";
import { Empty } from "../../ui/parts";
import { Link } from "../../ui/router";
import { WithAssessment } from "../assessment";
import type { Page } from "../page";
import { useIsStudy } from "../study/modes";
import { StudyChat } from "../study/StudyChat";
import { Toolbar } from "./Toolbar";
import "./session.css";

export const session: Page = { path: "session", title: "Session", View: SessionPage };

function SessionPage({ route: [id = ""] }: { route: string[] }) {
  const session = useSession(id);
  if (session) return <Opened key={id} session={session} />;
  if (session === undefined) return null;
  return (
    <Empty icon={MessageSquareOff} title="There is no such session">
      <p>It may have been deleted, or belong to someone else.</p>
      <Link to={[]}>Start another</Link>
    </Empty>
  );
}

function Opened({ session }: { session: Session }) {
  const { client, host } = useLair();
  const isStudy = useIsStudy(session);
  useEffect(() => openTab(session.id), []);
  // The host would look for a worktree's files in the user's own checkout.
  const isApart = Boolean(session.worktree);
  const lair = useMemo(
    () => ({ client, host: isApart ? { ...host, openFile: undefined, openDiff: undefined } : host }),
    [client, host, isApart],
  );
  const welcome = (
    <Empty icon={MessageSquare} title="Ready for a task">
      <p>
        This agent works in {session.worktree && `the worktree ${session.worktree} of `}
        {isRoot(session.workspace) ? "the root folder" : <code>{session.workspace}</code>}. You can see what
        each turn changed there, and undo it.
      </p>
      <p class="keys">
        <kbd>Enter</kbd> sends <kbd>Shift+Enter</kbd> adds a line <kbd>Shift+Tab</kbd> plans <kbd>Esc</kbd>{" "}
        stops
      </p>
    </Empty>
  );
  return (
    <div class="session" role="tabpanel" aria-label="Session">
      {/* Undo would not take back what the study assistant has changed. */}
      <Toolbar session={session} hasFiles={!isStudy} />
      <LairContext.Provider value={lair}>
        {isStudy ? (
          <StudyChat session={session} />
        ) : (
          <WithAssessment session={session}>
            <Chat session={session} welcome={welcome} />
          </WithAssessment>
        )}
      </LairContext.Provider>
    </div>
  );
}
