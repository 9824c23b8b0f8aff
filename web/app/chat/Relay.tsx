import { ClipboardCopy } from "lucide";
import { useLair } from "../client/context";
import type { Schemas } from "../client/types";
import { ActionButton } from "../ui/Button";
import { count } from "../ui/format";
import { Icon } from "../ui/Icon";
import { CopyButton } from "../ui/parts";
import { useDraft } from "../ui/storage";

/** A message that waits to be carried to a web chat, and the box for the chat's reply. */
export function Relay({ sessionId: id, message }: { sessionId: string; message: Schemas["RelayMessage"] }) {
  const { api } = useLair().client;
  const { number, parts = [], stands_alone } = message;
  // It stays after sending: if the reply is refused, the message still waits.
  const [text, setText] = useDraft(`${id}.relay.${number}`);
  const submit = () => api.post("/sessions/{id}/relay-reply", { id, body: { text } });
  return (
    <section class="request" aria-label="Relay">
      <h2>
        <Icon of={ClipboardCopy} /> Carry message {number} to {stands_alone ? "a new" : "the same"} chat
      </h2>
      {parts.length > 1 && <p class="muted">Send the parts in order. The chat answers after the last.</p>}
      {parts.map((part, index) => (
        <div key={part.file} class="relay-part">
          <CopyButton
            isPrimary
            text={part.text}
            label={parts.length > 1 ? `Copy part ${index + 1}` : "Copy message"}
          />
          <details>
            <summary class="muted">{count(part.text.length)} characters</summary>
            <pre class="step-text plain">{part.text}</pre>
          </details>
        </div>
      ))}
      <textarea
        aria-label="The chat's reply"
        placeholder="Paste the chat's reply here"
        rows={4}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="row">
        <ActionButton disabled={!text.trim()} action={submit}>
          Run the reply
        </ActionButton>
      </div>
    </section>
  );
}
