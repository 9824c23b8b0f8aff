import { X } from "lucide";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "./Button";
import { useFormDraft } from "./formDraft";
import { type Fields, withFields } from "./forms";
import { useAction } from "./hooks";
import { IconButton } from "./Icon";
import { closeDialog, toast } from "./overlays";
import { Callout } from "./parts";

interface Props {
  title: string;
  isWide?: boolean;
  children?: ComponentChildren;
}

interface Closing {
  /** For a dialog that its owner draws, so that it can stand above another. */
  onClose?(): void;
}

/** A modal dialog, for `openDialog`. The browser keeps the focus inside it, and gives it back afterwards. */
export function Dialog({ title, isWide, onClose = closeDialog, children }: Props & Closing) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const first = "input:not([type=radio]), input:checked, select, textarea, footer button";
    dialog?.querySelector<HTMLElement>(first)?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} class={isWide ? "dialog wide" : "dialog"} aria-labelledby={id} onCancel={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

interface FormProps extends Props {
  /** The words on the button that submits. */
  action: string;
  isDangerous?: boolean;
  isDisabled?: boolean;
  /** Names what is typed, which is then kept until it is submitted or cancelled. A form for long text needs this. */
  draftKey?: string;
  /**
   * The dialog closes when this succeeds. Otherwise it shows the error, and keeps what was typed. A dialog that this
   * opens must wait for a timer, or it would be closed too.
   */
  onSubmit(field: Fields): unknown;
  /** Stops what `onSubmit` has begun. With this, Cancel leaves the dialog open until that has ended. */
  onAbort?(): void;
}

export function FormDialog(props: FormProps) {
  const { title, isWide, action, isDangerous, isDisabled, onSubmit, onAbort, children } = props;
  const [error, setError] = useState<string>();
  const draft = useFormDraft(props.draftKey);
  // The user may close it before the answer comes. A failure must still be seen, and the next dialog must stay.
  const isOpen = useRef(true);
  useLayoutEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  const { isBusy, run } = useAction((text) => (isOpen.current ? setError(text) : toast(text, "error")));
  const submit = (field: Fields) =>
    run(async () => {
      setError(undefined);
      await onSubmit(field);
      draft.discard();
      if (isOpen.current) closeDialog();
    });
  function cancel() {
    draft.discard();
    closeDialog();
  }
  return (
    <Dialog title={title} isWide={isWide}>
      <form ref={draft.ref} class="stack" onSubmit={withFields(submit)}>
        {draft.isRestored && <Callout tone="info">What you had typed is back. Cancel discards it.</Callout>}
        {children}
        {error && <Callout tone="bad">{error}</Callout>}
        <footer>
          <Button onClick={(isBusy && onAbort) || cancel}>Cancel</Button>
          <Button type="submit" class={isDangerous ? "danger" : "primary"} disabled={isBusy || isDisabled}>
            {action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
