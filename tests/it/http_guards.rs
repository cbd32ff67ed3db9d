//! What keeps strangers and floods out of a server on HTTP. Every server here listens on loopback.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::http::{HttpServer, Request, TOKEN, write_private};
use crate::support::{Ran, World, eventually, files_in, read};

const MAX_BODY_BYTES: usize = 4 << 20;

/// For a server that must not start. One that does is ended at once, so that the test fails and does not hang.
fn refused_start(world: &World, more: &[&str]) -> Ran {
    let mut command = world.command(&[&["serve", "--workdir", "work"], more].concat());
    let mut server = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut stderr = String::new();
    for line in lines {
        if line.starts_with("Serving") {
            server.kill().unwrap();
        }
        stderr = stderr + &line + "\n";
    }
    Ran { stderr, ..server.into() }
}

fn refused_token(world: &World, file: &str, more: &[&str]) -> Ran {
    refused_start(world, &[&["--http", "127.0.0.1:0", "--token-file", file], more].concat())
}

#[test]
fn only_the_token_gets_in_and_it_is_never_logged() {
    let world = World::with("", "done()");
    let server = HttpServer::start(&world, &["--agent", "--script", "t/main"]);
    let session = server.open_session();
    let call = Request::modern("tools/call", json!({"name": "t__main"}));
    let wrong = [
        format!("Bearer {}", &TOKEN[..31]),
        format!("Bearer {TOKEN}0"),
        format!("Bearer {}", TOKEN.to_lowercase()),
        format!("Basic {TOKEN}"),
        TOKEN.to_owned(),
        "Bearer ".to_owned(),
    ];
    for request in [call.clone(), Request::on_session("GET", &session), Request::on_session("DELETE", &session)] {
        let attempts = wrong.iter().map(|value| request.clone().with("authorization", value));
        for attempt in attempts.chain([request.clone().without("authorization")]) {
            let mut answer = server.send(&attempt);
            assert_eq!(answer.status(), 401);
            assert_eq!(answer.headers["www-authenticate"], "Bearer");
            assert!(answer.rest().contains("Authorization: Bearer TOKEN"));
        }
    }
    assert!(world.log().iter().all(|entry| entry["run"].is_null()));

    let result = server.result(&call.with("authorization", &format!("bearer {TOKEN}")));
    assert_eq!(result["structuredContent"]["summary"], "done");
    assert_eq!(server.status(&Request::on_session("DELETE", &session)), 202);
    assert!(!server.stderr().contains(&TOKEN[..16]));
    let logs: Vec<_> = files_in(&world.home).into_iter().filter(|file| file.starts_with("log")).collect();
    assert!(!logs.is_empty() && logs.iter().all(|file| !read(world.home.join(file)).contains(&TOKEN[..16])));
}

#[test]
fn the_token_is_checked_before_the_body_is_asked_for() {
    let world = World::new();
    let server = HttpServer::start(&world, &[]);
    let request = Request::list_tools().with("expect", "100-continue");
    for (request, status) in [(request.clone().without("authorization"), 401), (request, 100)] {
        let mut connection = server.connect();
        connection.write(&request.head());
        assert_eq!(connection.status(), status);
    }
}

#[test]
fn the_health_check_needs_nothing_and_says_nothing() {
    let world = World::new();
    let server = HttpServer::start(&world, &[]);
    let mut answer =
        server.send(&Request::new("GET /healthz", "").without("authorization").with("host", "pod.test:80"));
    assert_eq!((answer.status(), answer.rest()), (200, "ok\n".to_owned()));
    for (elsewhere, status) in [("GET /", 404), ("POST /mcp/more", 404), ("POST /healthz", 405)] {
        let mut answer = server.send(&Request::new(elsewhere, "").without("authorization"));
        assert_eq!(answer.status(), status);
        assert_eq!(answer.headers["connection"], "close");
    }
}

#[test]
fn the_host_must_be_loopback_or_named() {
    let world = World::new();
    let server = HttpServer::start(&world, &["--allowed-host", "gate.test", "--allowed-host", "one.test:8443"]);
    let status = |host| server.status(&Request::list_tools().with("host", host));
    for host in ["localhost:1", "127.0.0.1", "[::1]:80", "gate.test", "GATE.test:9", "one.test:8443"] {
        assert_eq!(status(host), 200, "{host}");
    }
    for host in ["other.test", "localhost.other.test", "sub.gate.test", "one.test", "one.test:443"] {
        assert_eq!(status(host), 403, "{host}");
    }
    assert_eq!(server.status(&Request::list_tools().without("host")), 400);
}

