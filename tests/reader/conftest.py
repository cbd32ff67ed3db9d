"""Runs the reader as skillgate does. READER_PYTHON picks another interpreter for it."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

READER = Path(__file__).resolve().parents[2] / "src/adopt/reader/main.py"


class Entry:
    """One drafted entry, taken apart by its indentation."""

    def __init__(self, script: dict) -> None:
        self.yaml = yaml = script["yaml"]
        self.network, self.node, self.needs_python = script["network"], script["node"], script["needs_python"]
        self.npm = {f"{x['folder']} {x['name']}@{x['versions']}".strip(): x["guessed"] for x in script["npm_packages"]}
        self.keys = dict(re.findall(r"(?m)^ {4}(\w+): (.*)", yaml))
        self.usage = re.findall(r"(?m)^ {6}(.*)", yaml.partition("\n    entry:")[0])[1:]
        self.args = re.findall(r"(?m)^ {6}- (.*)", yaml)
        blocks = re.findall(r"(?m)^ {8}(\S+):\n((?: {10}.*\n)+)", yaml)
        self.parameters = {name: dict(re.findall(r"(?m)^ {10}(\w+): (.*)", block)) for name, block in blocks}
        self.types = {name: keys["type"] for name, keys in self.parameters.items()}
        self.defaults = {name: keys["default"] for name, keys in self.parameters.items() if "default" in keys}
        self.required = re.findall(r"\w+", "".join(re.findall(r"(?m)^ {6}required: (.*)", yaml)))
        self.outputs = set(re.findall(r'"(\.\w+)"', re.split(r"\n {4}\S", yaml.partition("\n    outputs:")[2])[0]))


class Report:
    def __init__(self, printed: bytes) -> None:
        self.printed = printed
        found = json.loads(printed)
        self.python, self.notes = found["python"], found["notes"]
        self.entries = {script["name"]: Entry(script) for script in found["scripts"]}
        self.skipped = {item["path"]: item["why"] for item in found["skipped"]}
        self.passed_over = found["passed_over"]
        self.packages = {item["requirement"]: item["guessed"] for item in found["packages"]}


@pytest.fixture
def read(tmp_path, tmp_path_factory):
    def read(files: dict[str, str | bytes], **neighbours: list[str]) -> Report:
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        names = tmp_path_factory.mktemp("neighbours") / "names.json"
        names.write_text(json.dumps(neighbours))
        command = [os.environ.get("READER_PYTHON", sys.executable), "-E", "-s", "-B", READER, tmp_path, names]
        done = subprocess.run(command, capture_output=True, cwd=tmp_path, timeout=60)
        assert (done.returncode, done.stderr) == (0, b"")
        report = Report(done.stdout)
        assert not any("unexpectedly" in why for why in report.skipped.values()), report.skipped
        return report

    return read


@pytest.fixture
def draft(read):
    """The entry of a script made of the given lines, after the usual imports and a parser `p`."""

    def draft(body: str) -> Entry:
        head = "import argparse, os, shutil, sys\nfrom pathlib import Path\np = argparse.ArgumentParser()\n"
        return read({"scripts/tool.py": head + textwrap.dedent(body) + "\nprint()\n"}).entries["tool"]

    return draft
