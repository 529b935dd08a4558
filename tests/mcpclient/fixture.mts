// A server with what the MCP conformance suite asks for, on Streamable HTTP at a free
// port of loopback. It prints its address. Every request needs the token in FIXTURE_TOKEN.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";

type Extra = RequestHandlerExtra<mcp.ServerRequest, mcp.ServerNotification>;
type Fields = mcp.ElicitRequestFormParams["requestedSchema"]["properties"];

const bytes: string = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1, 2, 3]).toString("base64");
const text = (words: string): mcp.TextContent => ({ type: "text", text: words });
const image: mcp.ImageContent = { type: "image", data: bytes, mimeType: "image/png" };
const embedded = (uri: string): mcp.EmbeddedResource => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "embedded" } });
const choices = (...values: string[]) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

async function elicit(extra: Extra, properties: Fields): Promise<mcp.ContentBlock[]> {
  const params = { message: "Fill this in.", requestedSchema: { type: "object" as const, properties } };
  return [text(JSON.stringify(await extra.sendRequest({ method: "elicitation/create", params }, mcp.ElicitResultSchema)))];
}

async function inThreeSteps(extra: Extra, step: (done: number) => mcp.ServerNotification): Promise<mcp.ContentBlock[]> {
  for (const done of [0, 50, 100]) {
    await extra.sendNotification(step(done));
    await sleep(20);
  }
  return [text("done")];
}

const tools: Record<string, (extra: Extra) => mcp.ContentBlock[] | Promise<mcp.ContentBlock[]>> = {
  test_simple_text: () => [text("plain")],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: "audio", data: bytes, mimeType: "audio/wav" }],
  test_embedded_resource: () => [embedded("test://embedded-resource")],
  test_multiple_content_types: () => [text("mixed"), image, embedded("test://mixed-content-resource")],
  test_error_handling: () => [text("it failed")],
  test_tool_with_logging: (extra) => inThreeSteps(extra, (done) => ({ method: "notifications/message", params: { level: "info", data: `${done}%` } })),
  test_tool_with_progress: (extra) =>
    inThreeSteps(extra, (progress) => ({ method: "notifications/progress", params: { progressToken: extra._meta?.progressToken ?? 0, progress, total: 100 } })),
  test_sampling: async (extra) => {
    const params = { messages: [{ role: "user" as const, content: text("Say something.") }], maxTokens: 100 };
    return [text(JSON.stringify(await extra.sendRequest({ method: "sampling/createMessage", params }, mcp.CreateMessageResultSchema)))];
  },
  test_elicitation: (extra) => elicit(extra, { username: { type: "string" }, email: { type: "string" } }),
  test_elicitation_sep1034_defaults: (extra) =>
    elicit(extra, {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  test_elicitation_sep1330_enums: (extra) =>
    elicit(extra, {
      untitledSingle: { type: "string", enum: ["option1", "option2"] },
      titledSingle: { type: "string", oneOf: choices("value1", "value2") },
      legacyEnum: { type: "string", enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
      untitledMulti: { type: "array", items: { type: "string", enum: ["option1", "option2"] } },
      titledMulti: { type: "array", items: { anyOf: choices("value1", "value2") } },
    }),
};

const prompts: Record<string, (given: Record<string, string>) => mcp.ContentBlock> = {
  test_simple_prompt: () => text("plain"),
  test_prompt_with_arguments: (given) => text(`${given.arg1} and ${given.arg2}`),
  test_prompt_with_embedded_resource: (given) => embedded(given.resourceUri),
  test_prompt_with_image: () => image,
};

function newServer(): Server {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: "fixture", version: "1" }, { capabilities });
  const described = (name: string) => ({ name, description: `The fixture ${name}.` });
  server.setRequestHandler(mcp.ListToolsRequestSchema, () => ({
    tools: Object.keys(tools).map((name) => ({ ...described(name), inputSchema: { type: "object" as const } })),
  }));
  server.setRequestHandler(mcp.CallToolRequestSchema, async ({ params }, extra) => ({
    content: await tools[params.name](extra),
    isError: params.name === "test_error_handling",
  }));
  server.setRequestHandler(mcp.ListPromptsRequestSchema, () => ({ prompts: Object.keys(prompts).map(described) }));
  server.setRequestHandler(mcp.GetPromptRequestSchema, ({ params }) => ({
    messages: [{ role: "user", content: prompts[params.name](params.arguments ?? {}) }],
  }));
  server.setRequestHandler(mcp.ListResourcesRequestSchema, () => ({ resources: [{ ...described("static-text"), uri: "test://static-text" }] }));
  server.setRequestHandler(mcp.ReadResourceRequestSchema, ({ params: { uri } }) => ({
    contents: [uri.endsWith("binary") ? { uri, mimeType: "image/png", blob: bytes } : { uri, mimeType: "text/plain", text: `This is ${uri}.` }],
  }));
  server.setRequestHandler(mcp.SubscribeRequestSchema, () => ({}));
  server.setRequestHandler(mcp.UnsubscribeRequestSchema, () => ({}));
  server.setRequestHandler(mcp.CompleteRequestSchema, () => ({ completion: { values: [] } }));
  return server;
}

const sessions = new Map<string, StreamableHTTPServerTransport>();

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.headers.authorization !== `Bearer ${process.env.FIXTURE_TOKEN}`) {
    response.writeHead(401).end();
    return;
  }
  let transport = sessions.get(String(request.headers["mcp-session-id"]));
  if (transport === undefined) {
    const started: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id: string) => void sessions.set(id, started),
    });
    await newServer().connect(started);
    transport = started;
  }
  await transport.handleRequest(request, response);
}

const listener = createServer(serve).listen(0, "127.0.0.1", () => {
  console.error(`Serving MCP at http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`);
});
process.on("SIGTERM", () => process.exit(0));
