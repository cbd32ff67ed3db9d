// Holds a Node at the end of its start-up, until a call comes. Node then loads the script as it always does.
"use strict";

if (process.env.SKILLGATE_HELD) {
  const fs = require("fs");
  const path = require("path");
  const release = Number(process.env.SKILLGATE_HELD);
  delete process.env.SKILLGATE_HELD;
  // Loading the compiler takes longer than starting Node.
  if (/\.[mc]?ts$/i.test(process.argv[1])) require("./typescript.cjs").loadCompiler();

  fs.writeSync(release, "W");
  if (fs.readSync(release, Buffer.alloc(1)) === 0) process.exit(1);
  fs.closeSync(release);
  const file = path.join(path.dirname(process.env.CW_REQUEST), "arguments");
  const [folder, ...words] = fs.readFileSync(file, "utf8").split("\0").slice(0, -1);
  fs.unlinkSync(file);
  process.chdir(folder);
  process.argv.push(...words);
}
