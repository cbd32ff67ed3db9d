"""Tells the imports that a module needs from those that it can do without."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from sources import STANDARD_LIBRARY, Module, Skill, imported_names

IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
SLOW_TO_IMPORT = {"numpy", "pandas", "scipy"}


def imports_of(module: Module) -> Iterator[tuple[str, bool]]:
    """Each imported name, and whether it is needed."""
    pending: list[tuple[ast.AST, bool]] = [(module.tree, True)]
    while pending:
        node, is_needed = pending.pop()
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from ((name, is_needed) for name in imported_names(node))
        elif isinstance(node, ast.If) and module.full_name(node.test).endswith("TYPE_CHECKING"):
            pending += [(child, is_needed) for child in node.orelse]
        elif isinstance(node, ast.Try):
            # What is imported in place of a missing package is a second choice, and so is left out.
            fallbacks = [handler for handler in node.handlers if _catches_failed_import(handler, node)]
            is_tolerated = any(_tolerates(handler, node, module) for handler in fallbacks)
            pending += [(handler, is_needed) for handler in node.handlers if handler not in fallbacks]
            pending += [(child, is_needed and not is_tolerated) for child in node.body + node.orelse]
            pending += [(child, is_needed) for child in node.finalbody]
        elif not isinstance(node, ast.expr):
            is_tolerated = isinstance(node, ast.With) and any(
                _names(x.context_expr) & IMPORT_ERRORS for x in node.items
            )
            is_for_some = isinstance(node, ast.If) and bool(_names(node.test) & {"platform", "version_info"})
            pending += [(x, is_needed and not is_tolerated and not is_for_some) for x in ast.iter_child_nodes(node)]


def worth_preloading(skill: Skill, module: Module) -> list[str]:
    """The slow packages imported before any of the skill's own code, which might set a variable that they read."""
    found = []
    for node in module.tree.body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        names = imported_names(node) if isinstance(node, (ast.Import, ast.ImportFrom)) else []
        if not names or any(skill.is_local(name, module) for name in names):
            break
        found += [name.partition(".")[0] for name in names]
    return sorted(SLOW_TO_IMPORT.intersection(found))


def _names(tree: ast.AST) -> set[str]:
    return {
        x.id if isinstance(x, ast.Name) else x.attr for x in ast.walk(tree) if isinstance(x, (ast.Name, ast.Attribute))
    }


def _catches_failed_import(handler: ast.ExceptHandler, attempt: ast.Try) -> bool:
    caught = _names(handler.type) if handler.type else {"Exception"}
    is_about_import = isinstance(attempt.body[0], (ast.Import, ast.ImportFrom)) and "Exception" in caught
    return bool(caught & IMPORT_ERRORS) or is_about_import


def _tolerates(handler: ast.ExceptHandler, attempt: ast.Try, module: Module) -> bool:
    nodes = list(ast.walk(handler))
    fallbacks = [name for x in nodes if isinstance(x, (ast.Import, ast.ImportFrom)) for name in imported_names(x)]
    needs_another = any(name.partition(".")[0] not in STANDARD_LIBRARY for name in fallbacks)
    # The block does a job with the package, and the handler only reports that the job was not done.
    reports_failure = bool(handler.name) and not isinstance(attempt.body[-1], (ast.Import, ast.ImportFrom))
    if needs_another or reports_failure or _gives_up(handler.body, module):
        return False
    # The handler may leave a mark, such as `HAS_PDF = False`, on which the script gives up later.
    marks = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    checks = (node for node in module.nodes if isinstance(node, ast.If) and _missing_name(node.test) in marks)
    return not (marks and any(_gives_up(check.body, module) for check in checks))


def _missing_name(test: ast.expr) -> str:
    """The `x` of `not x` or `x is None`."""
    subject: ast.expr | None = None
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        subject = test.operand
    elif isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is):
        subject = test.left
    return subject.id if isinstance(subject, ast.Name) else ""


def _gives_up(block: list[ast.stmt], module: Module) -> bool:
    """Whether a block raises, exits, or complains and returns."""
    nodes = [node for statement in block for node in ast.walk(statement)]
    calls = [module.full_name(node.func) for node in nodes if isinstance(node, ast.Call)]
    complains = any(call.endswith(("print", "error", "write")) for call in calls)
    leaves = any(isinstance(node, ast.Raise) or (complains and isinstance(node, ast.Return)) for node in nodes)
    return leaves or any(call.endswith("exit") for call in calls)
