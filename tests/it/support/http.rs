//! A server on a loopback port, and bare HTTP for what a well-behaved client never sends.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStderr, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::{World, write};

pub const TOKEN: &str = "0123456789abcdef0123456789ABCDEF";

pub fn write_private(path: &Path, content: &str) {
    write(path, content);
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
}

pub struct HttpServer {
    pub process: Child,
    pub address: SocketAddr,
    stderr: BufReader<ChildStderr>,
}

impl HttpServer {
    pub fn start(world: &World, more: &[&str]) -> Self {
        Self::with_token_file(world, "token", more)
    }

    pub fn with_token_file(world: &World, file: &str, more: &[&str]) -> Self {
        write_private(&world.root.join(file), &format!("{TOKEN}\n"));
        let serve = ["serve", "--workdir", "work", "--http", "127.0.0.1:0", "--token-file", file];
        let mut command = world.command(&[&serve, more].concat());
        let mut process = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(process.stderr.take().unwrap());
        let mut line = String::new();
        stderr.read_line(&mut line).unwrap();
        let address = line.split_once("http://").and_then(|(_, url)| url.trim().strip_suffix("/mcp")?.parse().ok());
        Self { process, address: address.unwrap_or_else(|| panic!("no address in {line:?}")), stderr }
    }

    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.address).unwrap();
        // This only keeps a broken test from hanging.
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        Connection { stream: BufReader::new(stream), headers: BTreeMap::new() }
    }

    /// Sends on a new connection, and does not wait for the answer.
    pub fn send(&self, request: &Request) -> Connection {
        let mut connection = self.connect();
        connection.write(&request.text());
        connection
    }

    #[track_caller]
    pub fn status(&self, request: &Request) -> u16 {
        self.send(request).status()
    }

    #[track_caller]
    pub fn result(&self, request: &Request) -> Value {
        self.send(request).result()
    }

    /// Makes the older protocols' handshake, for a client that can ask.
    #[track_caller]
    pub fn open_session(&self) -> String {
        let mut answer = self.send(&Request::initialize());
        assert_eq!(answer.result()["serverInfo"]["name"], "skillgate");
        let session = answer.headers["mcp-session-id"].clone();
        assert_eq!(self.status(&Request::in_session(&session, json!({"method": "notifications/initialized"}))), 202);
        session
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
    }

    /// Ends the server, and returns what it wrote after its address.
    pub fn stderr(mut self) -> String {
        self.process.kill().unwrap();
        std::io::read_to_string(&mut self.stderr).unwrap()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A request that the server accepts, until a test changes it.
#[derive(Clone)]
pub struct Request {
    line: String,
    headers: BTreeMap<&'static str, String>,
    pub body: String,
}

impl Request {
    pub fn new(method_and_path: &str, body: &str) -> Self {
        Self { line: format!("{method_and_path} HTTP/1.1"), headers: BTreeMap::new(), body: body.to_owned() }
            .with("host", "127.0.0.1")
            .with("authorization", &format!("Bearer {TOKEN}"))
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json")
            .with("content-length", &body.len().to_string())
    }

    fn post(mut message: Value) -> Self {
        message["jsonrpc"] = json!("2.0");
        Self::new("POST /mcp", &message.to_string())
    }

    /// In protocol 2026-07-28, from a client that can ask unless `params` say otherwise.
    pub fn modern(method: &str, mut params: Value) -> Self {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
        let capabilities = &mut params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
        if capabilities.is_null() {
            *capabilities = json!({"elicitation": {"form": {}}});
        }
        let name = params["name"].as_str().map(str::to_owned);
        let mut request = Self::post(json!({"id": 1, "method": method, "params": params}));
        request.headers.extend(name.map(|name| ("mcp-name", name)));
        request.with("mcp-protocol-version", "2026-07-28").with("mcp-method", method)
    }

    pub fn list_tools() -> Self {
        Self::modern("tools/list", json!({}))
    }

    pub fn initialize() -> Self {
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client});
        Self::post(json!({"id": 0, "method": "initialize", "params": hello}))
    }

    pub fn in_session(session: &str, message: Value) -> Self {
        Self::post(message).with("mcp-session-id", session)
    }

    /// `GET` opens the session's standing stream, and `DELETE` ends the session.
    pub fn on_session(method: &str, session: &str) -> Self {
        Self::new(&format!("{method} /mcp"), "").with("mcp-session-id", session)
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.insert(header, value.to_owned());
        self
    }

    pub fn without(mut self, header: &str) -> Self {
        self.headers.remove(header);
        self
    }

    pub fn head(&self) -> String {
        let headers: String =
            self.headers.iter().flat_map(|(name, value)| [name, ": ", value.as_str(), "\r\n"]).collect();
        format!("{}\r\n{headers}\r\n", self.line)
    }

    pub fn text(&self) -> String {
        self.head() + &self.body
    }
}

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// Those of the latest answer.
    pub headers: BTreeMap<String, String>,
}

impl Connection {
    pub fn write(&mut self, text: &str) {
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.stream.read_line(&mut line).unwrap(), 0, "the server hung up");
        line.trim_end().to_owned()
    }

    /// Reads the head of the next answer.
    #[track_caller]
    pub fn status(&mut self) -> u16 {
        let status = self.line().split(' ').nth(1).unwrap().parse().unwrap();
        self.headers.clear();
        while let Some((name, value)) = self.line().split_once(": ") {
            self.headers.insert(name.to_owned(), value.to_owned());
        }
        status
    }

    /// The answer's one message, or the next of its stream.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        if let Some(length) = self.headers.get("content-length") {
            return serde_json::from_reader(self.stream.by_ref().take(length.parse().unwrap())).unwrap();
        }
        serde_json::from_str(&self.next_field("data: ")).unwrap()
    }

    #[track_caller]
    pub fn event_id(&mut self) -> String {
        self.next_field("id: ")
    }

    #[track_caller]
    fn next_field(&mut self, name: &str) -> String {
        loop {
            if let Some(value) = self.line().strip_prefix(name) {
                return value.to_owned();
            }
        }
    }

    #[track_caller]
    pub fn result(&mut self) -> Value {
        assert_eq!(self.status(), 200);
        self.message()["result"].clone()
    }

    /// Waits until the server hangs up, and returns what it still sent.
    #[track_caller]
    pub fn rest(&mut self) -> String {
        std::io::read_to_string(&mut self.stream).unwrap()
    }
}
