"""A throwaway home with the benchmark's skills."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from stdio_client import Client

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / "target/bench"
PROGRAM = Path(os.environ.get("SKILLGATE_BIN", ROOT / "target/release/skillgate"))
DONE = 'import json\nprint(json.dumps({"summary": "done"}))\n'


class Home:
    def __init__(self, root: Path) -> None:
        self.root, self.work = root, root / "work"
        self.work.mkdir(parents=True)

    def cli(self, *arguments: object) -> str:
        command = [PROGRAM, "--home", self.root / "home", *map(str, arguments)]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout

    def install(self, name: str, code: str = DONE, keys: str = "", files: "dict[str, str] | None" = None) -> Path:
        """Returns the script's source file."""
        manifest = f'python: ">=3.9"\nscripts:\n  - {{ name: main, description: Runs, entry: main.py, {keys} }}\n'
        own = {"SKILL.md": f"---\nname: {name}\ndescription: {name}\n---\n", "skill-scripts.yaml": manifest}
        source = self.root / "sources" / name
        source.mkdir(parents=True)
        for path, text in {**own, "main.py": code, **(files or {})}.items():
            (source / path).write_text(text)
        self.cli("add", source)
        # A script with hosts is always confirmed.
        has_hosts = "network:" in (source / "skill-scripts.yaml").read_text()
        self._approve(name, *([] if has_hosts else ["--no-confirm"]))
        return source / "main.py"

    def install_sample(self, name: str) -> None:
        self.cli("add", f"sample:{name}")
        self._approve(name, "--no-confirm")

    def _approve(self, name: str, *flags: str) -> None:
        self.cli("approve", name, *flags, "--digest", json.loads(self.cli("show", name, "--json"))["digest"])

    def bare_python(self, package: str = "skillgate.pth") -> Path:
        """A copy of the environment that holds `package`, with the same bytecode and no start-up hook."""
        venv = next(self.root.glob(f"home/environments/*/venv/lib/*/site-packages/{package}")).parents[3]
        copy = self.root / "bare-environments" / venv.parent.name
        if not copy.exists():
            shutil.copytree(venv, copy, symlinks=True, ignore=shutil.ignore_patterns("*.pth"))
        return copy / "bin/python"

    def serve(self, *flags: str) -> Client:
        return Client([PROGRAM, "serve", "--home", self.root / "home", "--workdir", self.work, *flags])
