"""The official Python SDK over HTTP, in both protocol eras."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from desktop import desktop
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult
from over_http import forwarding

TOOL = "sepa_transfers__sepa_from_csv"
VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@pytest.fixture(autouse=True)
def sepa(skillgate):
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers")


@asynccontextmanager
async def connect(url, token, mode, **more):
    async with (
        asyncio.timeout(120),
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=None) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, **more) as client,
    ):
        assert client.protocol_version == VERSIONS[mode]
        yield client


def test_clients_of_both_eras_at_once_each_answer_their_own_question(skillgate, serve_http, payment, private_cells):
    server = serve_http()
    wire = skillgate.root / "wire.log"
    days = {"2099-01-05": ("legacy", True), "2099-01-06": ("legacy", False)}
    days |= {"2099-01-07": ("auto", True), "2099-01-08": ("auto", False)}
    all_are_asked = asyncio.Barrier(len(days))

    async def pay(url, day, mode, says_yes):
        async def answer(_context, request):
            assert day in request.message
            await all_are_asked.wait()
            return ElicitResult(action="accept", content={"confirm": says_yes})

        async with connect(url, server.token, mode, elicitation_callback=answer) as client:
            result = await client.call_tool(TOOL, payment | {"execution_date": day})
        if says_yes:
            assert "2 payments, total 1339.90 EUR" in result.structured_content["summary"]
            assert result.structured_content["files"] == [f"sepa-{day}.xml"]
        else:
            assert result.is_error and result.content[0].text.startswith("not_confirmed: ")

    async def pay_all(url):
        await asyncio.gather(*(pay(url, day, *client) for day, client in days.items()))

    with forwarding(server, record=wire) as url:
        asyncio.run(pay_all(url))

    assert sorted(path.name for path in skillgate.work.glob("*.xml")) == ["sepa-2099-01-05.xml", "sepa-2099-01-07.xml"]
    assert "Example Bakery" in (skillgate.work / "sepa-2099-01-07.xml").read_text(encoding="utf-8")
    seen = wire.read_text(encoding="utf-8")
    assert "1339.90" in seen and [cell for cell in private_cells if cell in seen] == []
    calls = [entry for entry in json.loads(skillgate("log", "--json")) if entry.get("via") == "mcp"]
    assert sorted(call["confirmation"]["decision"] for call in calls) == ["confirmed"] * 2 + ["declined"] * 2
    assert [call["client"]["name"] for call in calls] == ["mcp"] * 4


@pytest.mark.parametrize("mode", VERSIONS)
def test_a_client_that_cannot_ask_gets_no_dialog_even_with_a_desktop(skillgate, serve_http, payment, mode):
    """test_dialog.py is the control: over stdio, the same desktop shows one."""

    async def pay(server):
        async with connect(server.url, server.token, mode) as client:
            return await client.call_tool(TOOL, payment)

    with desktop() as screen:
        result = asyncio.run(pay(serve_http(variables=screen.variables)))

    assert result.is_error and "a server on HTTP shows no dialog" in result.content[0].text
    assert list(skillgate.work.glob("*.xml")) == []
