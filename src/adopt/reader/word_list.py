"""Drafts the plain list of words, with the usage text that a model needs to fill it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from draft import Draft, Parameter, one_line
from sources import Skill

# A tool's description is cut after 1,500 characters, and a sentence on the home folder may still be added.
MAX_DESCRIPTION = 1400
MAX_EXAMPLES = 3
USAGE = re.compile(r"(?i:\busage ?:)|(?<![\w.] )\b(?:Usage|USAGE)(?=[\s\"',]*$)|用法")
COMMENT = re.compile(r"\s*(?:#+|//+|/?\*+/?)")
PRINTING = re.compile(r".*?\b(?:echo(?: -e)?|printf|print|console\.\w+|exit|die|write)[ (]+f?(?=[\"'`)])|\s*echo\s*$")
PRINTED_TEXT = re.compile(r"""(["'`])(.*)\1""")
END_OF_TEXT = re.compile(r"""^\s*[A-Z_]{3,}$|\"\"\"|'''|`\s*[);.]|^\s*[`}\])]|\*/""")
OPTION = re.compile(r"""(?:["'|]|^\s*)(--[a-z][a-z0-9-]{1,30})(?==?\*?["'|)])""", re.MULTILINE)


def add_word_list(draft: Draft, skill: Skill, text: str, declarations: Iterable[str] = ()) -> None:
    """`text` is the script's source, and `declarations` are its parser's options as the source spells them."""
    description = "The words after the script's name, as its usage shows them"
    keys: dict[str, object] = {"type": "array", "description": description, "items": {"type": "word"}}
    draft.parameters.append(Parameter("words", keys))
    draft.args.append({"param": "words"})
    draft.takes_word_list = True
    lines = usage_text(text) + list(declarations)
    unlisted = [option for option in dict.fromkeys(OPTION.findall(text)) if option not in " ".join(lines)]
    commands = [x for x in skill.commands_for(PurePosixPath(draft.entry)) if " " in x and x not in " ".join(lines)]
    examples = [f"Example: {command}" for command in commands[:MAX_EXAMPLES]]
    if not lines:
        lines = [f"It reads: {line}" for line in _lines_with_arguments(text)]
    lines += examples + ([f"Options in its code: {' '.join(unlisted)}"] if unlisted else [])
    room = MAX_DESCRIPTION - len(draft.description)
    for line in (one_line(line, 300) for line in lines):
        room -= len(line) + 1
        if line and room >= 0:
            draft.usage.append(line)


def usage_text(text: str) -> list[str]:
    """The fullest passage that starts with "Usage:", be it a comment, a long string or a row of prints."""
    lines = [line[:400] for line in text.split("\n")]
    starts = [index for index, line in enumerate(lines) if USAGE.search(line)][:20]
    passages = [_passage(lines[start : start + 60]) for start in starts]
    return max(passages, key=lambda passage: len("".join(passage)), default=[])


def _passage(lines: list[str]) -> list[str]:
    first = lines[0]
    start = USAGE.search(first)
    before = first[: start.start() if start else 0]
    opens_long_text = bool(re.search(r"\"\"\"|'''", before)) or first.count("`") == 1
    found: list[str] = []
    for line in lines:
        if COMMENT.match(first):
            if not (mark := COMMENT.match(line)) or "///" in line:
                break
            found.append(line[mark.end() :])
        elif re.search("[\"'`]", before) and not opens_long_text:
            is_item = not before.strip("\"'`f \t") and line.lstrip().startswith(('"', "'", "`", 'f"'))
            if found and not PRINTING.match(line) and not is_item:
                break
            printed = PRINTED_TEXT.search(line)
            found.append(printed[2] if printed else "")
        elif end := END_OF_TEXT.search(line if found else line[len(before) :]):
            found.append(end.string[: end.start()])
            break
        else:
            found.append(line if found else line[len(before) :])
    return [line.replace("\\n", " ").strip() for line in found if re.search(r"\w", line)]


def _lines_with_arguments(text: str) -> list[str]:
    """With no usage text, the lines that take the arguments say most about them."""
    takes = re.compile(r"^\S.*\$\{?[1-9@]|\bargv\b|\.(?:option|argument|requiredOption)\(")
    return [line.strip() for line in text.splitlines() if takes.search(line[:400])][:12]
