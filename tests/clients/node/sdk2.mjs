// Plays a scenario with the TypeScript SDK 2.x.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { identity, job, options, play, sayYes, server } from "./scenarios.mjs";

const client = new Client(identity, { ...options, versionNegotiation: { mode: job.mode } });
client.setRequestHandler("elicitation/create", sayYes);
await client.connect(new StdioClientTransport(server));
await play(client, client.getNegotiatedProtocolVersion(), (request, limits) => client.callTool(request, limits));
