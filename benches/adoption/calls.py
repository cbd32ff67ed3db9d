"""The calls in calls.toml, and how each is made outside skillgate.

python benches/adoption/calls.py CLONES SCRIPT...     makes these calls bare, and shows what came of them
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import tomllib

# The scripts are strangers' code. Even bare they get no network, and can write only below the scratch folder.
GUARD = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--unshare-all"]
TIMEOUT_SECONDS = 120


@dataclass
class Call:
    script: str
    """Below the folder of clones."""
    words: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The user's made-up text files."""
    set_up: str = ""
    """Shell commands that make any other input. `$SKILL` is the skill's folder."""
    stdin: str = ""
    packages: list[str] = field(default_factory=list)
    """What the bare run needs from pip or npm."""
    exit_code: int = 0


@dataclass
class Ran:
    code: int
    printed: str
    made: dict[str, bytes]
    """The files that are new or changed in the working folder."""
    remarks: str


def read_calls() -> list[Call]:
    return [Call(**call) for call in tomllib.loads(Path(__file__).with_name("calls.toml").read_text())["call"]]


def skill_of(script: Path) -> Path:
    return next(folder for folder in script.parents if (folder / "SKILL.md").exists())


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


class Scene:
    """One call's folders. Both runs use the same working folder, so that its path is no difference."""

    def __init__(self, call: Call, clones: Path, scratch: Path) -> None:
        self.call, self.scratch, self.work = call, scratch, scratch / "work"
        self.source = skill_of(clones / call.script)
        self.entry = (clones / call.script).relative_to(self.source)
        self.skill = shutil.copytree(self.source, scratch / "bare" / self.source.name)
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(scratch / "user"), "LANG": "C.UTF-8"}
        (scratch / "user").mkdir()
        self.install_packages()
        self.work.mkdir()
        for name, text in call.files.items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).write_text(text)
        self.guarded(["bash", "-ec", call.set_up], SKILL=str(self.skill)).check_returncode()
        shutil.copytree(self.work, scratch / "first")
        self.before = contents(self.work)

    def install_packages(self) -> None:
        if self.entry.suffix in (".py", ".sh", ""):
            python = self.scratch / "python"
            subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, python], check=True)
            self.variables["PATH"] = f"{python / 'bin'}:{self.variables['PATH']}"
            install = ["uv", "pip", "install", "--quiet", "--only-binary", ":all:", "--python", str(python)]
        else:
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(self.skill.parent)]
        if self.call.packages:
            subprocess.run([*install, *self.call.packages], check=True)

    def guarded(self, command: list[str], stdin: str = "", **more: str) -> subprocess.CompletedProcess[str]:
        folders = ["--bind", str(self.scratch), str(self.scratch), "--chdir", str(self.work)]
        return subprocess.run(
            [*GUARD, *folders, *command],
            env=self.variables | more,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    def run_bare(self) -> Ran:
        tsx = [str(self.skill.parent / "node_modules/.bin/tsx")]
        interpreter = {".py": ["python"], ".sh": ["bash"], ".ts": tsx, "": []}.get(self.entry.suffix, ["node"])
        done = self.guarded([*interpreter, str(self.skill / self.entry), *self.call.words], self.call.stdin)
        return Ran(done.returncode, done.stdout, self.take_changes(), done.stderr)

    def take_changes(self) -> dict[str, bytes]:
        """Also puts the working folder back as it was."""
        made = {name: content for name, content in contents(self.work).items() if self.before.get(name) != content}
        shutil.rmtree(self.work)
        shutil.copytree(self.scratch / "first", self.work)
        return made


def main() -> None:
    for call in (call for call in read_calls() if call.script in sys.argv[2:]):
        with tempfile.TemporaryDirectory() as scratch:
            ran = Scene(call, Path(sys.argv[1]), Path(scratch)).run_bare()
        print(f"{call.script}: exit code {ran.code}, files {list(ran.made)}\n{ran.printed[:600]}\n{ran.remarks[-600:]}")


if __name__ == "__main__":
    main()
