"""Makes each call of calls.toml bare and through MCP, with the skill adopted unedited, and compares the results.

python benches/adoption/compare.py CLONES [SCRIPT]...

The binary is `SKILLGATE_BIN`. docs/adopting.md has the method.
"""

from __future__ import annotations

import asyncio
import difflib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from calls import Call, Ran, Scene, read_calls
from mcp import Client, StdioServerParameters
from tool_arguments import STDIN_FILE, CannotBeCalled, Tool, arguments_for

# What differs between any two runs: times, and the ids and durations that are made from them.
TIMES = re.compile(
    rb"\d{4}-?\d\d-?\d\d[T _-]?\d\d[:-]?\d\d([:-]?\d\d([.,]\d+)?)?|\d\d:\d\d:\d\d|\b[\d.]+ ?m?s\b|\b1\d{9} \+0000"
)


def skillgate(scene: Scene, *arguments: str | Path) -> str:
    command = [os.environ["SKILLGATE_BIN"], "--home", scene.scratch / "home", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise CannotBeCalled(done.stderr[-600:])
    return done.stdout


def adopt(scene: Scene) -> list[Tool]:
    """The tools that the script got. One with subcommands gets several."""
    said = skillgate(scene, "add", scene.source, "--as", "skill", "--adopt", "--yes")
    shown = json.loads(skillgate(scene, "show", "skill", "--json"))
    changes = json.loads(skillgate(scene, "diff", "skill", "--json"))["permissions"]
    lines = {change["subject"]: change["after"] for change in changes}
    scripts = [script for script in shown["scripts"] if lines[f"{script['name']}: entry"] == scene.entry.as_posix()]
    if not scripts:
        raise CannotBeCalled(f"no tool: {said[-600:]}")
    skillgate(scene, "approve", "skill", "--no-confirm", "--digest", shown["digest"])
    return [Tool(one["name"], one["tool"], lines[f"{one['name']}: arguments"], one["arguments"]) for one in scripts]


async def call_tool(scene: Scene, name: str, arguments: dict[str, Any]) -> Any:
    words = ["--home", str(scene.scratch / "home"), "serve", "--workdir", str(scene.work)]
    async with Client(StdioServerParameters(command=os.environ["SKILLGATE_BIN"], args=words)) as client:
        return await client.call_tool(name, arguments)


def run_through_mcp(scene: Scene) -> Ran:
    tool, arguments = arguments_for(adopt(scene), scene.call)
    if scene.call.stdin:
        (scene.work / STDIN_FILE).write_text(scene.call.stdin)
    answer = asyncio.run(call_tool(scene, tool.tool_name, arguments))
    if answer.is_error:
        run = json.loads(skillgate(scene, "log", "--last", "1", "--json"))[0].get("run")
        stderr = json.loads(skillgate(scene, "log", run["id"], "--json"))["stderr"] if run else ""
        raise CannotBeCalled(f"{answer.content[0].text[-600:]}\n{stderr[-600:]}")
    result, made = answer.structured_content, scene.take_changes()
    made.pop(STDIN_FILE, None)
    is_printed = re.compile(rf"{re.escape(tool.name)}(-\d+)?\.\w+").fullmatch
    printed = [made.pop(name) for name in sorted(made) if is_printed(name) and name.endswith(".txt")][:1]
    # The notes that every such run has would make each difference look announced.
    warnings = [warning for warning in result["warnings"] if not re.search("masked|wrote messages|was taken", warning)]
    return Ran(result["metrics"]["exit_code"], b"".join(printed).decode(), made, " ".join(warnings))


def comparable(content: bytes, scene: Scene) -> bytes:
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"\n".join(
                name.encode() + comparable(archive.read(name), scene) for name in sorted(archive.namelist())
            )
    if content.startswith(b"%PDF-"):
        content = subprocess.run(["pdftotext", "-", "-"], input=content, capture_output=True).stdout
    if content.startswith(b"\x89PNG"):
        content = subprocess.run(["identify", "-format", "%#", "-"], input=content, capture_output=True).stdout
    for skill in [scene.skill, scene.scratch / "home/skills/skill"]:
        content = content.replace(bytes(skill), b"SKILL")
    # An edited working folder is delivered whole, inside the first.
    content = content.replace(bytes(scene.work / scene.work.name), bytes(scene.work))
    # git's index holds each file's inode.
    return b"an index" if content.startswith(b"DIRC") else TIMES.sub(b"TIME", content)


def difference(bare: bytes, gated: bytes) -> str:
    before, after = (one.decode(errors="replace").splitlines() for one in (bare, gated))
    lines = difflib.unified_diff(before, after, n=0)
    return "\n".join(line[:200] for line in list(lines)[2:10])


def with_bare_names(gated: Ran, bare: Ran, scene: Scene) -> Ran:
    """skillgate replaces no file and adds none to a folder of the user's, so it delivers some under other names."""
    bare_names = {comparable(content, scene): name for name, content in (scene.before | bare.made).items()}
    printed, made = gated.printed, {}
    for name, content in gated.made.items():
        bare_name = name if name in bare.made else bare_names.get(comparable(content, scene), name)
        made[bare_name] = content
        printed = printed.replace(f"{scene.work}/{name}", f"{scene.work}/{bare_name}")
    return Ran(gated.code, printed, made, gated.remarks)


def differences(bare: Ran, gated: Ran, scene: Scene) -> list[str]:
    found = [f"exit code {gated.code}, not {bare.code}"] if gated.code != bare.code else []
    if printed := difference(*(comparable(one.printed.encode(), scene) for one in (bare, gated))):
        found.append(f"printed:\n{printed}")
    delivered = {name: comparable(content, scene) for name, content in gated.made.items()}
    expected = {name: comparable(content, scene) for name, content in bare.made.items()}
    for name, content in expected.items():
        if content not in delivered.values():
            found.append(f"{name}:\n{difference(content, delivered[name]) if name in delivered else 'missing'}")
    return found + [f"{name}: not made bare" for name in delivered.keys() - expected.keys() - scene.before.keys()]


def verdict(call: Call, clones: Path) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        scene = Scene(call, clones, Path(scratch))
        bare = scene.run_bare()
        if bare.code != call.exit_code:
            raise RuntimeError(f"{call.script} fails bare: {bare.remarks}")
        try:
            gated = run_through_mcp(scene)
        except CannotBeCalled as reason:
            return "failed", str(reason)
        found = differences(bare, with_bare_names(gated, bare, scene), scene)
    if not found:
        return "same", ""
    return "differs, with a warning" if gated.remarks else "DIFFERS IN SILENCE", "\n".join([*found, gated.remarks])


def main() -> None:
    counts: Counter[str] = Counter()
    for call in read_calls():
        if call.script in sys.argv[2:] or not sys.argv[2:]:
            word, details = verdict(call, Path(sys.argv[1]))
            counts[word] += 1
            print(f"{word}: {call.script}", *details.splitlines(), sep="\n    ", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
