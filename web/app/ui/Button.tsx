import type { IconNode } from "lucide";
import type { ButtonHTMLAttributes } from "preact";
import { useAction } from "./hooks";
import { Icon } from "./Icon";

type Attributes = ButtonHTMLAttributes<HTMLButtonElement>;
type Props = { icon?: IconNode } & Attributes;

/** The classes `primary`, `danger` and `quiet` change its look. */
export function Button({ icon, class: name = "", children, ...rest }: Props) {
  return (
    <button type="button" class={`button ${name}`} {...rest}>
      {icon && <Icon of={icon} />}
      {icon && " "}
      {children}
    </button>
  );
}

/** It is disabled while its action runs, and a failure becomes a toast. */
export function ActionButton({ action, disabled, ...rest }: Props & { action(): unknown }) {
  const { isBusy, run } = useAction();
  return <Button disabled={isBusy || disabled} onClick={() => run(action)} {...rest} />;
}

/** A button that looks like a link, to stand in a sentence. */
export function LinkButton({ class: name = "", ...rest }: Attributes) {
  return <button type="button" class={`link ${name}`} {...rest} />;
}
