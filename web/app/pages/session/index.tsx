import { MessageSquare, MessageSquareOff } from "lucide";
import { useEffect } from "preact/hooks";
import { Chat } from "../../chat/Chat";
import { useLair } from "../../client/context";
import { openTab } from "../../shell/tabs";
import { isRoot } from "../../ui/format";
import { Empty } from "../../ui/parts";
import { Link } from "../../ui/router";
import type { Page } from "../page";
import { modeOf } from "../study/modes";
import { StudyChat } from "../study/StudyChat";
import { Toolbar } from "./Toolbar";
import "./session.css";

export const session: Page = { path: "session", title: "Session", View: SessionPage };

function SessionPage({ route: [id = ""] }: { route: string[] }) {
  const { client } = useLair();
  const session = client.session(id);
  const exists = session !== undefined;
  useEffect(() => {
    if (exists) openTab(id);
  }, [id, exists]);
  if (!client.sessions.value) return null;
  if (!session) {
    return (
      <Empty icon={MessageSquareOff} title="There is no such session">
        <p>It may have been deleted, or belong to someone else.</p>
        <Link to={[]}>Start another</Link>
      </Empty>
    );
  }
  const welcome = (
    <Empty icon={MessageSquare} title="Ready for a task">
      <p>
        This agent works in {isRoot(session.workspace) ? "the root folder" : <code>{session.workspace}</code>}
        . You can see what each turn changed there, and undo it.
      </p>
      <p class="keys">
        <kbd>Enter</kbd> sends <kbd>Shift+Enter</kbd> adds a line <kbd>Esc</kbd> stops
      </p>
    </Empty>
  );
  return (
    <div key={id} class="session" role="tabpanel" aria-label="Session">
      <Toolbar session={session} />
      {modeOf(session) ? <StudyChat session={session} /> : <Chat session={session} welcome={welcome} />}
    </div>
  );
}
