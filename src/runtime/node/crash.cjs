// Notes an uncaught exception or an unhandled rejection for skillgate: its class, and where it passed through.
// Never its message. Node then exits with 1, as does a script whose verdict is 1, and the report tells them apart.
"use strict";

const request = process.env.CW_REQUEST;

// "at name (file:line:column)", "at file:line:column", and the "file:line" that comes before a syntax error.
const PLACES = [/^ +at .*? \((.+):(\d+):\d+\)$/, /^ +at (?:async )?(.+):(\d+):\d+$/, /^(\S.*):(\d+)$/];

function placesIn(stack) {
  return stack.split("\n").flatMap((text) => {
    const [, file, line] = PLACES.map((place) => place.exec(text)).find(Boolean) ?? [];
    if (!file) return [];
    const isUrl = file.startsWith("file:///") && URL.canParse(file);
    return [`${line} ${isUrl ? require("url").fileURLToPath(file) : file}`];
  });
}

// Most of Node's errors have the class Error, and differ in their code. A script's own codes could be anything.
function detailsOf(error) {
  const runtime = error instanceof ReferenceError && /^(Bun|Deno) is not defined$/.exec(error.message);
  if (runtime) return [`needs ${runtime[1]}`];
  const code = String(error.code);
  const isNodes = /^(ERR_[A-Z_]+|MODULE_NOT_FOUND)$/.test(code) || Object.hasOwn(require("os").constants.errno, code);
  return isNodes ? [`code ${code}`] : [];
}

function report(error) {
  if (!(error instanceof Error)) return ["Error"];
  return [error.constructor.name || "Error", ...placesIn(String(error.stack)), ...detailsOf(error)];
}

function note(error) {
  const isHandled = process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback();
  // A worker's exception goes to the thread that started it, which may handle it.
  if (isHandled || !require("worker_threads").isMainThread) return;
  const path = require("path");
  const file = path.join(path.dirname(request), "crashed");
  require("fs").writeFileSync(file, "");
  require("fs").writeFileSync(file, report(error).join("\n"));
}

if (request) {
  process.on("uncaughtExceptionMonitor", (error) => {
    try {
      note(error);
    } catch {
      // An exception here would take the place of the script's own in the log.
    }
  });
}
