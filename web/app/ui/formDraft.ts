// What was typed into a form outlasts Escape, a reload and an expired sign-in.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { recallJson, rememberJson } from "./storage";

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** A secret is not stored, and consent is given anew each time. */
const KEPT = ":is(input, select, textarea)[name]:not([type=password], [type=checkbox], [type=radio])";

/** Only edited fields are kept, so the others show what is stored by then. Without a `key`, it does nothing. */
export function useFormDraft(key?: string) {
  const ref = useRef<HTMLFormElement>(null);
  const read = () => (key ? recallJson<Record<string, string>>(`form.${key}`) : undefined);
  const [restored] = useState(read);
  useLayoutEffect(() => {
    const form = ref.current;
    if (!key || !form) return;
    form.addEventListener("input", ({ target }) => {
      const control = target as Control;
      if (control.matches(KEPT)) rememberJson(`form.${key}`, { ...read(), [control.name]: control.value });
    });
    const pending = new Map(Object.entries(restored ?? {}));
    // Some fields appear only once their choices have loaded.
    const observer = new MutationObserver(() => fill(form, pending));
    observer.observe(form, { childList: true, subtree: true });
    fill(form, pending);
    return () => observer.disconnect();
  }, []);
  return {
    ref,
    isRestored: restored !== undefined,
    discard: () => key && rememberJson(`form.${key}`, undefined),
  };
}

function fill(form: HTMLFormElement, pending: Map<string, string>): void {
  for (const control of form.querySelectorAll<Control>(KEPT)) {
    const value = pending.get(control.name);
    if (value === undefined) continue;
    pending.delete(control.name);
    if ("options" in control && ![...control.options].some((option) => option.value === value)) continue;
    control.value = value;
    control.dispatchEvent(new Event("change"));
  }
}
