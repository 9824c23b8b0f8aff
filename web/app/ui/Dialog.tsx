import { X } from "lucide";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "./hooks";
import { IconButton } from "./Icon";
import { closeDialog } from "./overlays";
import { Callout } from "./parts";

interface Props {
  title: string;
  isWide?: boolean;
  children?: ComponentChildren;
}

/** A modal dialog, for `openDialog`. The browser keeps the focus inside it, and gives it back afterwards. */
export function Dialog({ title, isWide, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, select, textarea, footer button")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} class={isWide ? "dialog wide" : "dialog"} aria-labelledby={id} onCancel={closeDialog}>
      <header>
        <h2 id={id}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

interface FormProps extends Props {
  /** The words on the button that submits. */
  action: string;
  isDangerous?: boolean;
  /** The dialog closes when this succeeds. Otherwise it shows the error, and keeps what was typed. */
  onSubmit(field: (name: string) => string): unknown;
}

export function FormDialog({ title, action, isDangerous, onSubmit, children }: FormProps) {
  const [error, setError] = useState<string>();
  const { isBusy, run } = useAction(setError);
  const submit = (form: FormData) =>
    run(async () => {
      await onSubmit((name) => String(form.get(name) ?? ""));
      closeDialog();
    });
  return (
    <Dialog title={title}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit(new FormData(event.currentTarget));
        }}
      >
        {children}
        {error && <Callout tone="bad">{error}</Callout>}
        <footer>
          <button type="button" class="button" onClick={closeDialog}>
            Cancel
          </button>
          <button type="submit" class={isDangerous ? "button danger" : "button primary"} disabled={isBusy}>
            {action}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
