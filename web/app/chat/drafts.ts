// Hands a message to a message box for editing. The box need not be on view yet.

import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Message } from "../client/types";

type Draft = Pick<Message, "text" | "images">;

const offered = signal<Record<string, Draft | undefined>>({});

export function offerDraft(key: string, draft: Draft | undefined): void {
  offered.value = { ...offered.value, [key]: draft };
}

export function useOfferedDraft(key: string, take: (draft: Draft) => void): void {
  const draft = offered.value[key];
  useEffect(() => {
    if (!draft) return;
    offerDraft(key, undefined);
    take(draft);
  }, [draft]);
}
