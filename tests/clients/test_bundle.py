"""The .mcpb bundle, read by the official mcpb tool."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

NODE = Path(__file__).with_name("node")
MCPB = NODE / "node_modules/.bin/mcpb"
PACK = [sys.executable, Path(__file__).parents[2] / "packaging/pack_mcpb.py"]


def run(*command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=300)


def output(*command):
    done = run(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def unpacked(module_skillgate):
    bundle, folder = module_skillgate.root / "skillgate.mcpb", module_skillgate.root / "Claude Extensions"
    output(*PACK, module_skillgate.program, bundle)
    output(MCPB, "unpack", bundle, folder)
    return folder


def launch(unpacked, **user_config):
    return json.loads(output("node", NODE / "launch.mjs", unpacked, json.dumps(user_config)))


def test_the_manifest_is_valid(unpacked, skillgate):
    output(MCPB, "validate", unpacked / "manifest.json")

    manifest = json.loads((unpacked / "manifest.json").read_text())
    assert manifest["version"] == skillgate("--version").split()[1]
    assert manifest["server"]["type"] == "binary"
    assert (unpacked / manifest["server"]["entry_point"]).read_bytes() == Path(skillgate.program).read_bytes()


def test_the_bundle_starts_the_server_as_connect_would(unpacked, skillgate):
    printed = skillgate("connect", "claude-desktop", "--workdir", skillgate.work, "--print")
    arguments = json.loads(printed)["mcpServers"]["skillgate"]["args"]
    home = arguments.index("--home")
    del arguments[home : home + 2]

    assert "--detach-after" in arguments
    assert launch(unpacked, workdir=str(skillgate.work))["args"] == arguments
    assert launch(unpacked) is None


def test_the_unpacked_server_makes_the_bank_file(unpacked, skillgate, payment):
    skillgate.home = skillgate.root / ".local/share/skillgate"
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers", "--no-confirm")
    entry = launch(unpacked, workdir=str(skillgate.work))
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], env={"HOME": str(skillgate.root)}, cwd="/"
    )

    async def call():
        async with Client(server, mode="legacy") as client:
            result = await client.call_tool("sepa_transfers__sepa_from_csv", payment)
            while not result.is_error and "pending" in result.structured_content:
                result = await client.call_tool("wait_for_run", {"run": result.structured_content["pending"]})
            return result

    result = asyncio.run(call())

    assert not result.is_error, result.content
    assert "2 payments, total 1339.90 EUR" in result.structured_content["summary"]
    assert (skillgate.work / "sepa-2099-01-05.xml").is_file()


@pytest.mark.parametrize("binary", [sys.executable, "missing"], ids=["other", "missing"])
def test_only_skillgate_is_packed(tmp_path, binary):
    done = run(*PACK, tmp_path / binary, tmp_path / "skillgate.mcpb")

    assert done.returncode == 1 and done.stderr.startswith("error: ")
    assert list(tmp_path.iterdir()) == []


def test_an_existing_file_is_kept(skillgate):
    taken = skillgate.root / "skillgate.mcpb"
    taken.write_text("mine")

    done = run(*PACK, skillgate.program, taken)

    assert done.returncode == 1 and str(taken) in done.stderr
    assert taken.read_text() == "mine"
