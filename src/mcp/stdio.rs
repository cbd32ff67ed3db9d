//! The connection: one JSON-RPC message a line.
//!
//! rmcp's own transport drops unreadable lines without an answer, and lets running calls go on for five
//! seconds after stdin closes. This one answers every line, and ends the server at once.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{DEFAULT_MAX_LINE_LENGTH, JsonRpcMessageCodec};
use rmcp::{ErrorData, RoleServer};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;
use tokio_util::sync::CancellationToken;

/// Lets a client that writes its requests and closes at once, as `echo` does, get its quick answers.
const LAST_ANSWERS: Duration = Duration::from_millis(150);

enum Outgoing {
    Line(String),
    /// Answered once everything before it is written.
    Mark(oneshot::Sender<()>),
}

pub struct Stdio {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::UnboundedSender<Outgoing>,
}

impl Stdio {
    /// Plain threads do the reading and writing, so that neither can hold up the end of the process.
    pub fn open(shutdown: CancellationToken) -> Self {
        let (messages, incoming) = mpsc::channel(16);
        let (outgoing, lines) = mpsc::unbounded_channel();
        let (errors, on_write_failure) = (outgoing.clone(), shutdown.clone());
        std::thread::spawn(move || {
            if matches!(read_messages(&messages, &errors), Ok(true)) {
                std::thread::sleep(LAST_ANSWERS);
            }
            shutdown.cancel();
        });
        std::thread::spawn(move || write_lines(lines).inspect_err(|_| on_write_failure.cancel()));
        Self { incoming, outgoing }
    }

    /// When awaited, waits until all that was sent has been written.
    pub fn written(&self) -> impl Future<Output = ()> + use<> {
        let outgoing = self.outgoing.clone();
        async move {
            let (mark, reached) = oneshot::channel();
            let _ = outgoing.send(Outgoing::Mark(mark));
            let _ = reached.await;
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = serde_json::to_string(&message).map_err(io::Error::from);
        std::future::ready(
            line.and_then(|line| {
                self.outgoing.send(Outgoing::Line(line)).map_err(|_| io::ErrorKind::BrokenPipe.into())
            }),
        )
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_lines(mut lines: mpsc::UnboundedReceiver<Outgoing>) -> io::Result<()> {
    while let Some(next) = lines.blocking_recv() {
        match next {
            Outgoing::Line(line) => io::stdout().write_all((line + "\n").as_bytes())?,
            Outgoing::Mark(mark) => drop(mark.send(())),
        }
    }
    Ok(())
}

/// Returns whether the last message came just before the end.
fn read_messages(
    messages: &mpsc::Sender<ClientJsonRpcMessage>,
    errors: &mpsc::UnboundedSender<Outgoing>,
) -> io::Result<bool> {
    let mut stdin = io::stdin().lock();
    let mut latest = None::<std::time::Instant>;
    loop {
        let mut line = Vec::new();
        if stdin.by_ref().take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(latest.is_some_and(|at| at.elapsed() < LAST_ANSWERS));
        }
        latest = Some(std::time::Instant::now());
        let parsed = if line.len() == DEFAULT_MAX_LINE_LENGTH && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            Err(ErrorData::invalid_request("the message is larger than 16 MiB; pass large data as a file", None))
        } else {
            parse(&line)
        };
        match parsed {
            Ok(Some(message)) => messages.blocking_send(message).map_err(|_| io::ErrorKind::BrokenPipe)?,
            Ok(None) => {}
            Err(error) => drop(
                errors.send(Outgoing::Line(json!({"jsonrpc": "2.0", "id": id_of(&line), "error": error}).to_string())),
            ),
        }
    }
}

fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
    if line.trim_ascii().is_empty() {
        return Ok(None);
    }
    let mut whole = BytesMut::from(line.trim_ascii());
    whole.extend_from_slice(b"\n");
    JsonRpcMessageCodec::default().decode(&mut whole).or_else(|_| {
        match serde_json::from_slice::<serde_json::Value>(line) {
            // Answering an error with an error could go on for ever.
            Ok(value) if value.get("error").is_some() => Ok(None),
            Ok(_) => Err(ErrorData::invalid_request("this is not a JSON-RPC message of MCP", None)),
            Err(_) => Err(ErrorData::new(ErrorCode::PARSE_ERROR, "the line is not JSON", None)),
        }
    })
}

/// The id of a message that is broken or cut off, if the damage comes after it.
fn id_of(line: &[u8]) -> Option<RequestId> {
    struct Find<'a>(&'a mut Option<RequestId>);

    impl<'de> Visitor<'de> for Find<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
            while let Some(key) = entries.next_key::<String>()? {
                if key == "id" {
                    *self.0 = entries.next_value()?;
                } else {
                    entries.next_value::<IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Find(&mut id));
    id
}
