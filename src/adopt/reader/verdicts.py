"""Recognises checkers that exit with 1 to say "problems found"."""

from __future__ import annotations

import ast
import re

from roles import words_of
from sources import Module

CHECKER = re.compile(r"check(s|er)?|validat(e|es|or|ion)|verif(y|ies|ier)|lint(s|er)?|audit(s|or)?")
FINDING = re.compile(
    r"errors|issues?|problems?|violations?|findings?|failures?|failed|warnings|missing|(in)?valid|passed|compliant|ok|success"
)
EXITS_WITH_RESULT = re.compile(r"[eE]xit\([a-z_]")


def exits_with_verdict(module: Module, name: str, description: str) -> bool:
    if not any(CHECKER.fullmatch(word) for word in words_of(name) + words_of(description)[:1]):
        return False
    returns_code = bool(EXITS_WITH_RESULT.search(module.text))
    return any(_is_verdict(node, module, returns_code) for node in module.nodes)


def _is_verdict(node: ast.AST, module: Module, returns_code: bool) -> bool:
    code = _exit_code(node, module, returns_code)
    if isinstance(code, ast.IfExp):
        return {_number(code.body), _number(code.orelse)} == {0, 1}
    if not isinstance(node, ast.If):
        return False
    texts = [value for part in ast.walk(node.test) for _, value in ast.iter_fields(part) if isinstance(value, str)]
    is_about_findings = any(FINDING.fullmatch(word) for text in texts for word in words_of(text))
    return is_about_findings and any(
        _number(_exit_code(line, module, returns_code)) == 1 for line in node.body + node.orelse
    )


def _exit_code(node: ast.AST, module: Module, returns_code: bool) -> ast.expr | None:
    value = (
        node.exc if isinstance(node, ast.Raise) else node.value if isinstance(node, (ast.Expr, ast.Return)) else None
    )
    if isinstance(value, ast.Call) and module.full_name(value.func) in ("sys.exit", "exit", "SystemExit"):
        return value.args[0] if value.args else None
    return value if isinstance(node, ast.Return) and returns_code else None


def _number(node: ast.expr | None) -> int | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
