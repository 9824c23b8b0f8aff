import { LogOut, Monitor, Moon, Plus, Sun } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { openNewAgent } from "../chat/NewAgent";
import { useLair } from "../client/context";
import { pages } from "../pages";
import { ago, titleOf } from "../ui/format";
import { Eye, Icon, IconButton } from "../ui/Icon";
import { matches, SearchBox } from "../ui/parts";
import { Link, route } from "../ui/router";
import { StateDot } from "../ui/StateDot";
import { storedSignal } from "../ui/storage";
import { currentSession } from "./tabs";

/** More sessions than this are found by searching. */
const MAX_LISTED = 200;

const theme = storedSignal("theme");
theme.subscribe((name) => {
  document.documentElement.dataset.theme = name;
});

export function Sidebar() {
  const { client, host } = useLair();
  const [current = ""] = route.value;
  const connection = client.connection.value;
  return (
    <aside class="sidebar">
      <Link to={[]} class="brand">
        <Eye isAwake={client.sessions.value?.some(({ state }) => state === "running")} />
        lair
      </Link>
      <button type="button" class="button primary" onClick={() => openNewAgent()}>
        <Icon of={Plus} /> New agent
      </button>
      <nav aria-label="Pages">
        {pages.map(
          ({ path, title, icon, isShown }) =>
            icon &&
            (isShown?.(client) ?? true) && (
              <Link key={path} to={path ? [path] : []} aria-current={path === current ? "page" : undefined}>
                <Icon of={icon} /> {title}
              </Link>
            ),
        )}
      </nav>
      <SessionList />
      <footer>
        <span class={`connection grow ${connection}`} title={`lair ${client.me.version}`}>
          {{ connecting: "Connecting", open: "Connected", lost: "Reconnecting" }[connection]}
        </span>
        <ThemeButton />
        {host.signOut && <IconButton icon={LogOut} label="Sign out" onClick={host.signOut} />}
      </footer>
    </aside>
  );
}

function SessionList() {
  const sessions = useLair().client.sessions.value;
  const [query, setQuery] = useState("");
  const [, setMinute] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setMinute(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  const found = sessions?.filter((session) => matches(query, titleOf(session), session.workspace)) ?? [];
  return (
    <nav class="session-list" aria-label="Sessions">
      <h2>Sessions</h2>
      {(found.length > 8 || query) && <SearchBox label="Find a session" value={query} onInput={setQuery} />}
      {found.slice(0, MAX_LISTED).map((session) => (
        <Link
          key={session.id}
          to={["session", session.id]}
          title={titleOf(session)}
          aria-current={session.id === currentSession() ? "page" : undefined}
        >
          <StateDot state={session.state} />
          <span class="clip grow">{titleOf(session)}</span>
          <small>{ago(session.updated_at)}</small>
        </Link>
      ))}
      {found.length > MAX_LISTED && <p>Search to find {found.length - MAX_LISTED} older ones.</p>}
      {sessions && found.length === 0 && <p>{query ? "None matches." : "Your agents will gather here."}</p>}
    </nav>
  );
}

function ThemeButton() {
  const [icon, name, next] =
    theme.value === "light"
      ? [Sun, "light", "dark"]
      : theme.value === "dark"
        ? [Moon, "dark", ""]
        : [Monitor, "automatic", "light"];
  const onClick = () => {
    theme.value = next;
  };
  return <IconButton icon={icon} label={`Theme: ${name}`} onClick={onClick} />;
}
