import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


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


@pytest.fixture
def repository():
    return ROOT


@pytest.fixture
def payment(skillgate):
    """The sample's example in the working folder, and the arguments that pay it."""
    (skillgate.work / "example.csv").write_bytes((ROOT / "sample-skills/sepa-transfers/example.csv").read_bytes())
    return {
        "execution_date": "2099-01-05",
        "debtor_name": "Test Debtor",
        "debtor_account": "DE89370400440532013000",
        "inputs": ["example.csv"],
    }


@pytest.fixture
def private_cells():
    """Parts of the example's cells, as they are written and as the bank file has them."""
    return ["Bakery", "Muster", "Typo Ltd", "DE87", "BE68", "5390 0754", "53900754", "Invoice 204", "Travel exp"]
