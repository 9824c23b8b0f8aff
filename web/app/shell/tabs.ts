// The sessions that are open in this browser.

import type { Client } from "../client/client";
import type { Session } from "../client/types";
import { navigate, route } from "../ui/router";
import { storedSignal } from "../ui/storage";

const stored = storedSignal("tabs");
const ids = () => stored.value.split(" ").filter(Boolean);

export function openSessions(client: Client): Session[] {
  return ids().flatMap((id) => client.session(id) ?? []);
}

export const hasUnlistedTab = (client: Client) => ids().some((id) => !client.session(id));

export function currentSession(): string | undefined {
  const [page, id] = route.value;
  return page === "session" ? id : undefined;
}

export function openTab(id: string): void {
  if (!ids().includes(id)) stored.value = [...ids(), id].join(" ");
}

/** The session itself goes on, and stays in the list. */
export function closeTab(client: Client, id: string): void {
  const index = ids().indexOf(id);
  stored.value = ids()
    .filter((other) => other !== id)
    .join(" ");
  if (currentSession() !== id) return;
  const rest = openSessions(client);
  const next = rest[index] ?? rest.at(-1);
  navigate(...(next ? ["session", next.id] : []));
}
