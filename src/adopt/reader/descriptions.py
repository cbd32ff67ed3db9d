"""Finds the sentence that says what a script does."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from draft import one_line

LEADING_COMMENT = re.compile(r"(?:#![^\n]*\n)?\s*(?:set -[^\n]*\n\s*)?(/\*.*?\*/|(?:(?:#|//)[^\n]*\n)*)", re.DOTALL)


def title_of(stem: str) -> str:
    """The description of a script that gives none."""
    return one_line(re.sub("[_-]", " ", stem)).capitalize() or "Runs the script"


def from_leading_comment(path: PurePosixPath, text: str) -> str:
    header = LEADING_COMMENT.match(text)
    comment = re.sub(r"(?m)^[ \t]*(?:#+|//+|/?\*+/?) ?|\*/$", "", header[1] if header else "")
    return summary(comment, path.name) or title_of(path.stem)


def summary(text: str, file_name: str = "") -> str:
    """The first paragraph that says something, and the next too if the first is only a title."""
    text = re.sub(r"(?m)^[ \t]*[=~*#-]{3,}[ \t]*$", "", text[:4000])
    text = re.split(r"(?im)^[ \t]*(?:usage|examples?|args|arguments|options|requirements)\b[^\n:]{0,20}:", text)[0]
    text = re.sub(r"\A(\s*[^\n]{1,44}\w)\n(?=[ \t]*[A-Z][a-z])", r"\1\n\n", text)
    paragraphs = [one_line(part, 300) for part in re.split(r"\n\s*\n", text)]
    paragraphs = [part.removeprefix(file_name).lstrip(" -:\N{EM DASH}") if file_name else part for part in paragraphs]
    paragraphs = [part for part in paragraphs if re.search(r"\w", part)]
    if len(paragraphs) > 1 and len(paragraphs[0]) < 45 and not paragraphs[0].endswith("."):
        return one_line(f"{paragraphs[0]}. {paragraphs[1]}", 300)
    return paragraphs[0] if paragraphs else ""
