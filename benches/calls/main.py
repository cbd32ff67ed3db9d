"""Times skillgate over MCP against the bare script and two hand-written servers. `benches/calls/run` starts it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench_home import DONE, ROOT, Home
from load import idle, large_calls, many_skills, waiting_calls
from masking import masked_call, masked_large_input
from public_skills import node, office, project, state
from samples import spending_report, tables
from stdio_client import Client
from timing import bare, calling, copying_and_hashing, race, timed

TOOLS = ROOT / "target/bench"


def real_python(home: Home) -> Path:
    return home.python_with("skillgate.pth").resolve()


def trivial(home: Home) -> None:
    script, settings = home.install("trivial"), home.root / "srt.json"
    python, server = real_python(home), [TOOLS / "bin/python", Path(__file__).with_name("fastmcp_server.py")]
    print(subprocess.run([python, "-V"], capture_output=True, text=True).stdout)
    network, files = ["allowedDomains", "deniedDomains"], ["denyRead", "allowWrite", "denyWrite"]
    settings.write_text(json.dumps({"network": dict.fromkeys(network, ()), "filesystem": dict.fromkeys(files, ())}))
    confined = [TOOLS / "node_modules/.bin/srt", "--settings", settings]
    clients = [
        Client([*server, python, "-I", script]),
        Client([*server, *confined, python, "-I", script]),
        home.serve(),
    ]

    def first_call() -> float:
        client = home.serve()
        time.sleep(0.1)
        took = timed(lambda: client.call("trivial__main"))
        client.close()
        return took

    runners = {
        "trivial script, bare": bare(python, "-I", script),
        "FastMCP, no sandbox": calling(clients[0], "run"),
        "FastMCP with sandbox-runtime": calling(clients[1], "run"),
        "skillgate, first call": first_call,
        "skillgate, repeat call": calling(clients[2], "trivial__main"),
    }
    race(40, 0.1, runners)
    print(f"FastMCP server, idle: {clients[0].mebibytes('VmRSS'):.1f} MiB")
    print(f"skillgate, idle after calls: {clients[2].mebibytes('VmRSS'):.1f} MiB\n")
    for client in clients:
        client.close()


def pandas(home: Home) -> None:
    lock_file = {"requirements.txt": (ROOT / "tests/clients/common-packages.txt").read_text()}
    script = home.install("frames", "import pandas\npandas.Series([1]).sum()\n" + DONE, "preload: [pandas]", lock_file)
    client = home.serve()
    runners = {
        "pandas script, bare": bare(home.python_with("pandas"), script),
        "skillgate, repeat call": calling(client, "frames__main"),
    }
    race(15, 0.7, runners)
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
        "Python start, bare": bare(real_python(homes[20]), "-I", homes[20].root / "sources/s0/main.py"),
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


def back_to_back(home: Home) -> None:
    code = 'import os\nopen(os.environ["CW_OUTPUT_DIR"] + "/a.txt", "w").close()\n' + DONE
    homes = [Home(home.root / name) for name in ("new", "used")]
    for one in homes:
        one.install("writer", code, "outputs: { extensions: [.txt] }")
    fresh, used = (one.serve() for one in homes)
    for _ in range(10_000):
        used.call("writer__main")

    def burst(client: Client) -> float:
        return timed(lambda: [client.call("writer__main") for _ in range(20)]) / 20  # type: ignore[func-returns-value]

    race(10, 0.1, {"back to back, new home": lambda: burst(fresh), "after 10,000 runs and files": lambda: burst(used)})
    print(f"skillgate, after 10,000 calls: {used.mebibytes('VmRSS'):.1f} MiB\n")
    fresh.close()
    used.close()


def main() -> None:
    speed = [
        trivial,
        pandas,
        start,
        large_input,
        back_to_back,
        masked_call,
        masked_large_input,
        tables,
        spending_report,
        node,
        state,
        project,
        office,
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
