// A model that says what a test tells it to: a Chat Completions server on loopback.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** Part of a reply: text, a call, reasoning, or a gate at which the reply waits. */
export type Part = string | { name: string; arguments: object } | { reasoning: string } | Gate;
/** One reply, or a refusal. */
export type Step = Part | Part[] | { status: number; message: string };

export interface ModelRequest {
  model: string;
  messages: { role: string; content: unknown }[];
  authorization?: string;
}

export const call = (name: string, args: object = {}): Part => ({ name, arguments: args });

export class Gate {
  open = () => {};
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

export class Model {
  readonly requests: ModelRequest[] = [];
  /** Answers when the script has run out. Agents that work at once ask in no fixed order, and need this. */
  fallback: (request: ModelRequest) => Step = () => ({ status: 400, message: "The script has run out." });
  private readonly steps: Step[] = [];
  private readonly server = createServer((request, response) => this.answer(request, response));
  private calls = 0;

  static async start(): Promise<Model> {
    const model = new Model();
    await once(model.server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  /** The messages of the last request, as one text to search. */
  get heard(): string {
    return JSON.stringify(this.requests.at(-1)?.messages ?? []);
  }

  /** Each step answers one request. */
  script(...steps: Step[]): void {
    this.steps.push(...steps);
  }

  stop(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const finish = (status: number, body: object) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (incoming.url === "/v1/models") return finish(200, { data: [{ id: "small" }, { id: "large" }] });
    if (incoming.url !== "/v1/chat/completions") return finish(404, {});
    const request = {
      ...((await json(incoming)) as ModelRequest),
      authorization: incoming.headers.authorization,
    };
    this.requests.push(request);
    const step = this.steps.shift() ?? this.fallback(request);
    if (typeof step === "object" && "status" in step)
      return finish(step.status, { error: { message: step.message } });
    await this.stream([step].flat(), response);
  }

  private async stream(parts: Part[], response: ServerResponse): Promise<void> {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (choice: object, usage?: object) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\n`);
    let index = 0;
    for (const part of parts) {
      if (typeof part === "string") send({ delta: { content: part } });
      else if (part instanceof Gate) await part.opened;
      else if ("reasoning" in part) send({ delta: { reasoning_content: part.reasoning } });
      else {
        const named = { name: part.name, arguments: JSON.stringify(part.arguments) };
        send({
          delta: {
            tool_calls: [{ index: index++, id: `call_${++this.calls}`, type: "function", function: named }],
          },
        });
      }
    }
    send(
      { delta: {}, finish_reason: index ? "tool_calls" : "stop" },
      { prompt_tokens: 1000, completion_tokens: 200 },
    );
    response.end("data: [DONE]\n\n");
  }
}
