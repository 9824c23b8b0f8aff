// A conversation as a document: what was said, with a line for each thing that was done.

import { describe, innerCall } from "../../chat/calls";
import type { Item } from "../../client/conversation";
import type { Image } from "../../client/types";

export type Passage =
  | { kind: "heading"; text: "You" | "Assistant" }
  | { kind: "said"; text: string; images: Image[] }
  | { kind: "reply" | "aside"; text: string };

const ASIDE_CHARACTERS = 200;

export function passages(items: Item[]): Passage[] {
  let speaker = "";
  return items.flatMap(passageOf).flatMap((passage): Passage[] => {
    const [before, now] = [speaker, passage.kind === "said" ? "You" : "Assistant"] as const;
    speaker = now;
    return before === now ? [passage] : [{ kind: "heading", text: now }, passage];
  });
}

function passageOf(item: Item): Passage | [] {
  switch (item.kind) {
    case "user":
      return item.author === "user" ? { kind: "said", text: item.text, images: item.images } : [];
    case "reply": {
      const text = item.text.replace(/^\s*<think>.*?<\/think>/s, "").trim();
      return text ? { kind: "reply", text } : [];
    }
    case "call": {
      const { verb, object } = describe(innerCall(item.call));
      return aside(`${item.result?.is_error ? "Not done: " : ""}${verb} ${object}`);
    }
    case "ending":
      return item.reason === "done" ? [] : aside(`Stopped: ${item.text}`);
    default:
      return [];
  }
}

function aside(text: string): Passage {
  const line = [...text.replace(/\s+/g, " ").trim()];
  return {
    kind: "aside",
    text: line.slice(0, ASIDE_CHARACTERS).join("") + (line.length > ASIDE_CHARACTERS ? "…" : ""),
  };
}

export function markdown(title: string, items: Item[]): string {
  return `${[`# ${literal(title)}`, ...passages(items).map(block)].join("\n\n")}\n`;
}

function block(passage: Passage): string {
  switch (passage.kind) {
    case "heading":
      return `## ${passage.text}`;
    case "aside":
      return `*${literal(passage.text)}*`;
    case "reply":
      return passage.text;
    case "said":
      // In a quote, a heading or an unclosed fence of the user's ends with the message.
      return [passage.text.trim(), ...passage.images.map(() => "(a picture)")]
        .join("\n")
        .replace(/^/gm, "> ");
  }
}

const literal = (text: string) => text.replace(/[\\`*_[\]<>&#~]/g, "\\$&");
