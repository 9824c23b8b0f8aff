// The controls that forms and pickers are made of.

import { ChevronDown, type IconNode } from "lucide";
import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { Icon } from "./Icon";

/** Gives the text of a submitted form's field. It is empty if there is no such field. */
export type Fields = (name: string) => string;

/** Makes a form's `onSubmit`, which hands the fields to `act` and keeps the browser on the page. */
export const withFields =
  (act: (field: Fields) => unknown) => (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    act((name) => String(form.get(name) ?? ""));
  };

/** For an input of a name or a command, which the browser should neither complete nor mark as misspelt. */
export const AS_TYPED = { autocomplete: "off", spellcheck: false } as const;

/** The values that an input with `list={id}` offers. */
export function Suggestions({ id, values = [] }: { id: string; values?: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

interface PickerProps {
  icon: IconNode;
  /** What is picked now. */
  text: string;
}

/** A small control that shows a choice. Its child is the `<select>`, which lies over it unseen. */
export function Picker(props: PickerProps & { class?: string; children: ComponentChildren }) {
  return (
    <span class={`picker ${props.class ?? ""}`}>
      <Icon of={props.icon} />
      <span class="clip" aria-hidden="true">
        {props.text}
      </span>
      <Icon of={ChevronDown} />
      {props.children}
    </span>
  );
}

/** It looks like a `Picker`, for a choice that needs a dialog. */
export function PickerButton(props: PickerProps & { label: string; disabled?: boolean; onClick(): void }) {
  const { icon, text, label, ...rest } = props;
  return (
    <button type="button" class="picker" aria-label={label} {...rest}>
      <Icon of={icon} />
      <span class="clip">{text}</span>
      <Icon of={ChevronDown} />
    </button>
  );
}
