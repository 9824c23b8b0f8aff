import type { IconNode } from "lucide";
import { type ButtonHTMLAttributes, h } from "preact";

/** One of Lucide's icons, as decoration. */
export function Icon({ of, class: name = "" }: { of: IconNode; class?: string }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes as object))}
    </svg>
  );
}

type ButtonProps = { icon: IconNode; label: string } & ButtonHTMLAttributes<HTMLButtonElement>;

export function IconButton({ icon, label, class: name = "", ...rest }: ButtonProps) {
  return (
    <button type="button" class={`icon-button ${name}`} aria-label={label} title={label} {...rest}>
      <Icon of={icon} />
    </button>
  );
}

/** lair's mark, a dragon's eye. It looks about while agents work. */
export function Eye({ isAwake = false }: { isAwake?: boolean }) {
  return (
    <svg class={isAwake ? "eye awake" : "eye"} viewBox="2 6 28 20" aria-hidden="true">
      <path d="M2.5 17.5C7 10.5 12 8 17 8s9.5 2.5 12.5 6.5C26 21.5 20 24 15 24S5.5 21.5 2.5 17.5z" />
      <path class="pupil" d="M16 9.5c3 4 3 9 0 13-3-4-3-9 0-13z" />
    </svg>
  );
}
