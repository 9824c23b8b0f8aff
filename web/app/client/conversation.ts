// The fold from a session's events to what a person sees. It knows nothing of the page or the network.

import type { EventOf, EventRecord, Image, ToolCall, ToolResult, Usage } from "./types";

/** As much of a command's live output as is kept. */
const MAX_OUTPUT = 100_000;

export interface CallItem {
  kind: "call";
  call: ToolCall;
  output: string;
  result?: ToolResult;
  subagent?: { sessionId: string; agent: string };
}

type Content =
  | CallItem
  | { kind: "user"; text: string; images: Image[]; author: "user" | "lair" | "shell" }
  | { kind: "reply"; text: string; reasoning: string }
  | { kind: "check"; command: string; output: string; passed?: boolean }
  | { kind: "compacted"; summary: string }
  | { kind: "context"; agent: string; model: string }
  | { kind: "notice"; level: "info" | "warning"; text: string }
  | { kind: "ending"; reason: EventOf<"turn_finished">["reason"]; text: string; usage: Usage };

/** One entry of a transcript. A change replaces the object, so that unchanged ones need no redrawing. */
export type Item = Content & { key: number; seq: number };

/** What a page has seen and no log has, so that a reload would lose it. */
export interface Unlogged {
  /** Each with the `seq` of the stored event before it. */
  events: [number, EventRecord][];
  queued: { text: string }[];
  lastSeq: number;
}

export class Conversation {
  items: Item[] = [];
  /** The reply under way. */
  draft = { text: "", reasoning: "" };
  /** Why the reply under way had to start again. */
  retry?: string;
  /** The check under way. */
  check?: { command: string; output: string };
  request?: EventOf<"request_opened">;
  relay?: EventOf<"relay_message">;
  context?: { agent: string; model: string };
  /** Of the whole session, undone turns included. */
  usage: Usage = {};
  /** Messages that were sent from here, and that the agent has not read yet. */
  queued: { text: string; isRecalled?: boolean }[] = [];
  /** The turns that redo can bring back, the next one last. */
  undone: Item[][] = [];
  /** Whether the last turn has begun, and stopped short of `done` or not at all. */
  isUnfinished = false;
  lastSeq = 0;
  private keys = 0;
  /** Whether a watch has just begun. Each begins with the session's standing warnings. */
  private isGreeted = false;

  /** `earlier` is put back in its place as the log is read. */
  constructor(private earlier?: Unlogged) {
    this.recall();
  }

  apply(event: EventRecord): void {
    if (event.type !== "notice") this.isGreeted = false;
    else if (this.isGreeted && this.hasNotice(event.text)) return;
    if (event.seq) {
      if (event.seq <= this.lastSeq) return;
      this.lastSeq = event.seq;
    }
    this.fold(event);
    if (event.seq) this.recall();
  }

  /** For the page that follows a reload. */
  unlogged(): Unlogged {
    if (this.earlier) return this.earlier;
    const { check, queued, lastSeq } = this;
    const output = (call_id: string, text: string): Unlogged["events"] =>
      text ? [[lastSeq, { type: "tool_output", call_id, stream: "stdout", text }]] : [];
    const events = [...this.items, ...this.undone.flat()].flatMap((item): Unlogged["events"] => {
      if (item.kind === "call") return output(item.call.call_id, item.output);
      return item.kind === "notice"
        ? [[item.seq, { type: "notice", level: item.level, text: item.text }]]
        : [];
    });
    if (check)
      events.push([lastSeq, { type: "check_started", command: check.command }], ...output("", check.output));
    return { events, queued, lastSeq };
  }

  /** A copy that later events leave alone. A component is redrawn only for a new object. */
  snapshot(): Conversation {
    return Object.assign(new Conversation(), this, { items: [...this.items] });
  }

  /** Prepares for a new watch, which sends the reply under way again from its start. */
  rewatch(): void {
    this.dropDraft();
    this.isGreeted = true;
  }

  private fold(event: EventRecord): void {
    this.applyToTurn(event);
    this.applyToReply(event);
    this.applyToCalls(event);
  }

  private recall(): void {
    if (!this.earlier) return;
    for (const [seq, event] of this.earlier.events) if (seq === this.lastSeq) this.fold(event);
    if (this.lastSeq < this.earlier.lastSeq) return;
    // The reload may have kept one from reaching the server, so they are shown only until the turn ends.
    const recalled = this.isUnfinished ? this.earlier.queued : [];
    this.queued = [...recalled.map(({ text }) => ({ text, isRecalled: true })), ...this.queued];
    this.earlier = undefined;
  }

  private hasNotice(text: string): boolean {
    return this.unlogged().events.some(([, event]) => event.type === "notice" && event.text === text);
  }

