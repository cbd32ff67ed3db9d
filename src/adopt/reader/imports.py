"""Tells the imports that a module needs from those that it can do without."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from sources import STANDARD_LIBRARY, Module, imported_names

IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}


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
            # A handler's imports are second choices, and so are left out.
            is_tolerated = any(_tolerates(handler, node, module) for handler in node.handlers)
            pending += [(child, is_needed and not is_tolerated) for child in node.body + node.orelse]
            pending += [(child, is_needed) for child in node.finalbody]
        elif not isinstance(node, ast.expr):
            is_tolerated = isinstance(node, ast.With) and any(
                _names(x.context_expr) & IMPORT_ERRORS for x in node.items
            )
            is_for_some = isinstance(node, ast.If) and bool(_names(node.test) & {"platform", "version_info"})
            pending += [(x, is_needed and not is_tolerated and not is_for_some) for x in ast.iter_child_nodes(node)]


def _names(tree: ast.AST) -> set[str]:
    return {
        x.id if isinstance(x, ast.Name) else x.attr for x in ast.walk(tree) if isinstance(x, (ast.Name, ast.Attribute))
    }


def _tolerates(handler: ast.ExceptHandler, attempt: ast.Try, module: Module) -> bool:
    caught = _names(handler.type) if handler.type else {"Exception"}
    is_about_import = isinstance(attempt.body[0], (ast.Import, ast.ImportFrom)) and "Exception" in caught
    if not caught & IMPORT_ERRORS and not is_about_import:
        return False
    nodes = list(ast.walk(handler))
    calls = [module.full_name(node.func) for node in nodes if isinstance(node, ast.Call)]
    fallbacks = [name for x in nodes if isinstance(x, (ast.Import, ast.ImportFrom)) for name in imported_names(x)]
    gives_up = any(isinstance(node, ast.Raise) for node in nodes) or any(call.endswith("exit") for call in calls)
    complains_and_leaves = bool(calls) and any(isinstance(node, ast.Return) for node in nodes)
    needs_another = any(name.partition(".")[0] not in STANDARD_LIBRARY for name in fallbacks)
    return not (gives_up or complains_and_leaves or needs_another)
