import { Compass } from "lucide";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { type Lair, useLair } from "../client/context";
import { pages } from "../pages";
import { Button } from "../ui/Button";
import { messageOf, titleOf } from "../ui/format";
import { Callout, Empty, Spinner } from "../ui/parts";
import { Root } from "../ui/Root";
import { Link, route } from "../ui/router";
import { useAttention } from "./attention";
import { Sidebar } from "./Sidebar";
import { TabBar } from "./TabBar";
import { currentSession } from "./tabs";
import "./shell.css";

/** The whole UI, for a client that is signed in. `navigate` and `route` steer and follow it from outside. */
export function App({ client, host }: Lair) {
  return (
    <Root client={client} host={host}>
      <Shell />
    </Root>
  );
}

function Shell() {
  const { client } = useLair();
  // On a narrow screen, the sidebar is a drawer.
  const [hasMenu, setMenu] = useState(false);
  const place = route.value;
  useEffect(() => setMenu(false), [place]);
  useEffect(() => {
    const onKeyDown = ({ key }: KeyboardEvent) => key === "Escape" && setMenu(false);
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  const main = useRef<HTMLElement>(null);
  useTitle();
  return (
    <div class={hasMenu ? "shell has-menu" : "shell"}>
      <Button class="primary skip" onClick={() => main.current?.focus()}>
        Skip the sidebar
      </Button>
      <Sidebar />
      <button type="button" class="scrim" aria-label="Close the menu" onClick={() => setMenu(false)} />
      <main ref={main} tabIndex={-1}>
        <TabBar onMenu={() => setMenu(true)} />
        {client.connection.value === "lost" && (
          <p class="offline" role="status">
            <Spinner label="Reconnecting" /> The connection was lost. This is how things last stood, and the
            page will catch up.
          </p>
        )}
        <CurrentPage key={place[0]} />
      </main>
    </div>
  );
}

function CurrentPage() {
  const { client } = useLair();
  const [error] = useErrorBoundary();
  const [path = "", ...rest] = route.value;
  const page = pages.find((page) => page.path === path && (page.isShown?.(client) ?? true));
  if (error) return <Callout tone="bad">This page failed: {messageOf(error)}. Reload to try again.</Callout>;
  if (page) return <page.View route={rest} />;
  return (
    <Empty icon={Compass} title="There is no such page">
      <Link to={[]}>Go to the start</Link>
    </Empty>
  );
}

/** The window's title says where the user is, how many agents wait for them, and whether they have missed something. */
function useTitle() {
  const { client } = useLair();
  const session = client.session(currentSession() ?? "");
  const name = session ? titleOf(session) : pages.find(({ path }) => path === route.value[0])?.title;
  const waiting = client.sessions.value?.filter(({ state }) => state === "waiting").length;
  const mark = useAttention() ? "● " : "";
  useEffect(() => {
    document.title = `${mark}${waiting ? `(${waiting}) ` : ""}${name ? `${name} · ` : ""}lair`;
  }, [mark, name, waiting]);
}
