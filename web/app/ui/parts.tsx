// The small pieces that pages are made of.

import { Check, CircleAlert, Copy, type IconNode, Info, Search, TriangleAlert } from "lucide";
import { type ComponentChildren, cloneElement, Fragment, type VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { Button, LinkButton } from "./Button";
import { type Loading, useAction } from "./hooks";
import { Icon, IconButton } from "./Icon";

type Children = { children?: ComponentChildren };

export function PageFrame(props: Children & { title: string; intro?: string; actions?: ComponentChildren }) {
  return (
    <div class="page">
      <div class="page-column">
        <header class="page-header">
          <div>
            <h1>{props.title}</h1>
            {props.intro && <p class="muted">{props.intro}</p>}
          </div>
          <div class="row">{props.actions}</div>
        </header>
        {props.children}
      </div>
    </div>
  );
}

export function Empty({ icon, title, children }: Children & { icon: IconNode; title: string }) {
  return (
    <div class="empty">
      <Icon of={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

const CALLOUT_ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Callout({ tone, children }: Children & { tone: keyof typeof CALLOUT_ICONS }) {
  return (
    <div class={`callout ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon of={CALLOUT_ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

export type Tone = "good" | "warn" | "bad" | "accent";

export function Badge({ tone, children }: Children & { tone?: Tone }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Spinner({ label }: { label: string }) {
  return <span class="spinner" role="img" aria-label={label} />;
}

interface LoadedProps<T> {
  from: Loading<T>;
  /** This is shown in place of a list that has no entries. */
  empty?: ComponentChildren;
  children(data: T): ComponentChildren;
}

/** What `useLoad` gave: a spinner, the error with a way to try again, or the data. */
export function Loaded<T>({ from, empty, children }: LoadedProps<T>) {
  if (empty && Array.isArray(from.data) && from.data.length === 0) return <>{empty}</>;
  if (from.data !== undefined) return <>{children(from.data)}</>;
  if (from.error === undefined) {
    return (
      <div class="loading">
        <Spinner label="Loading" />
      </div>
    );
  }
  return (
    <Callout tone="bad">
      {from.error} <LinkButton onClick={from.reload}>Try again</LinkButton>
    </Callout>
  );
}

/** Names with their values, side by side. */
export function Facts({ of, class: name = "" }: { of: [string, ComponentChildren][]; class?: string }) {
  return (
    <dl class={`facts ${name}`}>
      {of.map(([term, value]) => (
        <Fragment key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** Labels the one control inside it. */
export function Field({ label, hint, children }: { label: string; hint?: string; children: VNode }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function SearchBox(props: { label: string; value: string; onInput(value: string): void }) {
  return (
    <label class="search">
      <Icon of={Search} />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
    </label>
  );
}

export const matches = (query: string, ...texts: string[]) =>
  texts.join(" ").toLowerCase().includes(query.trim().toLowerCase());

interface ChoiceProps<Value extends string> {
  label: string;
  /** The label of each value. A `Map` keeps their order even if a value looks like a number. */
  options: Record<Value, string> | Map<Value, string>;
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

/** Radio buttons, side by side. */
export function Choice<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) {
  const name = useId();
  const entries = options instanceof Map ? [...options] : (Object.entries(options) as [Value, string][]);
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {entries.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}

/** An icon, or with `isPrimary` a whole button. */
export function CopyButton({ text, label, isPrimary }: { text: string; label: string; isPrimary?: boolean }) {
  const [isCopied, setCopied] = useState(false);
  const { run } = useAction();
  const icon = isCopied ? Check : Copy;
  const onClick = () =>
    run(async () => {
      await copy(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 2_000);
    });
  if (!isPrimary) return <IconButton icon={icon} label={isCopied ? "Copied" : label} onClick={onClick} />;
  return (
    <Button icon={icon} class="primary" onClick={onClick}>
      {isCopied ? "Copied" : label}
    </Button>
  );
}

export async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Over plain HTTP from another machine, a browser offers only the older way.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("The browser refused to copy. Select the text, and copy it yourself.");
}
