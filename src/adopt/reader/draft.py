"""One drafted entry of the manifest, and its YAML.

Invariant: text from a script reaches the YAML only through `scalar`, `comment` or `one_line`, so it stays text.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

from needs import Needs

WIDTH = 116
PLAIN = re.compile(r"(--?)?[A-Za-z][A-Za-z0-9_./-]*=?")
# Words that some YAML reader takes for something other than text.
KEYWORDS = {"true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"}


@dataclass
class Parameter:
    name: str
    keys: dict[str, object]
    is_required: bool = False
    comments: list[str] = field(default_factory=list)

    @property
    def item_type(self) -> object:
        items = self.keys.get("items")
        return items["type"] if isinstance(items, dict) else self.keys["type"]


@dataclass
class Draft:
    name: str
    description: str
    entry: str
    parameters: list[Parameter] = field(default_factory=list)
    args: list[str | dict[str, object]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    # The keys after `args`, each with the reason for guessing it, if it is a guess.
    guesses: list[tuple[str, object, str]] = field(default_factory=list)
    # Further lines of the description.
    usage: list[str] = field(default_factory=list)
    needs: Needs = field(default_factory=Needs)
    # The host of each variable that holds a key.
    credentials: dict[str, str] = field(default_factory=dict)
    takes_word_list: bool = False

    def unique_name(self, wanted: str) -> str:
        name = "_".join(re.findall("[A-Za-z0-9]+", wanted))[:56] or "value"
        name = "input_list" if name == "inputs" else name if name[0].isalpha() else f"option_{name}"[:56]
        taken = {parameter.name for parameter in self.parameters}
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
        return name if name not in taken else next(other for other in numbered if other not in taken)

    def add_stdin(self, is_required: bool) -> None:
        keys: dict[str, object] = {"type": "file", "description": "A file to feed to the script's standard input"}
        parameter = Parameter(self.unique_name("stdin_file"), keys, is_required)
        self.parameters.append(parameter)
        why = "the script reads its standard input; `type: string` would feed it text"
        self.guesses.append(("stdin", parameter.name, why))

    def network_lines(self) -> list[str]:
        """The keys that allow its hosts. They are kept apart, since they wait for a person's yes."""
        if not self.needs.hosts:
            return []
        lines = _pair("network", "allowlist:" + ",".join(sorted(self.needs.hosts)), 0)
        credentials = [{"env": variable, "host": host} for variable, host in self.credentials.items()]
        return lines + (_pair("credentials", credentials, 0) if credentials else [])

    def yaml(self) -> str:
        lines = [f"  - name: {scalar(self.name)}"]
        if self.usage:
            lines += ["    description: |-", *(f"      {one_line(line)}" for line in [self.description, *self.usage])]
        else:
            lines += _pair("description", self.description, 4)
        lines += _pair("entry", self.entry, 4)
        lines += [line for text in self.comments for line in comment(text, 4)]
        if self.parameters:
            lines += ["    parameters:", "      properties:"]
        for parameter in self.parameters:
            lines.append(f"        {scalar(parameter.name)}:")
            lines += [line for text in parameter.comments for line in comment(text, 10)]
            lines += [line for key, value in parameter.keys.items() for line in _pair(key, value, 10)]
        required = [parameter.name for parameter in self.parameters if parameter.is_required]
        if required:
            lines += _pair("required", required, 6)
        lines.append("    args:" if self.args else "    args: []")
        lines += [f"      - {_flow(item)}" for item in self.args]
        lines.append("    stdout: masked")
        for key, value, why in self.guesses:
            lines += (comment(f"guess: {why}", 4) if why else []) + _pair(key, value, 4)
        return "\n".join(lines) + "\n"


def one_line(text: str, limit: int = 400) -> str:
    """Printable text on one line, cut at a word."""
    text = " ".join("".join(char if char.isprintable() else " " for char in text[: limit * 20]).split())
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0] + "..."


def comment(text: str, indent: int) -> list[str]:
    lines = textwrap.wrap(one_line(text, 600), WIDTH - indent - 2, break_on_hyphens=False)
    return [f"{' ' * indent}# {line}" for line in lines]


def scalar(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (int, float)):
        # YAML 1.1 needs a point before the exponent.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    text = str(value)
    if PLAIN.fullmatch(text) and text.lower().lstrip("-") not in KEYWORDS:
        return text
    return '"' + "".join(map(_escape, text)) + '"'


def _escape(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    if char.isprintable():
        return char
    code = 0xFFFD if 0xD800 <= ord(char) <= 0xDFFF else ord(char)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{scalar(key)}: {_flow(item)}" for key, item in value.items()) + " }"
    return "[" + ", ".join(map(_flow, value)) + "]" if isinstance(value, list) else scalar(value)


def _pair(key: object, value: object, indent: int) -> list[str]:
    """On one line if it fits; else a mapping becomes a block, and a list fills several lines."""
    head = f"{' ' * indent}{scalar(key)}:"
    line = f"{head} {_flow(value)}"
    if len(line) > WIDTH and isinstance(value, Mapping):
        return [head, *(line for pair in value.items() for line in _pair(pair[0], pair[1], indent + 2))]
    if len(line) > WIDTH and isinstance(value, list):
        lines = [f"{head} ["]
        for item in map(_flow, value):
            if len(lines) == 1 or len(lines[-1]) + len(item) + 2 > WIDTH:
                lines.append(" " * (indent + 1))
            lines[-1] += f" {item},"
        lines[-1] = lines[-1][:-1] + "]"
        return lines
    return [line]
