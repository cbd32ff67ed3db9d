"""The release build on a throwaway home."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
PLACEHOLDER = re.compile(r"<<[a-z0-9]{6,12}>>")


class Program:
    def __init__(self, root: Path) -> None:
        self.home, self.work = root / "home", root / "work"
        self.work.mkdir()

    def __call__(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [ROOT / "target/release/skillgate", "--home", self.home, *arguments]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def json(self, *arguments: object) -> Any:
        done = self(*arguments, "--json")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def approve(self, skill: str) -> bool:
        return self("approve", skill, "--digest", self.json("show", skill)["digest"]).returncode == 0

    def run(self, script: str, *arguments: object) -> dict[str, Any] | None:
        """The run's record in the log, whose `answer` is what a model is told. `None` if the call was refused."""
        self("run", script, "--workdir", self.work, "--output-dir", self.work.with_name("out"), *arguments)
        run = self.json("log", "--last", 1)[0].get("run")
        return self.json("log", run["id"]) if run else None
