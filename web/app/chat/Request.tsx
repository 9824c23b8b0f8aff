// What a turn waits for: an answer, or an approval.

import { MessageCircleQuestionMark, ShieldAlert } from "lucide";
import { useLair } from "../client/context";
import type { Action, Answer, Schemas } from "../client/types";
import { Button } from "../ui/Button";
import { useIsNew } from "../ui/clicks";
import { visible } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { useDraft } from "../ui/storage";
import { Terminal } from "../ui/Terminal";
import { Arguments, Values } from "./Call";
import { onEnter } from "./Composer";
import { need, toolName } from "./calls";

interface Props {
  sessionId: string;
  request: Extract<Schemas["Wait"], { type: "request" }>;
  /** What would run, which may be a subagent's call. */
  action?: Action | null;
  needsOperator: boolean;
}

interface Answering {
  isBusy: boolean;
  /** Whether it is a subagent that asks. */
  isDelegated: boolean;
  answer(answer: Answer): void;
}

export function Request({ sessionId: id, request, action, needsOperator }: Props) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  // It may take the place of the request that the user has just answered.
  const isNew = useIsNew();
  const { request_id, subagent_call, question } = request;
  const answering: Answering = {
    isBusy: isBusy || isNew,
    isDelegated: Boolean(subagent_call),
    answer: (answer) => run(() => api.post("/sessions/{id}/answers", { id, body: { request_id, answer } })),
  };
  if (question.kind === "question") {
    return (
      <Question {...answering} id={request_id} question={question.question} context={question.context} />
    );
  }
  return action ? (
    <Approval
      {...answering}
      id={request_id}
      action={action}
      question={question}
      needsOperator={needsOperator}
    />
  ) : null;
}

function Question(props: Answering & { id: string; question: string; context?: string | null }) {
  const { isBusy, answer } = props;
  const [text, setText] = useDraft(props.id);
  const submit = () => text.trim() && answer({ kind: "text", text });
  const question = props.question.replace(/ \(yes\/no\)$/, "");
  const isYesOrNo = question !== props.question;
  const reply = (label: string, style?: string) => (
    <Button class={style} disabled={isBusy} onClick={() => answer({ kind: "text", text: label })}>
      {label}
    </Button>
  );
  return (
    <section class="request" aria-label="Question">
      <h2>
        <Icon of={MessageCircleQuestionMark} /> {props.isDelegated ? "A subagent asks" : "The agent asks"}
      </h2>
      <Markdown text={question} />
      {props.context && (
        <p class={isYesOrNo ? "request-call request-terms plain" : "muted plain"}>{visible(props.context)}</p>
      )}
      <textarea
        aria-label="Your answer"
        placeholder={isYesOrNo ? "Or say what should change" : "Your answer"}
        rows={2}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onEnter(submit)}
      />
      <div class="row">
        {isYesOrNo && !text.trim() ? (
          <>
            {reply("Yes", "primary")}
            {reply("No")}
          </>
        ) : (
          <>
            <Button class="primary" disabled={isBusy || !text.trim()} onClick={submit}>
              Answer
            </Button>
            <Button disabled={isBusy} onClick={() => answer({ kind: "deny" })}>
              Skip
            </Button>
          </>
        )}
      </div>
    </section>
  );
}

function Approval(
  props: Answering & {
    id: string;
    action: Action;
    needsOperator: boolean;
    question: Extract<Schemas["Question"], { kind: "approval" }>;
  },
) {
  const { action, isBusy, answer } = props;
  const { permissions, covers, is_mid_call: isMidCall } = props.question;
  const { isOperator } = useLair().client;
  const [reason, setReason] = useDraft(`reason.${props.id}`);
  const mayApprove = isOperator || !props.needsOperator;
  const deny = () => answer({ kind: "deny", reason: reason.trim() || undefined });
  const allow = (remember: "once" | "session" | "always", label: string) => (
    <Button
      class={remember === "once" ? "primary" : ""}
      disabled={isBusy}
      onClick={() => answer({ kind: "approve", remember })}
    >
      {label}
    </Button>
  );
  const denyButton = (
    <Button disabled={isBusy} onClick={deny}>
      Deny
    </Button>
  );
  return (
    <section class="request" aria-label="Approval">
      <h2>
        <Icon of={ShieldAlert} /> {props.isDelegated ? "A subagent needs" : "This needs"}{" "}
        {visible(permissions.map(need).join(" and "))}
      </h2>
      <div class="request-call">
        <Requested {...action} />
      </div>
      {isMidCall && (
        <p>It is running already, and waits for your answer. If you deny, it goes on without this.</p>
      )}
      {mayApprove && covers && <p class="muted">{visible(covers)}</p>}
      {!mayApprove && <p class="muted">Only this server's operator can allow that.</p>}
      <div class="row">
        {mayApprove && allow("once", "Allow once")}
        {mayApprove && allow("session", "Allow for this session")}
        {isOperator && allow("always", "Always in this folder")}
        {isMidCall && denyButton}
      </div>
      {/* A running call has no way to hear a reason. */}
      {!isMidCall && (
        <div class="row">
          <input
            class="grow"
            aria-label="Reason for denying"
            placeholder="Or say what to do instead"
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
            onKeyDown={onEnter(deny)}
          />
          {denyButton}
        </div>
      )}
    </section>
  );
}

function Requested({ call, description: { kind, verb, subject, markdown } }: Action) {
  if (kind === "execute") return <Terminal command={visible(subject)} text="" />;
  if (kind === "record") {
    return (
      <>
        <b class="step-text plain">{visible(`${verb} ${subject}`)}</b>
        {markdown && <Values markdown={visible(markdown)} />}
      </>
    );
  }
  return (
    <>
      <b class="step-text">{visible(toolName(verb))}</b>
      <Arguments call={call} />
    </>
  );
}
