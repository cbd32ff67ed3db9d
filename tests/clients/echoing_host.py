"""An API that gives back the key it was sent, in each way that a real one might."""

import base64
import gzip
import hashlib
import html
import http.server
import json
import threading
import zlib
from dataclasses import dataclass
from typing import Optional
from urllib.parse import parse_qs, quote, quote_plus, urlsplit

MEGABYTE = b"0123456789abcdef" * (1 << 16)


@dataclass
class Seen:
    host: str
    path: str
    key: str
    # Tells one connection from another.
    client_port: int


class EchoingHost(http.server.BaseHTTPRequestHandler):
    """Each path is served by the method of its name. The server keeps a list `seen`, and an event `go_on`."""

    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(address.query).items()}
        scheme, _, self.key = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            self.key = base64.b64decode(self.key).decode().partition(":")[2]
        self.key = self.key or self.query.get("key", "")
        self.server.seen.append(Seen(self.headers["Host"], address.path, self.key, self.client_address[1]))
        getattr(self, "serve_" + address.path.split("/")[1])()

    do_POST = do_HEAD = do_GET

    def answer(self, body: bytes, status: int = 200, headers: Optional[dict[str, str]] = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def start_chunks(self) -> None:
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def chunk(self, piece: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def serve_echo(self) -> None:
        self.answer(json.dumps({"key": self.key, "header": self.headers["Authorization"]}).encode())

    def serve_redirect(self) -> None:
        self.answer(b"", 302, {"Location": f"https://other.test/echo?key={quote_plus(self.key)}"})

    def serve_spellings(self) -> None:
        as_json = json.dumps(self.key)[1:-1]
        spellings = [self.key, self.key.upper(), quote(self.key), quote(quote_plus(self.key)), html.escape(self.key)]
        self.answer("\n".join([*spellings, as_json, as_json.replace("/", "\\/").replace("&", "\\u0026")]).encode())

    def serve_head(self) -> None:
        self.send_response(401, f"Bad key {self.key}")
        self.send_header("Set-Cookie", f"key={quote(self.key)}")
        self.send_header("X-RateLimit", self.key)
        self.send_header(f"X-{quote(self.key, safe='')}", "1")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def serve_bytewise(self) -> None:
        self.start_chunks()
        for byte in f"<{self.key}>".encode():
            self.chunk(bytes([byte]))
        self.wfile.write(f"0\r\nX-Trailer: {self.key}\r\n\r\n".encode())

    def serve_compressed(self) -> None:
        text, encoding = f"<{self.key}>".encode(), self.query["as"]
        bodies = {"gzip": gzip.compress(text[:9]) + gzip.compress(text[9:]), "deflate": zlib.compress(text)}
        self.answer(bodies.get(encoding, text[::-1]), headers={"Content-Encoding": encoding})

    def serve_until_closed(self) -> None:
        self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n<{self.key}>".encode())
        self.close_connection = True

    def serve_cut_short(self) -> None:
        self.start_chunks()
        self.chunk(f"first line\n{self.key[:-1]}".encode())
        self.server.go_on.wait(30)
        self.close_connection = True

    def serve_then_hang_up(self) -> None:
        self.answer(b"bye", headers={"Connection": "close"})

    def serve_range(self) -> None:
        unit, _, span = self.headers["Range"].partition("=")
        first, last = (min(int(end), len(self.key) - 1) for end in span.split("-"))
        body = self.key[first : last + 1] if unit == "bytes" else "rows"
        self.answer(body.encode(), 206, {"Content-Range": f"{unit} {first}-{last}/{len(self.key)}"})

    def serve_events(self) -> None:
        """Sends the second event only once the client has said that it has the first."""
        self.start_chunks()
        self.chunk(f"data: {self.key}\n\n".encode())
        self.chunk(b"data: in time\n\n" if self.server.go_on.wait(30) else b"data: held back\n\n")
        self.chunk(b"")

    def serve_go_on(self) -> None:
        self.server.go_on.set()
        self.answer(b"")

    def serve_download(self) -> None:
        count = int(self.query["megabytes"])
        self.answer(b"", headers={"Content-Length": str(count * (len(MEGABYTE) + len(self.key)))})
        for _ in range(count):
            self.wfile.write(MEGABYTE + self.key.encode())

    def serve_upload(self) -> None:
        left, digest = int(self.headers["Content-Length"]), hashlib.sha256()
        while left and (piece := self.rfile.read(min(left, 1 << 16))):
            digest.update(piece)
            left -= len(piece)
        self.answer(digest.hexdigest().encode())

    def serve_repository(self) -> None:
        """The list of branches, in git's plain protocol."""
        if not self.key:
            self.answer(b"", 401, {"WWW-Authenticate": "Basic"})
        elif "/info/refs" in self.path:
            self.answer(b"1" * 40 + b"\trefs/heads/main\n")
        else:
            self.answer(b"ref: refs/heads/main\n")

    def log_message(self, *_: object) -> None:
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), EchoingHost)
        self.seen: list[Seen] = []
        self.go_on = threading.Event()
