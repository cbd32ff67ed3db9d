"""Learns the command line of a script that picks its arguments out of `sys.argv` by hand."""

from __future__ import annotations

import ast
import operator
import re
from dataclasses import dataclass, field

from arguments import Act, Argument, Parser, Relation
from sources import Unreadable
from usage_line import UsageWord
from values import UNKNOWN, Unknown, constants, traced, traces_of

# The lengths of `sys.argv` that are considered.
LENGTHS = frozenset(range(1, 17))
FLAG = re.compile(r"--?[A-Za-z][\w-]*=?")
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
    """`sys.argv[start:]`."""

    start: int = 0


@dataclass(frozen=True)
class Length:
    """`len(sys.argv[start:])`."""

    start: int


@dataclass(frozen=True)
class LengthTest:
    true_for: frozenset[int]


@dataclass
class ManualArguments:
    positionals: dict[int, Argument] = field(default_factory=dict)
    options: dict[str, Argument] = field(default_factory=dict)
    # The positional list at the end, by the index where it starts.
    rests: dict[int, Argument] = field(default_factory=dict)
    allowed_lengths: frozenset[int] = LENGTHS
    tests_length: bool = False
    # The option that the latest condition looked for: a word taken from `sys.argv` now is its value.
    current_option: Argument | None = None
    # A word at a computed index.
    any_word: Argument = field(default_factory=lambda: Argument("word"))
    is_touched: bool = False

    def item(self, argv: Argv, key: object) -> object:
        if isinstance(key, slice):
            start = argv.start + (key.start or 0)
            if isinstance(key.stop, int) and 0 < key.stop < len(LENGTHS):
                return [self.item(Argv(), index) for index in range(start, argv.start + key.stop)]
            return Argv(start) if start >= 0 and key.stop is None else self.item(argv, UNKNOWN)
        if key == 0 and argv.start == 0:
            return UNKNOWN
        self.is_touched = True
        if isinstance(key, int) and key >= 0 and argv.start + key in LENGTHS:
            return traced(self.positionals.setdefault(argv.start + key, Argument("")))
        if self.current_option:
            self.current_option.action = "store"
            return traced(self.current_option)
        return traced(self.any_word)

    def rest(self, argv: Argv) -> Unknown:
        self.is_touched = True
        return traced(self.rests.setdefault(max(argv.start, 1), Argument("", nargs="*")))

    def unpack(self, argv: Argv, targets: list[ast.expr]) -> list[object]:
        stars = [isinstance(target, ast.Starred) for target in targets]
        self.reject(frozenset(range(argv.start + stars.count(False))))
        return [Argv(argv.start + index) if star else self.item(argv, index) for index, star in enumerate(stars)]

    def reject(self, lengths: frozenset[int]) -> None:
        self.allowed_lengths = self.allowed_lengths - lengths or self.allowed_lengths

    def as_test(self, value: object) -> object:
        if isinstance(value, (Argv, Length)):
            return self.compare(ast.Gt(), Length(value.start), 0)
        return value

    def compare(self, comparison: ast.cmpop, left: object, right: object) -> LengthTest | None:
        """Takes note of a comparison that tests the length of `sys.argv` or looks for an option in it."""
        if isinstance(left, Length):
            self.tests_length = True
            counts, test = constants(right), ORDERINGS.get(type(comparison))
            if test and isinstance(right, int):
                return LengthTest(frozenset(n for n in LENGTHS if test(n - left.start, right)))
            if counts:
                is_in = isinstance(comparison, ast.In)
                return LengthTest(frozenset(n for n in LENGTHS if (n - left.start in counts) == is_in))
        elif isinstance(right, Argv):
            self.look_for(left)
        elif self.is_word(left):
            self.look_for(right)
        return None

    def is_word(self, value: object) -> bool:
        return any(relation is Relation.SAME and self._owns(argument) for argument, relation in traces_of(value))

    def _owns(self, argument: Argument) -> bool:
        return argument in (self.any_word, *self.positionals.values(), *self.rests.values())

    def look_for(self, spellings: object) -> None:
        flags = [word for word in constants(spellings) or [spellings] if isinstance(word, str) and FLAG.fullmatch(word)]
        if flags and not {"-h", "--help"} & set(flags):
            self.is_touched = True
            option = Argument("", [flag.rstrip("=") for flag in flags], "store_true", can_join=flags[0].endswith("="))
            option.dest = option.flag.lstrip("-")
            option.action = "store" if option.can_join else option.action
            self.current_option = self.options.setdefault(option.flag, option)

    def name(self, value: object, variable: str) -> None:
        """A positional is called after the first variable that holds it."""
        value = self.rests.get(value.start) if isinstance(value, Argv) else value
        for argument, relation in traces_of(value):
            if relation is Relation.SAME and not argument.dest and len(variable.strip("_")) > 1:
                argument.dest = variable

    def parser(self, usage: list[UsageWord]) -> Parser:
        last = max(self.positionals, default=0)
        # Options are often found by going through all the words, which makes no list of them.
        rests = [(start, rest) for start, rest in sorted(self.rests.items()) if rest.uses or not self.options]
        rests = [(start, rest) for start, rest in rests if start > last]
        count = rests[0][0] - 1 if rests else max(last, min(self.allowed_lengths) - 1)
        arguments = [self.positionals.get(index, Argument("")) for index in range(1, count + 1)]
        arguments += [rest for _, rest in rests[:1]]
        if self.is_touched and not arguments and not self.options:
            raise Unreadable("It goes through sys.argv in a way that is too free to follow.")
        for index, argument in enumerate(arguments, 1):
            word = usage[index - 1] if index <= len(usage) else UsageWord("", is_optional=False)
            is_unguarded = not self.tests_length and not word.is_optional and not argument.is_list
            argument.is_required = index < min(self.allowed_lengths) or is_unguarded
            argument.dest = argument.dest or word.text or ("arguments" if argument.is_list else f"argument_{index}")
            argument.help = word.text if word.text != argument.dest else ""
        arguments += self.options.values()
        for argument in arguments:
            if not argument.saw(Act.AS_TEXT):
                argument.kind = "number" if argument.saw(Act.AS_NUMBER) else argument.kind
                argument.kind = "integer" if argument.saw(Act.AS_INTEGER) else argument.kind
        return Parser(arguments=arguments)
