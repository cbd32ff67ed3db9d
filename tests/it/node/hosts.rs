//! Node's own clients, through the run's proxy to servers on loopback.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::Project;
use crate::support::npm_registry::FileServer;
use crate::support::{command, write};

/// Asks for the address with each client, and prints the answer or "failed".
const CLIENTS: &str = r#"import { text } from "node:stream/consumers";
const url = process.argv[2], client = await import(url.split(":")[0]);
const get = (options) => new Promise((done, fail) => client.get(url, options, done).on("error", fail));
const ways = [
  () => fetch(url).then((reply) => (reply.ok ? reply.text() : "failed")),
  ...[{}, { agent: new client.Agent() }, { headers: ["Host", new URL(url).host] }].map(
    (options) => () => get(options).then(async (reply) => ({ 200: await text(reply) })[reply.statusCode] ?? "failed"),
  ),
];
for (const way of ways) console.log(await way().catch(() => "failed"));"#;

const HTTPS_SERVER: &str = r#"const { readFileSync } = require("fs");
const options = { key: readFileSync("key.pem"), cert: readFileSync("cert.pem") };
const server = require("https").createServer(options, (request, reply) => reply.end(request.url));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();"#;

fn four_times(answer: &str) -> String {
    [answer; 4].join("\n")
}

fn project(files: &[(&str, &str)], wants_later_node: bool) -> Project {
    let project = Project { wants_later_node, ..Project::new("stdout: summary, network: 'allowlist:api.test'", files) };
    project.on_source("add", &[]).ok();
    project.cli(&["approve", "t", "--digest", &project.world.digest("t")]).ok();
    project
}

#[test]
fn plain_requests_reach_an_approved_host_and_no_other() {
    for wants_later_node in [false, true] {
        let (project, server) = (project(&[("main.mjs", CLIENTS)], wants_later_node), FileServer::start());
        server.serve("/rates?day=1", "1.08");
        let config = format!("[connect_to]\n\"api.test:80\" = \"{0}\"\n\"other.test:80\" = \"{0}\"", server.address);
        write(project.world.home.join("config.toml"), config);
        assert_eq!(project.run("http://other.test/rates?day=1").summary(), four_times("failed"));
        assert_eq!(project.run(&format!("http://{}/rates?day=1", server.address)).summary(), four_times("failed"));
        assert_eq!(server.requests(), [""; 0]);
        assert_eq!(project.run("http://api.test/rates?day=1").summary(), four_times("1.08"));
    }
}

#[test]
fn https_works_and_checks_the_certificate_in_a_node_that_a_shell_script_starts() {
    let shell = r#"cd "$(dirname "$0")"
        NODE_EXTRA_CA_CERTS=cert.pem node work.mjs "$1"
        NODE_EXTRA_CA_CERTS= node work.mjs "$1""#;
    let folder = tempfile::tempdir().unwrap();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=api.test \
        -addext subjectAltName=DNS:api.test,DNS:other.test";
    assert!(command("openssl").args(request.split(' ')).current_dir(&folder).output().unwrap().status.success());
    // It ends when its stdin closes, also if the test fails.
    let mut node = command("node");
    node.args(["-e", HTTPS_SERVER]).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = node.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let certificate = crate::support::read(folder.path().join("cert.pem"));
    for wants_later_node in [false, true] {
        let project =
            project(&[("main.sh", shell), ("work.mjs", CLIENTS), ("cert.pem", &certificate)], wants_later_node);
        let config =
            format!("[connect_to]\n\"api.test:443\" = \"127.0.0.1:{port}\"\n\"other.test:443\" = \"127.0.0.1:{port}\"");
        write(project.world.home.join("config.toml"), config);
        let failed = four_times("failed");
        assert_eq!(project.run("https://api.test/a?b").summary(), format!("{}\n{failed}", four_times("/a?b")));
        assert_eq!(project.run("https://other.test/a?b").summary(), format!("{failed}\n{failed}"));
    }
    server.wait().unwrap();
}
