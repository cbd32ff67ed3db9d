"""The SEPA sample gives the same answer and log entry through the command line, the console and the Python SDK."""

import asyncio
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from playwright.sync_api import expect

EXAMPLE = Path(__file__).parents[2] / "sample-skills/sepa-transfers/example.csv"
PARAMETERS = {"execution_date": "2099-01-05", "debtor_name": "Test Debtor", "debtor_account": "DE89370400440532013000"}


async def call_as_a_model(skillgate, output):
    async def say_yes(_context, _request):
        return ElicitResult(action="accept", content={"confirm": True})

    server = StdioServerParameters(command=skillgate.program, args=skillgate.serve_arguments("--output-dir", output))
    async with Client(server, elicitation_callback=say_yes) as client:
        result = await client.call_tool("sepa_transfers__sepa_from_csv", {**PARAMETERS, "inputs": ["example.csv"]})
        return result.structured_content


def test_the_three_interfaces_agree(console, page, skillgate):
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers")
    shutil.copy(EXAMPLE, skillgate.work)
    outputs = {"cli": skillgate.root / "cli", "console": console.output, "mcp": skillgate.root / "mcp"}

    flags = [f"--param={name}={value}" for name, value in PARAMETERS.items()]
    folders = ["--workdir", "work", "--output-dir", outputs["cli"]]
    told = {"cli": json.loads(skillgate("run", "sepa-transfers/sepa_from_csv", *folders, "-i", "example.csv", *flags))}

    console.open("skills/sepa-transfers/try/sepa_from_csv")
    console.field("inputs").set_input_files(EXAMPLE)
    for name, value in PARAMETERS.items():
        console.field(name).fill(value)
    console.press("Run")
    expect(page.locator("#for-model")).to_contain_text("1339.90")
    told["console"] = json.loads(page.locator("#for-model pre").inner_text())

    # The browser's driver has this thread's event loop.
    with ThreadPoolExecutor() as other_thread:
        told["mcp"] = other_thread.submit(asyncio.run, call_as_a_model(skillgate, str(outputs["mcp"]))).result()

    runs = [entry for entry in json.loads(skillgate("log", "--json")) if entry["action"] == "run"]
    assert [run["via"] for run in runs] == ["cli", "console", "mcp"]
    for run in runs:
        answer = told[run["via"]]
        assert json.loads(json.loads(skillgate("log", run["run"]["id"], "--json"))["answer"]) == answer
        assert "2 payments, total 1339.90 EUR" in answer["summary"]
        assert answer["files"] == ["out:sepa-2099-01-05.xml"]
        assert answer["warnings"][0].startswith("This repeats run") == (run["via"] != "cli")
        bank_file = (outputs[run["via"]] / "sepa-2099-01-05.xml").read_text(encoding="utf-8")
        assert set(re.findall("<CtrlSum>(.*?)<", bank_file)) == {"1339.90"}
