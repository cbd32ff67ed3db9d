"""Reads a PEP 723 header or a pyproject.toml. Python 3.9 has no TOML parser, and the two keys need none."""

from __future__ import annotations

import re
from dataclasses import dataclass

BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n){0,200}?)# ///[ \t]*$", re.MULTILINE)
TOKEN = re.compile(r"""#.*|"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|(\])""")


@dataclass(frozen=True)
class InlineMetadata:
    requires_python: str
    dependencies: list[str] | None


def inline_metadata(text: str) -> InlineMetadata:
    block = BLOCK.search(text)
    return _read_table(re.sub("(?m)^# ?", "", block[1]) if block else "")


def project_metadata(pyproject: str) -> InlineMetadata:
    return _read_table(f"\n{pyproject}".partition("\n[project]")[2])


def _read_table(text: str) -> InlineMetadata:
    toml = re.split(r"(?m)^\[", text)[0]
    python = re.search(r"""(?m)^requires-python *= *["']([^"'\n]*)""", toml)
    start = re.search(r"(?m)^dependencies *= *\[", toml)
    return InlineMetadata(python[1] if python else "", _strings(toml[start.end() :]) if start else None)


def _strings(array: str) -> list[str]:
    found = []
    for double_quoted, single_quoted, end in TOKEN.findall(array):
        if end:
            break
        if double_quoted or single_quoted:
            found.append(double_quoted.replace('\\"', '"') or single_quoted)
    return found
