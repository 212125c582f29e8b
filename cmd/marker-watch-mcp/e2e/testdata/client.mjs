// Drives the server with the TypeScript SDK: node client.mjs URL TOKEN, or node client.mjs COMMAND ARG...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [first, ...rest] = process.argv.slice(2);
const transport = first.startsWith("http:")
  ? new StreamableHTTPClientTransport(new URL(first), { requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } } })
  : new StdioClientTransport({ command: first, args: rest });
const client = new Client({ name: "test", version: "1" });
await client.connect(transport);
// A busy client can read progress together with its reply, which the SDK reports.
client.onerror = (error) => /progress notification/.test(error) || console.error(error);
await client.listTools();
const call = async (name, args, options) => (await client.callTool({ name, arguments: args }, undefined, options)).structuredContent;

const { verdict } = await call("check_build", {});
let progressed = false;
const run = await call("make_hello", {}, { onprogress: () => (progressed = true) });
const cancel = new AbortController();
await call("await_build", {}, { signal: cancel.signal, onprogress: () => cancel.abort() }).catch(() => {});
const { code } = await call("await_build", { timeoutMs: 50 });
console.log(verdict, run.stdout_tail.trim(), progressed, code);
client.onerror = undefined;
await client.close();
