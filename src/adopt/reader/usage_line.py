"""Reads the positionals out of a line such as `Usage: tally.py <table.csv> [column]`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

USAGE = re.compile(r"usage:\s{0,20}.{0,120}?(?:\.py|\.sh|\$\{?0\}?\)?|\{\w*\}|%s)\"?[ \t]+(.{1,300})", re.IGNORECASE)
WORD = re.compile(r"\[[^\]]*\]+|<[^>]*>|--?[\w-]+(?:[ =](?:<[^>]*>|[A-Z_]+\b))?|'[^']*'|[\w./-]+")


@dataclass(frozen=True)
class UsageWord:
    text: str
    is_optional: bool


def usage_words(texts: Iterable[str]) -> list[UsageWord]:
    """The fullest usage line in any of the texts."""
    lines = [_words(hit[1]) for text in texts for hit in USAGE.finditer(text)]
    return max(lines, key=len, default=[])


def _words(line: str) -> list[UsageWord]:
    words = []
    for word in WORD.findall(re.split(r"\"|\s[#>|]|\\n", line)[0]):
        text = word.strip("[]<>'. ")
        if text and not text.startswith("-") and text.lower() not in ("options", "flags"):
            words.append(UsageWord(text, word.startswith("[")))
    return words
