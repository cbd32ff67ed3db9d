"""A server on a loopback port, and a forwarder in front of it."""

import os
import re
import secrets
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

REQUEST_LINE = re.compile(rb"\A[A-Z]+ /mcp HTTP/1\.1\r\n")


@dataclass
class Server:
    url: str
    port: int
    token: str
    token_file: Path


@contextmanager
def serving(skillgate, *flags, variables=None):
    token, token_file = secrets.token_hex(32), skillgate.root / "token"
    token_file.touch(0o600)
    token_file.write_text(token + "\n")
    arguments = skillgate.serve_arguments("--http", "127.0.0.1:0", "--token-file", token_file, *flags)
    environment = os.environ | (variables or {})
    with subprocess.Popen([skillgate.program, *arguments], stderr=subprocess.PIPE, env=environment) as process:
        try:
            line = process.stderr.readline().decode()
            address = re.search(r"http://127\.0\.0\.1:(\d+)/mcp", line)
            assert address, line
            yield Server(address[0], int(address[1]), token, token_file)
            process.terminate()
            assert process.wait(timeout=25) == 0 or os.name == "nt"
        finally:
            process.kill()


@contextmanager
def forwarding(server, record=os.devnull, add_token=False):
    """Gives an address whose bytes go to the server and back, and into the file `record`.

    `add_token` is for a client that cannot send one. Nothing else of a request is changed.
    """
    header = f"Authorization: Bearer {server.token}\r\n".encode() if add_token else b""

    def pump(source, target, log):
        with suppress(OSError):
            while data := source.recv(65536):
                log.write(data)
                target.sendall(REQUEST_LINE.sub(lambda line: line[0] + header, data))
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as upstream, open(record, "ab", 0) as log:
                answers = threading.Thread(target=pump, args=(upstream, self.request, log))
                answers.start()
                pump(self.request, upstream, log)
                answers.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as forwarder:
        threading.Thread(target=forwarder.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{forwarder.server_address[1]}/mcp"
        finally:
            forwarder.shutdown()
