// The twin of chain.py for the TypeScript SDK: an unattended agent chains three scripts by file name over HTTP, and
// never sees a row. See docs/agents.md.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

// The SDK's default of one minute would give up on a script that takes longer.
const CALL_LIMITS = { timeout: 3_600_000 };

/** The text starts with a stable word, such as `not_approved` or `bad_input`. */
class Failed extends Error {}

async function call(client, name, parameters) {
  const result = await client.callTool({ name, arguments: parameters }, CALL_LIMITS);
  if (result.isError) {
    throw new Failed(result.content.map((part) => part.text).join(""));
  }
  return result.structuredContent;
}

async function fileNames(client) {
  const names = [];
  let page = 1;
  while (page) {
    const listing = await call(client, "list_files", { page });
    names.push(...listing.files.map((file) => file.name));
    page = listing.next_page;
  }
  return names.sort();
}

async function chain(client, category) {
  const steps = {
    csv_tools__merge: {},
    csv_tools__keep_rows: { column: "category", test: "is", value: category },
    spending_report__report: {},
  };
  let files = await fileNames(client);
  for (const [tool, parameters] of Object.entries(steps)) {
    const result = await call(client, tool, { inputs: files, ...parameters });
    console.log([result.summary, ...result.warnings].join("\n  warning: "));
    files = result.files;
  }
  console.log("The report is", ...files);
}

const { values, positionals } = parseArgs({
  options: { url: { type: "string" }, "token-file": { type: "string" } },
  allowPositionals: true,
});
if (!values.url || !values["token-file"] || positionals.length !== 1) {
  console.error("usage: node chain.mjs --url URL --token-file FILE CATEGORY");
  process.exit(2);
}

const headers = { Authorization: `Bearer ${readFileSync(values["token-file"], "utf8").trim()}` };
const client = new Client({ name: "chain", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(new URL(values.url), { requestInit: { headers } }));
try {
  await chain(client, positionals[0]);
} catch (error) {
  if (!(error instanceof Failed)) {
    throw error;
  }
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await client.close();
}
