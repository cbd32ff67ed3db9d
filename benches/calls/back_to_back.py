"""Times calls that follow each other without a pause, as an agent's do, and batches."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench_home import DONE, PROGRAM, ROOT, TOOLS, Home
from stdio_client import Client
from timing import Runner, bare, calling, in_a_row, race, timed
from web_clients import HttpClient

READ_ONE_FILE = """
import json, os
request = json.load(open(os.environ["CW_REQUEST"]))
size = len(open(request["inputs"][0]).read())
print(json.dumps({"summary": "done"}))
"""
ADD_UP = """
import json, os
import pandas
with open(os.environ["CW_REQUEST"]) as file:
    table = pandas.read_csv(json.load(file)["inputs"][0])
table.groupby("supplier")["amount"].sum().to_csv(os.environ["CW_OUTPUT_DIR"] + "/totals.csv")
print(json.dumps({"summary": "done"}))
"""
FILES_IN_A_BATCH = 200


def write_exports(home: Home, count: int) -> "list[Path]":
    (home.work / "exports").mkdir()
    paths = [home.work / f"exports/{number:04}.csv" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text("supplier,amount\n" + "".join(f"s{row % 7},{row + number}\n" for row in range(200)))
    return paths


def bare_on(home: Home, python: Path, script: Path, export: Path) -> Runner:
    """Gives the script what skillgate would, and no other variable."""
    folder = home.root / "bare" / export.stem
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "request.json").write_text(f'{{"inputs": ["{export}"]}}')
    return bare(python, script, variables={"CW_REQUEST": str(folder / "request.json"), "CW_OUTPUT_DIR": str(folder)})


def install_pandas_job(home: Home) -> Path:
    lock_file = {"requirements.txt": (ROOT / "tests/clients/common-packages.txt").read_text()}
    return home.install("frames", ADD_UP, "inputs: {}, outputs: { extensions: [.csv] }, preload: [pandas]", lock_file)


def trivial_in_a_row(home: Home) -> None:
    script, (export,) = home.install("reader", READ_ONE_FILE, "inputs: {}"), write_exports(home, 1)
    python, inputs = home.bare_python(), ["exports/0000.csv"]
    runners = {"trivial script with an input, bare": bare_on(home, python, script, export)}
    command = ["env", f"CW_REQUEST={home.root}/bare/0000/request.json", python, script]
    clients: dict[str, Client | HttpClient] = {
        "FastMCP, no sandbox": Client([TOOLS / "bin/python", Path(__file__).with_name("fastmcp_server.py"), *command]),
        "skillgate over stdio": home.serve(),
        "skillgate over HTTP": HttpClient(home),
    }
    for name, client in clients.items():
        runners[name] = calling(client, "run") if "Fast" in name else calling(client, "reader__main", inputs=inputs)
    race(12, 0.1, {name: in_a_row(50, runner) for name, runner in runners.items()})
    for client in clients.values():
        client.close()


def pandas_in_a_row(home: Home) -> None:
    script, (export,), client = install_pandas_job(home), write_exports(home, 1), home.serve()
    runners = {
        "small pandas job, bare": bare_on(home, home.bare_python("pandas"), script, export),
        "skillgate": calling(client, "frames__main", inputs=["exports/0000.csv"]),
    }
    race(7, 0.1, {name: in_a_row(10, runner) for name, runner in runners.items()})
    client.close()


def batch(home: Home) -> None:
    script, python = install_pandas_job(home), home.bare_python("pandas")
    loop = [bare_on(home, python, script, export) for export in write_exports(home, FILES_IN_A_BATCH)]
    cores = os.cpu_count() or 1
    (home.root / "home/config.toml").write_text(f"max_parallel_runs = {cores}\n")

    def bare_loop() -> None:
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(lambda runner: runner(), loop))

    def from_a_new_server() -> float:
        client = home.serve()
        request = {"skill": "frames", "script": "main", "files": "exports/*.csv"}
        took = timed(lambda: client.call_for_each(request, FILES_IN_A_BATCH))
        client.close()
        return took

    command = [PROGRAM, "--home", home.root / "home", "run", "frames/main", "--workdir", home.work]
    runners = {
        f"{FILES_IN_A_BATCH} files, a bare loop on {cores} cores": lambda: timed(bare_loop),
        "run_for_each on a new server": from_a_new_server,
        "skillgate run --each": bare(*command, "--each", "exports/*.csv"),
    }
    race(3, 0.1, runners)


def large_batch(home: Home) -> None:
    code = 'import os\nopen(os.environ["CW_OUTPUT_DIR"] + "/a.txt", "w").close()\n' + READ_ONE_FILE
    home.install("writer", code, "inputs: {}, outputs: { extensions: [.txt] }")
    write_exports(home, 5000)

    def measure(pattern: str, count: int) -> None:
        client = home.serve()
        took = timed(lambda: client.call_for_each({"skill": "writer", "script": "main", "files": pattern}, count))
        print(f"{count} files: {took / count:.1f} ms each, {client.mebibytes('VmHWM'):.1f} MiB at the peak")
        client.close()

    for pattern, count in {"exports/00*": 100, "exports/0*": 1000, "exports/*": 5000}.items():
        measure(pattern, count)


def used_home(home: Home) -> None:
    code = 'import os\nopen(os.environ["CW_OUTPUT_DIR"] + "/a.txt", "w").close()\n' + DONE
    homes = [Home(home.root / name) for name in ("new", "used")]
    for one in homes:
        one.install("writer", code, "outputs: { extensions: [.txt] }")
    fresh, used = (one.serve() for one in homes)
    for _ in range(10_000):
        used.call("writer__main")
    clients = {"back to back, new home": fresh, "after 10,000 runs and files": used}
    race(10, 0.1, {name: in_a_row(20, calling(client, "writer__main")) for name, client in clients.items()})
    print(f"skillgate, after 10,000 calls: {used.mebibytes('VmRSS'):.1f} MiB\n")
    fresh.close()
    used.close()
