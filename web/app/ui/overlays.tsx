// Dialogs and toasts, which any code can open.

import { signal } from "@preact/signals";
import { CircleAlert, Info, X } from "lucide";
import { type ComponentChildren, Fragment } from "preact";
import { messageOf } from "./format";
import { Icon, IconButton } from "./Icon";

const TOAST_MS = { info: 5_000, error: 12_000 };

let keys = 0;
const dialog = signal<{ key: number; content: ComponentChildren } | undefined>(undefined);
const toasts = signal<{ key: number; text: string; level: keyof typeof TOAST_MS }[]>([]);

/** Shows a `<Dialog>` or `<FormDialog>`, in place of any other. */
export function openDialog(content: ComponentChildren): void {
  dialog.value = { key: keys++, content };
}

export function closeDialog(): void {
  dialog.value = undefined;
}

export function toast(text: string, level: keyof typeof TOAST_MS = "info"): void {
  const key = keys++;
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-2), { key, text, level }];
  setTimeout(() => dismiss(key), TOAST_MS[level]);
}

export const toastError = (error: unknown) => toast(messageOf(error), "error");

function dismiss(key: number): void {
  toasts.value = toasts.value.filter((toast) => toast.key !== key);
}

export function Overlays() {
  return (
    <>
      {dialog.value && <Fragment key={dialog.value.key}>{dialog.value.content}</Fragment>}
      <div class="toasts" aria-live="polite">
        {toasts.value.map(({ key, text, level }) => (
          <div key={key} class={`toast ${level}`}>
            <Icon of={level === "error" ? CircleAlert : Info} />
            <p>{text}</p>
            <IconButton icon={X} label="Dismiss" onClick={() => dismiss(key)} />
          </div>
        ))}
      </div>
    </>
  );
}
