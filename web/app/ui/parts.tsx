// The small pieces that pages are made of.

import { Check, CircleAlert, Copy, type IconNode, Info, Search, TriangleAlert } from "lucide";
import { type ComponentChildren, cloneElement, type VNode } from "preact";
import { useId, useState } from "preact/hooks";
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

const TONES = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Callout({ tone, children }: Children & { tone: keyof typeof TONES }) {
  return (
    <div class={`callout ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon of={TONES[tone]} />
      <div>{children}</div>
    </div>
  );
}

export function Badge({ tone, children }: Children & { tone?: "good" | "warn" | "bad" | "accent" }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Spinner({ label }: { label: string }) {
  return <span class="spinner" role="img" aria-label={label} />;
}

/** What `useLoad` gave: a spinner, the error with a way to try again, or the data. */
export function Loaded<T>({ from, children }: { from: Loading<T>; children(data: T): ComponentChildren }) {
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
      {from.error}{" "}
      <button type="button" class="link" onClick={from.reload}>
        Try again
      </button>
    </Callout>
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

interface ChoiceProps<Value> {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

/** Radio buttons, side by side. */
export function Choice<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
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
    <button type="button" class="button primary" onClick={onClick}>
      <Icon of={icon} />
      {isCopied ? "Copied" : label}
    </button>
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
