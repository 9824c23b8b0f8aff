// A student's records, as the pages load and name them.

import { signal } from "@preact/signals";
import type { Api } from "../../client/api";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { type Loading, useLoad, useReloadOn } from "../../ui/hooks";
import { toast } from "../../ui/overlays";

export type Kind = Schemas["StudyKind"];
export type StudyRecord<Of extends Kind = Kind> = Extract<Schemas["StudyRecord"], { kind: Of }>;
export type Values = Record<string, string | number | null>;

const PAGE = 500;

/** Grows with each change that is made here, so that every view loads again. */
const revision = signal(0);
const reports = new WeakMap<Api, Promise<unknown>>();

export const deviceZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Tells the server once where this browser is. Whatever involves a date waits for that. */
export function reportZone(api: Api): Promise<unknown> {
  const report =
    reports.get(api) ??
    api.put("/study/device", { body: { time_zone: deviceZone() } }).catch((error) => {
      if (error.status !== 400) reports.delete(api);
      else toast(`The server does not know the time zone ${deviceZone()}. Choose one under Preferences.`);
    });
  reports.set(api, report);
  return report;
}

export function useRecords<T>(load: (api: Api) => Promise<T>, inputs: unknown[] = []): Loading<T> {
  const { client } = useLair();
  const loading = useLoad(() => reportZone(client.api).then(() => load(client.api)), inputs);
  // The assistant changes records too, in turns that may end while this is on view.
  const busy = client.sessions.value?.filter(({ state }) => state !== "idle").length;
  useReloadOn(`${revision.value} ${busy ?? 0}`, loading.reload);
  return loading;
}

export async function changing<T>(change: Promise<T>): Promise<T> {
  try {
    return await change;
  } finally {
    revision.value++;
  }
}

export async function all<Of extends Kind>(
  api: Api,
  kind: Of,
  subject_id?: string,
): Promise<StudyRecord<Of>[]> {
  const found: StudyRecord[] = [];
  for (;;) {
    const { records } = await api.get("/study/records/{kind}", {
      kind,
      subject_id,
      limit: PAGE,
      offset: found.length,
    });
    found.push(...records);
    if (records.length < PAGE) return found as StudyRecord<Of>[];
  }
}

export const create = (api: Api, kind: Kind, body: Values) =>
  changing(api.post("/study/records/{kind}", { kind, body }));

export const update = (api: Api, { kind, id }: StudyRecord, body: Values) =>
  changing(api.patch("/study/records/{kind}/{id}", { kind, id, body }));

export const remove = (api: Api, { kind, id }: StudyRecord) =>
  changing(api.delete("/study/records/{kind}/{id}", { kind, id }));

export const nameOf = (record: StudyRecord) =>
  "name" in record ? record.name : (record.title ?? "Untitled class");

export const placeOf = ({ kind, id }: { kind: Kind; id: string }) => ["study", kind, id];
