import { Archive } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { SESSIONS_A_PAGE } from "../client/client";
import { useLair, useSessions } from "../client/context";
import type { Session } from "../client/types";
import { ActionButton } from "../ui/Button";
import { ago, titleOf } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { matches, SearchBox } from "../ui/parts";
import { Link } from "../ui/router";
import { StateDot } from "../ui/StateDot";
import { WorktreeBadge } from "../ui/WorktreeBadge";
import { currentSession } from "./tabs";

/** The server is asked once the user has stopped typing for this long. */
const PAUSE_MS = 200;

export function SessionList() {
  const { client } = useLair();
  const [query, setQuery] = useState("");
  const [isArchive, setArchive] = useState(false);
  const [shown, setShown] = useState(SESSIONS_A_PAGE);
  const isLoading = !useSessions(isArchive || query !== "");
  const sessions = client.sessions.value;
  const [, setMinute] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setMinute(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  const { excerpts, isSearching, error } = useSearch(query.trim());
  const isFound = (session: Session) =>
    excerpts.has(session.id) || matches(query, titleOf(session), session.workspace, session.worktree ?? "");
  // A search covers the archive too.
  const found = sessions?.filter(query ? isFound : ({ is_archived }) => is_archived === isArchive) ?? [];
  const none = isArchive ? "Nothing is archived." : "Your agents will gather here.";
  const nothing = isSearching || isLoading ? "Searching…" : query ? "None matches." : none;
  async function showOlder() {
    await client.listSessions((sessions?.length ?? 0) + SESSIONS_A_PAGE);
    setShown(shown + SESSIONS_A_PAGE);
  }
  return (
    <nav class="session-list" aria-label="Sessions">
      <header>
        <h2>{isArchive ? "Archive" : "Sessions"}</h2>
        <IconButton
          icon={Archive}
          label="Show the archive"
          aria-pressed={isArchive}
          onClick={() => setArchive(!isArchive)}
        />
      </header>
      {Boolean(sessions?.length || query) && (
        <SearchBox label="Search all sessions" value={query} onInput={setQuery} />
      )}
      {found.slice(0, shown).map((session) => (
        <Listed key={session.id} session={session} excerpt={excerpts.get(session.id)} />
      ))}
      {(found.length > shown || client.hasOlder.value) && (
        <ActionButton class="quiet" action={showOlder}>
          Show older sessions
        </ActionButton>
      )}
      {error && <p role="alert">Only titles were searched. {error}</p>}
      {sessions && found.length === 0 && <p>{nothing}</p>}
    </nav>
  );
}

/** A passage of each session whose messages have the words, by id. The last ones stay until the next have come. */
function useSearch(typed: string) {
  const { api } = useLair().client;
  const [words, setWords] = useState(typed);
  const [excerpts, setExcerpts] = useState(new Map<string, string>());
  useEffect(() => {
    const timer = setTimeout(() => setWords(typed), typed ? PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error } = useLoad(async () => (words ? api.get("/search", { words }) : []), [words]);
  useEffect(() => {
    if (data || error) setExcerpts(new Map(data?.map(({ session, excerpt }) => [session.id, excerpt])));
  }, [data, error]);
  return { excerpts, error, isSearching: typed !== "" && (words !== typed || !(data || error)) };
}

function Listed({ session, excerpt }: { session: Session; excerpt?: string }) {
  return (
    <Link
      to={["session", session.id]}
      title={titleOf(session)}
      aria-current={session.id === currentSession() ? "page" : undefined}
    >
      <StateDot state={session.state} />
      <span class="clip grow">{titleOf(session)}</span>
      <WorktreeBadge session={session} />
      <small>{ago(session.updated_at)}</small>
      {excerpt && <small class="excerpt">{excerpt}</small>}
    </Link>
  );
}
