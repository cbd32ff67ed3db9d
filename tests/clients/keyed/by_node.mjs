// Makes the requests of SKILL.md.
import { writeFileSync } from "node:fs";

const key = process.env.API_KEY;
const bearer = { Authorization: `Bearer ${key}` };
const requests = {
  bearer: ["https://api.test/echo", bearer],
  basic: ["https://api.test/echo", { Authorization: `Basic ${btoa(`me:${key}`)}` }],
  query: [`https://api.test/echo?key=${key}`],
  redirect: [`https://api.test/redirect?key=${key}`],
  other: ["https://other.test/echo", bearer],
};
for (const [name, [address, headers]] of Object.entries(requests)) {
  const answer = await fetch(address, { headers });
  if (!answer.ok) throw new Error(`${name}: ${answer.status}`);
  writeFileSync(`${process.env.CW_OUTPUT_DIR}/${name}.txt`, await answer.text());
}
console.log(JSON.stringify({ summary: "done" }));
