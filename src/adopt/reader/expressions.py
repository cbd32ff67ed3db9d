"""The half of a walk that works out expressions. What it does not understand is UNKNOWN, never an error."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod

import folding
from argparse_calls import CONSTANTS, Argparse, Namespace
from argv import LENGTHS, Argv, LengthTest, ManualArguments
from file_calls import HOME, Effects, parent_of
from values import (
    MAX_ITEMS,
    MAX_TEXT,
    MORE,
    UNKNOWN,
    Call,
    Class,
    External,
    Function,
    Instance,
    LocalModule,
    Scope,
    is_constant,
    item_of,
    merge_all,
)

MAX_STEPS = 150_000


class OutOfSteps(Exception):
    """The walk has taken all the time that one script may have."""


def truth(value: object) -> bool | None:
    return bool(value) if is_constant(value) else None


def external(name: str) -> object:
    return Argv() if name == "sys.argv" else CONSTANTS.get(name, External(name[:200]))


def member(owner: Class, name: str) -> object:
    inherited = (member(base, name) for base in owner.bases if isinstance(base, Class))
    return owner.members[name] if name in owner.members else next((x for x in inherited if x is not UNKNOWN), UNKNOWN)


def is_decorated(function: Function, *names: str) -> bool:
    decorators = getattr(function.node, "decorator_list", [])
    return any(function.scope.module.full_name(decorator).endswith(names) for decorator in decorators)


class Expressions(ABC):
    def __init__(self, subcommand: tuple[str, ...]) -> None:
        self.effects = Effects()
        self.argparse = Argparse(subcommand, self.effects, self.apply)
        self.manual = ManualArguments()
        self.steps = 0
        # How many of the enclosing branches and loops may not run.
        self.doubt = 0
        # How many ways there are around a program started here: a `try` that goes on, or an earlier `return`.
        self.tolerance = 0

    @abstractmethod
    def apply(self, callee: object, call: Call) -> object: ...

    @abstractmethod
    def apply_method(self, receiver: object, name: str, call: Call) -> object: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: object, scope: Scope) -> None: ...

    @abstractmethod
    def module_attribute(self, module: LocalModule, name: str) -> object: ...

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OutOfSteps

    def evaluate(self, node: ast.AST | None, scope: Scope) -> object:
        if node is None:
            return None
        self.step()
        handler = getattr(self, f"evaluate_{type(node).__name__}", None)
        if handler:
            return handler(node, scope)
        for child in ast.iter_child_nodes(node):
            self.evaluate(child, scope)
        return UNKNOWN

    def attribute(self, owner: object, name: str) -> object:
        if isinstance(owner, External):
            return external(f"{owner.name}.{name}")
        if isinstance(owner, LocalModule):
            return self.module_attribute(owner, name)
        if isinstance(owner, Namespace):
            return dict(owner.attributes) if name == "__dict__" else owner.attributes.get(name, UNKNOWN)
        if isinstance(owner, Instance) and name in owner.attributes:
            return owner.attributes[name]
        if not isinstance(owner, (Instance, Class)):
            return parent_of(owner) if name == "parent" else UNKNOWN
        found = member(owner.of if isinstance(owner, Instance) else owner, name)
        if not isinstance(found, Function) or is_decorated(found, "staticmethod"):
            return found
        if isinstance(owner, Class) and not is_decorated(found, "classmethod"):
            return found
        bound = Function(found.node, found.scope, (owner,))
        return self.apply(bound, Call([])) if is_decorated(found, "property") else bound

    def items(self, iterable: object) -> tuple[list[object], bool]:
        """The values that a loop takes in turn, and whether those are exactly all."""
        self.effects.note_stdin(iterable)
        if not isinstance(iterable, (list, dict)):
            return [item_of(iterable)], False
        known = [item for item in iterable if item is not MORE]
        # An empty list is more likely filled in a way that was missed than looped over in vain.
        return known[:MAX_ITEMS] or [UNKNOWN], 0 < len(known) == len(iterable) <= MAX_ITEMS

    def evaluate_Constant(self, node: ast.Constant, scope: Scope) -> object:
        if isinstance(node.value, int) and abs(node.value) >= 1 << 63:
            return UNKNOWN
        if isinstance(node.value, str):
            return node.value[:MAX_TEXT]
        return node.value if is_constant(node.value) else UNKNOWN

    def evaluate_Name(self, node: ast.Name, scope: Scope) -> object:
        return scope.get(node.id)

    def evaluate_Attribute(self, node: ast.Attribute, scope: Scope) -> object:
        return self.attribute(self.evaluate(node.value, scope), node.attr)

    def evaluate_Await(self, node: ast.Await, scope: Scope) -> object:
        return self.evaluate(node.value, scope)

    def evaluate_Yield(self, node: ast.Yield, scope: Scope) -> object:
        scope.returned.append([self.evaluate(node.value, scope), MORE])
        return UNKNOWN

    def evaluate_NamedExpr(self, node: ast.NamedExpr, scope: Scope) -> object:
        value = self.evaluate(node.value, scope)
        self.assign(node.target, value, scope)
        return value

    def evaluate_Lambda(self, node: ast.Lambda, scope: Scope) -> object:
        return Function(node, scope)

    def sequence(self, nodes: list[ast.expr], scope: Scope) -> list[object]:
        values: list[object] = []
        for node in nodes[:MAX_ITEMS]:
            if isinstance(node, ast.Starred):
                values += folding.spread(self.evaluate(node.value, scope))
            else:
                values.append(self.evaluate(node, scope))
        return values if len(values) < MAX_ITEMS else [*values[:MAX_ITEMS], MORE]

    def evaluate_List(self, node: ast.List | ast.Tuple | ast.Set, scope: Scope) -> object:
        return self.sequence(node.elts, scope)

    evaluate_Tuple = evaluate_Set = evaluate_List

    def evaluate_Dict(self, node: ast.Dict, scope: Scope) -> object:
        entries: dict[object, object] = {}
        for key, value_node in list(zip(node.keys, node.values))[: MAX_ITEMS + 1]:
            value = self.evaluate(value_node, scope)
            for pair in [(self.evaluate(key, scope), value)] if key else folding.as_dict(value).items():
                folding.store(entries, *pair, is_certain=True)
        return entries

    def evaluate_JoinedStr(self, node: ast.JoinedStr, scope: Scope) -> object:
        return folding.concatenate([self.evaluate(part, scope) for part in node.values])

    def evaluate_FormattedValue(self, node: ast.FormattedValue, scope: Scope) -> object:
        value = self.evaluate(node.value, scope)
        return UNKNOWN if node.format_spec or node.conversion == ord("r") else value

    def evaluate_BinOp(self, node: ast.BinOp, scope: Scope) -> object:
        return folding.binary(node.op, self.evaluate(node.left, scope), self.evaluate(node.right, scope))

    def evaluate_UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> object:
        value = self.evaluate(node.operand, scope)
        if isinstance(node.op, ast.Not):
            if isinstance(value, LengthTest):
                return LengthTest(LENGTHS - value.true_for)
            return UNKNOWN if truth(value) is None else not value
        return -value if isinstance(node.op, ast.USub) and isinstance(value, (int, float)) else UNKNOWN

    def evaluate_BoolOp(self, node: ast.BoolOp, scope: Scope) -> object:
        is_or = isinstance(node.op, ast.Or)
        candidates = []
        for operand in node.values:
            value = self.evaluate(operand, scope)
            if truth(value) is not (not is_or) or operand is node.values[-1]:
                candidates.append(value)
            if truth(value) is is_or:
                break
        tests = [value.true_for for value in candidates if isinstance(value, LengthTest)]
        if tests and is_or:
            return LengthTest(frozenset().union(*tests))
        return UNKNOWN if tests else merge_all(candidates)

    def evaluate_Compare(self, node: ast.Compare, scope: Scope) -> object:
        left, right, *others = (self.evaluate(side, scope) for side in (node.left, *node.comparators))
        test = self.manual.compare(node.ops[0], left, right)
        return UNKNOWN if others else test or folding.compare(node.ops[0], left, right)

    def evaluate_IfExp(self, node: ast.IfExp, scope: Scope) -> object:
        known = truth(self.evaluate(node.test, scope))
        sides = [node.body, node.orelse] if known is None else [node.body if known else node.orelse]
        return merge_all([self.evaluate(side, scope) for side in sides])

    def evaluate_Slice(self, node: ast.Slice, scope: Scope) -> object:
        lower, upper = self.evaluate(node.lower, scope), self.evaluate(node.upper, scope)
        is_plain = all(bound is None or isinstance(bound, int) for bound in (lower, upper)) and not node.step
        return slice(lower, upper) if is_plain else UNKNOWN

    def evaluate_Subscript(self, node: ast.Subscript, scope: Scope) -> object:
        container, key = self.evaluate(node.value, scope), self.evaluate(node.slice, scope)
        if container == External("os.environ") and key == "HOME":
            return HOME
        return self.manual.item(key) if isinstance(container, Argv) else folding.subscript(container, key)

    def comprehend(self, result: ast.expr, loops: list[ast.comprehension], scope: Scope) -> list[object]:
        if not loops:
            return [self.evaluate(result, scope)]
        items, is_exact = self.items(self.evaluate(loops[0].iter, scope))
        results = []
        for item in items:
            self.assign(loops[0].target, item, scope)
            tests = [truth(self.evaluate(test, scope)) for test in loops[0].ifs]
            is_exact &= None not in tests
            if False not in tests:
                results += self.comprehend(result, loops[1:], scope)
        return results if is_exact and len(results) <= MAX_ITEMS else [*results[:MAX_ITEMS], MORE]

    def evaluate_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, scope: Scope) -> object:
        return self.comprehend(node.elt, node.generators, Scope(scope.module, scope))

    evaluate_SetComp = evaluate_GeneratorExp = evaluate_ListComp

    def evaluate_DictComp(self, node: ast.DictComp, scope: Scope) -> object:
        entries: dict[object, object] = {}
        pairs = self.comprehend(
            ast.Tuple([node.key, node.value], ast.Load()), node.generators, Scope(scope.module, scope)
        )
        for pair in pairs:
            key, value = pair if isinstance(pair, list) else (MORE, UNKNOWN)
            folding.store(entries, key, value, is_certain=True)
        return entries

    def evaluate_Call(self, node: ast.Call, scope: Scope) -> object:
        target = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        owner = self.evaluate(target, scope)
        call = Call(self.sequence(node.args, scope), line=node.lineno)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            pairs = [(keyword.arg, value)] if keyword.arg else list(folding.as_dict(value).items())
            call.keywords.update({key: value for key, value in pairs if isinstance(key, str)})
        if owner == External("super"):
            return self.parent_view(scope.get("self"), scope.get("__class__"))
        if isinstance(node.func, ast.Attribute):
            return self.apply_method(owner, node.func.attr, call)
        return self.apply(owner, call)

    @staticmethod
    def parent_view(instance: object, owner: object) -> object:
        """What `super()` gives: the same attributes, with the methods of the base classes."""
        if isinstance(instance, Instance) and isinstance(owner, Class):
            return Instance(Class({}, owner.bases, []), instance.attributes)
        return instance
