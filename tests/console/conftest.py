"""A real browser on the real console, with a throwaway user around both."""

import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from driver import Console
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 20_000

expect.set_options(timeout=PATIENCE_MS)


def user_environment(folder):
    kept = {name: value for name, value in os.environ.items() if not re.match("XDG_|CODEX_|SSH_|SKILLGATE_HOME", name)}
    return {**kept, "HOME": str(folder)}


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "These tests need chromium or google-chrome on PATH."
    environment = user_environment(tmp_path_factory.mktemp("browser"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS, env=environment)
        yield browser
        browser.close()


@pytest.fixture
def user(tmp_path, monkeypatch):
    """The user's own folder. Its `bin` comes first on PATH."""
    folder = tmp_path / "user"
    (folder / "bin").mkdir(parents=True)
    for name in os.environ.keys() - user_environment(folder).keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
    return folder


@pytest.fixture
def console(browser, skillgate, user):
    """Fails any test in which the page opens a dialog, throws, or asks for something outside the console."""
    output = skillgate.root / "delivered"
    command = [skillgate.program, "--home", skillgate.home, "ui", "--no-open", "--output-dir", output]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=skillgate.root) as server,
        browser.new_context() as context,
    ):
        try:
            context.set_default_timeout(PATIENCE_MS)
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            console = Console(skillgate, context.new_page(), address, output, server)
            yield console
            assert console.surprises == []
        finally:
            server.terminate()


@pytest.fixture
def page(console):
    return console.page


@pytest.fixture
def elsewhere():
    """Another origin on loopback. It serves its `html`, and notes the `paths` that were asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(server.html.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.html, server.address = [], "", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
