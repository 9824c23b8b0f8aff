import { ArrowDown, Play, Redo2 } from "lucide";
import type { ComponentChildren } from "preact";
import { useConversation, useLair } from "../client/context";
import { type Conversation, isUnfinished } from "../client/conversation";
import type { Message, Session } from "../client/types";
import { Button } from "../ui/Button";
import { plural } from "../ui/format";
import { useAction, useFollow } from "../ui/hooks";
import { Eye, IconButton } from "../ui/Icon";
import { Callout } from "../ui/parts";
import { Composer } from "./Composer";
import { runCommand } from "./commands";
import { redo } from "./history/undo";
import { AcceptPlan } from "./mode/AcceptPlan";
import { Effort, ModeSwitch, PLANNING_PLACEHOLDER } from "./mode/ModeSwitch";
import { useMode } from "./mode/useMode";
import { AgentPicker, SessionModelPicker } from "./pickers";
import { Relay } from "./Relay";
import { Request } from "./Request";
import { commentsOf, sendWithComments } from "./review/comments";
import { PendingComments } from "./review/PendingComments";
import { Transcript } from "./Transcript";
import "./chat.css";

const ANNOUNCEMENTS = {
  idle: "The agent is idle",
  running: "The agent is working",
  waiting: "The agent waits for you",
};

interface Props {
  session: Session;
  /** What an empty conversation shows. */
  welcome?: ComponentChildren;
  /** This is shown in place of the pickers. A chat that has it offers no planning and no going back. */
  pickers?: ComponentChildren;
  placeholder?: string;
  /** This is called in place of `client.send`. A chat that has it offers no slash commands. */
  onSend?(message: Message): Promise<unknown>;
}

/** A session to work in: its transcript, what it waits for, and the message box. Give it the session's id as `key`. */
export function Chat({ session, welcome, pickers, placeholder = "Ask, or give a task", onSend }: Props) {
  const { id, state, workspace, unread } = session;
  const { client } = useLair();
  const conversation = useConversation(id);
  const error = client.feed(id).error.value;
  const { ref, isAtEnd, toEnd } = useFollow<HTMLDivElement>();
  const { run } = useAction();
  const isIdle = state === "idle";
  const { items, undone, isLoaded } = conversation;
  const wait = isIdle ? undefined : conversation.waiting?.wait;
  const request = wait?.type === "request" ? wait : undefined;
  const isEmpty = isIdle && items.length + unread.length + undone === 0;
  const mayContinue = unread.length > 0 || isUnfinished(conversation);
  const hasPlan = items.findLast((item) => item.kind === "ending")?.is_plan;
  const hasControls = pickers === undefined;
  const mode = useMode(session, hasControls);
  const idlePlaceholder = mode.isPlanning ? PLANNING_PLACEHOLDER : placeholder;

  async function submit(message: Message) {
    toEnd();
    await mode.switched();
    const isAsked = request?.question.kind === "question";
    if (!onSend && (await runCommand(client, id, message, isAsked))) return void mode.reload();
    // Whoever writes here while a question is open means to answer it.
    if (isAsked && message.images.length === 0 && message.text.trim()) {
      const body = { request_id: request.request_id, answer: { kind: "text", text: message.text } as const };
      return client.api.post("/sessions/{id}/answers", { id, body });
    }
    const send = onSend ?? ((message: Message) => client.send(id, message));
    return sendWithComments(id, message.text, (text) => send({ ...message, text }));
  }

  return (
    <div class="chat">
      <div ref={ref} class="chat-scroll">
        <section class="chat-column" aria-label="Conversation">
          {isEmpty && isLoaded && welcome}
          <Transcript
            conversation={conversation}
            workspace={workspace}
            isRunning={!isIdle}
            sessionId={hasControls ? id : undefined}
          />
          {unread.map((message) => (
            <div key={message.id} class="said queued">
              <p class="plain">{message.text}</p>
              <small>The agent reads this {isIdle ? "when you continue" : "before its next step"}</small>
            </div>
          ))}
          {error && <Callout tone="bad">{error}</Callout>}
          {isIdle && mode.isPlanning && !mayContinue && hasPlan && <AcceptPlan id={id} />}
          {isIdle ? (
            isLoaded && <Resting id={id} undone={undone} mayContinue={mayContinue} />
          ) : (
            <Busy id={id} conversation={conversation} />
          )}
          <span class="unseen" role="status">
            {ANNOUNCEMENTS[state]}
          </span>
        </section>
      </div>
      <div class="chat-input">
        {!isAtEnd && <IconButton icon={ArrowDown} label="Go to the end" class="to-end" onClick={toEnd} />}
        <Composer
          draftKey={id}
          focusKey={request?.request_id ?? state}
          placeholder={isIdle ? idlePlaceholder : busyPlaceholder(conversation)}
          listCommands={onSend ? undefined : () => client.api.get("/sessions/{id}/commands", { id })}
          onSend={submit}
          enclosed={commentsOf(id).value.length > 0 && <PendingComments sessionId={id} />}
          // While the agent waits, Shift+Tab is the way to the buttons above.
          onSwitchMode={hasControls && !wait ? () => mode.setPlanning(!mode.isPlanning) : undefined}
          onStop={isIdle ? undefined : () => run(() => client.api.post("/sessions/{id}/cancel", { id }))}
        >
          {hasControls && <ModeSwitch isPlanning={mode.isPlanning} onChange={mode.setPlanning} />}
          {hasControls ? <Pickers session={session} /> : pickers}
          {mode.effort && <Effort level={mode.effort} />}
        </Composer>
      </div>
    </div>
  );
}

