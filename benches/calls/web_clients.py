"""The smallest clients of the HTTP server and of the console, each on one loopback connection."""

import http.client
import json
import re
import secrets
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench_home import PROGRAM, Home

PROTOCOL = "2026-07-28"
BOUNDARY = "a-boundary-between-the-fields"


class WebClient:
    def __init__(self, home: Home, arguments: Sequence[object]) -> None:
        command = [PROGRAM, "--home", home.root / "home", *arguments]
        self.printed = home.root / f"{arguments[0]}.log"
        with self.printed.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        while not (address := re.search(r"http://([\d.:]+)(/\S*)\s", self.printed.read_text())):
            assert self.process.poll() is None, self.printed.read_text()
        self.host, self.path = address[1], address[2]
        self.connection = http.client.HTTPConnection(self.host)
        self.connection.connect()
        self.connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def post(self, path: str, body: bytes, headers: "dict[str, str]") -> str:
        self.connection.request("POST", path, body, headers)
        return self.connection.getresponse().read().decode()

    def close(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.wait()


class HttpClient(WebClient):
    def __init__(self, home: Home, *flags: object) -> None:
        self.token, token_file = secrets.token_hex(32), home.root / "token"
        token_file.touch(0o600)
        token_file.write_text(self.token)
        serve = ["serve", "--http", "127.0.0.1:0", "--token-file", token_file, "--workdir", home.work]
        super().__init__(home, [*serve, *flags])

    def call(self, tool: str, **arguments: object) -> None:
        about = {"protocolVersion": PROTOCOL, "clientCapabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        meta = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": PROTOCOL,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        answer = self.post(self.path, json.dumps(message).encode(), headers)
        assert '"structuredContent"' in answer, answer


class ConsoleClient(WebClient):
    def __init__(self, home: Home) -> None:
        super().__init__(home, ["ui", "--no-open", "--output-dir", home.root / "from-the-console"])

    def run(self, script: str, fields: "dict[str, str]", files: "list[tuple[str, Path]]", root: Path) -> None:
        """Submits the form of `SKILL/SCRIPT`. Each file has a field, and is named by its path below `root`."""
        parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
        parts += [(f'name="{name}"; filename="{path.relative_to(root)}"', path.read_bytes()) for name, path in files]
        start = f"--{BOUNDARY}\r\nContent-Disposition: form-data; "
        body = b"".join(f"{start}{about}\r\n\r\n".encode() + content + b"\r\n" for about, content in parts)
        headers = {"Origin": f"http://{self.host}", "Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
        path = f"{self.path}skills/{script.replace('/', '/try/')}"
        self.connection.request("POST", path, body + f"--{BOUNDARY}--\r\n".encode(), headers)
        response = self.connection.getresponse()
        answer = response.read().decode()
        assert response.status == 200, answer
        # The browser goes on to the page with the result.
        assert "Run it again" in self.open(response.headers["Location"].removeprefix(self.path))

    def open(self, place: str) -> str:
        self.connection.request("GET", self.path + place)
        response = self.connection.getresponse()
        assert response.status == 200
        return response.read().decode()
