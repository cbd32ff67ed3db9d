//! Calls over HTTP: several clients at once, clients that go away, and a server that stops.

use serde_json::{Value, json};

use crate::support::http::{Connection, HttpServer, Request};
use crate::support::{Client, WAITER, World, assert_fails, eventually, files_in, read, text_of};

const AGENT: [&str; 3] = ["--agent", "--script", "t/main"];
const WRITES: &str = "outputs: { extensions: [.txt] }";

fn writer() -> World {
    World::with(WRITES, "write('a.txt'); done()")
}

fn waiter() -> World {
    World::with(WRITES, &format!("write('a.txt')\n{WAITER}"))
}

fn call() -> Request {
    Request::modern("tools/call", json!({"name": "t__main"}))
}

fn call_in(session: &str) -> Request {
    Request::in_session(session, json!({"id": 1, "method": "tools/call", "params": {"name": "t__main"}}))
}

/// Calls in a session that has no standing stream. Returns the call's own stream, and the question that came on it.
fn asked_in(server: &HttpServer, session: &str) -> (Connection, Value) {
    let mut stream = server.send(&call_in(session));
    assert_eq!(stream.status(), 200);
    let question = stream.message();
    assert_eq!(question["method"], "elicitation/create");
    (stream, question)
}

fn assert_nothing_is_left(world: &World) {
    eventually("the run is cleaned up", || world.has_no_run_folders());
    assert_eq!(files_in(&world.work), [""; 0]);
}

#[test]
fn a_question_is_answered_once_on_any_connection() {
    let world = writer();
    let server = HttpServer::start(&world, &[]);
    let asked = server.result(&call());
    assert_eq!(asked["resultType"], "input_required");
    assert_eq!(files_in(&world.work), [""; 0]);

    let yes = Request::modern("tools/call", Client::retry("t__main", &json!({}), &asked, &Client::yes()));
    assert_eq!(server.result(&yes)["structuredContent"]["files"], json!(["a.txt"]));
    assert_fails(&server.result(&yes), "not_confirmed");
    assert_eq!(files_in(&world.work), ["a.txt"]);
}

#[test]
fn each_session_answers_only_its_own_question() {
    let world = writer();
    let server = HttpServer::start(&world, &[]);
    let (one, other) = (server.open_session(), server.open_session());
    let (mut declined, first) = asked_in(&server, &one);
    let (mut confirmed, second) = asked_in(&server, &other);
    assert_eq!(first["id"], second["id"], "the same id in two sessions is the case to get right");
    let answer =
        |session, answer| server.status(&Request::in_session(session, json!({"id": first["id"], "result": answer})));

    assert_eq!(answer(&other, Client::yes()), 202);
    assert_eq!(confirmed.message()["result"]["structuredContent"]["files"], json!(["a.txt"]));
    assert_eq!(answer(&one, json!({"action": "decline"})), 202);
    assert_fails(&declined.message()["result"], "not_confirmed");
    assert_eq!(files_in(&world.work), ["a.txt"]);
}

#[test]
fn a_client_that_cannot_ask_is_told_so() {
    let world = writer();
    let server = HttpServer::start(&world, &[]);
    let meta = json!({"io.modelcontextprotocol/clientCapabilities": {}});
    let call = Request::modern("tools/call", json!({"name": "t__main", "_meta": meta}));
    let refused = server.result(&call);
    assert_fails(&refused, "not_confirmed");
    assert!(text_of(&refused).contains("a server on HTTP shows no dialog") && !text_of(&refused).contains("DISPLAY"));

    world.approve("t", &["--no-confirm"]).ok();
    assert_eq!(server.result(&call)["structuredContent"]["files"], json!(["a.txt"]));
}

#[test]
fn every_listener_hears_of_a_change() {
    let world = writer();
    let server = HttpServer::start(&world, &[]);
    let sessions = [server.open_session(), server.open_session(), server.open_session()];
    let mut streams = sessions.each_ref().map(|session| server.send(&Request::on_session("GET", session)));
    let filter = json!({"notifications": {"toolsListChanged": true}});
    let mut subscription = server.send(&Request::modern("subscriptions/listen", filter));
    for stream in streams.iter_mut().chain([&mut subscription]) {
        assert_eq!(stream.status(), 200);
    }
    assert_eq!(subscription.message()["method"], "notifications/subscriptions/acknowledged");
    assert_eq!(server.status(&Request::on_session("DELETE", &sessions[0])), 202);

    world.cli(&["revoke", "t"]).ok();
    for stream in streams.iter_mut().skip(1).chain([&mut subscription]) {
        assert_eq!(stream.message()["method"], "notifications/tools/list_changed");
    }
}

#[test]
fn hanging_up_cancels_a_call_without_a_session_and_no_other() {
    let world = waiter();
    let server = HttpServer::start(&world, &AGENT);
    let leaving = server.send(&call());
    world.await_start();
    drop(leaving);
    assert_nothing_is_left(&world);

    let mut staying = server.send(&call());
    world.await_start();
    assert_eq!(server.status(&Request::list_tools()), 200);
    world.release();
    assert_eq!(staying.result()["structuredContent"]["files"], json!(["a.txt"]));
}

