"""Times the review of 9 MB of code, in Chromium and in the terminal."""

import re
import shutil
import statistics
import subprocess
from functools import partial

from bench_home import PROGRAM, Home
from playwright.sync_api import Page, sync_playwright
from timing import timed

ROUNDS = 3
LAST_WORD = "needle_at_the_end"
# The second frame starts only when the first has been drawn.
DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def code(size: int, word: str, end: str = "\n") -> str:
    """Every tenth statement has `word`, so an update that changes it touches the whole file."""
    statements = (f"value_{n:06} = {'compute' if n % 10 else word}({n:06}, 'text'){end}" for n in range(size // 38))
    return "".join(statements) + f"{LAST_WORD} = '{word}'\n"


def shapes(word: str) -> "dict[str, dict[str, str]]":
    return {
        "one-file": {"large.py": code(9 << 20, word)},
        "many-files": {f"part{number}.py": code(10 << 10, word) for number in range(900)},
        "one-line": {"large.py": code(9 << 20, word, end=";")},
    }


def load(page: Page, address: str) -> None:
    page.goto(address)
    page.evaluate(DRAWN)


def measure(home: Home, page: Page, console: str, name: str, title: str) -> None:
    loads = []
    for _ in range(ROUNDS):
        page.goto("about:blank")
        loads.append(timed(partial(load, page, f"{console}skills/{name}")))
        # The reader of hints would otherwise share the machine with the next round.
        page.wait_for_selector("#hints dl", state="attached")
    assert page.evaluate("word => window.find(word)", LAST_WORD)
    terminal = statistics.median(timed(partial(home.cli, "diff", name)) for _ in range(ROUNDS))
    print(f"{title:<28}page {statistics.median(loads):7.0f} ms   terminal {terminal:7.0f} ms", flush=True)


def review(home: Home) -> None:
    home.install("first")
    command = [str(PROGRAM), "--home", str(home.root / "home"), "ui", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            console = re.findall(r"http://\S+", server.stdout.readline())[0]
            program = shutil.which("chromium") or shutil.which("google-chrome")
            page = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]).new_page()
            page.set_default_timeout(120_000)
            updates = shapes("changed")
            for name, files in shapes("earlier").items():
                source = home.install(name, files=files).parent
                for path, text in updates[name].items():
                    (source / path).write_text(text)
                home.cli("add", source)
                measure(home, page, console, name, f"{name}, an update")
                # After a revocation, the review shows everything again.
                home.cli("revoke", name)
                measure(home, page, console, name, f"{name}, in full")
        finally:
            server.terminate()
    print()
