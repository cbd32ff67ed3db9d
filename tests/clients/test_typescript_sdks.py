"""The official TypeScript SDKs: 1.x, and 2.x in both protocol eras, over stdio and over HTTP."""

import json
import subprocess
from pathlib import Path

import pytest

NODE = Path(__file__).with_name("node")
TOOL = "sepa_transfers__sepa_from_csv"
CLIENTS = {
    "1.x": ("sdk1.mjs", None, "2025-11-25"),
    "2.x-legacy": ("sdk2.mjs", "legacy", "2025-11-25"),
    "2.x-modern": ("sdk2.mjs", "auto", "2026-07-28"),
}


@pytest.fixture(params=["stdio", "http"])
def transport(request):
    return request.param


@pytest.fixture(params=CLIENTS)
def play(request, skillgate, transport, serve_http):
    """Plays one scenario of node/scenarios.mjs, and gives what happened."""
    driver, mode, version = CLIENTS[request.param]

    def play(scenario, tool, arguments, flags=(), **more):
        job = {
            "scenario": scenario,
            "mode": mode,
            "program": skillgate.program,
            "serve": skillgate.serve_arguments(*flags),
            "request": {"name": tool, "arguments": arguments},
            **more,
        }
        if transport == "http":
            server = serve_http(*flags)
            job |= {"url": server.url, "token": server.token}
        command = ["node", NODE / driver, json.dumps(job)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        assert seen["version"] == version
        assert tool in seen["tools"]
        return seen

    return play


@pytest.fixture
def sepa(skillgate):
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers")


def test_a_confirmed_call_makes_the_bank_file(skillgate, sepa, play, payment, private_cells):
    seen = play("call", TOOL, payment)

    [question] = seen["questions"]
    assert "example.csv" in question and "2099-01-05" in question
    result = seen["result"]["structuredContent"]
    assert json.loads(seen["result"]["content"][0]["text"]) == result
    assert "2 payments, total 1339.90 EUR" in result["summary"]
    assert result["files"] == ["sepa-2099-01-05.xml"]
    assert "Example Bakery" in (skillgate.work / "sepa-2099-01-05.xml").read_text(encoding="utf-8")
    assert [cell for cell in private_cells if cell in json.dumps(seen)] == []


def test_a_failure_is_a_result_and_not_an_exception(skillgate, sepa, play, payment):
    (skillgate.work / "example.csv").write_text("colour\nblue\n")

    result = play("call", TOOL, payment)["result"]

    assert result["isError"] and "structuredContent" not in result
    assert result["content"][0]["text"].startswith("error: In the header (line 1), no column is known")


def test_a_revoke_is_announced(skillgate, sepa, play, payment):
    seen = play("revoke", TOOL, payment, revoke=["--home", str(skillgate.home), "revoke", "sepa-transfers"])

    assert seen["toolsAfter"] == [tool for tool in seen["tools"] if tool != TOOL]
    assert seen["result"]["isError"] and seen["result"]["content"][0]["text"].startswith("not_approved: ")
    assert seen["questions"] == []


def test_a_run_outlasts_the_clients_time_limit(skillgate, play):
    skillgate("add", NODE / "nap")
    skillgate.approve("nap")

    seen = play("wait", "nap__nap", {}, flags=["--detach-after", "1"], timeout=3000)

    *waiting, last = [result["structuredContent"] for result in seen["results"]]
    assert len({result["pending"] for result in waiting}) == 1
    assert last["summary"] == "Slept."
    assert len(seen["questions"]) == 1
