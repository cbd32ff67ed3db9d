"""Replays calls to argparse, to learn the parser that a script would build."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from arguments import Act, Argument, Parser
from file_calls import Effects
from values import GAP, MORE, UNKNOWN, Call, External, Unknown, constants, is_constant, text_of, traced, traces_of

CONSTANTS = {
    "argparse.SUPPRESS": "==SUPPRESS==",
    "argparse.REMAINDER": "...",
    "argparse.OPTIONAL": "?",
    "argparse.ZERO_OR_MORE": "*",
    "argparse.ONE_OR_MORE": "+",
}
SUPPRESS = CONSTANTS["argparse.SUPPRESS"]
KINDS = {"int": "integer", "float": "number", "str": "string"}


@dataclass(eq=False)
class Group:
    parser: Parser
    is_exclusive: bool


@dataclass(eq=False)
class Subparsers:
    parser: Parser


@dataclass(frozen=True)
class FileType:
    writes: bool


@dataclass(eq=False)
class Namespace:
    attributes: dict[str, object]


@dataclass
class Argparse:
    """The state of argparse in one walk, in which the user is taken to have typed the given subcommand."""

    subcommand: tuple[str, ...]
    effects: Effects
    apply: Callable[[object, Call], object]
    parsed: list[Parser] = field(default_factory=list)
    namespace: Namespace | None = None
    # The last parser leaves the words that it does not know to the script.
    takes_other_words: bool = False

    def root(self) -> Parser | None:
        """The last parser used, with the options that earlier ones took out with `parse_known_args`."""
        if not self.parsed:
            return None
        *earlier, last = self.parsed
        arguments = list(last.arguments)
        for argument in (argument for parser in earlier for argument in parser.arguments if argument.flags):
            if not any(argument.flag in known.flags for known in arguments):
                arguments.append(argument)
        return replace(last, arguments=arguments)

    def method(self, receiver: Parser | Group | Subparsers, name: str, call: Call) -> object:
        parser = receiver if isinstance(receiver, Parser) else receiver.parser
        if name == "add_argument":
            self._add_argument(parser, call, receiver if getattr(receiver, "is_exclusive", False) else None)
        elif name in ("add_argument_group", "add_mutually_exclusive_group"):
            return Group(parser, is_exclusive=name != "add_argument_group")
        elif name == "add_subparsers":
            parser.subcommand_dest = _text(call.keywords.get("dest"))
            return Subparsers(parser)
        elif name == "add_parser":
            return _add_subcommand(parser, call)
        elif name == "set_defaults":
            parser.defaults.update(call.keywords)
            for argument in parser.arguments:
                argument.default = call.keywords.get(argument.dest, argument.default)
        elif re.fullmatch("parse_(known_)?(intermixed_)?args", name):
            namespace = self._parse(parser, call)
            self.takes_other_words = "known" in name
            return [namespace, UNKNOWN] if "known" in name else namespace
        return UNKNOWN

    def _parse(self, parser: Parser, call: Call) -> object:
        words = call.get(0, "args")
        taken = [argument for earlier in self.parsed for argument in earlier.arguments]
        # Fixed words, or the value of an earlier parser's argument, are not the command line.
        if constants(words) or any(argument in taken for argument, _ in traces_of(words)):
            return UNKNOWN
        if parser not in self.parsed:
            self.parsed.append(parser)
        attributes: dict[str, object] = {}
        chain = parser.chain(self.subcommand)
        for level, below in zip(chain, [*chain[1:], None]):
            attributes.update(level.defaults)
            attributes.update({argument.dest: traced(argument) for argument in level.arguments})
            if level.subcommand_dest:
                attributes[level.subcommand_dest] = below.name if below else UNKNOWN
        self.namespace = Namespace(attributes)
        return self.namespace

    def _add_argument(self, parser: Parser, call: Call, group: object) -> None:
        names = [name for name in call.positional if isinstance(name, str) and name]
        options = call.keywords
        if not call.positional and isinstance(options.get("dest"), str):
            names = [_text(options["dest"])]
        if not names or not all(name.isprintable() for name in names) or any(x is MORE for x in call.positional):
            parser.unread_lines.append(call.line)
            return
        flags = names if names[0].startswith(("-", "+")) else []
        nargs = options.get("nargs")
        argument = Argument(names[0], flags, _action(options.get("action")), exclusive_group=group)
        if flags:
            argument.dest = _text(options.get("dest")) or argument.flag.lstrip("-+").replace("-", "_")
        argument.nargs = nargs if nargs is None or isinstance(nargs, (int, str)) else "+"
        argument.default = options.get("default", parser.defaults.get(argument.dest, parser.argument_default))
        if argument.default == SUPPRESS:
            argument.default = None
        is_optional = nargs in ("?", "*", "...")
        argument.is_required = options.get("required") is True if flags else not is_optional
        argument.choices = constants(options.get("choices")) or []
        argument.metavar = _text(options.get("metavar"))
        argument.help = _expand(_text(options.get("help")), argument)
        self._convert(argument, options.get("type"))
        # With conflict_handler="resolve", the later definition wins.
        parser.arguments = [old for old in parser.arguments if not (old.flags and old.flag in flags)] + [argument]

    def _convert(self, argument: Argument, converter: object) -> None:
        if isinstance(converter, FileType):
            self.effects.note(traced(argument), Act.WRITE if converter.writes else Act.READ, "argparse.FileType")
        elif isinstance(converter, External) and converter.name in KINDS:
            argument.kind = KINDS[converter.name]
        elif converter is not None:
            self.apply(converter, Call([traced(argument)]))
            acts = {use.act for use in argument.uses}
            argument.kind = "integer" if acts == {Act.AS_INTEGER} else "number" if acts == {Act.AS_NUMBER} else "custom"


def new_parser(call: Call) -> Parser:
    parser = Parser(argument_default=call.keywords.get("argument_default"))
    parser.description = _text(call.keywords.get("help")) or _text(call.get(2, "description"))
    parser.description = parser.description.replace("%(prog)s", "This script")
    parents = call.keywords.get("parents")
    for parent in parents if isinstance(parents, list) else []:
        if isinstance(parent, Parser):
            parser.arguments += [replace(argument, uses=list(argument.uses)) for argument in parent.arguments]
            parser.defaults.update(parent.defaults)
            parser.unread_lines += parent.unread_lines
        else:
            parser.unread_lines.append(call.line)
    return parser


def _add_subcommand(parent: Parser, call: Call) -> Parser:
    parser, name = new_parser(call), call.get(0, "name")
    if isinstance(name, str) and name and name.isprintable():
        parser.name = name
        parent.subcommands[name] = parser
    else:
        parent.unread_lines.append(call.line)
    return parser


def _action(value: object) -> str:
    if value == External("argparse.BooleanOptionalAction"):
        return "boolean_optional"
    return "store" if value is None else value if isinstance(value, str) else "custom"


def _text(value: object) -> str:
    text = text_of(value) if isinstance(value, (str, Unknown)) else ""
    return "" if text in (SUPPRESS, GAP) else text


def _expand(text: str, argument: Argument) -> str:
    """Fills in the placeholders that argparse allows in a help text."""
    default = argument.default
    known = {
        "default": text_of(default) if is_constant(default) or isinstance(default, list) else GAP,
        "choices": ", ".join(map(str, argument.choices)),
        "metavar": argument.metavar,
        "dest": argument.dest,
        "prog": "the script",
    }
    return re.sub(r"%%|%\((\w+)\)[-.0-9]*[a-z]", lambda hit: known.get(hit[1], GAP) if hit[1] else "%", text[:2000])
