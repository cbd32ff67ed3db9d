"""Works out which versions of Python 3 can run all the scripts."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from dataclasses import dataclass

from imports import imports_of
from inline_metadata import inline_metadata
from sources import Module

OLDEST = 9
NEW_SYNTAX = {"Match": 10, "TryStar": 11, "TypeAlias": 12, "TypeVar": 12, "ParamSpec": 12, "TemplateStr": 14}
NEW_NAMES = {
    10: "itertools.pairwise typing.TypeAlias typing.ParamSpec typing.TypeGuard typing.Concatenate contextlib.aclosing "
    "statistics.correlation statistics.covariance statistics.linear_regression sys.stdlib_module_names",
    11: "tomllib datetime.UTC enum.StrEnum typing.Self typing.Never typing.Required typing.NotRequired math.cbrt "
    "typing.LiteralString typing.assert_never asyncio.TaskGroup asyncio.timeout contextlib.chdir hashlib.file_digest",
    12: "itertools.batched typing.override math.sumprod",
    13: "copy.replace warnings.deprecated typing.ReadOnly typing.TypeIs",
}
REMOVED_MODULES = {
    12: "distutils imp asyncore asynchat smtpd",
    13: "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nntplib pipes sndhdr sunau telnetlib uu xdrlib",
}
KEYWORDS_OF_3_10 = {("zip", "strict"), ("dataclasses.dataclass", "slots"), ("dataclasses.dataclass", "kw_only")}
CLAUSE = re.compile(r"([<>]=?|[=~]=) *3\.([0-9]{1,2})(?:\.([0-9]{1,3}|\*))?")


@dataclass
class Versions:
    # The minor and patch numbers of the oldest version allowed, and the minor number of the first one too new.
    floor: tuple[int, int] = (OLDEST, 0)
    ceiling: int | None = None

    def add(self, module: Module) -> None:
        for operator, minor, patch in CLAUSE.findall(inline_metadata(module.text).requires_python):
            if not operator.startswith("<"):
                self._at_least(int(minor), int(patch) if patch.isdigit() else 0)
            if operator in ("<", "<=", "==") or (operator == "~=" and patch):
                self._below(int(minor) + (operator != "<"))
        imports = set(imports_of(module))
        optional = {name for name, is_needed in imports if not is_needed}
        names = {name for name, _ in imports} | {
            module.full_name(x) for x in module.nodes if isinstance(x, ast.Attribute)
        }
        names = {name for name in names - optional if name.partition(".")[0] not in optional}
        packages = {name.partition(".")[0] for name, is_needed in imports if is_needed}
        for version, new in NEW_NAMES.items():
            if (names | packages) & set(new.split()):
                self._at_least(version)
        for version, removed in REMOVED_MODULES.items():
            if packages & set(removed.split()):
                self._below(version)
        self._at_least(_syntax_version(module))

    def _at_least(self, minor: int, patch: int = 0) -> None:
        self.floor = max(self.floor, (minor, patch))

    def _below(self, minor: int) -> None:
        self.ceiling = min(minor, self.ceiling or minor)

    @property
    def is_contradictory(self) -> bool:
        return self.ceiling is not None and self.ceiling <= self.floor[0]

    def specifier(self) -> str:
        floor = f">=3.{self.floor[0]}" + (f".{self.floor[1]}" if self.floor[1] else "")
        return floor if self.ceiling is None or self.is_contradictory else f"{floor},<3.{self.ceiling}"


def _syntax_version(module: Module) -> int:
    version = max((NEW_SYNTAX.get(type(node).__name__, OLDEST) for node in module.nodes), default=OLDEST)
    evaluates_annotations = "__future__.annotations" not in module.aliases.values()
    for node in module.nodes:
        types = [getattr(node, "annotation", None), getattr(node, "returns", None)] if evaluates_annotations else []
        if isinstance(node, ast.Call):
            name = module.full_name(node.func)
            types += node.args[1:] if name == "isinstance" else []
            if any((name, keyword.arg) in KEYWORDS_OF_3_10 for keyword in node.keywords):
                version = max(version, 10)
        if any(isinstance(part, ast.BitOr) for tree in types if tree for part in ast.walk(tree)):
            version = max(version, 10)
    return max(version, 12 if _has_free_f_strings(module.text) else OLDEST)


def _has_free_f_strings(text: str) -> bool:
    """Whether an f-string holds its own quote or a backslash in a field. Older Pythons have refused to parse it."""
    quotes: list[str] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline) if hasattr(tokenize, "FSTRING_START") else ():
            kind = tokenize.tok_name[token.type]
            if kind in ("STRING", "FSTRING_START") and any(x in token.string or "\\" in token.string for x in quotes):
                return True
            if kind == "FSTRING_START":
                quotes.append(token.string.lstrip("fFrR"))
            elif kind == "FSTRING_END":
                quotes.pop()
    except (tokenize.TokenError, SyntaxError):
        pass
    return False
