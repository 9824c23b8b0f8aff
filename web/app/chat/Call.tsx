import { ExternalLink, FileDiff } from "lucide";
import { type ComponentChildren, Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { useLair } from "../client/context";
import type { CallItem } from "../client/conversation";
import type { ToolCall } from "../client/types";
import { Diff, DiffStat } from "../ui/Diff";
import { visible } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { Badge } from "../ui/parts";
import { parsePatch } from "../ui/patch";
import { Terminal } from "../ui/Terminal";
import { Card, type Status } from "./Card";
import { argument, asText, describe, innerCall, shellLine } from "./calls";
import { Pictures } from "./pictures";

interface Props {
  item: CallItem;
  workspace: string;
  /** What a call without a result is doing. */
  pending: Status;
  /** The transcript of the subagent that it started. */
  children?: ComponentChildren;
}

export function Call({ item, workspace, pending, children }: Props) {
  const { host } = useLair();
  const { result, output, subagent } = item;
  const call = innerCall(item.call);
  const patch = result?.diff;
  const file = useMemo(() => (patch ? parsePatch(patch)[0] : undefined), [patch]);
  if (call.name === "display_text" && !result?.is_error) return <Shown call={call} />;

  const { icon, verb, object, hasMore } = describe(call);
  const status = result ? (result.is_error ? "failed" : "done") : pending;
  const path = argument(call, "file_path");
  const command = shellLine(call);
  const isTerminal = !subagent && (command !== undefined || output !== "");
  const isTelling = file !== undefined || call.name === "ask_user" || Boolean(result?.images?.length);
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
    if (isTerminal) {
      // The heading has the command already, unless it is long.
      const shown = command && /\n|.{60}/.test(command) ? command : undefined;
      return <Terminal command={shown} text={result?.content ?? output} isLive={status === "running"} />;
    }
    return (
      <>
        {children ?? ((hasMore || !result) && <Arguments call={call} />)}
        {call.name === "ask_user" && result && <p class="step-text plain">{object}</p>}
        {result && (!subagent || result.is_error) && <pre class="step-text plain">{result.content}</pre>}
        <Pictures images={result?.images ?? []} />
      </>
    );
  }

  return (
    <Card icon={icon} verb={verb} object={object} status={status} isOpen={isOpen} extra={extra}>
      {body()}
    </Card>
  );
}

/** Every argument in full, with nothing in it that could hide. */
export function Arguments({ call }: { call: ToolCall }) {
  const entries = Object.entries(call.arguments);
  if (entries.length === 0) return null;
  return (
    <dl class="facts step-text">
      {entries.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{visible(name)}</dt>
          <dd>
            <pre class="plain">{visible(asText(value))}</pre>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

function Shown({ call }: { call: ToolCall }) {
  const title = argument(call, "title");
  return (
    <div class="shown">
      {title && <h3>{title}</h3>}
      <Markdown text={argument(call, "text") ?? ""} />
    </div>
  );
}
