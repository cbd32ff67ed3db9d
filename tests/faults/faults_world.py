"""A home, a skill in as many versions as are wanted, and what must hold of them at any time."""

import hashlib
import json
import os
import select
import shutil
import subprocess
import zipfile
from pathlib import Path

from faults_processes import DEADLINE

SEED = os.environ.get("FAULT_SEED", "8")
MARKER = b"private-4f1c9a7e-payroll"
MODULES = 40

MANIFEST = """\
python: ">=3.9"
scripts:
  - name: main
    description: Copies its input into as many files as are asked for
    entry: scripts/main.py
    parameters:
      properties:
        call: { type: string, default: "" }
        files: { type: integer, default: 0 }
        hold_ms: { type: integer, default: 0 }
    inputs: { min: 0, max: 1, extensions: [.csv] }
    outputs: { extensions: [.txt] }
    timeout_seconds: 600
"""

# The log keeps stderr even of a run that was stopped, so every script that started leaves a trace.
SCRIPT = """
import json, os, time
request = json.load(open(os.environ["CW_REQUEST"]))
call, files, hold_ms = (request["parameters"][name] for name in ("call", "files", "hold_ms"))
os.write(2, f"{VERSION} {call} {time.monotonic()}".encode())
data = b"".join(open(path, "rb").read() for path in request["inputs"])
for folder in ("TMPDIR", "HOME"):
    with open(os.path.join(os.environ[folder], "copy"), "wb") as file:
        file.write(data)
for number in range(files):
    with open(os.path.join(os.environ["CW_OUTPUT_DIR"], f"part{number:02}.txt"), "wb") as file:
        file.write(f"{VERSION} {call} {number}\\n".encode() + data)
if hold_ms and os.fork() == 0:
    time.sleep(600)
    os._exit(0)
time.sleep(hold_ms / 1000)
os.write(2, f" {time.monotonic()}".encode())
print(json.dumps({"summary": VERSION}))
"""


def read_tree(root):
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    start = len(str(root)) + 1
    return {path[start:]: Path(path).read_bytes() for path in paths if not os.path.islink(path)}


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def digest_of(files):
    parts = (part for name in sorted(files) for part in (name.encode(), files[name]))
    return hashlib.sha256(b"".join(len(part).to_bytes(8, "big") + part for part in parts)).hexdigest()


def part_name(number):
    return f"part{number:02}.txt"


def part_content(version, call, number, data):
    return f"{version.label} {call} {number}\n".encode() + data


class Version:
    """Each file differs from that of any other version, so a mixture has no known digest."""

    def __init__(self, skill, label, package=None):
        self.skill, self.label = skill, label
        check = f"import {package[0]}\nassert {package[0]}.total == {sum(range(MODULES))}\n" if package else ""
        texts = {
            "SKILL.md": f"---\nname: {skill}\ndescription: Version {label}.\n---\nCall main.\n",
            "skill-scripts.yaml": f"# {label}\n{MANIFEST}",
            "scripts/main.py": f"VERSION = {label!r}\n{check}{SCRIPT}",
            **{f"references/{number % 3}/{number}.md": f"{label} {number} " * 200 for number in range(9)},
            **({"requirements.txt": package[1]} if package else {}),
        }
        self.files = {name: text.encode() for name, text in texts.items()}

    @property
    def digest(self):
        return digest_of(self.files)


