// A session's transcript as the server sends it: whole at first, and then one update at a time.

import type { Call, Item, Schemas, Usage } from "./types";

/** As much of a command's live output as is kept. */
const MAX_OUTPUT = 100_000;

/** A change replaces the object that it affects, so that unchanged items need no redrawing. */
export interface Conversation extends Readonly<Schemas["Transcript"]> {
  readonly isLoaded: boolean;
  /** The reply under way. */
  readonly draft: { text: string; reasoning: string };
  /** The seconds until the model is asked again, or 0. */
  readonly retryIn: number;
}

const NO_DRAFT = { draft: { text: "", reasoning: "" }, retry: undefined, retryIn: 0 };

export const UNLOADED: Conversation = {
  items: [],
  openers: {},
  usage: {},
  undone: 0,
  isLoaded: false,
  ...NO_DRAFT,
};

export function loaded(transcript: Schemas["Transcript"]): Conversation {
  return { ...NO_DRAFT, ...transcript, isLoaded: true };
}

export function updated(before: Conversation, update: Schemas["Update"]): Conversation {
  return { ...before, ...changes(before, update) };
}

/** Whether the last turn has stopped short of `done`, or has not ended at all. */
export function isUnfinished({ items }: Conversation): boolean {
  const last = items.findLast((item) => item.kind === "ending" || isUsers(item));
  return last !== undefined && !(last.kind === "ending" && last.reason === "done");
}

export const isUsers = (item: Item) => item.kind === "message" && (item.author ?? "user") === "user";

export const appended = (output: string, more: string) => (output + more).slice(-MAX_OUTPUT);

/** Some servers send a model's reasoning as part of its text. */
export function splitReply(text: string): { thoughts: string; answer: string } {
  const [, thoughts = "", answer = text] =
    /^\s*<think>(.*?)(?:<\/think>(.*))?$/s.exec(text)?.map((part) => part ?? "") ?? [];
  return { thoughts, answer };
}

function changes(before: Conversation, update: Schemas["Update"]): Partial<Conversation> {
  const { items, draft, check } = before;
  switch (update.type) {
    case "turn_started":
      return { undone: 0 };
    case "text":
      return { draft: { ...draft, text: draft.text + update.text } };
    case "reasoning":
      return { draft: { ...draft, reasoning: draft.reasoning + update.text } };
    case "reply_discarded":
      return { ...NO_DRAFT, retry: update.reason };
    case "retry_countdown":
      return { retryIn: update.seconds };
    case "added": {
      const { item } = update;
      const endsDraft = item.kind === "reply" || item.kind === "ending";
      return {
        items: [...items, item],
        check: item.kind === "check" ? null : check,
        ...(endsDraft && NO_DRAFT),
      };
    }
    case "turn_opened":
      return { openers: { ...before.openers, [items.length - 1]: update.turn } };
    case "call":
      if (update.step === "queued") return { items: [...items, { ...update.call, kind: "call" }] };
      return { items: withCall(items, update.call.action.call.call_id, () => update.call) };
    case "output": {
      const append = (output: string) => appended(output, update.text);
      if (!update.call_id) return { check: check && { ...check, output: append(check.output) } };
      return { items: withCall(items, update.call_id, (call) => ({ ...call, output: append(call.output) })) };
    }
    case "check_started":
      return { check: { command: update.command, output: "" } };
    case "waiting":
      return { waiting: update.waiting };
    case "wait_ended":
      return { waiting: null };
    case "spent":
      return { usage: sum(before.usage, update.usage) };
    default:
      return {};
  }
}

function withCall(items: Item[], id: string, change: (call: Call) => Call): Item[] {
  const index = items.findLastIndex((item) => item.kind === "call" && item.action.call.call_id === id);
  const item = items[index];
  return item?.kind === "call" ? items.with(index, { ...change(item), kind: "call" }) : items;
}

function sum(total: Usage, more: Usage): Usage {
  const result = { ...total };
  for (const key of ["input_tokens", "cached_tokens", "output_tokens", "cost_usd"] as const) {
    const amount = more[key];
    if (typeof amount === "number") result[key] = (total[key] ?? 0) + amount;
  }
  return result;
}
