// How components get at the server and the host.

import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Client } from "./client";
import type { Conversation } from "./conversation";
import type { Host } from "./host";
import type { Session } from "./types";

export interface Lair {
  client: Client;
  host: Host;
}

export const LairContext = createContext<Lair | undefined>(undefined);

export function useLair(): Lair {
  const lair = useContext(LairContext);
  if (!lair) throw new Error("This component must be inside <Root>.");
  return lair;
}

/** A session's conversation, past and live. The component is redrawn as it changes. */
export function useConversation(id: string): Conversation {
  const { client } = useLair();
  useEffect(() => client.watch(id), [client, id]);
  return client.feed(id).snapshot.value;
}

/** The sessions, with even the oldest if `needsAll`. Undefined until those have loaded. */
export function useSessions(needsAll: boolean): Session[] | undefined {
  const { client } = useLair();
  const isShort = needsAll && client.hasOlder.value;
  const connection = client.connection.value;
  useEffect(() => {
    // A lost connection has its own banner, and this is tried again afterwards.
    if (isShort) client.listSessions(Infinity).catch(() => {});
  }, [isShort, connection]);
  return isShort ? undefined : client.sessions.value;
}

/** Null if there is no such session, and undefined until that is known. */
export function useSession(id: string): Session | null | undefined {
  const session = useLair().client.session(id);
  const all = useSessions(!session);
  return session ?? (all && null);
}
