// Plays a scenario with the TypeScript SDK 1.x.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { httpOptions, identity, job, options, play, sayYes, server } from "./scenarios.mjs";

const client = new Client(identity, options);
client.setRequestHandler(ElicitRequestSchema, sayYes);
const transport = job.url
  ? new StreamableHTTPClientTransport(new URL(job.url), httpOptions)
  : new StdioClientTransport(server);
// The SDK tells only a transport which version was agreed, and the one for stdio does not keep it.
transport.setProtocolVersion ??= (agreed) => (transport.protocolVersion = agreed);
await client.connect(transport);
await play(client, transport.protocolVersion, (request, limits) => client.callTool(request, undefined, limits));
