// The terminal pane. It keeps the output of every run, the agent's and the user's alike.

import { Play, Square } from "lucide";
import { useMemo } from "preact/hooks";
import { useConversation, useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Button } from "../../ui/Button";
import { asText, plural } from "../../ui/format";
import { useFollow } from "../../ui/hooks";
import { openDialog } from "../../ui/overlays";
import { asShown } from "../../ui/Terminal";
import type { OwnRun } from "./live";
import { RunTool } from "./RunTool";

type Run = Schemas["ToolRun"];

const OUTCOMES: Record<Run["outcome"], string> = {
  started: "Not ended",
  succeeded: "Done",
  failed: "Failed",
  timed_out: "Timed out",
  cancelled: "Stopped",
  refused: "Refused",
};

export function Runs(props: { id: string; runs: Run[]; tools?: Schemas["CommandTools"]; own: OwnRun }) {
  const { id, runs, tools, own } = props;
  const { canRunTools } = useLair().client;
  const { items } = useConversation(id);
  const { ref, toEnd } = useFollow<HTMLElement>();
  /** The server gives a run's output only once it has ended. */
  function liveOutput({ via, call_id, command }: Run): string | undefined {
    if (via !== "agent") return command === own.latest?.command ? own.latest?.output : undefined;
    const item = items.findLast((item) => item.kind === "call" && item.action.call.call_id === call_id);
    return item?.kind === "call" ? item.output : undefined;
  }
  const start = (run: Schemas["NewToolRun"]) => own.start(run).then(toEnd);
  return (
    <>
      <section ref={ref} class="terminal runs" aria-label="All runs">
        <div>
          {runs.map((run) => (
            <Printed
              key={run.number}
              run={run}
              live={run.outcome === "started" ? liveOutput(run) : undefined}
            />
          ))}
          {runs.length === 0 && <pre class="muted">Nothing has run yet.</pre>}
        </div>
      </section>
      <footer class="row">
        <span class="muted grow">
          {own.stop ? "Leaving this session stops the run." : plural(runs.length, "run")}
        </span>
        {own.stop && (
          <Button icon={Square} onClick={own.stop}>
            Stop the run
          </Button>
        )}
        {!own.stop && canRunTools && tools && (
          <Button
            icon={Play}
            class="primary"
            onClick={() => openDialog(<RunTool {...tools} onRun={start} />)}
          >
            Run a tool
          </Button>
        )}
      </footer>
    </>
  );
}

function Printed({ run, live }: { run: Run; live?: string }) {
  const { command, tool, outcome, detail, via, at } = run;
  const text = run.output ?? live ?? "";
  const shown = useMemo(() => asShown(text).trimEnd(), [text]);
  const asked = Object.entries(run.arguments ?? {}).map(([name, value]) => `${name}=${asText(value)}`);
  const isFine = outcome === "succeeded" || outcome === "started";
  // After its first sentence, a refusal is advice to the model.
  const cause = !isFine && detail.replace(/^(Not run|Denied): /, "").split(". ")[0];
  const facts = [
    OUTCOMES[outcome],
    cause,
    via === "agent" ? "the agent" : "by hand",
    new Date(at).toLocaleString(),
  ];
  return (
    <pre>
      <span class="command">{command ?? [tool, ...asked].join(" ")}</span>
      {shown}
      {live === undefined ? (
        <small class={isFine ? undefined : "bad"}>{facts.filter(Boolean).join(" · ")}</small>
      ) : (
        <span class="cursor" />
      )}
    </pre>
  );
}
