// What the browser remembers. A browser may refuse to store anything, and the UI then merely forgets.

import { type Signal, signal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";

type Area = "localStorage" | "sessionStorage";

/** These are the browser's own. All else belongs to whoever is signed in. */
const OF_THE_DEVICE = ["lair.token", "lair.theme", "lair.notifications"];
/** The owner after a sign-out. No user has this name. */
const NOBODY = "(nobody)";
/** A browser keeps about five million for a site, and unsent text must find room too. */
const MAX_JSON_CHARS = 2_000_000;

const rereaders: (() => void)[] = [];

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

/** Erases what anyone else has left, so it must come before a user is shown anything. */
export function claimStorage(owner: string): void {
  for (const area of ["localStorage", "sessionStorage"] as const) {
    if (owner === NOBODY || (recall(area, "owner") || owner) !== owner) erase(area);
    remember(area, "owner", owner);
  }
  for (const reread of rereaders) reread();
}

export const forgetOwner = () => claimStorage(NOBODY);

export const hasSignedOut = () => recall("localStorage", "owner") === NOBODY;

function erase(area: Area): void {
  try {
    const owned = Object.keys(window[area]).filter(
      (key) => key.startsWith("lair.") && !OF_THE_DEVICE.includes(key),
    );
    for (const key of owned) window[area].removeItem(key);
  } catch {}
}

/** Text that this browser keeps, or with `sessionStorage` this window. */
export function storedSignal(key: string, area: Area = "localStorage"): Signal<string> {
  const stored = signal(recall(area, key));
  stored.subscribe((text) => remember(area, key, text));
  rereaders.push(() => {
    stored.value = recall(area, key);
  });
  return stored;
}

/** State that survives a reload, even if it is set after its component has gone. A component must keep to one `key`. */
export function useKept<T>(key: string, initial: T): [T, (change: (before: T) => T) => void] {
  const [value, setValue] = useState(() => recallJson<T>(key) ?? initial);
  const latest = useRef(value);
  return [
    value,
    (change) => {
      latest.current = change(latest.current);
      rememberJson(
        key,
        JSON.stringify(latest.current) === JSON.stringify(initial) ? undefined : latest.current,
      );
      setValue(latest.current);
    },
  ];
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
