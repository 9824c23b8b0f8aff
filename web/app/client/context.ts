// How components get at the server and the host.

import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Client } from "./client";
import type { Conversation } from "./conversation";
import type { Host } from "./host";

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
