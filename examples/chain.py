"""An unattended agent chains three scripts by file name, and never sees a row.

Reports on one category of spending in a folder of CSV exports. See docs/agents.md.
"""

import argparse
import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

SCRIPTS = ["csv-tools/merge", "csv-tools/keep_rows", "spending-report/report"]


class Failed(Exception):
    """The text starts with a stable word, such as `not_approved` or `bad_input`."""


async def call(client: Client, tool: str, **arguments: object) -> Any:
    result = await client.call_tool(tool, arguments)
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    if result.is_error:
        raise Failed(text)
    return json.loads(text)


async def file_names(client: Client) -> list[str]:
    names: list[str] = []
    page = 1
    while page:
        listing = await call(client, "list_files", page=page)
        names += [file["name"] for file in listing["files"]]
        page = listing.get("next_page")
    return sorted(names)


async def chain(client: Client, category: str) -> None:
    steps: dict[str, dict[str, str]] = {
        "csv_tools__merge": {},
        "csv_tools__keep_rows": {"column": "category", "test": "is", "value": category},
        "spending_report__report": {},
    }
    files = await file_names(client)
    for tool, parameters in steps.items():
        result = await call(client, tool, inputs=files, **parameters)
        print(result["summary"], *result["warnings"], sep="\n  warning: ")
        files = result["files"]
    print("The report is", *files)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="?", help="the folder of CSV files")
    parser.add_argument("results", nargs="?", help="the folder for what the scripts write")
    parser.add_argument("category", help="the value to keep in the column `category`")
    parser.add_argument("--skillgate", default="skillgate", help="the program, if it is not on PATH")
    # The SDK passes few variables on to a server, and not this one.
    parser.add_argument("--home", default=os.environ.get("SKILLGATE_HOME"), help="skillgate's home")
    parser.add_argument("--url", help="use the server at this address, which has its own folders, and start none")
    parser.add_argument("--token-file", type=Path, help="the file with that server's token")
    options = parser.parse_intermixed_args()
    starts_server = options.results and not options.url and not options.token_file
    uses_server = options.url and options.token_file and not options.exports
    if not (starts_server or uses_server):
        parser.error("give either the two folders, or --url and --token-file")
    return options


async def report_refusal(response: httpx2.Response) -> None:
    """The SDK's own error does not say why the server turned it away."""
    if response.status_code in (401, 403):
        print(f"The server answered {response.status_code}: {(await response.aread()).decode()}", file=sys.stderr)


@asynccontextmanager
async def connect(options: argparse.Namespace) -> AsyncIterator[Client]:
    if options.url:
        headers = {"Authorization": f"Bearer {options.token_file.read_text().strip()}"}
        # The default of five seconds would give up on a script that takes longer.
        timeout = httpx2.Timeout(30, read=None)
        async with (
            httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [report_refusal]}) as http,
            Client(streamable_http_client(options.url, http_client=http)) as client,
        ):
            yield client
    else:
        serve = ["serve", "--agent", "--workdir", options.exports, "--output-dir", options.results]
        serve += [f"--script={script}" for script in SCRIPTS]
        serve += ["--home", options.home] if options.home else []
        async with Client(StdioServerParameters(command=options.skillgate, args=serve)) as client:
            yield client


async def main() -> int:
    options = parse_options()
    async with connect(options) as client:
        try:
            await chain(client, options.category)
        except Failed as failure:
            print(failure, file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
