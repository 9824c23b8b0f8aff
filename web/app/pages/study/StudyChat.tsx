// Talking to the study assistant: each message has a mode, and may have a record in view.

import { Crosshair, GraduationCap } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { Chat } from "../../chat/Chat";
import { Composer } from "../../chat/Composer";
import { SessionModelPicker } from "../../chat/pickers";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import type { Message, Session } from "../../client/types";
import { Picker } from "../../ui/forms";
import { Choice, Empty } from "../../ui/parts";
import { Link, navigate } from "../../ui/router";
import { recall, remember, useKept } from "../../ui/storage";
import { DEFAULT_MODE, useModes } from "./modes";
import { all, nameOf, reportZone, type StudyRecord, useRecords } from "./records";
import "./study.css";

/** `KIND/ID`, or empty for none. */
type InView = string;

const keyOf = (record: StudyRecord): InView => `${record.kind}/${record.id}`;
const storageKey = (sessionId: string) => `study.${sessionId}`;

async function send(client: Client, id: string, agent: string, inView: InView, message: Message) {
  const [kind, recordId] = inView.split("/") as [StudyRecord["kind"], string?];
  const body = { ...message, agent, in_view: recordId ? { kind, id: recordId } : undefined };
  await reportZone(client.api);
  await client.api.post("/study/sessions/{id}/messages", { id, body });
}

/** Starts a chat, about `record` if there is one. */
export function Ask({ record }: { record?: StudyRecord }) {
  const { client, host } = useLair();
  const inView = record ? keyOf(record) : "";
  const { agent, invitation, picker, forget } = useMode(`study.${inView}`, host.workspace);
  async function start(message: Message) {
    const session = { workspace: host.workspace, agent };
    const id = await client.start(session, (id) => send(client, id, agent, inView, message));
    remember("localStorage", storageKey(id), inView);
    forget();
    navigate("session", id);
  }
  const placeholder = record && agent === DEFAULT_MODE.agent ? `Ask about this ${record.kind}` : invitation;
  return (
    <Composer draftKey={`study.${inView}`} placeholder={placeholder} onSend={start}>
      <div class="study-pickers">{picker}</div>
    </Composer>
  );
}

export function StudyChat({ session }: { session: Session }) {
  const { id } = session;
  const { client } = useLair();
  const { agent, invitation, picker } = useMode(id, session.workspace, session.agent);
  const [inView, setInView] = useState(() => recall("localStorage", storageKey(id)));
  const look = (at: InView) => {
    remember("localStorage", storageKey(id), at);
    setInView(at);
  };
  const welcome = (
    <Empty icon={GraduationCap} title="Ready to study">
      <p>
        The assistant knows <Link to={["study"]}>your subjects, classes and tasks</Link>. Choose a mode for
        each message.
      </p>
    </Empty>
  );
  const pickers = (
    <div class="study-pickers">
      {picker}
      <InViewPicker value={inView} onChange={look} />
      <SessionModelPicker session={session} disabled={session.state !== "idle"} />
    </div>
  );
  return (
    <Chat
      session={session}
      welcome={welcome}
      pickers={pickers}
      placeholder={invitation}
      onSend={(message) => send(client, id, agent, inView, message)}
    />
  );
}

/** The mode of the next message. It is kept with the unsent text, which must not go out in another after a reload. */
function useMode(draftKey: string, workspace?: string, current?: string | null) {
  const modes = useModes(workspace);
  const [picked, setPicked] = useKept(`mode.${draftKey}`, "");
  const agent = picked || current || DEFAULT_MODE.agent;
  const options = new Map(modes.map(({ agent, name }) => [agent, name]));
  return {
    agent,
    invitation: modes.find((mode) => mode.agent === agent)?.invitation ?? "",
    picker: (
      <Choice label="Mode" options={options} value={agent} onChange={(agent) => setPicked(() => agent)} />
    ),
    forget: () => setPicked(() => ""),
  };
}

const GROUPS = [
  ["subject", "Subjects"],
  ["task", "Tasks"],
  ["class", "Classes"],
] as const;

function InViewPicker({ value, onChange }: { value: InView; onChange(value: InView): void }) {
  const groups = useRecords((api) => Promise.all(GROUPS.map(([kind]) => all(api, kind)))).data;
  const chosen = groups?.flat().find((record) => keyOf(record) === value);
  useEffect(() => {
    // The chosen record has been deleted.
    if (groups && value && !chosen) onChange("");
  }, [groups]);
  return (
    <Picker icon={Crosshair} text={chosen ? nameOf(chosen) : "Everything"} class={chosen && "chosen"}>
      <select aria-label="About" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">Everything</option>
        {GROUPS.map(([kind, label], index) => (
          <optgroup key={kind} label={label}>
            {groups?.[index]?.map((record) => (
              <option key={record.id} value={keyOf(record)}>
                {nameOf(record)}
                {"subject_name" in record && ` (${record.subject_name})`}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
    </Picker>
  );
}
