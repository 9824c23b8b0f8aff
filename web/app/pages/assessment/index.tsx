// A security assessment beside its chat: the scope, the findings, and a terminal with every run.

import { Crosshair } from "lucide";
import type { ComponentChildren } from "preact";
import { useLair } from "../../client/context";
import type { Schemas, Session } from "../../client/types";
import { type Loading, useLoad } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Badge, Choice, Loaded } from "../../ui/parts";
import { useKept } from "../../ui/storage";
import { Findings } from "./Findings";
import { useAssessment, useOwnRun } from "./live";
import { Runs } from "./Runs";
import "./assessment.css";

type View = "chat" | "findings" | "terminal";

/** For any other session, it shows only the chat that is inside it. */
export function WithAssessment({ session, children }: { session: Session; children: ComponentChildren }) {
  const { id } = session;
  const { api } = useLair().client;
  const { assessment, isOne } = useAssessment(session);
  const tools = useLoad(async () => (isOne ? api.get("/sessions/{id}/tools", { id }) : undefined), [isOne]);
  const own = useOwnRun(id, assessment.reload);
  const [view, setView] = useKept<View>(`view.${id}`, "chat");
  const found = assessment.data?.findings.length;
  const views = { chat: "Chat", findings: found ? `Findings (${found})` : "Findings", terminal: "Terminal" };
  return (
    <>
      {isOne && (
        <div class="assessment-bar">
          <Scope tools={tools} />
          <Choice label="View" options={views} value={view} onChange={(view) => setView(() => view)} />
        </div>
      )}
      <div class="assessment">
        {children}
        {isOne && view !== "chat" && (
          <div class="assessment-pane">
            <Loaded from={assessment}>
              {(data) =>
                view === "findings" ? (
                  <Findings session={session} assessment={data} />
                ) : (
                  <Runs id={id} runs={data.runs} tools={tools.data} own={own} />
                )
              }
            </Loaded>
          </div>
        )}
      </div>
    </>
  );
}

function Scope({ tools: { data, error } }: { tools: Loading<Schemas["CommandTools"] | undefined> }) {
  const { isOperator } = useLair().client;
  const advice = isOperator ? "Set “scope” under Settings." : "This server's operator can give you one.";
  return (
    <section class="row scope" aria-label="Scope">
      <Icon of={Crosshair} /> Scope
      {data?.scope.map((entry) => (
        <Badge key={entry} tone="accent">
          {entry}
        </Badge>
      ))}
      {data?.scope.length === 0 && <span>is empty, so nothing can be scanned. {advice}</span>}
      {error && <span>is not known. {error}</span>}
    </section>
  );
}
