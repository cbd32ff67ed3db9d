"""The values of a walk: constants, lists and dicts stand for themselves, and the classes here for the rest.

Invariant: no value is an object of the script's own making, so nothing done to one can run its code.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from arguments import Act, Argument, Relation, Use
from sources import Module

MAX_ITEMS = 500
MAX_TEXT = 20_000
GAP = "\N{HORIZONTAL ELLIPSIS}"


@dataclass(frozen=True)
class Unknown:
    """A value known only at run time, with the arguments that it comes from."""

    traces: frozenset[tuple[Argument, Relation]] = frozenset()
    # As much of its text as is known, with GAP for the rest.
    text: str = ""


UNKNOWN = Unknown()
# In a list, or as a key: there may be more, or fewer, than what is shown.
MORE = Unknown(text=GAP)


@dataclass(frozen=True)
class External:
    """Something built in or imported from outside the skill, by its full name."""

    name: str


@dataclass(eq=False)
class Scope:
    module: Module
    parent: Scope | None = None
    names: dict[str, object] = field(default_factory=dict)
    global_names: set[str] = field(default_factory=set)
    returned: list[object] = field(default_factory=list)

    @property
    def outermost(self) -> Scope:
        return self.parent.outermost if self.parent else self

    def get(self, name: str) -> object:
        if name in self.names:
            return self.names[name]
        return self.parent.get(name) if self.parent else External(name)


@dataclass(frozen=True)
class LocalModule:
    name: str
    importer: Module


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    bound: tuple[object, ...] = ()


@dataclass(eq=False)
class Class:
    members: dict[str, object]
    bases: list[object]
    fields: list[str]


@dataclass(eq=False)
class Instance:
    of: Class
    attributes: dict[str, object] = field(default_factory=dict)


@dataclass
class Call:
    """The evaluated arguments of one call."""

    positional: list[object]
    keywords: dict[str, object] = field(default_factory=dict)
    line: int = 0

    def get(self, index: int, *names: str) -> object:
        if index < len(self.positional):
            return self.positional[index]
        return next((self.keywords[name] for name in names if name in self.keywords), None)


def is_constant(value: object) -> bool:
    return value is None or isinstance(value, (str, int, float))


def constants(value: object) -> list[object] | None:
    """The items of a list, or keys of a dict, if all of them are known."""
    return list(value) if isinstance(value, (list, dict)) and all(map(is_constant, value)) else None


def text_of(value: object) -> str:
    """The value as `str` would give it, with gaps."""
    if isinstance(value, Unknown):
        return value.text or GAP
    if isinstance(value, list) and constants(value) is not None:
        return str([str(item)[:100] if isinstance(item, str) else item for item in value])
    return str(value) if is_constant(value) else GAP


def traced(argument: Argument) -> Unknown:
    return Unknown(frozenset({(argument, Relation.SAME)}))


def traces_of(value: object) -> frozenset[tuple[Argument, Relation]]:
    items = value if isinstance(value, list) else [value]
    return frozenset(trace for item in items if isinstance(item, Unknown) for trace in item.traces)


def record(value: object, act: Act, call: str, is_sure: bool = True, extensions: tuple[str, ...] = ()) -> None:
    """Notes a use on every argument that the value may come from."""
    traces = traces_of(value)
    is_shared = sum(relation is Relation.SAME for _, relation in traces) > 1
    for argument, relation in sorted(traces, key=lambda trace: trace[1].value):
        use = Use(act, relation, call, is_sure and not is_shared, extensions)
        if use not in argument.uses:
            argument.uses.append(use)


def merge(first: object, second: object, is_nested: bool = False) -> object:
    """A value that may be either."""
    if first is second or (is_constant(first) and type(first) is type(second) and first == second):
        return first
    if isinstance(first, list) and isinstance(second, list) and not is_nested:
        if len(first) == len(second):
            return [merge(one, other, True) for one, other in zip(first, second)]
        return [*(first + second)[:MAX_ITEMS], MORE]
    for value in (first, second):
        # A parser, function or instance is worth more to the walk than the None or fallback beside it.
        if not is_constant(value) and not isinstance(value, (Unknown, list, dict)):
            return value
    if not traces_of(first) and not traces_of(second):
        for value in (first, second):
            if isinstance(value, dict):
                return {**value, MORE: UNKNOWN}
            if isinstance(value, list):
                return [*value[:MAX_ITEMS], MORE]
    texts = [text_of(value) for value in (first, second) if isinstance(value, (str, Unknown))]
    return Unknown(
        traces_of(first) | traces_of(second), next((text for text in texts if "." in text or "~" in text), "")
    )


def merge_all(values: Iterable[object]) -> object:
    merged: object = UNKNOWN
    for index, value in enumerate(values):
        merged = merge(merged, value) if index else value
    return merged


def item_of(value: object) -> object:
    """Any one item of a collection. An item of a list argument counts as the argument."""
    if isinstance(value, (list, dict)):
        return merge_all(value)
    return value if isinstance(value, Unknown) else UNKNOWN