#[test]
fn an_origin_must_be_loopback_or_named() {
    let world = World::new();
    let status = |server: &HttpServer, origin| server.status(&Request::list_tools().with("origin", origin));
    let plain = HttpServer::start(&world, &[]);
    assert_eq!((status(&plain, "https://app.test"), status(&plain, "http://localhost:6274")), (403, 200));
    let named = HttpServer::start(&world, &["--allowed-origin", "https://app.test"]);
    assert_eq!(status(&named, "https://app.test"), 200);
    for origin in
        ["http://app.test", "https://app.test:8443", "https://other.test", "http://localhost.other.test", "null"]
    {
        assert_eq!(status(&named, origin), 403, "{origin}");
    }
}

#[test]
fn a_mistyped_flag_is_explained() {
    let world = World::new();
    refused_start(&world, &["--http", "127.0.0.1:0"]).says("--token-file");
    refused_start(&world, &["--allowed-host", "gate.test"]).says("--http");
    refused_start(&world, &["--http", "8080", "--token-file", "token"]).says("such as 127.0.0.1:8080");
    for host in ["https://gate.test", "*", "gate.test:port", "me@gate.test", ""] {
        refused_token(&world, "token", &["--allowed-host", host]).says("write it as NAME or NAME:PORT");
    }
    for origin in ["app.test", "null", "https://app.test/page", "https://*.test"] {
        refused_token(&world, "token", &["--allowed-origin", origin]).says("write it as https://NAME");
    }
    let server = HttpServer::start(&world, &[]);
    let taken = server.address.to_string();
    refused_start(&world, &["--http", &taken, "--token-file", "token"]).fails("refused").says("cannot listen on");
}

/// There is no token file, so neither server gets as far as listening.
#[test]
fn an_address_beyond_loopback_needs_its_flag() {
    let world = World::new();
    let everywhere = ["--http", "0.0.0.0:0", "--token-file", "no-token"];
    refused_start(&world, &everywhere).fails("refused").says("--allow-remote");
    refused_start(&world, &[&everywhere[..], &["--allow-remote"]].concat()).says("no-token").omits("--allow-remote");
}

#[test]
fn a_token_is_one_long_line_in_a_regular_file() {
    let world = World::new();
    for (content, why) in [
        (format!("{}\n", &TOKEN[..31]), "fewer than 32 characters"),
        (String::new(), "fewer than 32 characters"),
        (format!("{TOKEN}\n{TOKEN}\n"), "one line"),
        (TOKEN.repeat(200), "larger than 4096 bytes"),
    ] {
        write_private(&world.root.join("token"), &content);
        refused_token(&world, "token", &[]).fails("bad_input").says(why).omits(&TOKEN[..16]);
    }
    refused_token(&world, "work", &[]).fails("bad_input").says("not a regular file");
    assert_eq!(HttpServer::start(&world, &[]).status(&Request::list_tools()), 200);
}

#[cfg(unix)]
#[test]
fn a_token_file_is_its_owners_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let world = World::new();
    let token = world.root.join("token");
    write_private(&token, TOKEN);
    for mode in [0o640, 0o604, 0o620] {
        std::fs::set_permissions(&token, PermissionsExt::from_mode(mode)).unwrap();
        refused_token(&world, "token", &[]).fails("refused").says("chmod 600 ");
    }

    write_private(&token, TOKEN);
    std::fs::hard_link(&token, world.work.join("token.txt")).unwrap();
    refused_token(&world, "token", &[]).fails("bad_input").says("hard link");
    std::fs::remove_file(&token).unwrap();
    symlink("work/token.txt", &token).unwrap();
    refused_token(&world, "token", &[]).fails("refused").says("the model can name");

    // Kubernetes mounts a secret as a link.
    symlink("kept-elsewhere", world.root.join("link")).unwrap();
    assert_eq!(HttpServer::with_token_file(&world, "link", &[]).status(&Request::list_tools()), 200);
}

