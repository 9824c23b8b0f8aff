// The comments on lines that wait for a session's next message. They survive a reload, as its draft does.

import { type Signal, signal } from "@preact/signals";
import type { Line } from "../../ui/patch";
import { recallJson, rememberJson } from "../../ui/storage";

/** As much of a line as a message quotes. A minified file has only one. */
const MAX_QUOTED = 400;

export interface Place {
  path: string;
  line: Line;
}

export interface Comment extends Place {
  text: string;
}

const sessions = new Map<string, Signal<Comment[]>>();

export function commentsOf(id: string): Signal<Comment[]> {
  const known = sessions.get(id);
  if (known) return known;
  const comments = signal(recallJson<Comment[]>(`comments.${id}`) ?? []);
  comments.subscribe((all) => rememberJson(`comments.${id}`, all.length ? all : undefined));
  sessions.set(id, comments);
  return comments;
}

/** A line that one turn adds and the next one keeps is the same line. */
export const isAt = ({ path, line }: Place, other: Place) =>
  path === other.path &&
  line.number === other.line.number &&
  line.text === other.line.text &&
  (line.kind === "removed") === (other.line.kind === "removed");

/** A blank text removes the comment. */
export function setComment(id: string, { path, line }: Place, text: string): void {
  const comments = commentsOf(id);
  const index = comments.value.findIndex((comment) => isAt(comment, { path, line }));
  const written = text.trim() ? [{ path, line, text }] : [];
  comments.value =
    index < 0 ? [...comments.value, ...written] : comments.value.toSpliced(index, 1, ...written);
}

export const placeName = ({ path, line }: Place) =>
  `${path}:${line.number}${line.kind === "removed" ? " (removed)" : ""}`;

/** Sends `text` with the pending comments after it. If that fails, they are pending again. */
export async function sendWithComments(id: string, text: string, send: (text: string) => Promise<unknown>) {
  const comments = commentsOf(id);
  const taken = comments.value;
  if (taken.length === 0) return send(text);
  comments.value = [];
  try {
    await send(
      [text.trimEnd(), "Comments on the changes:", ...taken.map(asText)].filter(Boolean).join("\n\n"),
    );
  } catch (error) {
    comments.value = [...taken, ...comments.value];
    throw error;
  }
}

function asText(comment: Comment): string {
  const characters = [...comment.line.text];
  const quoted = characters.slice(0, MAX_QUOTED).join("") + (characters.length > MAX_QUOTED ? "…" : "");
  return `${placeName(comment)}\n> ${quoted}\n${comment.text.trim()}`;
}
