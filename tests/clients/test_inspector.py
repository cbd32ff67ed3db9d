"""The official Inspector's command line, in both protocol eras."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

NODE = Path(__file__).with_name("node")
TOOL = "sepa_transfers__sepa_from_csv"
VERSIONS = {"legacy": "2025-11-25", "modern": "2026-07-28"}


class Inspector:
    """Keeps everything that passes between the Inspector and the server."""

    def __init__(self, skillgate, era):
        self.skillgate = skillgate
        self.era = era
        self.log = skillgate.root / "wire.log"

    def __call__(self, method, *more, flags=()):
        root = self.skillgate.root
        tap = [str(Path(__file__).with_name("wiretap.py")), str(self.log), self.skillgate.program]
        server = {"command": sys.executable, "args": tap + self.skillgate.serve_arguments(*flags)}
        config = root / "inspector.json"
        config.write_text(json.dumps({"mcpServers": {"skillgate": server}}))
        command = [NODE / "node_modules/.bin/mcp-inspector", "--cli", "--config", config, "--server", "skillgate"]
        command += ["--protocol-era", self.era, "--format", "json", "--method", method, *more]
        variables = {"PATH": os.environ["PATH"], "HOME": str(root), "MCP_INSPECTOR_SECRET_STORE": "memory"}
        done = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=120
        )
        assert VERSIONS[self.era] in self.wire().splitlines()[0], done.stderr
        return done

    def call(self, tool, arguments):
        return self("tools/call", "--tool-name", tool, "--tool-args-json", json.dumps(arguments))

    def wire(self):
        return self.log.read_text(encoding="utf-8")


@pytest.fixture(params=VERSIONS)
def inspector(request, skillgate):
    return Inspector(skillgate, request.param)


def answer(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], TOOL), (["--compact"], "run_skill_script"), (["--detach-after", "45"], "wait_for_run")],
    ids=["plain", "compact", "detached"],
)
def test_every_schema_is_portable(skillgate, inspector, flags, expected):
    for sample in ["sepa-transfers", "csv-tools", "euro-rates"]:
        skillgate("add", f"sample:{sample}")
        skillgate.approve(sample)

    done = inspector("tools/list", "--strict", flags=flags)

    listing = answer(done)
    assert expected in [tool["name"] for tool in listing["result"]["tools"]]
    assert listing.get("schemaFindings", []) == []


def test_every_sample_passes_the_skills_extensions_checks(skillgate, repository, inspector):
    samples = sorted(skill.parent.name for skill in repository.glob("sample-skills/*/SKILL.md"))
    for sample in samples:
        skillgate("add", f"sample:{sample}")

    done = inspector("skills/list", "--verify", "--require-digests")

    assert done.returncode == 0, done.stdout + done.stderr
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert sorted(report["name"] for report in reports) == samples
    for report in reports:
        assert report["conformance"] == [] and report["frontmatter"] == []
        assert {file["status"] for file in report["files"]} == {"verified"}


def test_a_call_makes_the_bank_file(skillgate, inspector, payment, private_cells):
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers", "--no-confirm")

    result = answer(inspector.call(TOOL, payment))["result"]["structuredContent"]

    assert "2 payments, total 1339.90 EUR" in result["summary"]
    assert "Example Bakery" in (skillgate.work / result["files"][0]).read_text(encoding="utf-8")
    assert [cell for cell in private_cells if cell in inspector.wire()] == []


def test_a_long_run_becomes_a_task_only_in_the_modern_era(skillgate, inspector):
    # The Inspector declares the extension in both eras, but understands a task only in the modern one.
    skillgate("add", NODE / "nap")
    skillgate.approve("nap", "--no-confirm")

    result = answer(inspector.call("nap__nap", {}))["result"]

    assert result["structuredContent"]["summary"] == "Slept."
    assert ('"tasks/get"' in inspector.wire()) == (inspector.era == "modern")
