"""Turns a command line into a tool's arguments, as a model does that reads the tool's schema."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from calls import Call

STDIN_FILE = "stdin.txt"
PARAMETER = re.compile(r"(?:(?<!\S)(-\S+?)[ =])?<([\w-]+)>")


class CannotBeCalled(Exception):
    pass


@dataclass
class Tool:
    name: str
    tool_name: str
    usage: str
    """The review's line of arguments, such as `build <source> --sort <sort> < <text>`."""
    schema: dict[str, Any]

    def literals(self) -> list[str]:
        return [word for word in PARAMETER.sub("", self.usage).split() if word not in ("<", "none")]


def arguments_for(tools: list[Tool], call: Call) -> tuple[Tool, dict[str, Any]]:
    fitting = [tool for tool in tools if set(tool.literals()) <= set(call.words)]
    if not fitting:
        raise CannotBeCalled("no tool has that subcommand")
    tool, words = max(fitting, key=lambda tool: len(tool.literals())), list(call.words)
    for literal in tool.literals():
        words.remove(literal)
    usage, _, stdin = tool.usage.partition("< <")
    if call.stdin and not stdin:
        raise CannotBeCalled("the tool takes no stdin")
    arguments = parse(words, usage, tool.schema["properties"])
    return tool, arguments | ({stdin.rstrip(">"): STDIN_FILE} if call.stdin else {})


def parse(words: list[str], usage: str, properties: dict[str, Any]) -> dict[str, Any]:
    """Every value stays text, which skillgate converts by the declared type."""
    flags = {flag: name for flag, name in PARAMETER.findall(usage) if flag}
    positionals = [name for flag, name in PARAMETER.findall(usage) if not flag]
    arguments: dict[str, Any] = {}
    open_flag = None
    for word in words:
        if word in flags:
            open_flag = flags[word]
            if properties[open_flag]["type"] == "boolean":
                arguments[open_flag], open_flag = True, None
            continue
        if not open_flag and not positionals:
            raise CannotBeCalled(f"no parameter takes {word}: {usage}")
        name = open_flag or positionals[0]
        if properties[name]["type"] == "array":
            arguments.setdefault(name, []).append(word)
            continue
        arguments[name] = word
        if not open_flag:
            positionals.pop(0)
        open_flag = None
    return arguments
