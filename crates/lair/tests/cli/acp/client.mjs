// Runs its arguments as an agent, takes two turns, loads the session again, and prints what it saw.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const [program, ...args] = process.argv.slice(2);
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const { promise: stuck, resolve: gotStuck } = deferred();
const seen = { asked: [], diffs: [], stops: [], loaded: 0 };

await client({ name: "test" })
  .onRequest(methods.client.session.requestPermission, ({ params }) => {
    seen.asked.push(params.toolCall.title);
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  })
  .onNotification(methods.client.session.update, ({ params: { update } }) => {
    if (update.sessionUpdate === "user_message_chunk") seen.loaded += 1;
    if (update.content?.[0]?.type === "diff" && !seen.loaded) seen.diffs.push(update.content[0].newText);
    if (update.sessionUpdate === "agent_message_chunk" && update.content.text.startsWith("S")) gotStuck();
  })
  .connectWith(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
    const { initialize, session } = methods.agent;
    const place = { cwd: process.cwd(), mcpServers: [] };
    await agent.request(initialize, { protocolVersion: PROTOCOL_VERSION });
    const { sessionId } = await agent.request(session.new, place);
    const prompt = (text) => agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] });

    seen.stops.push((await prompt("Touch a.")).stopReason);
    const second = prompt("Go on.");
    await stuck;
    await agent.notify(session.cancel, { sessionId });
    seen.stops.push((await second).stopReason);
    await agent.request(session.load, { sessionId, ...place });
  });

child.stdin.end();
console.log(JSON.stringify(seen));

function deferred() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}
