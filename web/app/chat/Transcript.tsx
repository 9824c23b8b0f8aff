import { useMemo, useRef, useState } from "preact/hooks";
import { useLair } from "../client/context";
import { type Conversation, loaded } from "../client/conversation";
import type { Item } from "../client/types";
import { Button } from "../ui/Button";
import { useLoad } from "../ui/hooks";
import { Loaded } from "../ui/parts";
import { Call } from "./Call";
import { Check, Entry, Reply } from "./Entry";
import "./transcript.css";

/** Entries that are drawn at first, and for each click on "earlier". */
const PAGE = 200;

interface Props {
  conversation: Conversation;
  /** The session's folder, for the host's hooks. */
  workspace?: string;
  /** False if nothing runs, as after a crash: a call without a result then only waits. */
  isRunning?: boolean;
  /** With this, the user can go back to a message of that session, and send its command to the background. */
  sessionId?: string;
}

/** A conversation, to read. Get one from `useConversation`. */
export function Transcript({ conversation, workspace = ".", isRunning = true, sessionId }: Props) {
  const { items, openers, draft, check } = conversation;
  const [pages, setPages] = useState(1);
  // The start moves a page at a time, so that what the user reads does not shift with each new entry.
  const start = Math.max(0, Math.floor(items.length / PAGE) - pages) * PAGE;
  return (
    <div class="transcript">
      {start > 0 && (
        <Button class="quiet" onClick={() => setPages(pages + 1)}>
          Show earlier messages
        </Button>
      )}
      {items.slice(start).map((item, index) => (
        <Row
          key={start + index}
          item={item}
          workspace={workspace}
          isRunning={isRunning}
          sessionId={item.kind === "call" || (!isRunning && start + index in openers) ? sessionId : undefined}
        />
      ))}
      <Reply text={draft.text} reasoning={draft.reasoning} isLive />
      {check && <Check {...check} isLive />}
    </div>
  );
}

function Row(props: { item: Item; workspace: string; isRunning: boolean; sessionId?: string }) {
  const { item, workspace, isRunning, sessionId } = props;
  return useMemo(() => {
    if (item.kind !== "call") return <Entry item={item} sessionId={sessionId} />;
    // A subagent reports each of its calls to its parent, so new output means that its transcript must be read again.
    const news = item.result ? "finished" : item.output;
    return (
      <Call item={item} workspace={workspace} isRunning={isRunning} sessionId={sessionId}>
        {item.subagent && (
          <StoredTranscript sessionId={item.subagent.session_id} workspace={workspace} news={news} />
        )}
      </Call>
    );
  }, [item, workspace, isRunning, sessionId]);
}

/** The transcript of any session, such as a subagent's. It is read again whenever `news` changes. Give it the id as `key`. */
function StoredTranscript(props: { sessionId: string; workspace?: string; news?: unknown }) {
  const { sessionId: id, workspace, news } = props;
  const { api } = useLair().client;
  const shown = useRef<Conversation | undefined>(undefined);
  const loading = useLoad(() => api.get("/sessions/{id}/transcript", { id }).then(loaded), [id, news]);
  shown.current = loading.error ? undefined : (loading.data ?? shown.current);
  return (
    <Loaded from={{ ...loading, data: shown.current }}>
      {(conversation) => <Transcript conversation={conversation} workspace={workspace} />}
    </Loaded>
  );
}
