// Holds a conversation as `useChat` would, and prints it. The transport checks each chunk against its schema.
import assert from "node:assert/strict";
import {
  AbstractChat,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  validateUIMessages,
} from "ai";

const [host, token] = process.argv.slice(2);
const api = `http://${host}/api/chat`;
const headers = { authorization: `Bearer ${token}` };

const state = {
  status: "ready",
  messages: [],
  pushMessage: (message) => state.messages.push(structuredClone(message)),
  replaceMessage: (index, message) => (state.messages[index] = structuredClone(message)),
  snapshot: (value) => structuredClone(value),
};
let finished;
const chat = new (class extends AbstractChat {})({
  state,
  transport: new DefaultChatTransport({ api, headers }),
  sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  onFinish: () => finished?.(),
  onError: (error) => {
    console.error(error);
    process.exit(1);
  },
});
const waiting = (wanted) => chat.lastMessage.parts.find((part) => part.state === wanted);

await chat.sendMessage({ text: "Write." });
await chat.resumeStream();
for (const approved of [true, false]) {
  const next = new Promise((resolve) => (finished = resolve));
  await chat.addToolApprovalResponse({ id: waiting("approval-requested").approval.id, approved });
  await next;
}
await chat.addToolOutput({ tool: "ask_user", toolCallId: waiting("input-available").toolCallId, output: "Blue." });
await chat.sendMessage();
await chat.sendMessage({ text: "Thanks." });
await chat.regenerate();
await chat.resumeStream();

const stored = await (await fetch(`${api}/${chat.id}/messages`, { headers })).json();
await validateUIMessages({ messages: stored });
const comparable = (messages) =>
  messages.map(({ id, parts }) => [id, parts.map(({ type, state, text, input, output }) => [type, state, text, input, output])]);
assert.deepEqual(comparable(stored), comparable(chat.messages));
console.log(JSON.stringify(stored.map(({ parts }) => parts.map((part) => part.text ?? part.state).filter(Boolean))));