function busyPlaceholder({ waiting }: Conversation): string {
  const wait = waiting?.wait;
  if (!wait) return "Add to the task while it runs";
  if (wait.type === "relay") return "Add words of your own to the next message";
  return wait.question.kind === "question" ? "Answer the question" : "Leave a message for afterwards";
}

function Busy({ id, conversation }: { id: string; conversation: Conversation }) {
  const { waiting, retry, retryIn, draft } = conversation;
  const wait = waiting?.wait;
  if (wait?.type === "relay") return <Relay key={wait.number} sessionId={id} message={wait} />;
  if (wait) {
    const { action, needs_operator } = waiting;
    return (
      <Request
        key={wait.request_id}
        sessionId={id}
        request={wait}
        action={action}
        needsOperator={needs_operator}
      />
    );
  }
  return (
    <p class="working">
      <Eye isAwake /> {retry && !draft.text ? retry : "Working"}
      {retryIn > 0 && <span role="timer">Trying again in {retryIn} s</span>}
    </p>
  );
}

/** The buttons that an idle session offers, such as to continue or to redo. */
function Resting({ id, undone, mayContinue }: { id: string; undone: number; mayContinue: boolean }) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  return (
    <>
      {mayContinue && (
        <div class="row">
          <Button
            icon={Play}
            disabled={isBusy}
            onClick={() => run(() => api.post("/sessions/{id}/continue", { id }))}
          >
            Continue
          </Button>
        </div>
      )}
      {undone > 0 && (
        <p class="rule">
          {plural(undone, "turn")} undone
          <Button icon={Redo2} disabled={isBusy} onClick={() => run(() => redo(api, id))}>
            Redo
          </Button>
        </p>
      )}
    </>
  );
}

/** A choice during a turn holds from the next one. */
function Pickers({ session }: { session: Session }) {
  const { id, workspace } = session;
  const { api } = useLair().client;
  const { run } = useAction();
  const onPick = (agent: string) => run(() => api.patch("/sessions/{id}", { id, body: { agent } }));
  return (
    <>
      <AgentPicker workspace={workspace} value={session.agent ?? ""} onPick={onPick} />
      <SessionModelPicker session={session} />
    </>
  );
}
