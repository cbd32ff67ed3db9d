"""Reading a log of 500,000 entries."""

import hashlib
import json
import os
import statistics
import subprocess
import time
from functools import partial

from bench_home import PROGRAM, Home
from timing import timed
from web_clients import ConsoleClient

ENTRIES = 500_000


def _fill(home: Home) -> None:
    """Repeats the entry of one real run, each time with another id and file, and chains them as docs/log.md says."""
    home.install("pay", keys="inputs: {}")
    (home.work / "staff.csv").write_text("name,pay\n")
    home.cli("run", "pay/main", "--workdir", home.work, "-i", "staff.csv")
    path = home.root / "home/log.jsonl"
    entry = json.loads(path.read_text().splitlines()[-1])
    head = entry.pop("hash")
    del entry["record_sha256"], entry["output_sha256"]
    with path.open("a") as log:
        for number in range(entry["number"] + 1, ENTRIES + 1):
            entry["run"]["id"] = f"{number:012x}"
            entry["run"]["outputs"] = [{"name": f"payments-{number}.xml", "sha256": head, "bytes": 900}]
            entry.update(number=number, previous=head)
            body = json.dumps(entry, separators=(",", ":"))[:-1]
            head = hashlib.sha256(body.encode()).hexdigest()
            log.write(f'{body},"hash":"{head}"}}\n')


def _measure(home: Home, options: str) -> "tuple[float, float]":
    """Milliseconds, and the peak in MiB. The peak is never less than this process's own, from which it was forked."""
    started = time.perf_counter()
    command = [str(PROGRAM), "--home", str(home.root / "home"), "log", *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (time.perf_counter() - started) * 1000, usage.ru_maxrss / 1024


def long_log(home: Home) -> None:
    _fill(home)
    searches = ["--file payments-77.xml", "--search payments-77.xml", "--since 2h --outcome failed"]
    for options in ["-n 100", "-n 100 --json", *searches, "--verify"]:
        rounds = 9 if options.startswith("-n") else 1
        milliseconds, mebibytes = sorted(_measure(home, options) for _ in range(rounds))[rounds // 2]
        print(f"log {options:<40}{milliseconds:9.1f} ms{mebibytes:7.1f} MiB", flush=True)
    console = ConsoleClient(home)
    for place in ["log", "log?words=payments-77.xml", "skills/pay"]:
        print(f"console {place:<36}{statistics.median(timed(partial(console.open, place)) for _ in range(3)):9.1f} ms")
    console.close()
    print()
