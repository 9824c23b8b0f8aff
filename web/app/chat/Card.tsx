import { Ban, Check, ChevronRight, CircleAlert, type IconNode, Pause } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { firstLine } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Spinner } from "../ui/parts";

export type Status = "running" | "waiting" | "done" | "failed" | "denied";

interface Props {
  icon: IconNode;
  verb: string;
  object?: string;
  status?: Status;
  /** Whether the card is open, until the user opens or closes it. */
  isOpen?: boolean;
  /** Figures and buttons, at the end of the heading. */
  extra?: ComponentChildren;
  children?: ComponentChildren;
}

/** One step of a transcript: a line that opens. What is inside is not drawn until then. */
export function Card({ icon, verb, object, status, isOpen: isOpenAtFirst = false, extra, children }: Props) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = Boolean(children) && (choice ?? isOpenAtFirst);
  return (
    <article class="step" aria-label={`${verb} ${object?.slice(0, 200) ?? ""}`}>
      <header>
        <button
          type="button"
          class="step-toggle"
          aria-expanded={isOpen}
          disabled={!children}
          onClick={() => setChoice(!isOpen)}
        >
          <Icon of={ChevronRight} class="chevron" />
          <Icon of={icon} />
          <b class="clip">{verb}</b> <code class="clip">{firstLine(object?.slice(0, 200) ?? "")}</code>
        </button>
        {extra}
        {status && <StatusMark status={status} />}
      </header>
      {isOpen && <div class="step-body">{children}</div>}
    </article>
  );
}

const MARKS = {
  waiting: [Pause, "warn", "Waiting"],
  done: [Check, "good", "Done"],
  failed: [CircleAlert, "bad", "Failed"],
  denied: [Ban, "bad", "Denied"],
} as const;

function StatusMark({ status }: { status: Status }) {
  if (status === "running") return <Spinner label="Running" />;
  const [icon, tone, label] = MARKS[status];
  return (
    <span class="step-mark" role="img" aria-label={label} title={label}>
      <Icon of={icon} class={tone} />
    </span>
  );
}
