"""What a server costs under load, and when it is idle."""

import json
import os
import shutil
import statistics
import time

from bench_home import DONE, Home


def waiting_calls(home: Home) -> None:
    home.install("slow", "import time\ntime.sleep(20)\n" + DONE)
    home.install("quick")
    client = home.serve()
    client.call_at_once("slow__main", 2)
    time.sleep(0.5)
    alone = client.percent_of_a_core(5)
    print(f"two scripts run: {alone:.1f}% of a core, {client.threads()} threads")
    for more, waiting in [(100, 100), (90, 190)]:
        client.call_at_once("quick__main", more)
        time.sleep(1)
        print(f"and {waiting} calls wait: {client.percent_of_a_core(5):.1f}% of a core, {client.threads()} threads")
    print(f"their answers: {dict(client.answers(192))}")
    client.call_at_once("quick__main", 500)
    print(f"500 calls at once: {dict(client.answers(500))}\n")
    client.close()


def large_calls(home: Home) -> None:
    home.install("reader", keys="inputs: { max: 200 }")
    (home.work / "large").write_bytes(os.urandom(10 << 20))
    client = home.serve()
    started = time.perf_counter()
    client.call_at_once("reader__main", 1, inputs=["large"] * 150)
    print(f"a 10 MB file 150 times: {dict(client.answers(1))} in {(time.perf_counter() - started) * 1000:.0f} ms")
    client.close()
    for name, count in [("few", 3), ("many", 3000)]:
        own = Home(home.root / name)
        own.install(name, files={f"data{number}": f"{number:<{(150 << 20) // count}}" for number in range(count)})
        client = own.serve()
        client.call_at_once(f"{name}__main", 10)
        answers = dict(client.answers(10))
        time.sleep(1)
        peak, after = client.mebibytes("VmHWM"), client.mebibytes("VmRSS")
        print(f"ten calls of a 150 MB skill in {count} files: {answers}, {peak:.0f} MiB at most, then {after:.0f} MiB")
        client.close()
    print()


def many_skills(home: Home) -> None:
    for count in (20, 2000):
        own = Home(home.root / str(count))
        own.install("s0", keys="inputs: { extensions: [.csv] }", files={"reference.md": "x" * 75_000})
        (own.work / "a.csv").touch()
        # An approval belongs to a digest, so copies of the skill and its record are approved too.
        for number in range(1, count):
            shutil.copytree(own.root / "home/skills/s0", own.root / f"home/skills/s{number}")
            shutil.copy(own.root / "home/records/s0.json", own.root / f"home/records/s{number}.json")
        client, times = own.serve(), []
        assert len(client.tools) > count
        for _ in range(5):
            time.sleep(2.1)
            started = time.perf_counter()
            assert "a.csv" in json.dumps(client.request("tools/call", {"name": "list_files"}))
            times.append((time.perf_counter() - started) * 1000)
        print(f"list_files with {count} skills: {statistics.median(times):.1f} ms (median of 5)")
        client.close()
    print()


def idle(home: Home) -> None:
    home.install("wide", files={f"note{number}.md": f"{number:<1000}" for number in range(4990)})
    client = home.serve()
    client.call("wide__main")
    time.sleep(2)
    print(f"idle after a call of a 5,000-file skill: {client.percent_of_a_core(90):.2f}% of a core\n")
    client.close()
