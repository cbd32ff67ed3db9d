"""Times pieces of work against each other."""

import hashlib
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from stdio_client import Client
from web_clients import HttpClient

Work = Callable[[], object]
Runner = Callable[[], float]


def timed(work: Work) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def medians(rounds: int, pause: float, runners: "dict[str, Runner]") -> "dict[str, float]":
    """Takes turns, so that all meet the same machine."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, runner in runners.items():
            time.sleep(pause)
            times[name].append(runner())
    return {name: statistics.median(values) for name, values in times.items()}


def race(rounds: int, pause: float, runners: "dict[str, Runner]") -> None:
    """The first is the one that the others are compared with."""
    results = medians(rounds, pause, runners)
    base = next(iter(results.values()))
    for name, median in results.items():
        print(f"{name:<44}{median:9.1f} ms{median / base:7.2f} x   (median of {rounds})", flush=True)
    print()


def bare(*command: object, variables: "dict[str, str] | None" = None) -> Runner:
    """With no variables but those given, since one such as NODE_EXTRA_CA_CERTS would slow only the bare start."""
    words, given = list(map(str, command)), {"PATH": os.environ["PATH"], **(variables or {})}
    return lambda: timed(lambda: subprocess.run(words, env=given, capture_output=True, check=True))


def in_a_row(count: int, runner: Runner) -> Runner:
    """The mean of many, so that work which a server puts off until after its answer is counted too."""
    return lambda: statistics.mean(runner() for _ in range(count))


def calling(client: "Client | HttpClient", tool: str, **arguments: object) -> Runner:
    client.call(tool, **arguments)
    return lambda: timed(lambda: client.call(tool, **arguments))


def copying_and_hashing(source: Path, copy: Path) -> Runner:
    def copy_and_hash() -> None:
        digest = hashlib.sha256()
        with source.open("rb") as reader, copy.open("wb") as writer:
            while block := reader.read(1 << 17):
                digest.update(block)
                writer.write(block)

    def runner() -> float:
        copy.unlink(missing_ok=True)
        return timed(copy_and_hash)

    return runner
