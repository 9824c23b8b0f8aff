import { useEffect, useState } from "preact/hooks";
import { useLair } from "../client/context";
import type { Session } from "../client/types";
import { notify } from "./notifications";

const isAway = () => document.hidden || !document.hasFocus();

/** Whether a session has begun to wait or has finished since the user looked away. It notifies them of each. */
export function useAttention(): boolean {
  const { client, host } = useLair();
  const [hasNews, setNews] = useState(false);
  useEffect(() => {
    let states: Map<string, Session["state"]> | undefined;
    const shown = new Map<string, Notification | undefined>();
    const unsubscribe = client.sessions.subscribe((sessions) => {
      const before = states;
      states = sessions && new Map(sessions.map(({ id, state }) => [id, state]));
      for (const session of sessions ?? []) {
        if (!before || session.state === (before.get(session.id) ?? "idle")) continue;
        // What it said is over, and while it stays, the next one with its tag would come without a sound.
        shown.get(session.id)?.close();
        if (session.state === "running" || !isAway()) continue;
        setNews(true);
        if (host.hasNotifications) shown.set(session.id, notify(session));
      }
    });
    const onReturn = () => isAway() || setNews(false);
    addEventListener("focus", onReturn);
    document.addEventListener("visibilitychange", onReturn);
    return () => {
      unsubscribe();
      removeEventListener("focus", onReturn);
      document.removeEventListener("visibilitychange", onReturn);
    };
  }, [client, host]);
  return hasNews;
}
