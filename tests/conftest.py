import json
import os
import subprocess

import pytest


class Skillgate:
    """The real program on a throwaway home and working folder."""

    def __init__(self, root):
        self.program = os.environ["SKILLGATE_BIN"]
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.work.mkdir()

    def __call__(self, *arguments):
        command = [self.program, "--home", self.home, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8", timeout=900, cwd=self.root)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def digest(self, skill):
        return json.loads(self("show", skill, "--json"))["digest"]

    def approve(self, skill, *more):
        self("approve", skill, "--digest", self.digest(skill), *more)

    def serve_arguments(self, *more):
        return ["serve", "--home", str(self.home), "--workdir", str(self.work), *more]


@pytest.fixture
def skillgate(tmp_path):
    return Skillgate(tmp_path)


@pytest.fixture(scope="module")
def module_skillgate(tmp_path_factory):
    return Skillgate(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def session_skillgate(tmp_path_factory):
    return Skillgate(tmp_path_factory.mktemp("session"))
