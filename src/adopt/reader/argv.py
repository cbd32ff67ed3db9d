"""Learns the command line of a script that takes fixed positions out of `sys.argv`.

Any freer use of `sys.argv` is not followed: such a script gets a plain list of words.
"""

from __future__ import annotations

import ast
import operator
from dataclasses import dataclass, field

from arguments import Act, Argument, Parser, Relation
from sources import Module
from usage_line import UsageWord
from values import UNKNOWN, constants, traced, traces_of

# The lengths of `sys.argv` that are considered.
LENGTHS = frozenset(range(1, 17))
ORDERINGS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Argv:
    """`sys.argv`."""


@dataclass(frozen=True)
class Length:
    """`len(sys.argv)`."""


@dataclass(frozen=True)
class LengthTest:
    true_for: frozenset[int]


def positions_taken(module: Module) -> set[int] | None:
    """Each N of `sys.argv[N]` but 0. None if the list is also sliced, searched or handed on."""
    positions: set[int] = set()
    for parent in module.nodes if "argv" in module.text else []:
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, (ast.Name, ast.Attribute)) or module.full_name(node) != "sys.argv":
                continue
            index = parent.slice if isinstance(parent, ast.Subscript) else None
            if isinstance(index, ast.Constant) and isinstance(index.value, int):
                positions.add(index.value)
            elif not (isinstance(parent, ast.Call) and module.full_name(parent.func) == "len"):
                return None
    return positions - {0}


@dataclass
class ManualArguments:
    positionals: dict[int, Argument] = field(default_factory=dict)
    allowed_lengths: frozenset[int] = LENGTHS
    tests_length: bool = False

    def item(self, key: object) -> object:
        if isinstance(key, int) and key in LENGTHS:
            return traced(self.positionals.setdefault(key, Argument("")))
        return UNKNOWN

    def reject(self, lengths: frozenset[int]) -> None:
        self.allowed_lengths = self.allowed_lengths - lengths or self.allowed_lengths

    def compare(self, comparison: ast.cmpop, left: object, right: object) -> LengthTest | None:
        """Takes note of a comparison that tests the length of `sys.argv`."""
        if isinstance(left, Length):
            self.tests_length = True
            counts, test = constants(right), ORDERINGS.get(type(comparison))
            if test and isinstance(right, int):
                return LengthTest(frozenset(n for n in LENGTHS if test(n, right)))
            if counts:
                is_in = isinstance(comparison, ast.In)
                return LengthTest(frozenset(n for n in LENGTHS if (n in counts) == is_in))
        return None

    def name(self, value: object, variable: str) -> None:
        """A positional is called after the first variable that holds it."""
        for argument, relation in traces_of(value):
            if relation is Relation.SAME and not argument.dest and len(variable.strip("_")) > 1:
                argument.dest = variable

    def parser(self, usage: list[UsageWord]) -> Parser:
        count = max(max(self.positionals, default=0), min(self.allowed_lengths) - 1)
        arguments = [self.positionals.get(index, Argument("")) for index in range(1, count + 1)]
        for index, argument in enumerate(arguments, 1):
            word = usage[index - 1] if index <= len(usage) else UsageWord("", is_optional=False)
            is_unguarded = not self.tests_length and not word.is_optional
            argument.is_required = index < min(self.allowed_lengths) or is_unguarded
            argument.dest = argument.dest or word.text or f"argument_{index}"
            argument.metavar = word.text
            argument.help = word.text if word.text != argument.dest else ""
            if not argument.saw(Act.AS_TEXT):
                argument.kind = "number" if argument.saw(Act.AS_NUMBER) else argument.kind
                argument.kind = "integer" if argument.saw(Act.AS_INTEGER) else argument.kind
        return Parser(arguments=arguments)
