// The entries of a transcript, other than tool calls.

import { Brain, FoldVertical, History, Info, ShieldCheck, SquareTerminal } from "lucide";
import { useLair } from "../client/context";
import { splitReply } from "../client/conversation";
import type { Item, ItemOf, Schemas } from "../client/types";
import { cost, costInFull, forPage } from "../ui/format";
import { useAction } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { Callout, CopyButton } from "../ui/parts";
import { Terminal } from "../ui/Terminal";
import { Card } from "./Card";
import { openRewind } from "./history/Rewind";
import { Pictures } from "./pictures";
import { Receipt } from "./Receipt";

/** With `sessionId`, a message offers to go back to it. */
export function Entry({ item, sessionId }: { item: Exclude<Item, { kind: "call" }>; sessionId?: string }) {
  switch (item.kind) {
    case "message":
      return <Message item={item} sessionId={sessionId} />;
    case "reply":
      return <Reply text={item.text} reasoning={item.reasoning} />;
    case "check":
      return <Check {...item} />;
    case "receipt":
      return <Receipt {...item} />;
    case "summary":
      return (
        <Card icon={FoldVertical} verb="Earlier messages were summarised">
          <div class="step-text">
            <Markdown text={item.text} />
          </div>
        </Card>
      );
    case "context":
      if (!item.is_change) return null;
      return (
        <p class="rule">
          Now {item.agent} on {item.model}
        </p>
      );
    case "notice":
      return <Callout tone={item.level === "warning" ? "warn" : "info"}>{item.text}</Callout>;
    case "ending":
      return <Ending {...item} />;
  }
}

function Message({ item, sessionId }: { item: ItemOf<"message">; sessionId?: string }) {
  const { text, images = [], author = "user" } = item;
  if (author === "user") {
    return (
      <div class="said">
        <span class="unseen">You said: </span>
        <p class="plain">{text}</p>
        <Pictures images={images} />
        {sessionId && <GoBack sessionId={sessionId} item={item} />}
      </div>
    );
  }
  const [icon, verb] = author === "shell" ? [SquareTerminal, "Your command"] : [Info, "lair told the agent"];
  return (
    <Card icon={icon} verb={verb} object={text.split("\n", 1)[0]}>
      <pre class="step-text plain">{text}</pre>
    </Card>
  );
}

function GoBack({ sessionId, item }: { sessionId: string; item: Item }) {
  const { client } = useLair();
  const { run } = useAction();
  const onClick = () => run(() => openRewind(client, sessionId, item));
  return <IconButton icon={History} label="Rewind or fork here" class="go-back" onClick={onClick} />;
}

export function Reply({ text, reasoning, isLive }: { text: string; reasoning: string; isLive?: boolean }) {
  const { thoughts: tagged, answer } = splitReply(text);
  const thoughts = (reasoning + tagged).trim();
  const isThinking = isLive && !answer.trim();
  return (
    <>
      {thoughts && (
        <Card
          icon={Brain}
          verb={isThinking ? "Thinking" : "Thought"}
          object={isThinking ? thoughts.slice(-80) : ""}
        >
          <p class="step-text plain muted">{thoughts}</p>
        </Card>
      )}
      {answer.trim() && (
        <div class="reply">
          <Markdown text={answer} />
        </div>
      )}
    </>
  );
}

export function Check({ command, output, passed, isLive }: Schemas["Check"] & { isLive?: boolean }) {
  const status = isLive ? "running" : passed ? "done" : "failed";
  const failure = passed === false ? "Check failed" : "Check stopped";
  const verb = { running: "Checking", done: "Check passed", failed: failure }[status];
  return (
    <Card icon={ShieldCheck} verb={verb} object={command} status={status} isOpen={!passed}>
      <Terminal text={output} isLive={isLive} />
    </Card>
  );
}

function Ending({ reason, text, usage }: ItemOf<"ending">) {
  if (reason === "interrupted") return <p class="rule">Stopped</p>;
  if (reason !== "done")
    return <Callout tone={reason === "failed" ? "bad" : "warn"}>{forPage(text)}</Callout>;
  return (
    <p class="ending">
      {text && <CopyButton text={text} label="Copy the answer" />}
      <span title={costInFull(usage)}>Done{usage.output_tokens ? ` · ${cost(usage)}` : ""}</span>
    </p>
  );
}
