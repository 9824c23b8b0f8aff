import { Menu, Plus, X } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { openNewAgent } from "../chat/NewAgent";
import { useLair, useSessions } from "../client/context";
import type { Session } from "../client/types";
import { titleOf } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { navigate } from "../ui/router";
import { StateDot } from "../ui/StateDot";
import { closeTab, currentSession, hasUnlistedTab, openSessions } from "./tabs";

export function TabBar({ onMenu }: { onMenu(): void }) {
  const { client } = useLair();
  useSessions(hasUnlistedTab(client));
  const sessions = openSessions(client);
  const current = currentSession();
  return (
    <div class={sessions.length ? "tab-bar" : "tab-bar bare"}>
      <IconButton icon={Menu} label="Menu" class="menu-button" onClick={onMenu} />
      {/* A tab list may hold nothing but tabs, so it claims them from among their close buttons. */}
      <div
        role="tablist"
        aria-label="Open agents"
        aria-owns={sessions.map(({ id }) => `tab-${id}`).join(" ")}
      />
      <div class="tabs">
        {sessions.map((session, index) => {
          const isCurrent = session.id === current;
          return (
            <Tab
              key={session.id}
              session={session}
              isCurrent={isCurrent}
              isStop={current ? isCurrent : index === 0}
            />
          );
        })}
      </div>
      <IconButton icon={Plus} label="New tab" onClick={() => openNewAgent()} />
    </div>
  );
}

/** `isStop` marks the one tab that the Tab key reaches; the arrow keys reach the others. */
function Tab({ session, isCurrent, isStop }: { session: Session; isCurrent: boolean; isStop: boolean }) {
  const { client } = useLair();
  const { id } = session;
  const ref = useRef<HTMLDivElement>(null);
  // A command's output and notices are in no log, so a tab listens even while another is in front.
  useEffect(() => client.watch(id), [client, id]);
  useEffect(() => {
    if (isCurrent) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [isCurrent]);
  const tabIndex = isStop ? 0 : -1;
  return (
    <div ref={ref} class="tab">
      <button
        type="button"
        role="tab"
        id={`tab-${id}`}
        onKeyDown={moveBetweenTabs}
        aria-selected={isCurrent}
        tabIndex={tabIndex}
        onClick={() => navigate("session", id)}
        onAuxClick={(event) => event.button === 1 && closeTab(client, id)}
      >
        <StateDot state={session.state} />
        <span class="clip">{titleOf(session)}</span>
      </button>
      <IconButton
        icon={X}
        label={`Close ${titleOf(session)}`}
        tabIndex={tabIndex}
        onClick={() => closeTab(client, id)}
      />
    </div>
  );
}

function moveBetweenTabs(event: KeyboardEvent) {
  const tabs = [...document.querySelectorAll<HTMLElement>(".tabs [role=tab]")];
  const index = tabs.indexOf(event.target as HTMLElement);
  const target = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (target === undefined || event.altKey) return;
  event.preventDefault();
  tabs.at(target)?.focus();
  tabs.at(target)?.click();
}
