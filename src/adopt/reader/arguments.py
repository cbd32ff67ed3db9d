"""What a script takes on its command line, and what it was seen to do with each value."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto


class Relation(Enum):
    """How a path in the script relates to an argument."""

    SAME = auto()
    INSIDE = auto()
    # The argument with more text after it, or with another extension.
    EXTENDED = auto()
    PARENT = auto()
    # Another path in the argument's folder.
    BESIDE = auto()


class Act(Enum):
    READ = auto()
    WRITE = auto()
    LIST = auto()
    MAKE_FOLDER = auto()
    TEST_FOLDER = auto()
    TEST_FILE = auto()
    TEST_EXISTS = auto()
    AS_PATH = auto()
    AS_INTEGER = auto()
    AS_NUMBER = auto()
    AS_TEXT = auto()
    # A later part of a path, or of an address.
    AS_NAME = auto()
    IN_ADDRESS = auto()
    SPLIT = auto()
    # Compared with a fixed word, such as an option, a command or `sample`.
    AS_KEYWORD = auto()
    # Given to a program or a library that may take it for a path.
    HANDED_ON = auto()


@dataclass(frozen=True)
class Use:
    act: Act
    relation: Relation
    call: str
    # False when only the called function's name suggests the act, or the value may be another argument's.
    is_sure: bool = True
    extensions: tuple[str, ...] = ()


@dataclass(eq=False)
class Argument:
    """One option or positional, in argparse's terms wherever it came from."""

    dest: str
    flags: list[str] = field(default_factory=list)
    action: str = "store"
    nargs: int | str | None = None
    # `integer`, `number`, `string`, or `custom` for text that a function converts.
    kind: str = "string"
    choices: list[object] = field(default_factory=list)
    default: object = None
    is_required: bool = False
    help: str = ""
    metavar: str = ""
    exclusive_group: object = None
    uses: list[Use] = field(default_factory=list)

    @property
    def takes_value(self) -> bool:
        return self.nargs != 0 and self.action in ("store", "append", "extend", "custom")

    @property
    def is_list(self) -> bool:
        return self.takes_value and (self.action in ("append", "extend") or self.nargs not in (None, "?"))

    @property
    def flag(self) -> str:
        """The first long spelling, else the first one."""
        return next((flag for flag in self.flags if flag.startswith("--")), self.flags[0] if self.flags else "")

    @property
    def is_read_beside(self) -> bool:
        """Whether the script looks at other files in its folder, such as the pictures of a page."""
        acts = {use.act for use in self.uses if use.relation is Relation.BESIDE}
        is_listed = any(use.act is Act.LIST and use.relation is Relation.PARENT for use in self.uses)
        looks = acts & {Act.READ, Act.LIST, Act.TEST_EXISTS, Act.TEST_FILE}
        return is_listed or bool(looks and not acts & {Act.WRITE, Act.MAKE_FOLDER})

    def saw(self, act: Act) -> bool:
        return any(use.act is act and use.relation is Relation.SAME for use in self.uses)


@dataclass(eq=False)
class Parser:
    """A command or subcommand."""

    name: str = ""
    description: str = ""
    arguments: list[Argument] = field(default_factory=list)
    defaults: dict[str, object] = field(default_factory=dict)
    argument_default: object = None
    subcommands: dict[str, Parser] = field(default_factory=dict)
    subcommand_dest: str = ""
    # Lines that add an argument or subcommand whose name is computed at run time.
    unread_lines: list[int] = field(default_factory=list)

    def leaves(self) -> list[tuple[str, ...]]:
        """The words that select each innermost subcommand."""
        return [(name, *rest) for name, child in self.subcommands.items() for rest in child.leaves()] or [()]

    def chain(self, words: tuple[str, ...]) -> list[Parser]:
        if words and words[0] in self.subcommands:
            return [self, *self.subcommands[words[0]].chain(words[1:])]
        return [self]
