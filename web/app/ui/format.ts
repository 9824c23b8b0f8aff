// Values as people read them.

import type { Schemas, Session, Usage } from "../client/types";

export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return forPage(text).replace(/^[a-z]+(?= )/, capitalised);
}

/** Texts that are stored for every front end give a flag or command in an aside, which is of no use on a page. */
export const forPage = (text: string) =>
  text.replace(/ \((?:[-`][^()\n]* in a terminal|in a terminal: [^()\n]*)\)/g, "");

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** A JSON value as a person would type it, such as for `lair config set`. */
export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export const plural = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const count = (number: number) => compact.format(number).replace("K", "k");

export const dollars = (amount: number) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** Such as `12.7k tokens · $0.0312`. */
export function cost({ input_tokens = 0, output_tokens = 0, cost_usd }: Usage): string {
  const tokens = `${count(input_tokens + output_tokens)} tokens`;
  return typeof cost_usd === "number" ? `${tokens} · ${dollars(cost_usd)}` : tokens;
}

export function costInFull({ input_tokens = 0, cached_tokens = 0, output_tokens = 0 }: Usage): string {
  return `${count(input_tokens)} tokens in (${count(cached_tokens)} cached), ${count(output_tokens)} out`;
}

export function ago(time: string | number): string {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

export const titleOf = (session: Session) => session.title || "New agent";

/** With a mark if more follows. */
export const firstLine = (text: string) => text.trim().replace(/\s*\n.*/s, " …");

export const isRoot = (workspace: string) => workspace === "" || workspace === ".";

export const folderName = (workspace: string) => (isRoot(workspace) ? "Root folder" : workspace);

export const providerOf = (model?: string | null) => model?.split("/")[0];

/** A folder's name that is safe anywhere: `Café Menu!` becomes `cafe-menu`. */
export function slug(name: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.match(/[\p{L}\p{N}_]+/gu)?.join("-") ?? (name.trim() && "workspace");
  return [...words].slice(0, 60).join("");
}

/** Spells out the characters that could hide or reorder text, for what a person is to approve. */
export function visible(text: string): string {
  const spell = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spell);
}

/** Text, as it is written in HTML. */
export const escaped = (text: string) =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Whether lair has found anything in a folder that marks it as a project. */
export const isProject = ({ languages, instructions, product_spec, test_command }: Schemas["Project"]) =>
  Boolean(languages.length || instructions.length || product_spec || test_command);
