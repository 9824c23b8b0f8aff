import { LogOut, Monitor, Moon, Plus, Sun } from "lucide";
import { openNewAgent } from "../chat/NewAgent";
import { useLair } from "../client/context";
import { pages } from "../pages";
import { Button } from "../ui/Button";
import { Eye, Icon, IconButton } from "../ui/Icon";
import { Link, route } from "../ui/router";
import { storedSignal } from "../ui/storage";
import { NotificationsButton } from "./notifications";
import { SessionList } from "./SessionList";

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
      <Button icon={Plus} class="primary" onClick={() => openNewAgent()}>
        New agent
      </Button>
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
        {host.hasNotifications && <NotificationsButton />}
        <ThemeButton />
        {host.signOut && <IconButton icon={LogOut} label="Sign out" onClick={host.signOut} />}
      </footer>
    </aside>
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
