// Runs TypeScript as it is written for tsx and Bun. By itself Node only strips types: it refuses enums and parameter
// properties, wants each import's exact file name, and keeps the import of a type that is not marked `type`.
"use strict";

const fs = require("fs");
const Module = require("module");
const { fileURLToPath } = require("url");
const vm = require("vm");

const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];
const ENDINGS = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json", "/index.ts", "/index.js"];

const isTypeScript = (url) => /^file:[^?#]*\.[mc]?ts($|[?#])/i.test(url ?? "");

let natives;
const nodesOwnCode = () => (natives ??= process.binding("natives"));

// Node's own compiler, amaro. Its public function has no option for imports of types, and from Node 26 none for enums.
// `describe_node.cjs` checks that a Node has it.
let compiler;
function compile(source, url) {
  if (!compiler) {
    const loaded = { exports: {} };
    const code = nodesOwnCode()["internal/deps/amaro/dist/index"];
    vm.compileFunction(code, COMMONJS_NAMES)(loaded.exports, require, loaded);
    compiler = loaded.exports;
  }
  const transform = { verbatimModuleSyntax: false };
  try {
    return compiler.transformSync(source, { mode: "transform", sourceMap: true, filename: url, transform });
  } catch (failure) {
    const error = new SyntaxError(failure.message ?? String(failure));
    error.stack = `${fileURLToPath(url)}:${failure.startLine}\n${failure.snippet}\nSyntaxError: ${error.message}`;
    throw error;
  }
}

function isCommonJs(code) {
  try {
    vm.compileFunction(code, COMMONJS_NAMES);
    return true;
  } catch {
    return false;
  }
}

// What tsx and Bun give to a module as well.
const COMMONJS_VALUES = {
  __filename: "import.meta.filename",
  __dirname: "import.meta.dirname",
  module: "{ exports: {} }",
  require: `Object.assign(process.getBuiltinModule("module").createRequire(import.meta.url),
    { main: import.meta.main ? module : undefined })`,
};
const BUN_META = `Object.assign(import.meta, { dir: import.meta.dirname, path: import.meta.filename,
  file: process.getBuiltinModule("path").basename(import.meta.filename), env: process.env });`;

// The compiler starts each top-level statement at the start of a line, and spreads none of these over several.
function declares(code, name) {
  const keyword = "^(export )?(const|let|var|import|class|(async )?function)";
  return new RegExp(`${keyword}\\b([^=("'\\n]*\\b${name}\\b|.*, ${name} =)`, "m").test(code);
}

// One line of code for the top of a module.
function modulePreludeFor(code) {
  const uses = (name) => new RegExp(`\\b${name}\\b`).test(code) || (name === "module" && uses("require"));
  const names = Object.keys(COMMONJS_VALUES).filter((name) => uses(name) && !declares(code, name));
  const own = (value) => (declares(code, "module") ? value.replace("? module", "? {}") : value);
  const statements = names.map((name) => `var ${name} = ${own(COMMONJS_VALUES[name])};`);
  return [BUN_META, ...statements].join(" ").replaceAll("\n", " ");
}

// Before Node 26, compiled CommonJS that a module imports gets a `require` that passes over the hooks.
function commonJsPreludeFor(code) {
  const directive = /^["']use strict["']/m.test(code) ? '"use strict"; ' : "";
  return `${directive}require = process.getBuiltinModule("module").createRequire(__filename);`;
}

// As soon as there is a hook, some Nodes give each imported CommonJS file a lesser `require`, with which packages
// such as axios fail. Those Nodes have this format, which leads to the real one.
function withWholeRequire(loaded, context) {
  const isImported = loaded.format === "commonjs" && [...context.conditions].includes("import");
  const hasFormat = () => nodesOwnCode()["internal/modules/esm/translators"].includes("set('commonjs-sync'");
  return isImported && hasFormat() ? { ...loaded, format: "commonjs-sync" } : loaded;
}

function load(url, context, nextLoad) {
  if (!isTypeScript(url)) return withWholeRequire(nextLoad(url, context), context);
  const compiled = compile(fs.readFileSync(fileURLToPath(url), "utf8"), url);
  const code = compiled.code.replace(/^#!/, "//");
  const format = !/\.mts$/i.test(new URL(url).pathname) && isCommonJs(code) ? "commonjs" : "module";
  const prelude = format === "module" ? modulePreludeFor(code) : commonJsPreludeFor(code);
  // The map leads a stack trace to the lines of the TypeScript file. Its first `;` passes over the prelude's line.
  const map = JSON.parse(compiled.map);
  const encoded = Buffer.from(JSON.stringify({ ...map, mappings: `;${map.mappings}` })).toString("base64");
  const source = `${prelude}\n${code}\n//# sourceMappingURL=data:application/json;base64,${encoded}`;
  return { format, source, shortCircuit: true };
}

function resolve(specifier, context, nextResolve) {
  if (!isTypeScript(context.parentURL)) return nextResolve(specifier, context);
  const stem = specifier.replace(/\/$/, "");
  const guesses = [specifier, specifier.replace(/\.([mc]?)js$/, ".$1ts"), ...ENDINGS.map((ending) => stem + ending)];
  let firstFailure;
  for (const guess of guesses) {
    try {
      const found = nextResolve(guess, context);
      // Node wants `with { type: "json" }`, which tsx and Bun do not.
      return found.url.endsWith(".json") ? { ...found, importAttributes: { type: "json" } } : found;
    } catch (failure) {
      firstFailure ??= failure;
    }
  }
  throw firstFailure;
}

// A skill whose entries are all JavaScript may be running in a Node that is too old for TypeScript.
if (process.features.typescript && Module.registerHooks) {
  Module.setSourceMapsSupport(true, { nodeModules: false });
  Module.registerHooks({ load, resolve });
}