class World:
    def __init__(self, skillgate, orphans):
        self.program, self.root, self.orphans = skillgate.program, skillgate.root, orphans
        self.home, self.work, self.temporary = skillgate.home, skillgate.work, skillgate.root / "tmp"
        self.temporary.mkdir()
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.temporary),
            "TMPDIR": str(self.temporary),
            "UV_DEFAULT_INDEX": str(self.root / "index"),
        }
        self.started, self.count = [], 0
        self.versions, self.asked = {}, set()

    def options(self, arguments):
        command = [self.program, "--home", self.home, *arguments]
        return {"args": list(map(str, command)), "env": self.variables, "cwd": self.root}

    def start(self, arguments, **streams):
        self.started.append(subprocess.Popen(**self.options(arguments), **streams))
        return self.started[-1]

    def attempt(self, *arguments):
        options = self.options(arguments)
        return subprocess.run(**options, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=DEADLINE)

    def __call__(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, f"{arguments}: {done.stderr}"
        return done.stdout

    def unique(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def version(self, skill="t", package=None):
        version = Version(skill, self.unique("v"), package)
        self.versions[version.digest] = version
        return version

    def adding(self, version):
        source = self.root / "sources" / version.skill
        shutil.rmtree(source, ignore_errors=True)
        write_tree(source, version.files)
        return ["add", source]

    def approving(self, version):
        self.asked.add(version.digest)
        return ["approve", version.skill, "--digest", version.digest, "--no-confirm"]

    def running(self, skill="t", inputs=(), **parameters):
        words = [word for name, value in parameters.items() for word in ("-p", f"{name}={value}")]
        return ["run", f"{skill}/main", "--workdir", self.work, *words, *(f"--input={name}" for name in inputs)]

    def install(self, skill="t"):
        version = self.version(skill)
        self(*self.adding(version))
        self(*self.approving(version))
        return version

    def publish_wheel(self):
        """Returns the name and lock file of a new package, which imports only if all of it is there."""
        name = self.unique("package")
        wheel, info = self.root / "index" / name / f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
        wheel.parent.mkdir(parents=True)
        with zipfile.ZipFile(wheel, "w") as archive:
            lines = [f"from .m{number} import value; total += value\n" for number in range(MODULES)]
            archive.writestr(f"{name}/__init__.py", "total = 0\n" + "".join(lines))
            for number in range(MODULES):
                archive.writestr(f"{name}/m{number}.py", f"value = {number}\n")
            archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            archive.writestr(f"{info}/RECORD", "")
        sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
        (wheel.parent / "index.html").write_text(f'<a href="{wheel.name}#sha256={sha256}">{wheel.name}</a>')
        return name, f"{name}==1.0 --hash=sha256:{sha256}\n"

    def names(self, folder):
        try:
            return os.listdir(self.root / folder)
        except FileNotFoundError:
            return []

    def staging(self):
        return [name for name in self.names(self.work) if name.startswith(".")]

    def check_nothing_is_left(self):
        self.orphans.check_none_stays()
        assert not self.staging()
        assert not (self.home / "pending").exists()
        assert not self.names(self.home / "runs")
        for folder in (self.home, self.temporary):
            assert not [name for name, content in read_tree(folder).items() if MARKER in content], folder


class Server:
    """`skillgate serve`, and just enough of a client to make one call at a time."""

    def __init__(self, world):
        with open(world.root / "servers.log", "ab") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            self.process = world.start(["serve", "--workdir", world.work], stderr=log, **pipes)
        self.last_id, self.unread = 0, b""

    def send(self, skill="t", **arguments):
        self.last_id += 1
        prefix = "io.modelcontextprotocol/"
        meta = {f"{prefix}protocolVersion": "2026-07-28", f"{prefix}clientCapabilities": {}}
        params = {"name": f"{skill}__main", "arguments": arguments, "_meta": meta}
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": "tools/call", "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def receive(self):
        """Returns the result object, or the text of a failure."""
        while True:
            while b"\n" not in self.unread:
                assert select.select([self.process.stdout], [], [], DEADLINE)[0], "the server does not answer"
                more = self.process.stdout.read(1 << 16)
                assert more, "the server has ended"
                self.unread += more
            line, self.unread = self.unread.split(b"\n", 1)
            message = json.loads(line)
            if message.get("id") == self.last_id:
                assert "result" in message, message
                result = message["result"]
                return result["content"][0]["text"] if result.get("isError") else result["structuredContent"]

    def call(self, skill="t", **arguments):
        self.send(skill, **arguments)
        return self.receive()
