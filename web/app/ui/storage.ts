// What the browser remembers. A browser may refuse to store anything, and the UI then merely forgets.

import { type Signal, signal } from "@preact/signals";
import { useState } from "preact/hooks";

type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string {
  try {
    return window[area].getItem(`lair.${key}`) ?? "";
  } catch {
    return "";
  }
}

export function remember(area: Area, key: string, text: string): void {
  try {
    if (text) window[area].setItem(`lair.${key}`, text);
    else window[area].removeItem(`lair.${key}`);
  } catch {}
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
