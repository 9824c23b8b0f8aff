import { useEffect, useRef, useState } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Schemas, Session } from "../../client/types";
import { toastError } from "../../ui/overlays";

/** Whether a session plans or works. The server announces a session anew when that changes, whoever changed it. */
export function useMode(session: Session, isWanted: boolean) {
  const { id } = session;
  const { api } = useLair().client;
  const [mode, setMode] = useState<Schemas["Mode"]>();
  const switching = useRef<Promise<unknown> | undefined>(undefined);
  const latest = useRef(0);

  async function reload() {
    // A switch that is under way reads the mode when it ends.
    if (!isWanted || switching.current) return;
    const round = ++latest.current;
    // A lost connection has its own banner, and the session is announced again afterwards.
    const read = await api.get("/sessions/{id}/mode", { id }).catch(() => undefined);
    if (read && round === latest.current) setMode(read);
  }
  useEffect(() => void reload(), [session]);

  function setPlanning(is_planning: boolean) {
    latest.current++;
    setMode({ ...mode, is_planning });
    const put = async () => {
      const body = { ...(mode ?? (await api.get("/sessions/{id}/mode", { id }))), is_planning };
      await api.put("/sessions/{id}/mode", { id, body });
    };
    const mine = Promise.resolve(switching.current).then(put, put);
    switching.current = mine;
    mine.catch(toastError).then(() => {
      if (switching.current === mine) switching.current = undefined;
      return reload();
    });
  }

  return {
    isPlanning: mode?.is_planning ?? false,
    effort: mode?.effort,
    setPlanning,
    reload,
    /** A message waits for this, so that it never runs in the mode that the user has just left. */
    switched: () => switching.current,
  };
}
