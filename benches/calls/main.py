"""Times skillgate over MCP against the bare script and two hand-written servers. `benches/calls/run` starts it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from back_to_back import batch, large_batch, pandas_in_a_row, trivial_in_a_row, used_home
from bench_home import TOOLS, Home
from interfaces import interfaces
from load import idle, large_calls, many_skills, waiting_calls
from long_log import long_log
from masking import masked_call, masked_large_input
from public_skills import node, office, project, state
from review_pages import review
from samples import spending_report, tables
from stdio_client import Client
from timing import bare, calling, copying_and_hashing, race, timed


def trivial(home: Home) -> None:
    script, settings = home.install("trivial"), home.root / "srt.json"
    python, server = home.bare_python(), [TOOLS / "bin/python", Path(__file__).with_name("fastmcp_server.py")]
    print(subprocess.run([python, "-V"], capture_output=True, text=True).stdout)
    network, files = ["allowedDomains", "deniedDomains"], ["denyRead", "allowWrite", "denyWrite"]
    settings.write_text(json.dumps({"network": dict.fromkeys(network, ()), "filesystem": dict.fromkeys(files, ())}))
    confined = [TOOLS / "node_modules/.bin/srt", "--settings", settings]
    clients = [
        Client([*server, python, script]),
        Client([*server, *confined, python, script]),
        home.serve(),
    ]

    def first_call(*flags: str) -> float:
        client = home.serve(*flags)
        time.sleep(0.1)
        took = timed(lambda: client.call("trivial__main"))
        client.close()
        return took

    runners = {
        "trivial script, bare": bare(python, script),
        "FastMCP, no sandbox": calling(clients[0], "run"),
        "FastMCP with sandbox-runtime": calling(clients[1], "run"),
        "skillgate, first call": first_call,
        "skillgate, an agent's first call": lambda: first_call("--agent", "--script=trivial/main"),
        "skillgate, repeat call": calling(clients[2], "trivial__main"),
    }
    race(40, 0.1, runners)
    print(f"FastMCP server, idle: {clients[0].mebibytes('VmRSS'):.1f} MiB")
    print(f"skillgate, idle after calls: {clients[2].mebibytes('VmRSS'):.1f} MiB\n")
    for client in clients:
        client.close()


def start(home: Home) -> None:
    homes = {count: Home(home.root / str(count)) for count in (20, 200)}
    for count, one in homes.items():
        for number in range(count):
            one.install(f"s{number}", files={f"reference{part}.md": f"{number:<100}" * 187 for part in range(4)})

    def until_listed(count: int) -> float:
        clients: list[Client] = []
        took = timed(lambda: clients.append(homes[count].serve()))
        assert len(clients[0].tools) > count
        clients[0].close()
        return took

    runners = {
        "Python start, bare": bare(homes[20].bare_python(), homes[20].root / "sources/s0/main.py"),
        "start to tool list, 20 skills of 75 KB": lambda: until_listed(20),
        "start to tool list, 200 skills of 75 KB": lambda: until_listed(200),
    }
    race(20, 0.05, runners)
    client = homes[20].serve()
    time.sleep(2)
    print(f"skillgate, idle with 20 skills: {client.mebibytes('VmRSS'):.1f} MiB\n")
    client.close()


def large_input(home: Home) -> None:
    home.install("large", keys="inputs: { min: 0 }")
    source, copy = home.work / "large", home.root / "copy"
    source.write_bytes(os.urandom(1 << 20) * 200)

    baseline = copying_and_hashing(source, copy)
    client = home.serve()
    client.call("large__main")
    before = client.mebibytes("VmHWM")
    race(9, 0.2, {"copy and hash 200 MB": baseline, "skillgate": calling(client, "large__main", inputs=["large"])})
    print(f"more memory at the peak: {client.mebibytes('VmHWM') - before:.1f} MiB\n")
    client.close()


def main() -> None:
    speed = [
        trivial,
        trivial_in_a_row,
        pandas_in_a_row,
        batch,
        large_batch,
        start,
        large_input,
        used_home,
        masked_call,
        masked_large_input,
        tables,
        spending_report,
        node,
        state,
        project,
        office,
        interfaces,
        long_log,
        review,
    ]
    parts = {part.__name__: part for part in [*speed, waiting_calls, large_calls, many_skills, idle]}
    for name in sys.argv[1:] or parts:
        root = Path(tempfile.mkdtemp())
        try:
            parts[name](Home(root))
        finally:
            shutil.rmtree(root)


if __name__ == "__main__":
    main()
