// What the browser remembers. A browser may refuse to store anything, and the UI then merely forgets.

import { type Signal, signal } from "@preact/signals";
import { useState } from "preact/hooks";

type Area = "localStorage" | "sessionStorage";

/** A browser keeps about five million for a site, and unsent text must find room too. */
const MAX_JSON_CHARS = 2_000_000;

export function recall(area: Area, key: string): string {
  try {
    return window[area].getItem(`lair.${key}`) ?? "";
  } catch {
    return "";
  }
}

export function remember(area: Area, key: string, text: string): void {
  try {
    // The old value is removed first, so that it does not linger if the new one does not fit.
    window[area].removeItem(`lair.${key}`);
    if (text) window[area].setItem(`lair.${key}`, text);
  } catch {}
}

/** A value that survives a reload of this window. */
export function recallJson<T>(key: string): T | undefined {
  const text = recall("sessionStorage", key);
  return text ? JSON.parse(text) : undefined;
}

export function rememberJson(key: string, value: unknown): void {
  const text = JSON.stringify(value) ?? "";
  remember("sessionStorage", key, text.length > MAX_JSON_CHARS ? "" : text);
}

/** Text that this browser keeps. */
export function storedSignal(key: string): Signal<string> {
  const stored = signal(recall("localStorage", key));
  stored.subscribe((text) => remember("localStorage", key, text));
  return stored;
}

/** Unsent text, which survives a reload. A component must keep to one `key`. */
export function useDraft(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => recall("sessionStorage", `draft.${key}`));
  return [
    text,
    (text) => {
      remember("sessionStorage", `draft.${key}`, text);
      setText(text);
    },
  ];
}
