// Holds a chat through the `agents` transport, wired to its socket as `useAgentChat` wires it, and prints it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { WebSocketChatTransport } from "agents/chat/transport";
import { asSchema, readUIMessageStream, uiMessageChunkSchema, validateUIMessages } from "ai";

const [host, token] = process.argv.slice(2);
const made = await fetch(`http://${host}/chats`, { method: "POST", headers: { authorization: `Bearer ${token}` } });
const chatId = (await made.json()).result.id;
const url = (scheme, rest = "") => `${scheme}://${host}/agents/classmate-agent/${chatId}${rest}?_clerk_session_token=${token}`;

async function connect() {
  const socket = new WebSocket(url("ws"));
  const transport = new WebSocketChatTransport({ agent: socket });
  socket.addEventListener("message", ({ data }) => {
    const frame = JSON.parse(data);
    assert.notEqual(frame.type, "cf_agent_error", data);
    if (frame.type === "cf_agent_stream_resuming") transport.handleStreamResuming(frame);
    if (frame.type === "cf_agent_stream_resume_none") transport.handleStreamResumeNone(frame);
    if (frame.type === "cf_agent_chat_messages") socket.dispatchEvent(new CustomEvent("history", { detail: frame.messages }));
  });
  await once(socket, "open");
  return transport;
}

async function read(chunks, message, isEnough = () => false) {
  const check = async (chunk, next) => {
    assert.ok((await asSchema(uiMessageChunkSchema).validate(chunk)).success, JSON.stringify(chunk));
    next.enqueue(chunk);
  };
  const stream = chunks.pipeThrough(new TransformStream({ transform: check }));
  for await (message of readUIMessageStream({ message, stream, terminateOnError: true })) {
    if (isEnough(message)) break;
  }
  return message;
}

let transport = await connect();
const say = (text) => {
  const messages = [{ id: text, role: "user", parts: [{ type: "text", text }] }];
  return transport.sendMessages({ chatId, messages, trigger: "submit-message" });
};
const shown = ({ parts }) => parts.map((part) => part.text ?? part.state).filter(Boolean);

// The first answer comes before the client has ever asked to resume a stream, and the second after.
let message = await read(await say("Delete it."));
for (const approved of [false, true]) {
  const { toolCallId } = message.parts.findLast((part) => part.state === "approval-requested");
  transport.agent.send(JSON.stringify({ type: "cf_agent_tool_approval", toolCallId, approved, autoContinue: true }));
  transport.expectToolContinuation();
  message = await read(await transport.reconnectToStream({ chatId }), message);
}
const stored = await (await fetch(url("http", "/get-messages"))).json();
await validateUIMessages({ messages: stored });
const newer = await (await fetch(`${url("http", "/get-messages")}&approvals=request`)).json();
assert.deepEqual(shown(newer[1]), shown(message));

// Without that option the route cannot know a newer client, so a reloaded page gets its form when it asks to resume.
transport = await connect();
const sent = once(transport.agent, "history");
await transport.reconnectToStream({ chatId });
const [{ detail: messages }] = await sent;
await validateUIMessages({ messages });
assert.deepEqual(shown(messages[1]), shown(message));

const hasWords = (message) => shown(message).join("") === "Half";
await read(await say("Talk."), undefined, hasWords);
transport = await connect();
const resumed = await read(await transport.reconnectToStream({ chatId }), undefined, hasWords);

console.log(JSON.stringify([shown(message), shown(resumed)]));
process.exit(0);
