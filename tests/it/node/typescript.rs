//! TypeScript as it is written for tsx and Bun, and scripts that really need Bun or Deno.

use serde_json::json;

use super::Project;

const MAIN: &str = r#"#!/usr/bin/env bun
import { Shape, area } from "./shapes";
import { two } from "./lib";
import three from "./three.js";
import data from "./data.json";
import old from "./old.cts";
enum Colour { Red, Green }
class Box { constructor(readonly side: number) {} }
const shape: Shape = process.argv[2] === "crash" ? null! : new Box(3);
if (import.meta.main && require.main === module && import.meta.dir === __dirname) {
  console.log(Colour[1], area(shape), two, three, data.four, old.five);
}"#;
const SHAPES: &str = "export interface Shape {\n  side: number;\n}\nenum Power { Square = 2 }
export function area(shape: Shape): number {\n  return shape.side ** Power.Square;\n}";
const LIBRARY: &str = r#"import path from "node:path";
const __dirname = path.dirname(import.meta.filename);
export const two: number = import.meta.main || !__dirname ? 0 : 2;"#;

#[test]
fn what_tsx_and_bun_accept_runs_and_a_crash_names_the_line_as_written() {
    let files = [
        ("scripts/main.ts", MAIN),
        ("scripts/shapes.ts", SHAPES),
        ("scripts/lib/index.ts", LIBRARY),
        ("scripts/three.ts", "export default 3 as number;"),
        ("scripts/data.json", r#"{"four": 4}"#),
        ("scripts/old.cts", "import five = require('./five');\nexport = { five };"),
        ("scripts/five.ts", "module.exports = 5 as number;"),
    ];
    let project = Project::installed("", &files);
    assert_eq!(project.run("x").summary(), "Green 9 2 3 4 5");
    project.run("crash").fails("exit").says("TypeError at scripts/shapes.ts line 6");
}

#[test]
fn each_kind_of_entry_runs() {
    let common = "const isMain: boolean = require.main === module; console.log(isMain);";
    for file in [("main.cts", common), ("main.ts", common), ("main.mts", "console.log(import.meta.main as boolean)")] {
        assert_eq!(Project::installed("", &[file]).run("x").summary(), "true", "{}", file.0);
    }
    Project::installed("", &[("main.ts", "\nconst a: = 1;")])
        .run("x")
        .fails("exit")
        .says("SyntaxError at main.ts line 2");
}

#[test]
fn a_commonjs_package_gets_the_whole_of_require() {
    let code = "import kinds from 'old'; import part from 'old/part'; console.log(kinds as string, part);";
    let project =
        Project::new("stdout: summary", &[("main.ts", code), ("package.json", r#"{"dependencies": {"old": "1"}}"#)]);
    let index =
        "module.exports = [require.cache, require.extensions, require('./a.json')].map((one) => typeof one).join()";
    let files = [("index.js", index), ("a.json", "{}"), ("part.js", "module.exports = 'part'")];
    project.registry.publish(json!({"name": "old", "version": "1.0.0"}), &files);
    project.on_source("lock", &[]).ok();
    project.install().ok();
    assert_eq!(project.run("x").summary(), "object,object,object part");
}

#[test]
fn typescript_names_the_node_that_it_needs() {
    let project = Project::new("", &[("main.ts", "")]);
    project.write("skill-scripts.yaml", &project.read("skill-scripts.yaml").replace(">=20", "20"));
    project.install().fails("not_ready").says("TypeScript needs 22.18 or later");
}

#[test]
fn check_names_a_script_that_needs_bun_or_deno_and_no_other() {
    let project = Project::new("", &[("main.ts", "import './lib/helper.js';")]);
    let warnings = |code: &str| {
        project.write("lib/helper.ts", code);
        project.on_source("check", &["--json"]).json()["warnings"].to_string()
    };
    for (code, needs, usage) in [
        ("\nawait Bun.write(a, b);", "Bun", "Bun.write at lib/helper.ts line 2"),
        ("const quote = /[\"/]/; `é ${{ a: Deno.args }.a}`", "Deno", "Deno.args"),
        ("import { Database } from 'bun:sqlite';", "Bun", "bun:sqlite"),
        ("import { $ } from \"bun\";", "Bun", "the import"),
        ("import yaml from 'npm:yaml';", "Deno", "npm:yaml"),
        ("export * from 'jsr:@std/csv';", "Deno", "jsr:"),
        ("await import('https://example.com/a.ts');", "Deno", "https://"),
    ] {
        let said = warnings(code);
        assert!(said.contains(&format!("main needs {needs}")) && said.contains(usage), "{code}: {said}");
    }
    for code in [
        "#!/usr/bin/env bun\n// Bun.write\n/* Deno.args */ log('Bun.file', `${a} Deno.env`, /Bun.x/, '\\'Bun.y');",
        "if (typeof Bun !== 'undefined') Bun.gc();",
        "if (process.versions.bun) await import('bun:sqlite');",
        "import type { BunFile } from 'bun'; fetch('https://example.com'); import '../main';",
    ] {
        assert_eq!(warnings(code), "[]", "{code}");
    }
}

#[test]
fn a_script_that_needs_bun_never_looks_like_an_ordinary_failure() {
    let caught = "try { Bun.write('a', 'b'); } catch { process.exit(1); }";
    Project::installed("", &[("main.mjs", caught)]).run("x").fails("not_ready").says("main needs Bun");
    let unseen = Project::installed("", &[("main.mjs", "const { args } = Deno;")]);
    unseen.run("x").fails("exit").says("it needs Deno");
}
