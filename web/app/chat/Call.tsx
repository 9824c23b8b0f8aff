import { ExternalLink, FileDiff, SendToBack } from "lucide";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useLair } from "../client/context";
import type { Call as CallItem, Schemas, ToolCall } from "../client/types";
import { ActionButton } from "../ui/Button";
import { Diff, DiffStat, Patch } from "../ui/Diff";
import { asText, visible } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { Badge, Facts } from "../ui/parts";
import { parsePatch } from "../ui/patch";
import { Terminal } from "../ui/Terminal";
import { Card, type Status } from "./Card";
import { iconOf, toolName } from "./calls";
import { Pictures } from "./pictures";

interface Props {
  item: CallItem;
  workspace: string;
  /** False if the session does not work, as after a crash. A call without a result then only waits. */
  isRunning: boolean;
  /** With this, a running command can be sent to the background of that session. */
  sessionId?: string;
  /** The transcript of the subagent that it started. */
  children?: ComponentChildren;
}

const STATUSES: Record<Schemas["CallStatus"], Status> = {
  queued: "waiting",
  waiting: "waiting",
  running: "running",
  done: "done",
  failed: "failed",
  denied: "denied",
};

export function Call({ item, workspace, isRunning, sessionId, children }: Props) {
  const { host } = useLair();
  const { result, output, subagent } = item;
  const { call, description } = item.action;
  const { kind, verb, subject, markdown } = description;
  const patch = result?.diff;
  const files = useMemo(() => parsePatch(patch ?? ""), [patch]);
  const file = files.length === 1 ? files[0] : undefined;
  const status = item.status === "running" && !isRunning ? "waiting" : STATUSES[item.status];
  if (kind === "record") return <RecordCall item={item} status={status} />;
  if (typeof markdown === "string" && !result?.is_error) return <Shown title={subject} text={markdown} />;

  const path = description.paths[0];
  const command = kind === "execute" ? subject : undefined;
  const isTerminal = !subagent && (command !== undefined || output !== "");
  const isTelling = files.length > 0 || kind === "ask" || Boolean(result?.images?.length);
  const isOpen = result ? result.is_error || isTelling || isTerminal : isTerminal && status === "running";
  const extra = (
    <>
      {subagent && <Badge tone="accent">{subagent.agent}</Badge>}
      {subagent && output && <span class="muted clip step-news">{output.trimEnd().split("\n").at(-1)}</span>}
      {file && <DiffStat file={file} />}
      {patch && host.openDiff && (
        <IconButton icon={FileDiff} label="Open diff" onClick={() => host.openDiff?.(workspace, patch)} />
      )}
      {path && host.openFile && (
        <IconButton icon={ExternalLink} label="Open file" onClick={() => host.openFile?.(workspace, path)} />
      )}
    </>
  );

  function body() {
    if (file) return <Diff file={file} />;
    if (patch) return <Patch patch={patch} />;
    if (isTerminal) {
      // The heading has the command already, unless it is long.
      const shown = command && /\n|.{60}/.test(command) ? command : undefined;
      return <Terminal command={shown} text={result?.content ?? output} isLive={status === "running"} />;
    }
    return (
      <>
        {children ?? ((kind === "other" || !result) && <Arguments call={call} />)}
        {kind === "ask" && result && <p class="step-text plain">{subject}</p>}
        {result && (!subagent || result.is_error) && <pre class="step-text plain">{result.content}</pre>}
        <Pictures images={result?.images ?? []} />
      </>
    );
  }

  return (
    <Card
      icon={iconOf(item.action)}
      verb={toolName(verb)}
      object={subject}
      status={status}
      isOpen={isOpen}
      extra={extra}
    >
      {body()}
      {sessionId && status === "running" && description.can_go_to_background && (
        <ToBackground id={sessionId} />
      )}
    </Card>
  );
}

/** Its result is for the model, and has ids in place of names. So only a failure is shown. */
function RecordCall({ item: { action, result }, status }: { item: CallItem; status: Status }) {
  const { verb, subject, markdown } = action.description;
  const failure = result?.is_error && result.content;
  return (
    <Card icon={iconOf(action)} verb={verb} object={subject} status={status} isOpen={Boolean(result)}>
      {(markdown || failure) && (
        <>
          {markdown && <Values markdown={markdown} />}
          {failure && <p class="step-text plain">{failure}</p>}
        </>
      )}
    </Card>
  );
}

/** What a call would write into a record. It has no formulas, since TeX can hide text. */
export function Values({ markdown }: { markdown: string }) {
  return (
    <div class="step-text">
      <Markdown text={markdown} hasFormulas={false} />
    </div>
  );
}

function ToBackground({ id }: { id: string }) {
  const { api } = useLair().client;
  const send = () => api.post("/sessions/{id}/commands", { id, body: { text: "/background" } });
  return (
    <ActionButton icon={SendToBack} class="quiet step-action" action={send}>
      Send to background
    </ActionButton>
  );
}

/** Shows every argument in full, and spells out the characters that could hide text. */
export function Arguments({ call }: { call: ToolCall }) {
  const entries = Object.entries(call.arguments);
  if (entries.length === 0) return null;
  const shown = (value: unknown) => <pre class="plain">{visible(asText(value))}</pre>;
  return <Facts class="step-text" of={entries.map(([name, value]) => [visible(name), shown(value)])} />;
}

function Shown({ title, text }: { title: string; text: string }) {
  return (
    <div class="shown">
      {title && <h3>{title}</h3>}
      <Markdown text={text} />
    </div>
  );
}
