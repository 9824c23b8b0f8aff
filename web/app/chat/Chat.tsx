import { ArrowDown, Play, Redo2 } from "lucide";
import type { ComponentChildren } from "preact";
import { useConversation, useLair } from "../client/context";
import type { Conversation } from "../client/conversation";
import type { Image, Session } from "../client/types";
import { plural } from "../ui/format";
import { useAction, useFollow } from "../ui/hooks";
import { Eye, Icon, IconButton } from "../ui/Icon";
import { Callout } from "../ui/parts";
import { Composer } from "./Composer";
import { AgentPicker, ModelPicker } from "./pickers";
import { Relay } from "./Relay";
import { Request } from "./Request";
import { rewind } from "./rewind";
import { Transcript } from "./Transcript";
import "./chat.css";

interface Props {
  session: Session;
  /** What an empty conversation shows. */
  welcome?: ComponentChildren;
  /** In place of the pickers for agent and model. */
  pickers?: ComponentChildren;
  placeholder?: string;
  /** In place of `client.send`. */
  onSend?(text: string, images: Image[]): Promise<unknown>;
}

/** A session to work in: its transcript, what it waits for, and the message box. Give it the session's id as `key`. */
export function Chat({ session, welcome, pickers, placeholder = "Ask, or give a task", onSend }: Props) {
  const { id, state, workspace } = session;
  const { client } = useLair();
  const conversation = useConversation(id);
  const error = client.feed(id).error.value;
  const { ref, isAtEnd, toEnd } = useFollow<HTMLDivElement>();
  const { run } = useAction();
  const isIdle = state === "idle";
  const { items, queued, undone, request } = conversation;
  const isEmpty = isIdle && items.length + queued.length + undone.length === 0;
  const isLoaded = conversation.lastSeq >= session.last_seq;
  return (
    <div class="chat">
      <div ref={ref} class="chat-scroll">
        <section class="chat-column" aria-label="Conversation">
          {isEmpty && isLoaded && welcome}
          <Transcript conversation={conversation} workspace={workspace} isRunning={!isIdle} />
          {queued.map((message, index) => (
            <div key={index} class="said queued">
              <p class="plain">{message.text}</p>
              {!isIdle && <small>The agent reads this before its next step</small>}
            </div>
          ))}
          {error && <Callout tone="bad">{error}</Callout>}
          {isIdle ? (
            isLoaded && <Resting id={id} conversation={conversation} />
          ) : (
            <Busy id={id} conversation={conversation} />
          )}
          <span class="unseen" role="status">
            {
              {
                idle: "The agent is idle",
                running: "The agent is working",
                waiting: "The agent waits for you",
              }[state]
            }
          </span>
        </section>
      </div>
      <div class="chat-input">
        {!isAtEnd && <IconButton icon={ArrowDown} label="Go to the end" class="to-end" onClick={toEnd} />}
        <Composer
          draftKey={id}
          focusKey={request?.request_id ?? state}
          placeholder={isIdle ? placeholder : busyPlaceholder(conversation)}
          onSend={(text, images) => {
            toEnd();
            // Whoever writes here while a question is open means to answer it.
            if (!isIdle && request?.kind === "question" && images.length === 0) {
              const body = { request_id: request.request_id, answer: { kind: "text", text } as const };
              return client.api.post("/sessions/{id}/answers", { id, body });
            }
            return onSend?.(text, images) ?? client.send(id, text, images);
          }}
          onStop={isIdle ? undefined : () => run(() => client.api.post("/sessions/{id}/cancel", { id }))}
        >
          {pickers ?? <Pickers session={session} conversation={conversation} />}
        </Composer>
      </div>
    </div>
  );
}

function busyPlaceholder({ request, relay }: Conversation): string {
  if (request) return request.kind === "question" ? "Answer the question" : "Leave a message for afterwards";
  return relay ? "Add words of your own to the next message" : "Add to the task while it runs";
}

type Part = { id: string; conversation: Conversation };

function Busy({ id, conversation }: Part) {
  const { request, relay, retry, draft } = conversation;
  if (request)
    return <Request key={request.request_id} sessionId={id} request={request} conversation={conversation} />;
  if (relay) return <Relay key={relay.number} sessionId={id} message={relay} />;
  return (
    <p class="working">
      <Eye isAwake /> {retry && !draft.text ? retry : "Working"}
    </p>
  );
}

/** The ways on from a session in which nothing runs. */
function Resting({ id, conversation: { undone, isUnfinished } }: Part) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  return (
    <>
      {isUnfinished && (
        <div class="row">
          <button
            type="button"
            class="button"
            disabled={isBusy}
            onClick={() => run(() => api.post("/sessions/{id}/continue", { id }))}
          >
            <Icon of={Play} /> Continue
          </button>
        </div>
      )}
      {undone.length > 0 && (
        <p class="rule">
          {plural(undone.length, "turn")} undone
          <button
            type="button"
            class="button"
            disabled={isBusy}
            onClick={() => run(() => rewind(api, id, "redo"))}
          >
            <Icon of={Redo2} /> Redo
          </button>
        </p>
      )}
    </>
  );
}

function Pickers({ session, conversation: { context } }: { session: Session; conversation: Conversation }) {
  const { id, workspace, state } = session;
  const { api, me } = useLair().client;
  const { run } = useAction();
  const change = (body: { agent?: string; model?: string }) => api.patch("/sessions/{id}", { id, body });
  return (
    <>
      <AgentPicker
        workspace={workspace}
        value={session.agent ?? context?.agent ?? ""}
        disabled={state !== "idle"}
        onPick={(agent) => run(() => change({ agent }))}
      />
      <ModelPicker
        value={session.model ?? context?.model ?? me.default_model}
        disabled={state !== "idle"}
        onPick={(model) => change({ model })}
      />
    </>
  );
}
