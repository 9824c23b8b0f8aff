// Keeping an assessment up to date, and the one run that the user has started by hand.

import { useEffect, useState } from "preact/hooks";
import { useConversation, useLair } from "../../client/context";
import { appended } from "../../client/conversation";
import type { Schemas, Session } from "../../client/types";
import { useLoad, usePolling, useReloadOn } from "../../ui/hooks";
import { toastError } from "../../ui/overlays";

/** A stopped program takes a moment to end, and no stream is left to tell of that. */
const POLL_MS = 2_000;

/** `isOne` holds for the security agent, and for any other once it has aimed a tool at a target. */
export function useAssessment({ id, agent, state }: Session) {
  const { client } = useLair();
  const { items } = useConversation(id);
  const assessment = useLoad(() => client.api.get("/sessions/{id}/assessment", { id }));
  const runs = assessment.data?.runs ?? [];
  const isOne =
    (agent ?? client.me.default_agent) === "security" || runs.some(({ targets }) => targets.length > 0);
  // The server announces no run, so the agent's calls show when to read again.
  const calls = isOne
    ? items.map((item) => (item.kind === "call" ? `${item.status} ${!item.output}` : ""))
    : [];
  useReloadOn(`${state} ${calls.join("")}`, assessment.reload);
  usePolling(isOne && runs.at(-1)?.outcome === "started", POLL_MS, assessment.reload);
  return { assessment, isOne };
}

export type OwnRun = ReturnType<typeof useOwnRun>;

/** It is stopped when the user leaves the session. `onChange` hears when it has begun and when it has ended. */
export function useOwnRun(id: string, onChange: () => void) {
  const { client } = useLair();
  const [latest, setLatest] = useState<{ command: string; output: string }>();
  const [stopper, setStopper] = useState<AbortController>();
  useEffect(() => () => stopper?.abort(), [stopper]);

  /** It resolves once the program runs, and rejects if that is refused. */
  const start = (run: Schemas["NewToolRun"]) =>
    new Promise<void>((resolve, reject) => {
      const controller = new AbortController();
      let fail = reject;
      function onNews(news: Schemas["ToolRunNews"]) {
        if (news.type === "started") {
          setLatest({ command: news.command, output: "" });
          fail = toastError;
          onChange();
          resolve();
        } else if (news.type === "output") {
          setLatest((run) => run && { ...run, output: appended(run.output, news.text) });
        } else if (news.failure) {
          reject(new Error(news.failure));
        }
      }
      setStopper(controller);
      client
        .runTool(id, run, onNews, controller.signal)
        .catch((error) => controller.signal.aborted || fail(error))
        .finally(() => {
          setStopper(undefined);
          onChange();
          resolve();
        });
    });

  return { latest, start, stop: stopper && (() => stopper.abort()) };
}
