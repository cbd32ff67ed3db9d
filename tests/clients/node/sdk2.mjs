// Plays a scenario with the TypeScript SDK 2.x.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { httpOptions, identity, job, options, play, sayYes, server } from "./scenarios.mjs";

const client = new Client(identity, { ...options, versionNegotiation: { mode: job.mode } });
client.setRequestHandler("elicitation/create", sayYes);
const transport = job.url
  ? new StreamableHTTPClientTransport(new URL(job.url), httpOptions)
  : new StdioClientTransport(server);
await client.connect(transport);
await play(client, client.getNegotiatedProtocolVersion(), (request, limits) => client.callTool(request, limits));