#[test]
fn a_call_in_a_session_outlives_its_connection_and_is_resumed() {
    let world = waiter();
    let server = HttpServer::start(&world, &AGENT);
    let session = server.open_session();
    let mut leaving = server.send(&call_in(&session));
    assert_eq!(leaving.status(), 200);
    let event = leaving.event_id();
    world.await_start();
    drop(leaving);

    let mut resumed = server.send(&Request::on_session("GET", &session).with("last-event-id", &event));
    world.release();
    assert_eq!(resumed.result()["structuredContent"]["files"], json!(["a.txt"]));
}

#[test]
fn a_call_in_a_session_ends_when_it_is_cancelled_or_the_session_ends() {
    let world = waiter();
    let server = HttpServer::start(&world, &AGENT);
    let (cancelling, ending) = (server.open_session(), server.open_session());
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": 1}});
    for (session, end) in
        [(&cancelling, Request::in_session(&cancelling, cancel)), (&ending, Request::on_session("DELETE", &ending))]
    {
        let _stream = server.send(&call_in(session));
        world.await_start();
        assert_eq!(server.status(&end), 202);
        assert_nothing_is_left(&world);
    }
}

#[test]
fn a_pending_run_outlives_its_session_and_another_client_fetches_it() {
    let world = waiter();
    let server = HttpServer::start(&world, &[&AGENT[..], &["--detach-after", "1"]].concat());
    let session = server.open_session();
    let run = server.result(&call_in(&session))["structuredContent"]["pending"].clone();
    assert_eq!(server.status(&Request::on_session("DELETE", &session)), 202);
    world.release();

    let wait = Request::modern("tools/call", json!({"name": "wait_for_run", "arguments": {"run": run}}));
    eventually("the result is there", || server.result(&wait)["structuredContent"]["files"] == json!(["a.txt"]));
    assert_eq!(read(world.work.join("a.txt")), "x");
}

#[test]
fn a_task_is_followed_over_new_connections() {
    let world = waiter();
    let server = HttpServer::start(&world, &AGENT);
    let tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let meta = json!({"io.modelcontextprotocol/clientCapabilities": tasks});
    let task = server.result(&Request::modern("tools/call", json!({"name": "t__main", "_meta": meta})));
    let id = task["taskId"].as_str().unwrap();
    world.release();

    let get = Request::modern("tasks/get", json!({"taskId": id, "_meta": meta})).with("mcp-name", id);
    eventually("the task completes", || server.result(&get)["status"] == "completed");
    assert_eq!(server.result(&get)["result"]["structuredContent"]["files"], json!(["a.txt"]));
}

#[cfg(unix)]
mod stopping {
    use super::*;

    /// So long that a server which waited for it would fail the test.
    const PATIENT: [&str; 2] = ["--stop-timeout", "3600"];

    fn assert_exits_cleanly(server: &mut HttpServer, world: &World) {
        eventually("the server exits", || server.process.try_wait().unwrap().is_some());
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
        assert!(files_in(world.home.join("runs")).iter().all(|file| !file.contains('/')), "a run's folder is left");
    }

    #[test]
    fn a_running_call_finishes_and_nothing_new_is_accepted() {
        let world = waiter();
        let mut server = HttpServer::start(&world, &[&AGENT[..], &PATIENT].concat());
        let mut running = server.send(&call());
        world.await_start();
        server.terminate();
        eventually("the port is closed", || std::net::TcpStream::connect(server.address).is_err());

        world.release();
        assert_eq!(running.result()["structuredContent"]["files"], json!(["a.txt"]));
        assert_exits_cleanly(&mut server, &world);
        assert_eq!(files_in(&world.work), ["a.txt"]);
    }

    #[test]
    fn calls_that_take_too_long_are_cancelled_and_told_so() {
        for is_in_session in [false, true] {
            let world = waiter();
            let mut server = HttpServer::start(&world, &[&AGENT[..], &["--stop-timeout", "1"]].concat());
            let mut running = server.send(&if is_in_session { call_in(&server.open_session()) } else { call() });
            world.await_start();
            server.terminate();

            assert!(text_of(&running.result()).starts_with("refused: the call was cancelled"));
            assert_exits_cleanly(&mut server, &world);
            assert_eq!(files_in(&world.work), [""; 0]);
        }
    }

    #[test]
    fn listeners_and_open_questions_do_not_hold_the_server_up() {
        let world = writer();
        let mut server = HttpServer::start(&world, &PATIENT);
        let session = server.open_session();
        let filter = json!({"notifications": {"toolsListChanged": true}});
        let requests = [Request::on_session("GET", &session), Request::modern("subscriptions/listen", filter), call()];
        let _silent = server.connect();
        let mut open = requests.map(|request| server.send(&request));
        assert_eq!(open.each_mut().map(Connection::status), [200; 3]);
        let (mut asked, _) = asked_in(&server, &session);
        server.terminate();

        assert!(asked.rest().contains("not_confirmed: the server is stopping"));
        assert_exits_cleanly(&mut server, &world);
        assert_eq!(files_in(&world.work), [""; 0]);
    }
}
