"""The part of a walk that follows calls: into the skill's own code, or to what is known of the code outside."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections import Counter

import file_calls
import folding
from argparse_calls import FileType, Group, Namespace, Subparsers, new_parser
from arguments import Parser
from argv import Argv, Length
from expressions import Expressions, member
from values import (
    UNKNOWN,
    Call,
    Class,
    External,
    Function,
    Instance,
    LocalModule,
    Scope,
    Unknown,
    is_constant,
    merge,
    merge_all,
    text_of,
)

MAX_DEPTH = 16
# A function that is given nothing from the command line has little new to show after this many calls.
MAX_IDLE_CALLS = 20
ARGUMENT_PARSER = External("argparse.ArgumentParser")


class Calls(Expressions):
    def __init__(self, subcommand: tuple[str, ...]) -> None:
        super().__init__(subcommand)
        self.stack: list[ast.AST] = []
        self.call_counts: Counter[ast.AST] = Counter()

    @abstractmethod
    def run(self, statements: list[ast.stmt], scope: Scope) -> object: ...

    def apply(self, callee: object, call: Call) -> object:
        if isinstance(callee, Function):
            return self._enter(callee, call)
        if isinstance(callee, Class):
            return self._construct(callee, call)
        if isinstance(callee, External):
            return self._apply_external(callee.name, call)
        return UNKNOWN

    def apply_method(self, receiver: object, name: str, call: Call) -> object:
        if isinstance(receiver, Parser) and name == "__init__":
            vars(receiver).update(vars(new_parser(call)))
        if isinstance(receiver, (Parser, Group, Subparsers)):
            return self.argparse.method(receiver, name, call)
        if isinstance(receiver, (External, LocalModule, Namespace, Instance, Class)):
            return self.apply(self.attribute(receiver, name), call)
        if isinstance(receiver, str):
            return folding.text_method(receiver, name, call)
        if isinstance(receiver, list):
            return folding.list_method(receiver, name, call, not self.doubt)
        if isinstance(receiver, dict):
            return folding.dict_method(receiver, name, call, not self.doubt)
        if name == "startswith":
            folding.note_keywords(receiver, call.get(0))
        if name in ("submit", "map") and isinstance(call.get(0), Function):
            return self.apply(call.get(0), Call(call.positional[1:], call.keywords))
        return file_calls.method(receiver, name, call, self.effects)

    def _apply_external(self, name: str, call: Call) -> object:
        first, second = call.get(0), call.get(1)
        if name == ARGUMENT_PARSER.name:
            return new_parser(call)
        if name == "argparse.FileType":
            return FileType(writes=text_of(call.get(0, "mode"))[:1] in ("w", "a", "x"))
        if name == "len" and isinstance(first, Argv):
            return Length()
        if name == "vars":
            return self.attribute(first, "__dict__")
        if name == "getattr" and isinstance(second, str):
            return merge(self.attribute(first, second), UNKNOWN)
        if name == "functools.partial" and isinstance(first, Function):
            return Function(first.node, first.scope, (*first.bound, *call.positional[1:]))
        if name == "map":
            return merge_all([self.apply(first, Call([item])) for item in self.items(second)[0]] + [UNKNOWN])
        if name in ("types.SimpleNamespace", "argparse.Namespace"):
            return Namespace(dict(call.keywords))
        self.effects.note_command(name, call, is_certain=not self.doubt and not self.tolerance)
        folded = folding.builtin(name, call)
        if folded is not None:
            self.effects.note_stdin(first)
            return folded
        return file_calls.function(name, call, self.effects)

    def _construct(self, of: Class, call: Call) -> object:
        initializer = member(of, "__init__")
        instance: object = Instance(of)
        if ARGUMENT_PARSER in of.bases:
            instance = new_parser(call)
        elif not isinstance(initializer, Function):
            instance = Instance(of, {**dict(zip(of.fields, call.positional)), **call.keywords})
            initializer, call = member(of, "__post_init__"), Call([])
        self.apply(initializer, Call([instance, *call.positional], call.keywords))
        return instance

    def _enter(self, function: Function, call: Call) -> object:
        node = function.node
        given = [*call.positional, *call.keywords.values()]
        is_idle = all(is_constant(value) or (isinstance(value, Unknown) and not value.traces) for value in given)
        is_worn = is_idle and self.argparse.parsed and self.call_counts[node] >= MAX_IDLE_CALLS
        if self.stack.count(node) > (not self.argparse.parsed) or len(self.stack) >= MAX_DEPTH or is_worn:
            return UNKNOWN
        self.call_counts[node] += 1
        scope = Scope(function.scope.module, function.scope, self._bind(function, call))
        for name, value in scope.names.items():
            self.manual.name(value, name)
        self.stack.append(node)
        if isinstance(node, ast.Lambda):
            scope.returned.append(self.evaluate(node.body, scope))
        elif not self.run(node.body, scope):
            scope.returned.append(UNKNOWN)
        self.stack.pop()
        return merge_all(scope.returned)

    def _bind(self, function: Function, call: Call) -> dict[str, object]:
        signature = function.node.args
        ordered = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        keyword_only = [parameter.arg for parameter in signature.kwonlyargs]
        names: dict[str, object] = dict.fromkeys(ordered + keyword_only, UNKNOWN)
        defaults = [*zip(reversed(ordered), reversed(signature.defaults)), *zip(keyword_only, signature.kw_defaults)]
        names.update({name: self.evaluate(default, function.scope) for name, default in defaults if default})
        positional = [*function.bound, *call.positional]
        names.update(zip(ordered, positional))
        extra = {key: value for key, value in call.keywords.items() if key not in names}
        names.update({key: value for key, value in call.keywords.items() if key in names})
        if signature.vararg:
            names[signature.vararg.arg] = positional[len(ordered) :]
        if signature.kwarg:
            names[signature.kwarg.arg] = extra
        return names
