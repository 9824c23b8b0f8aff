import { Hammer } from "lucide";
import type { Api } from "../../client/api";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { ActionButton } from "../../ui/Button";
import { useLoad } from "../../ui/hooks";

/** The most records that the server gives at once. */
const PAGE = 1_000;

/** The offer that follows a plan. A turn that worked gets none, even if the user has switched to planning since. */
export function AcceptPlan({ id, entries }: { id: string; entries: number }) {
  const { api } = useLair().client;
  const isPlan = useLoad(() => lastTurnPlanned(api, id), [entries]).data;
  if (!isPlan) return null;
  const accept = () => api.post("/sessions/{id}/commands", { id, body: { text: "/build" } });
  return (
    <div class="row">
      <ActionButton icon={Hammer} class="primary" action={accept}>
        Accept the plan and start
      </ActionButton>
      <span class="muted">Or say what should change.</span>
    </div>
  );
}

/** Of each session's log: how far it has been read, and whether it was read-only from each `seq` on. */
const logs = new Map<string, { end: number; marks: { seq: number; isReadOnly?: boolean }[] }>();

async function lastTurnPlanned(api: Api, id: string): Promise<boolean> {
  const { end: after = 0, marks: known = [] } = logs.get(id) ?? {};
  const records: Schemas["Record"][] = await api.get("/sessions/{id}/log", { id, after, limit: PAGE });
  const marks = [...known];
  for (const record of records) {
    const seq = record.seq ?? 0;
    if (record.type === "context_set") marks.push({ seq, isReadOnly: record.read_only });
    if (record.type === "rewound")
      marks.push({ ...marks.findLast((mark) => mark.seq <= record.to_seq), seq });
  }
  logs.set(id, { end: records.at(-1)?.seq ?? after, marks });
  return records.length === PAGE ? lastTurnPlanned(api, id) : (marks.at(-1)?.isReadOnly ?? false);
}
