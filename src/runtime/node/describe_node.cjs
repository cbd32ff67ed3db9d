// Prints where this Node lives, which system it was made for, and what a sandbox must let it read.
"use strict";

const fs = require("fs");
const path = require("path");

const executable = fs.realpathSync(process.execPath);
const prefix = path.dirname(process.platform === "win32" ? executable : path.dirname(executable));
// Without this, the report looks up the names of the machine's addresses.
process.report.excludeNetwork = true;
const report = process.report.getReport();

// An official build needs nothing beside itself. Those of conda and Homebrew load libraries from their prefix, by
// names that are often links, and conda keeps its TLS settings there.
const loaded = report.sharedObjects.filter((file) => path.isAbsolute(file) && fs.existsSync(file));
const folders = loaded.map((file) => path.dirname(path.resolve(file)));
const ownLibraries = ["lib", "lib64"].map((name) => path.join(prefix, name)).filter((name) => folders.includes(name));
const settings = ["ssl/cacert.pem", "ssl/cert.pem", "ssl/openssl.cnf"].map((name) => path.join(prefix, name));

const version = process.versions.node.split(".").map((number) => parseInt(number, 10));
// Node 22 got `import.meta.main` after these were made. Without it, many a script would do nothing and succeed.
const lacksMain = version[0] === 23 || (version[0] === 24 && version[1] < 2);

console.log(
  JSON.stringify({
    executable,
    version,
    libraries: [...ownLibraries, ...settings.filter((file) => fs.existsSync(file))],
    site_packages: "packages",
    compiles_typescript: Boolean(
      !lacksMain &&
        process.features.typescript &&
        require("module").registerHooks &&
        process.binding("natives")["internal/deps/amaro/dist/index"],
    ),
    platform: {
      os: process.platform,
      cpu: process.arch,
      libc: report.header.glibcVersionRuntime ? "glibc" : "musl",
    },
  }),
);
