import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { type Lair, LairContext } from "../client/context";
import { ignoreRepeatedClicks } from "./clicks";
import { Overlays } from "./overlays";
import "./theme.css";
import "./parts.css";
import "./text.css";

/** What every page and chat must be inside: it gives them the server, the host, dialogs and the styles. */
export function Root({ client, host, children }: Lair & { children: ComponentChildren }) {
  const lair = useMemo(() => ({ client, host }), [client, host]);
  useLayoutEffect(ignoreRepeatedClicks, []);
  return (
    <LairContext.Provider value={lair}>
      {children}
      <Overlays />
    </LairContext.Provider>
  );
}
