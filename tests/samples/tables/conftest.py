"""Runs the tables sample through the real program, with its sandbox, wheels and masking."""

import csv
import io
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest


class Answer(NamedTuple):
    """What the model is told, and the folder that the files are in."""

    told: str
    result: dict
    folder: Path

    @property
    def file(self):
        assert self.result, self.told
        return self.folder / self.result["files"][0]

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.file.read_bytes().decode("utf-8-sig"), newline="")))

    @property
    def error(self):
        assert not self.result, self.told
        return self.told


@pytest.fixture(scope="session")
def tables_home(session_skillgate):
    session_skillgate("add", "sample:tables")
    session_skillgate.approve("tables")
    return session_skillgate


@pytest.fixture
def call(tables_home, tmp_path):
    """Each input is the text of a CSV file, or a path."""

    def call(script, *inputs, **parameters):
        command = [tables_home.program, "--home", tables_home.home, "run", f"tables/{script}", "--workdir", tmp_path]
        for number, content in enumerate(inputs, 1):
            if isinstance(content, str):
                (tmp_path / f"{number}.csv").write_bytes(content.encode())
            command.append(f"--input={content.name if isinstance(content, Path) else f'{number}.csv'}")
        command += [f"--param={name}={value}" for name, value in parameters.items()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
        # The command line also shows the person the original, behind a bar.
        told = done.stdout + re.sub(r"(?m)^ *\| .*", "", done.stderr)
        return Answer(told, {} if done.returncode else json.loads(done.stdout), tmp_path)

    return call


@pytest.fixture
def query(call):
    return lambda sql, *inputs, **parameters: call("query", *inputs, sql=sql, **parameters)
