"""Times each feature through the command line, MCP and the console, on a small and a large input."""

import json
import os
import random
import ssl
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trustme
from bench_home import PROGRAM, Home
from masking import payments
from public_skills import NODE
from timing import bare, calling, medians, timed
from web_clients import ConsoleClient, HttpClient

ONE_FILE = "args: [{ param: data }], parameters: { properties: { data: { type: file } } }"
COUNT_ROWS = "import sys\nprint('done', sum(1 for _ in open(sys.argv[1], errors='replace')))"
FETCH = """
import http.client, os, sys, urllib.parse
proxy = urllib.parse.urlsplit(os.environ.get("HTTPS_PROXY", "")).netloc
connection = http.client.HTTPSConnection(proxy or os.environ["SERVER"])
if proxy:
    connection.set_tunnel("api.test")
for _ in open(sys.argv[1]):
    connection.request("GET", "/", headers={"Authorization": os.environ["KEY"]})
    connection.getresponse().read()
print("done")
"""


def rows(path: Path, count: int, encoding: str = "utf-8") -> None:
    path.write_text(payments(random.Random(count), 1, count).replace("Payee", "Bäckerei"), encoding)


def files(path: Path, count: int) -> None:
    path.mkdir()
    for number in range(count):
        rows(path / f"{number}.txt", 20)


@dataclass
class Feature:
    """A script whose parameter `data` is what `make` writes, in each of the `sizes`."""

    name: str
    keys: str
    code: str
    make: Callable[[Path, int], None] = rows
    sizes: "tuple[int, int]" = (50, 300_000)
    entry: str = "main.py"
    is_pattern: bool = False


FEATURES = [
    Feature(
        "masking", f"{ONE_FILE}, stdout: masked", "import sys\nprint('done', *open(sys.argv[1]).readlines()[-30:])"
    ),
    Feature(
        "decoding",
        ONE_FILE.replace("file }", "file, text: true }") + ", stdout: summary",
        COUNT_ROWS,
        lambda path, count: rows(path, count, "cp1252"),
    ),
    Feature(
        "edited-folder",
        ONE_FILE.replace("file }", "folder }") + ", stdout: summary, outputs: { extensions: [.txt] }",
        "import sys\nopen(sys.argv[1] + '/0.txt', 'a').write('.')\nprint('done')",
        files,
        (10, 1000),
    ),
    Feature(
        "pattern",
        ONE_FILE.replace("{ type: file }", "{ type: array, items: { type: file } }") + ", stdout: summary",
        "import sys\nprint('done', sum(len(open(name).read()) for name in sys.argv[1:]))",
        files,
        (10, 100),
        is_pattern=True,
    ),
    Feature(
        "node",
        f"{ONE_FILE}, stdout: summary",
        "console.log('done', require('fs').readFileSync(process.argv[2], 'utf8').split('\\n').length)",
        entry="main.cjs",
    ),
    Feature(
        "state",
        f"{ONE_FILE}, stdout: summary, state: true",
        "import os, shutil, sys\nshutil.copy(sys.argv[1], os.environ['HOME'] + '/last')\nprint('done')",
    ),
    Feature(
        "credential",
        f"{ONE_FILE}, stdout: summary, network: 'allowlist:api.test', credentials: [{{ env: KEY, host: api.test }}]",
        FETCH,
        sizes=(1, 200),
    ),
]


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", "20000")
        self.end_headers()
        self.wfile.write(b"an answer " * 2000)

    def log_message(self, *_: object) -> None:
        pass


def start_api(home: Home) -> "dict[str, str]":
    """Returns the variables with which a bare script reaches it."""
    authority, tls, certificate = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), home.root / "ca.pem"
    authority.issue_cert("api.test", "127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(certificate)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{server.server_port}"
    (home.root / "home/config.toml").write_text(
        f"ca_file = '{certificate}'\n[connect_to]\n'api.test:443' = '{address}'"
    )
    # Like the sandboxed script, it loads the system's certificates too.
    system = Path(ssl.get_default_verify_paths().cafile).read_text()
    (home.root / "all.pem").write_text(certificate.read_text() + system)
    return {"SERVER": address, "SSL_CERT_FILE": str(home.root / "all.pem"), "KEY": "a-key-for-the-benchmark"}


def install(home: Home, feature: Feature) -> Path:
    runtime = 'python: ">=3.9"' if feature.entry == "main.py" else 'node: ">=20"'
    script = f"{{ name: main, description: Runs, entry: {feature.entry}, {feature.keys} }}"
    own = {"skill-scripts.yaml": f"{runtime}\nscripts:\n  - {script}\n", feature.entry: feature.code}
    return home.install(feature.name, files=own).with_name(feature.entry)


def interfaces(home: Home) -> None:
    os.environ["PATH"] = f"{NODE}:{os.environ['PATH']}"
    scripts = {feature.name: install(home, feature) for feature in FEATURES}
    variables = {**start_api(home), "HOME": str(home.root)}
    program = [str(PROGRAM), "--home", str(home.root / "home")]
    subprocess.run([*program, "credential", "credential", "KEY"], input=variables["KEY"], text=True, check=True)
    as_agent = ["--agent", "--allow-network", *(f"--script={name}/main" for name in scripts)]
    stdio, web, console = home.serve(*as_agent), HttpClient(home, *as_agent), ConsoleClient(home)

    def time_one(feature: Feature, size: int) -> None:
        path, script = home.work / f"{feature.name}-{size}", f"{feature.name}/main"
        feature.make(path, size)
        inside = sorted(path.iterdir()) if path.is_dir() else [path]
        data = f"{path.name}/*" if feature.is_pattern else path.name
        tool, argument = script.replace("-", "_").replace("/", "__"), [data] if feature.is_pattern else data
        interpreter = home.bare_python() if feature.entry == "main.py" else NODE / "node"
        form = {"digest": json.loads(home.cli("show", feature.name, "--json"))["digest"]}
        runners = {
            "bare": bare(
                interpreter, scripts[feature.name], *(inside if feature.is_pattern else [path]), variables=variables
            ),
            "run": bare(*program, "run", script, "--workdir", home.work, "-p", f"data={data}"),
            "stdio": calling(stdio, tool, data=argument),
            "http": calling(web, tool, data=argument),
            "console": lambda: timed(lambda: console.run(script, form, [("p.data", one) for one in inside], home.work)),
        }
        print(
            f"{path.name:<24}", *(f"{name} {took:7.1f}" for name, took in medians(7, 0.15, runners).items()), flush=True
        )

    for feature in FEATURES:
        for size in feature.sizes:
            time_one(feature, size)
    for client in (stdio, web, console):
        client.close()
