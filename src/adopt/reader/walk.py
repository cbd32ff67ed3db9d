"""Walks through a script's syntax tree as if it were started, taking both sides of every open question.

Nothing is executed: see `values`. The walk ends after a fixed number of steps, with what it has learnt by then.
"""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from enum import IntEnum

import folding
from argparse_calls import Namespace
from arguments import Parser
from argv import LENGTHS, LengthTest
from calls import Calls
from expressions import OutOfSteps, external, truth
from sources import Module, Skill, imported_names
from values import (
    MORE,
    UNKNOWN,
    Call,
    Class,
    Function,
    Instance,
    LocalModule,
    Scope,
    item_of,
    merge,
    merge_all,
    text_of,
)

EXITS = ("sys.exit", "exit", "quit", "os._exit")


class Flow(IntEnum):
    GOES_ON = 0
    LEAVES_LOOP = 1
    ENDS = 2


class Walk(Calls):
    def __init__(self, skill: Skill, entry: Module, subcommand: tuple[str, ...] = ()) -> None:
        super().__init__(subcommand)
        self.skill = skill
        self.scopes: dict[Module, Scope] = {}
        self.is_complete = False
        with suppress(OutOfSteps, RecursionError):
            scope = self._load(entry, "__main__")
            if not subcommand:
                self._visit_missed(scope)
            self.is_complete = True

    def _load(self, module: Module, name: str) -> Scope:
        if module not in self.scopes:
            names = {"__name__": name, "__file__": UNKNOWN, "__doc__": ast.get_docstring(module.tree)}
            self.scopes[module] = Scope(module, names=dict(names))
            self.run(module.tree.body, self.scopes[module])
        return self.scopes[module]

    def _visit_missed(self, scope: Scope) -> None:
        """Enters the functions that are called in ways the walk cannot follow, if they handle the command line."""
        for function in list(scope.names.values()):
            if not isinstance(function, Function) or self.call_counts[function.node]:
                continue
            if self.argparse.namespace and [parameter.arg for parameter in function.node.args.args] == ["args"]:
                self.apply(function, Call([self.argparse.namespace]))
            elif not self.argparse.parsed and function.scope is scope and _mentions(function.node, "parse_args"):
                self.apply(function, Call([]))
            elif function.scope is scope and any(_mentions(x, "command") for x in _decorators(function)):
                # click and typer call these, and only one of them in a run.
                self.doubt += 1
                self.apply(function, Call([]))
                self.doubt -= 1

    def module_attribute(self, module: LocalModule, name: str) -> object:
        found = self.skill.local_module(module.name, module.importer)
        names = self._load(found, module.name).names if found else {}
        inner = module.name + ("" if module.name.endswith(".") else ".") + name
        if name not in names and self.skill.locate(inner, module.importer):
            return LocalModule(inner, module.importer)
        return names.get(name, UNKNOWN)

    def assign(self, target: ast.expr, value: object, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self.manual.name(value, target.id)
            if target.id in scope.global_names:
                scope.outermost.names[target.id] = merge(scope.outermost.names.get(target.id, UNKNOWN), value)
            else:
                scope.names[target.id] = value
        elif isinstance(target, ast.Starred):
            self.assign(target.value, value, scope)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for element, item in zip(target.elts, self._unpack(value, target.elts)):
                self.assign(element, item, scope)
        elif isinstance(target, ast.Subscript):
            container, key = self.evaluate(target.value, scope), self.evaluate(target.slice, scope)
            if isinstance(container, dict):
                folding.store(container, key, value, not self.doubt)
            elif isinstance(container, list):
                folding.list_method(container, "insert", Call([value]), is_certain=False)
        elif isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value, scope)
            if isinstance(owner, (Instance, Namespace)):
                is_doubtful = self.doubt and target.attr in owner.attributes
                owner.attributes[target.attr] = merge(owner.attributes[target.attr], value) if is_doubtful else value
            elif isinstance(owner, Parser) and target.attr == "description":
                owner.description = text_of(value)

    def _unpack(self, value: object, targets: list[ast.expr]) -> list[object]:
        if isinstance(value, list):
            items = [item for item in value if item is not MORE]
            if isinstance(targets[-1] if targets else None, ast.Starred) and len(items) >= len(targets) - 1:
                return [*items[: len(targets) - 1], items[len(targets) - 1 :]]
            if len(items) == len(targets):
                return items if len(items) == len(value) else [merge(item, UNKNOWN) for item in items]
        return [merge(item_of(value), UNKNOWN)] * len(targets)

    def run(self, statements: list[ast.stmt], scope: Scope) -> Flow:
        flow, tolerance = Flow.GOES_ON, self.tolerance
        for statement in statements:
            self.step()
            handler = getattr(self, f"run_{type(statement).__name__}", None)
            flow = Flow(handler(statement, scope) or 0) if handler else Flow.GOES_ON
            if flow:
                break
            self.tolerance += isinstance(statement, ast.If) and _may_finish_early(statement)
        self.tolerance = tolerance
        return flow

    def _run_one_of(self, branches: list[list[ast.stmt]], scope: Scope) -> list[Flow]:
        """Runs each branch from the same start, and merges the variables of those that come back."""
        before, outcomes, flows = scope.names, [], []
        self.doubt += 1
        for branch in branches:
            scope.names = dict(before)
            flows.append(self.run(branch, scope))
            if flows[-1] is not Flow.ENDS:
                outcomes.append(scope.names)
        self.doubt -= 1
        scope.names = outcomes[0] if outcomes else scope.names
        for outcome in outcomes[1:]:
            for name, value in outcome.items():
                if scope.names.setdefault(name, value) is not value:
                    scope.names[name] = merge(scope.names[name], value)
        return flows

    def run_Expr(self, node: ast.Expr, scope: Scope) -> Flow:
        self.evaluate(node.value, scope)
        exits = isinstance(node.value, ast.Call) and scope.module.full_name(node.value.func) in EXITS
        return Flow.ENDS if exits else Flow.GOES_ON

    def run_Assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.evaluate(node.value, scope)
        for target in node.targets:
            self.assign(target, value, scope)

    def run_AnnAssign(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value, scope), scope)

    def run_AugAssign(self, node: ast.AugAssign, scope: Scope) -> None:
        value = folding.binary(node.op, self.evaluate(node.target, scope), self.evaluate(node.value, scope))
        self.assign(node.target, value, scope)

    def run_Return(self, node: ast.Return, scope: Scope) -> Flow:
        scope.returned.append(self.evaluate(node.value, scope))
        return Flow.ENDS

    def run_Raise(self, node: ast.Raise, scope: Scope) -> Flow:
        self.evaluate(node.exc, scope)
        return Flow.ENDS

    def run_Assert(self, node: ast.Assert, scope: Scope) -> None:
        test = self.evaluate(node.test, scope)
        if isinstance(test, LengthTest) and not self.doubt:
            self.manual.reject(LENGTHS - test.true_for)

    def run_Break(self, node: ast.stmt, scope: Scope) -> Flow:
        return Flow.LEAVES_LOOP

    run_Continue = run_Break

    def run_Global(self, node: ast.Global, scope: Scope) -> None:
        scope.global_names.update(node.names if scope.parent else [])

    def run_If(self, node: ast.If, scope: Scope) -> Flow:
        test = self.evaluate(node.test, scope)
        if truth(test) is not None:
            return self.run(node.body if test else node.orelse, scope)
        flows = self._run_one_of([node.body, node.orelse], scope)
        if isinstance(test, LengthTest) and not self.doubt:
            sides = zip((node.body, node.orelse), flows, (test.true_for, LENGTHS - test.true_for))
            refusals = [
                (any(_mentions(statement, "usage") for statement in branch), flow is Flow.ENDS, lengths)
                for branch, flow, lengths in sides
            ]
            refusal = max(refusals, key=lambda refusal: refusal[:2])
            if refusals[0][:2] != refusals[1][:2]:
                self.manual.reject(refusal[2])
        return min(flows)

    def run_Match(self, node: ast.Match, scope: Scope) -> None:
        subject = self.evaluate(node.subject, scope)
        cases = node.cases
        if isinstance(subject, str):
            cases = [case for case in cases if _mentions(case.pattern, subject)] or cases
        self._run_one_of([*(case.body for case in cases), []], scope)

    def run_For(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        items, is_exact = self.items(self.evaluate(node.iter, scope))
        if not is_exact:
            self._forget_assigned(node, scope)
        # Once the parser is built, a long table has no more to show than its merged rows.
        if len(items) > 8 and self.argparse.parsed:
            items, is_exact = [merge_all(items)], False
        for item in items:
            self.assign(node.target, item, scope)
            if is_exact:
                self.run(node.body, scope)
            else:
                self._run_one_of([node.body, []], scope)
        self._run_one_of([node.orelse, []], scope)

    run_AsyncFor = run_For

    def run_While(self, node: ast.While, scope: Scope) -> None:
        self._forget_assigned(node, scope)
        self.evaluate(node.test, scope)
        self._run_one_of([node.body, node.orelse], scope)

    def _forget_assigned(self, loop: ast.stmt, scope: Scope) -> None:
        """A loop's body is walked once, so its variables must stand for every round."""
        for node in ast.walk(loop):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in scope.names:
                scope.names[node.id] = merge(scope.names[node.id], UNKNOWN)

    def run_With(self, node: ast.With | ast.AsyncWith, scope: Scope) -> Flow:
        for item in node.items:
            value = self.evaluate(item.context_expr, scope)
            if item.optional_vars:
                self.assign(item.optional_vars, value, scope)
        return self.run(node.body, scope)

    run_AsyncWith = run_With

    def run_Try(self, node: ast.Try, scope: Scope) -> Flow:
        is_tolerant = any(_goes_on_without_program(handler, scope.module) for handler in node.handlers)
        self.tolerance += is_tolerant
        flow = self.run(node.body + node.orelse, scope)
        self.tolerance -= is_tolerant
        flows = self._run_one_of([[], *(handler.body for handler in node.handlers)], scope)
        return max(min([flow, *flows[1:]]), self.run(node.finalbody, scope))

    run_TryStar = run_Try

    def run_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> None:
        scope.names[node.name] = Function(node, scope)

    run_AsyncFunctionDef = run_FunctionDef

    def run_ClassDef(self, node: ast.ClassDef, scope: Scope) -> None:
        annotated = [statement.target for statement in node.body if isinstance(statement, ast.AnnAssign)]
        defined = Class({}, self.sequence(node.bases, scope), [x.id for x in annotated if isinstance(x, ast.Name)])
        body, around_methods = Scope(scope.module, scope), Scope(scope.module, scope, {"__class__": defined})
        self.run(node.body, body)
        for name, value in body.names.items():
            if isinstance(value, Function) and value.scope is body:
                value.scope = around_methods
            defined.members[name] = value
        scope.names[node.name] = defined

    def run_Import(self, node: ast.Import, scope: Scope) -> None:
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            is_local = self.skill.is_local(alias.name, scope.module)
            scope.names[alias.asname or name] = LocalModule(name, scope.module) if is_local else external(name)

    def run_ImportFrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        source = LocalModule("." * node.level + (node.module or ""), scope.module)
        for alias, name in zip(node.names, imported_names(node)):
            if not self.skill.is_local(name, scope.module):
                scope.names[alias.asname or alias.name] = external(name)
            elif alias.name != "*":
                scope.names[alias.asname or alias.name] = self.module_attribute(source, alias.name)
            elif module := self.skill.local_module(source.name, scope.module):
                names = self._load(module, source.name).names
                scope.names.update({key: value for key, value in names.items() if not key.startswith("_")})


def _may_finish_early(choice: ast.If) -> bool:
    """Whether a branch ends with its job done, as opposed to refusing its input."""
    last = choice.body[-1]
    if not isinstance(last, (ast.Return, ast.Expr)) or isinstance(choice.test, ast.UnaryOp):
        return False
    return bool(re.fullmatch(r"return(?! [12]$)(?!.*[Ee]rror).*|sys\.exit\(0?\)", ast.unparse(last)))


def _decorators(function: Function) -> list[ast.expr]:
    return [] if isinstance(function.node, ast.Lambda) else function.node.decorator_list


def _goes_on_without_program(handler: ast.ExceptHandler, module: Module) -> bool:
    catches = not handler.type or any(
        _mentions(handler.type, name) for name in ("FileNotFound", "OSError", "Exception")
    )
    calls = (module.full_name(node.func) for node in ast.walk(handler) if isinstance(node, ast.Call))
    gives_up = any(isinstance(node, ast.Raise) for node in ast.walk(handler)) or any(call in EXITS for call in calls)
    return catches and not gives_up


def _mentions(tree: ast.AST, word: str) -> bool:
    """Whether a name or a string under this node holds the word, in any letter case."""
    texts = (value for node in ast.walk(tree) for _, value in ast.iter_fields(node) if isinstance(value, str))
    return any(word.lower() in text.lower() for text in texts)
