"""Tells by a file's name and content whether it may be started, and in which language."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from sources import NODE_SUFFIXES, Skill, Unreadable

RUNNABLE = {".py": "Python", ".sh": "shell", **dict.fromkeys(NODE_SUFFIXES, "Node")}
OTHER_LANGUAGES = {
    **{".ps1": "PowerShell", ".bat": "Windows batch", ".cmd": "Windows batch", ".rb": "Ruby", ".pl": "Perl"},
    **{".php": "PHP", ".r": "R", ".lua": "Lua", ".swift": "Swift", ".applescript": "AppleScript", ".jl": "Julia"},
    **{".zsh": "zsh", ".fish": "fish"},
}
SUFFIX_OF_INTERPRETER = {"python": ".py", "uv": ".py", "bash": ".sh", "sh": ".sh", "dash": ".sh", "node": ".js"}
INTERPRETER = re.compile(r"#! ?\S*/(?:env +(?:-\S+ +)*)?([A-Za-z]+)")
TEMPLATE_SUFFIXES = {".template", ".tmpl", ".tpl", ".j2", ".in", ".sample", ".example", ".snippet"}
TEST_FOLDERS = {"test", "tests", "__tests__", "fixture", "fixtures", "testdata"}
TEST_LIBRARY = re.compile(
    r"""(?m)^(?:import|from) (?:pytest|unittest)\b(?!\.mock| import mock)|"""
    r"""["'](?:node:test|bun:test|vitest|@jest/\w+)["']"""
)
TEST_NAME = re.compile(r"test_.*|.*[_.](?:test|spec)|conftest")
PLACEHOLDER = re.compile(
    r"(?i)path/to/|\byour[_ -]\w{1,30}|\{\{ ?\w+ ?\}\}|\bTODO\b|\b(?:customi[sz]e|replace) (?:this|with)"
)
TAKES_ARGUMENTS = re.compile(r"\bargv\b|\bparse_args\b|\$\{?[1@]")


def language_of(skill: Skill, path: PurePosixPath) -> str | None:
    """One of the values of RUNNABLE, or None for data and tests. A script that cannot be run raises its reason."""
    shebang = INTERPRETER.match(skill.first_line(path))
    interpreter = shebang[1] if shebang else ""
    other = OTHER_LANGUAGES.get(path.suffix.lower())
    is_code = path.suffix in RUNNABLE or other or interpreter
    if not is_code or path.name == "__init__.py" or path.name.endswith((".d.ts", ".min.js", ".bats")):
        return None
    if TEST_FOLDERS & set(path.parts[:-1]) and not skill.commands_for(path):
        return None
    if not str(path).isprintable() or "\\" in str(path):
        raise Unreadable("Its name has characters that a manifest cannot hold.")
    if any(folder.parts and folder / "SKILL.md" in skill.files for folder in path.parents):
        raise Unreadable("It belongs to another skill inside this one.")
    if path.suffix in TEMPLATE_SUFFIXES:
        raise Unreadable("It is a template, from which a script is made.")
    named = SUFFIX_OF_INTERPRETER.get(interpreter, "")
    suffix = named if "." not in path.name and named != ".js" else path.suffix
    if suffix not in RUNNABLE and named and not other:
        raise Unreadable(f"Its name does not tell its language. Rename it to end in {named}.")
    if suffix not in RUNNABLE or (suffix == ".sh" and interpreter in ("zsh", "fish", "csh", "tcsh")):
        raise Unreadable(f"It is written for {other or interpreter}, and only Python, bash and Node are run.")
    text = skill.text(path)
    has_tests = TEST_LIBRARY.search(text) or re.search(r"(?m)^def test_\w+\(\)", text)
    if TEST_NAME.fullmatch(path.stem) and has_tests and "ArgumentParser(" not in text:
        return None
    is_called_template = ("template" in path.stem.lower() and "scripts" not in path.parts) or "templates" in path.parts
    if is_called_template and not TAKES_ARGUMENTS.search(text) and (gap := PLACEHOLDER.search(text)):
        raise Unreadable(f'It is a template to fill in: it takes no arguments, and says "{gap[0]}".')
    return RUNNABLE[suffix]
