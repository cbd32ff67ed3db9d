// What both SDKs do. The job is JSON in the first argument; what happened is printed as JSON.
import { execFileSync } from "node:child_process";

export const job = JSON.parse(process.argv[2]);
export const identity = { name: "skillgate-tests", version: "1" };
export const server = { command: job.program, args: job.serve };
export const httpOptions = { requestInit: { headers: { Authorization: `Bearer ${job.token}` } } };

const questions = [];
export function sayYes(request) {
  questions.push(request.params.message);
  return { action: "accept", content: { confirm: true } };
}

const names = (tools) => tools.map((tool) => tool.name);
let onChanged = () => {};
export const options = {
  capabilities: { elicitation: { form: {} } },
  listChanged: { tools: { onChanged: (error, tools) => onChanged(error, tools) } },
};

const scenarios = {
  async call(callTool) {
    return { result: await callTool(job.request) };
  },

  async revoke(callTool) {
    const notified = new Promise((resolve, reject) => {
      onChanged = (error, tools) => (error ? reject(error) : resolve(names(tools)));
    });
    execFileSync(job.program, job.revoke);
    return { toolsAfter: await notified, result: await callTool(job.request) };
  },

  async wait(callTool) {
    const limits = { timeout: job.timeout };
    const results = [await callTool(job.request, limits)];
    for (let run; (run = results.at(-1).structuredContent?.pending); ) {
      results.push(await callTool({ name: "wait_for_run", arguments: { run } }, limits));
    }
    return { results };
  },
};

export async function play(client, version, callTool) {
  try {
    // Listing first makes the SDK check each result against the tool's output schema.
    const tools = names((await client.listTools()).tools);
    const outcome = await scenarios[job.scenario](callTool);
    console.log(JSON.stringify({ version, tools, questions, ...outcome }));
  } finally {
    await client.close();
  }
}
