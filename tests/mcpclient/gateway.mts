// Uses the reference servers through one proxy, with the official TypeScript SDK.
//
// usage: gateway.mts URL DIRECTORY

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";

const [url, directory]: string[] = process.argv.slice(2);
const client = new Client({ name: "desk", version: "1" }, { capabilities: { elicitation: {}, sampling: {}, tasks: {} } });
const questions: string[] = [];
let approve = false;
client.setRequestHandler(mcp.ElicitRequestSchema, ({ params }): mcp.ElicitResult => {
  questions.push(params.message);
  return { action: "accept", content: { approve } };
});
client.setRequestHandler(mcp.CreateMessageRequestSchema, (): mcp.CreateMessageResult => ({ model: "none", role: "assistant", content: { type: "text", text: "sampled" } }));
const transport = new StreamableHTTPClientTransport(new URL(url));
await client.connect(transport);

async function call(name: string, given: Record<string, unknown>, fails: boolean = false): Promise<string> {
  const result = await client.callTool({ name, arguments: given });
  assert.equal(result.isError ?? false, fails, JSON.stringify(result));
  return JSON.stringify(result.content);
}

const names: string[] = (await client.listTools()).tools.map((tool) => tool.name);
assert(["files__write_file", "memory__read_graph", "everything__echo"].every((name) => names.includes(name)), String(names));
assert(!names.includes("everything__get-env"));

// What is not a call finds its server too.
assert.match(JSON.stringify(await client.getPrompt({ name: "everything__simple-prompt" })), /simple prompt/);
assert.equal((await client.readResource({ uri: "demo://resource/dynamic/text/1" })).contents.length, 1);
assert.match(await call("everything__trigger-sampling-request", { prompt: "hello" }), /sampled/);
assert.match(await call("everything__get-tiny-image", {}), /iVBOR/);
let steps = 0;
await client.callTool({ name: "everything__trigger-long-running-operation", arguments: { duration: 0.2, steps: 2 } }, undefined, { onprogress: () => steps++ });
assert(steps > 0);

// A destructive tool asks the user.
const write = { path: "plan.txt", content: "go" };
assert.match(await call("files__write_file", write, true), /declined/);
assert(!existsSync(`${directory}/plan.txt`));
approve = true;
await call("files__write_file", write);
assert.equal(readFileSync(`${directory}/plan.txt`, "utf8"), "go");
assert.match(questions[1], /files\/write_file.*plan\.txt/s);

const research = { name: "everything__simulate-research-query", arguments: { topic: "tides" } };
async function runTask(): Promise<string> {
  let last = "";
  for await (const message of client.experimental.tasks.callToolStream(research)) {
    last = message.type === "error" ? message.error.message : message.type;
  }
  return last;
}
assert.equal(await runTask(), "result");

// One rule spans the servers.
await call("everything__echo", { message: "before" });
await call("memory__read_graph", {});
assert.match(await call("everything__echo", { message: "after" }, true), /NothingLeaves/);
assert.match(await runTask(), /NothingLeaves/);

await transport.terminateSession();
await client.close();
console.log("done");