  private dropDraft(): void {
    this.draft = { text: "", reasoning: "" };
    this.retry = undefined;
  }

  private applyToTurn(event: EventRecord): void {
    switch (event.type) {
      case "turn_started":
        this.undone = [];
        this.isUnfinished = true;
        break;
      case "context_set": {
        const { agent = "", model = "" } = event;
        if (this.context && (this.context.agent !== agent || this.context.model !== model)) {
          this.add({ kind: "context", agent, model });
        }
        this.context = { agent, model };
        break;
      }
      case "user_message": {
        const read = this.queued.find(({ text }) => text === event.text);
        this.queued = this.queued.filter((message) => message !== read);
        this.undone = [];
        this.add({
          kind: "user",
          text: event.text,
          images: event.images ?? [],
          author: event.author ?? "user",
        });
        break;
      }
      case "check_started":
        this.check = { command: event.command, output: "" };
        break;
      case "check_finished":
        this.check = undefined;
        this.add({ kind: "check", command: event.command, output: event.output, passed: event.passed });
        break;
      case "compacted":
        this.spend(event.usage);
        this.add({ kind: "compacted", summary: event.summary });
        break;
      case "notice":
        this.add({ kind: "notice", level: event.level, text: event.text });
        break;
      case "rewound":
        this.rewind(event);
        break;
      case "turn_finished":
        this.dropDraft();
        this.check = this.request = this.relay = undefined;
        this.queued = this.queued.filter(({ isRecalled }) => !isRecalled);
        this.isUnfinished = event.reason !== "done";
        this.add({ kind: "ending", reason: event.reason, text: event.text, usage: event.usage });
        break;
    }
  }

  private applyToReply(event: EventRecord): void {
    switch (event.type) {
      case "text_delta":
        this.draft = { ...this.draft, text: this.draft.text + event.text };
        break;
      case "reasoning_delta":
        this.draft = { ...this.draft, reasoning: this.draft.reasoning + event.text };
        break;
      case "reply_discarded":
        this.dropDraft();
        this.retry = event.reason;
        break;
      case "relay_message":
        this.relay = event;
        break;
      case "assistant_message": {
        const { text, reasoning = "" } = event;
        this.dropDraft();
        this.relay = undefined;
        this.spend(event.usage);
        if (text.trim() || reasoning) this.add({ kind: "reply", text, reasoning });
        break;
      }
    }
  }

  private applyToCalls(event: EventRecord): void {
    switch (event.type) {
      case "tool_call":
        this.add({ kind: "call", call: event, output: "" });
        break;
      case "tool_output": {
        const append = (output: string) => (output + event.text).slice(-MAX_OUTPUT);
        if (event.call_id) this.changeCall(event.call_id, ({ output }) => ({ output: append(output) }));
        else if (this.check) this.check = { ...this.check, output: append(this.check.output) };
        break;
      }
      case "tool_result":
        if (this.request?.call_id === event.call_id) this.request = undefined;
        this.changeCall(event.call_id, () => ({ result: event, output: "" }));
        break;
      case "request_opened":
        this.request = event;
        break;
      case "request_answered":
        if (this.request?.request_id === event.request_id) this.request = undefined;
        break;
      case "subagent_started":
        this.changeCall(event.call_id, () => ({
          subagent: { sessionId: event.session_id, agent: event.agent },
        }));
        break;
      case "subagent_finished":
        this.spend(event.usage);
        break;
    }
  }

  private rewind({ to_seq, redo }: EventOf<"rewound">): void {
    if (redo) {
      this.items = this.items.concat(this.undone.at(-1) ?? []);
      this.undone = this.undone.slice(0, -1);
    } else {
      this.undone = [...this.undone, this.items.filter(({ seq }) => seq > to_seq)];
      this.items = this.items.filter(({ seq }) => seq <= to_seq);
    }
    const last = this.items.findLast(({ kind }) => kind === "ending" || kind === "user");
    this.isUnfinished = last !== undefined && !(last.kind === "ending" && last.reason === "done");
    this.request = this.relay = undefined;
  }

  private add(content: Content): void {
    this.items.push({ ...content, key: this.keys++, seq: this.lastSeq });
  }

  private changeCall(id: string, change: (item: CallItem) => Partial<CallItem>): void {
    const index = this.items.findLastIndex((item) => item.kind === "call" && item.call.call_id === id);
    const item = this.items[index];
    if (item?.kind === "call") this.items[index] = { ...item, ...change(item) };
  }

  private spend(usage: Usage = {}): void {
    for (const key of ["input_tokens", "cached_tokens", "output_tokens", "cost_usd"] as const) {
      const amount = usage[key];
      if (typeof amount === "number") this.usage = { ...this.usage, [key]: (this.usage[key] ?? 0) + amount };
    }
  }
}
