import { useMemo, useRef, useState } from "preact/hooks";
import { useLair } from "../client/context";
import { Conversation, type Item } from "../client/conversation";
import { useLoad } from "../ui/hooks";
import { Loaded } from "../ui/parts";
import { Call } from "./Call";
import type { Status } from "./Card";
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
}

/** A conversation, to read. Get one from `useConversation`, or use `StoredTranscript`. */
export function Transcript({ conversation, workspace = ".", isRunning = true }: Props) {
  const { items, draft, check, request } = conversation;
  const [pages, setPages] = useState(1);
  // The start moves a page at a time, so that what the user reads does not shift with each new entry.
  const start = Math.max(0, Math.floor(items.length / PAGE) - pages) * PAGE;
  const pending = isRunning && !request ? "running" : "waiting";
  return (
    <div class="transcript">
      {start > 0 && (
        <button type="button" class="button quiet" onClick={() => setPages(pages + 1)}>
          Show earlier messages
        </button>
      )}
      {items.slice(start).map((item) => (
        <Row key={item.key} item={item} workspace={workspace} pending={pending} />
      ))}
      <Reply text={draft.text} reasoning={draft.reasoning} isLive />
      {check && <Check {...check} />}
    </div>
  );
}

function Row({ item, workspace, pending }: { item: Item; workspace: string; pending: Status }) {
  return useMemo(() => {
    if (item.kind !== "call") return <Entry item={item} />;
    // A subagent tells its parent of each of its calls, which is the sign to read on.
    const news = item.result ? "finished" : item.output;
    return (
      <Call item={item} workspace={workspace} pending={pending}>
        {item.subagent && (
          <StoredTranscript sessionId={item.subagent.sessionId} workspace={workspace} news={news} />
        )}
      </Call>
    );
  }, [item, workspace, pending]);
}

/** The log of any session, such as a subagent's. It reads on whenever `news` changes. Give it the id as `key`. */
export function StoredTranscript(props: { sessionId: string; workspace?: string; news?: unknown }) {
  const { sessionId: id, workspace, news } = props;
  const { api } = useLair().client;
  const conversation = useMemo(() => new Conversation(), [id]);
  const shown = useRef<Conversation | undefined>(undefined);
  const loading = useLoad(async () => {
    for (;;) {
      const records = await api.get("/sessions/{id}/log", { id, after: conversation.lastSeq });
      if (records.length === 0) return conversation.snapshot();
      for (const record of records) conversation.apply(record);
    }
  }, [id, news]);
  shown.current = loading.error ? undefined : (loading.data ?? shown.current);
  return (
    <Loaded from={{ ...loading, data: shown.current }}>
      {(conversation) => <Transcript conversation={conversation} workspace={workspace} />}
    </Loaded>
  );
}
