// An MCP server on stdio with one tool, which greets.

import { createInterface } from "node:readline";

const tool = {
  name: "greet",
  description: "Greets someone",
  inputSchema: { type: "object", properties: { who: { type: "string" } } },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const results = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "greeter", version: "1" },
    },
    "tools/list": { tools: [tool] },
    "tools/call": { content: [{ type: "text", text: `Hello, ${params?.arguments?.who}` }] },
  };
  const result = new Map(Object.entries(results)).get(method);
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
