// Many scripts do their work only if import.meta.url equals "file://" and process.argv[1]. In a folder whose path a
// URL escapes, such as "Application Support" on macOS, they would succeed at doing nothing. Such a script gets its
// path escaped in the same way. Node has already noted which file to run.
"use strict";

const fs = require("fs");
const { pathToFileURL } = require("url");

const JOINS_THEM = /file:\/\/(\$\{|["'] *\+ *)process\.argv\[1\](?![.\w])/;

const script = process.argv[1];
const isScript = /\.[mc]?[jt]s$/.test(script ?? "") && fs.statSync(script, { throwIfNoEntry: false })?.isFile();
if (isScript && JOINS_THEM.test(fs.readFileSync(script, "utf8"))) {
  process.argv[1] = pathToFileURL(script).href.slice("file://".length);
}