#[test]
fn a_token_file_is_out_of_the_reach_of_models_and_scripts() {
    let world = World::with("", "done()");
    let folders = ["--output-dir", "results", "--kb", "notes=notes"];
    std::fs::create_dir(world.root.join("notes")).unwrap();
    for file in ["work/token", "work/.deep/token", "results/token", "notes/token", "home/skills/t/token"] {
        write_private(&world.root.join(file), TOKEN);
        refused_token(&world, file, &folders).fails("refused").says("is inside");
    }
    assert_eq!(HttpServer::with_token_file(&world, "home/token", &folders).status(&Request::list_tools()), 200);
}

#[test]
fn a_body_and_its_headers_have_a_size_limit() {
    let world = World::new();
    let server = HttpServer::start(&world, &[]);
    let padded = |size: usize| {
        let mut request = Request::list_tools().with("content-length", &size.to_string());
        request.body += &" ".repeat(size - request.body.len());
        request
    };
    let chunked = |size| {
        let mut request = padded(size).without("content-length").with("transfer-encoding", "chunked");
        request.body = format!("{size:x}\r\n{}\r\n0\r\n\r\n", request.body);
        request
    };
    assert_eq!(server.status(&padded(MAX_BODY_BYTES)), 200);
    assert_eq!(server.status(&chunked(MAX_BODY_BYTES)), 200);
    assert_eq!(server.status(&chunked(MAX_BODY_BYTES + 1)), 413);
    let mut announced = server.connect();
    announced.write(&padded(MAX_BODY_BYTES + 1).head());
    assert_eq!(announced.status(), 413);
    assert!(announced.rest().contains("larger than 4 MiB"));

    assert_eq!(server.status(&Request::list_tools().with("x-padding", &"x".repeat(60 << 10))), 200);
    assert_eq!(server.status(&Request::list_tools().with("x-padding", &"x".repeat(200 << 10))), 431);
}

#[test]
fn sessions_are_limited_and_an_ended_one_makes_room() {
    let world = World::new();
    let server = HttpServer::start(&world, &["--max-sessions", "2"]);
    let (first, second) = (server.open_session(), server.open_session());
    let ping = |session| server.status(&Request::in_session(session, json!({"id": 1, "method": "ping"})));
    let mut third = server.send(&Request::initialize());
    assert_eq!(third.status(), 503);
    assert!(third.rest().contains("too many sessions"));
    assert_eq!((ping(&first), server.status(&Request::list_tools())), (200, 200));

    assert_eq!(server.status(&Request::on_session("DELETE", &first)), 202);
    server.open_session();
    assert_eq!((ping(&first), ping(&second)), (404, 200));
}

#[test]
fn connections_are_limited_but_for_the_health_check() {
    let world = World::new();
    let server = HttpServer::start(&world, &["--max-connections", "2"]);
    let (mut first, second) = (server.connect(), server.connect());
    let mut third = server.send(&Request::list_tools());
    assert_eq!(third.status(), 503);
    assert!(third.rest().contains("too many connections"));
    assert_eq!(server.status(&Request::new("GET /healthz", "")), 200);
    first.write(&Request::list_tools().text());
    assert_eq!(first.status(), 200);

    drop(second);
    eventually("there is room again", || server.status(&Request::list_tools()) == 200);
}

#[test]
fn what_stalls_or_idles_is_closed() {
    let world = World::new();
    let server = HttpServer::start(&world, &["--idle-timeout", "3", "--max-sessions", "2"]);
    let request = Request::list_tools();
    let (idle, listening) = (server.open_session(), server.open_session());
    let mut stream = server.send(&Request::on_session("GET", &listening));
    assert_eq!(stream.status(), 200);
    let (mut silent, mut slow_headers, mut slow_body) = (server.connect(), server.connect(), server.connect());
    slow_headers.write(request.head().trim_end());
    slow_body.write(&request.head());
    let mut kept_alive = server.connect();
    for _ in 0..2 {
        kept_alive.write(&request.text());
        assert!(kept_alive.result()["tools"].is_array());
    }

    assert_eq!([silent.status(), slow_headers.status(), slow_body.status()], [408; 3]);
    assert_eq!(kept_alive.rest(), "");
    // A request to the idle session would keep it alive, so this looks for its place.
    eventually("the idle session ends", || server.status(&Request::initialize()) == 200);
    let ping = |session| server.status(&Request::in_session(session, json!({"id": 1, "method": "ping"})));
    assert_eq!((ping(&idle), ping(&listening)), (404, 200));
}
