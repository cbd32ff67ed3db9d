"""Lists what each of the given files starts, calls, reads and imports, for a review. Prints one JSON object.

Usage: hints.py SKILL_DIR LANGUAGES.json, where the second maps each path to `Python`, `Shell` or `Node`.

Unlike a draft, this covers libraries and tests too, and names the programs that every system has.
"""

from __future__ import annotations

import ast
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from file_calls import STARTERS, WRAPPER
from needs import PROVIDED_PROGRAMS, Needs
from network import hosts_in
from node_script import ANY_IMPORT, STARTS_PROGRAM, code_of, node_needs
from python_needs import python_needs
from shell_script import COMMAND, MAX_LENGTH, shell_code_of, shell_needs
from sources import Module, Neighbours, Skill, Unreadable, imported_names
from walk import Walk

PATIENCE_SECONDS = 5
PROGRAM_NAME = re.compile(r"\w[\w.+-]{0,39}", re.ASCII)
COMPUTED = "(named at run time)"


class Found(NamedTuple):
    topic: str
    name: str
    line: int | None


def _line_of(name: str, lines: list[str]) -> int | None:
    """The first line outside comments that has the name, and better still has it at the start of a string."""
    numbered = [(number, line) for number, line in enumerate(lines, 1) if name.lower() in line.lower()]
    in_code = [(number, line) for number, line in numbered if not line.lstrip().startswith(("#", "//"))]
    for before in ("[\"'`]", r"(?<![\w.-])", r"\b"):
        pattern = re.compile(rf"{before}{re.escape(name)}(?![\w-])", re.IGNORECASE)
        for number, line in in_code:
            if pattern.search(line):
                return number
    return None


def _placed(needs: Needs, text: str, imports: set[str]) -> Iterator[Found]:
    lines = re.split(r"\r\n|\r|\n", text)
    topics = {"program": needs.programs, "host": needs.hosts, "variable": needs.variables, "import": imports}
    for topic, names in topics.items():
        for name in sorted(names):
            yield Found(topic, name, _line_of(name, lines))


def _starts_in(module: Module) -> Iterator[Found]:
    """Each call that starts a program, also in the functions that nothing was seen to call."""
    for node in module.nodes:
        if isinstance(node, ast.Call) and STARTERS.fullmatch(module.full_name(node.func)):
            first: ast.AST = node.args[0] if node.args else node
            if isinstance(first, (ast.List, ast.Tuple)) and first.elts:
                first = first.elts[0]
            if isinstance(first, ast.JoinedStr) and first.values:
                first = first.values[0]
            hit = WRAPPER.match(str(first.value)) if isinstance(first, ast.Constant) else None
            yield Found("program", hit[1] if hit and PROGRAM_NAME.fullmatch(hit[1]) else COMPUTED, node.lineno)


def _of_python(skill: Skill, path: PurePosixPath) -> Iterator[Found]:
    module = skill.module(path)
    yield from _starts_in(module)
    for node in module.imports:
        for name in imported_names(node):
            if not skill.is_local(name, module):
                yield Found("import", name.partition(".")[0], node.lineno)
    effects = Walk(skill, module).effects
    needs = python_needs(skill, [module], effects, [])
    needs.programs |= {command.program for command in effects.commands if PROGRAM_NAME.fullmatch(command.program)}
    needs.hosts |= hosts_in("\n".join(module.strings))
    yield from _placed(needs, module.text, set())


def _of_shell(skill: Skill, path: PurePosixPath) -> Iterator[Found]:
    text = skill.text(path)
    if len(text) > MAX_LENGTH:
        raise Unreadable("It is too long a shell script to follow.")
    code = shell_code_of(text)
    needs = shell_needs(skill, path, code)
    needs.programs |= set(filter(PROVIDED_PROGRAMS.fullmatch, COMMAND.findall(code))) - {"echo", "test", "true"}
    needs.hosts |= hosts_in(code)
    return _placed(needs, text, set())


def _of_node(skill: Skill, path: PurePosixPath) -> Iterator[Found]:
    code = code_of(skill, path)
    needs = node_needs(skill, path, code)
    started = (PROGRAM_NAME.match(command) for command in STARTS_PROGRAM.findall(code))
    needs.programs |= {hit[0] for hit in started if hit}
    needs.hosts |= hosts_in(code)
    imports = {name for name in ANY_IMPORT.findall(code) if not name.startswith(".")}
    return _placed(needs, skill.text(path), imports)


READERS = {"Python": _of_python, "Shell": _of_shell, "Node": _of_node}


def main() -> None:
    skill = Skill(Path(sys.argv[1]), Neighbours())
    deadline = time.monotonic() + PATIENCE_SECONDS
    report = {}
    for path, language in json.loads(Path(sys.argv[2]).read_bytes()).items():
        if time.monotonic() > deadline:
            break
        first_of_each: dict[tuple[str, str], Found] = {}
        try:
            for found in READERS[language](skill, PurePosixPath(path)):
                first_of_each.setdefault((found.topic, found.name), found)
        except Exception:
            # The review names each file that the report lacks.
            continue
        report[path] = [found._asdict() for found in first_of_each.values()]
    print(json.dumps(report))


if __name__ == "__main__":
    main()
