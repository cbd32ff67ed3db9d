//! A bare JSON-RPC peer, for what a well-behaved client never sends. Real clients are in `tests/clients`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

pub struct Client {
    pub process: Child,
    stdin: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// Read while waiting for something else.
    pub unclaimed: Vec<Value>,
    pub capabilities: Value,
    is_legacy: bool,
    last_id: u64,
}

pub fn text_of(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

#[track_caller]
pub fn assert_fails(result: &Value, word: &str) {
    assert!(result["isError"] == true && result["structuredContent"].is_null(), "{result}");
    assert!(text_of(result).starts_with(&format!("{word}: ")), "{result}");
}

impl Client {
    pub fn instructions(&mut self) -> String {
        self.request("server/discover", json!({}))["result"]["instructions"].as_str().unwrap().to_owned()
    }

    /// Speaks 2026-07-28 and can be asked, until told otherwise.
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (sender, messages) = channel();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).try_for_each(|message| sender.send(message))
        });
        let capabilities = json!({"elicitation": {"form": {}}});
        Self {
            stdin: process.stdin.take(),
            process,
            messages,
            unclaimed: Vec::new(),
            capabilities,
            is_legacy: false,
            last_id: 0,
        }
    }

    /// Makes the older protocols' handshake.
    pub fn initialize(&mut self, version: &str) -> Value {
        self.is_legacy = true;
        let hello = json!({"protocolVersion": version, "capabilities": self.capabilities, "clientInfo": {"name": "test", "version": "1"}});
        let reply = self.request("initialize", hello);
        self.notify("notifications/initialized", &json!({}));
        reply["result"].clone()
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: &Value) {
        self.send_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        if !self.is_legacy {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        }
        self.send_line(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    #[track_caller]
    pub fn next_where(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unclaimed.iter().position(&is_wanted) {
                return self.unclaimed.remove(index);
            }
            self.unclaimed.push(self.messages.recv_timeout(Duration::from_secs(30)).unwrap());
        }
    }

    #[track_caller]
    pub fn reply_to(&mut self, id: u64) -> Value {
        self.next_where(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply_to(id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].clone()
    }

    /// The repeated call that carries `reply` to the question in `asked`.
    pub fn retry(tool: &str, arguments: &Value, asked: &Value, reply: &Value) -> Value {
        json!({"name": tool, "arguments": arguments, "requestState": asked["requestState"], "inputResponses": {"confirm": reply}})
    }

    pub fn yes() -> Value {
        json!({"action": "accept", "content": {"confirm": true}})
    }

    /// Calls, says yes, and returns the id of the request that is now running.
    #[track_caller]
    pub fn begin(&mut self, tool: &str, arguments: &Value) -> u64 {
        let asked = self.call(tool, arguments);
        assert_eq!(asked["resultType"], "input_required", "{asked}");
        self.send("tools/call", Self::retry(tool, arguments, &asked, &Self::yes()))
    }

    #[track_caller]
    pub fn confirmed(&mut self, tool: &str, arguments: &Value) -> Value {
        let id = self.begin(tool, arguments);
        self.reply_to(id)["result"].clone()
    }

    /// What the user is asked about this call.
    #[track_caller]
    pub fn question(&mut self, tool: &str, arguments: &Value) -> String {
        let asked = self.call(tool, arguments);
        asked["inputRequests"]["confirm"]["params"]["message"].as_str().unwrap_or_else(|| panic!("{asked}")).to_owned()
    }

    pub fn has_tool(&mut self, name: &str) -> bool {
        self.request("tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["name"] == name)
    }

    /// The names of the tools that run scripts.
    pub fn script_tools(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        let names = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
        names.filter(|name| name.contains("__")).map(str::to_owned).collect()
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
