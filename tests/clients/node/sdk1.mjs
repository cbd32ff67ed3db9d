// Plays a scenario with the TypeScript SDK 1.x.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { identity, options, play, sayYes, server } from "./scenarios.mjs";

const client = new Client(identity, options);
client.setRequestHandler(ElicitRequestSchema, sayYes);
const transport = new StdioClientTransport(server);
let version;
transport.setProtocolVersion = (agreed) => (version = agreed);
await client.connect(transport);
await play(client, version, (request, limits) => client.callTool(request, undefined, limits));
