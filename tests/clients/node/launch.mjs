// Usage: launch.mjs FOLDER USER_CONFIG. Prints how a host starts an unpacked bundle, as the mcpb library works it out.
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, userConfig] = process.argv.slice(2);
const launch = await getMcpConfigForManifest({
  manifest: JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8")),
  extensionPath,
  systemDirs: {},
  userConfig: JSON.parse(userConfig),
  pathSeparator: sep,
});
console.log(JSON.stringify(launch ?? null));
