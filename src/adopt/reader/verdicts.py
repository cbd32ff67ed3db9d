"""Recognises scripts whose exit code is a verdict, such as "problems found", and not a failure."""

from __future__ import annotations

import ast
import re

from draft import Draft
from roles import words_of
from sources import Module

CHECKER = re.compile(
    r"check(s|er)?|validat(e|es|or|ion)|verif(y|ies|ier)|lint(s|er)?|audit(s|or)?|scan(s|ner)?|detect(s|or)?|"
    r"analy[sz](e|es|er|is)|scor(e|es|er)|test(s|er)?|review(s|er)?|diff|compar(e|es|ator)|gate|diagnose|doctor"
)
# In a checker, an exit on one of these is about what it checked.
FINDING = re.compile(
    r"errors|issues?|problems?|fail(ures?|ed|s)?|warn(ings|s)?|missing|(in)?valid|passed|ok|success|found"
)
# An exit on one of these is a verdict in any script.
VERDICT = re.compile(r"violations?|findings?|compliant|critical|high|severity|verdict|score|risk|grade|strict")
EXITS_WITH_RESULT = re.compile(r"[eE]xit\(([a-z_]\w*)")
CODES = {1, 2, 3}
# An agent's hook reads an event from stdin, and exits with 2 to object to it.
HOOK = re.compile(r"\b(?:(?:Pre|Post)ToolUse|UserPromptSubmit|tool_input|stop_hook_active)\b")
EXITS_WITH_2 = re.compile(r"\b(?:exit[ (]|exitCode = |return )2\b")


def add_verdicts(draft: Draft, text: str, codes: set[int]) -> None:
    """`text` is the script's source."""
    messages = dict.fromkeys(sorted(codes), "The check found problems, or could not be made")
    reads_stdin = any(key == "stdin" for key, _, _ in draft.guesses)
    if reads_stdin and HOOK.search(text) and EXITS_WITH_2.search(text):
        messages[2] = "The hook blocks this action, or could not check it"
    if messages:
        draft.guesses.append(("exit_messages", messages, "it exits with these codes when it finds problems"))


def python_verdicts(draft: Draft, module: Module) -> set[int]:
    is_checker = _is_checker(draft)
    # Only these functions' results are exit codes.
    called = {"main", *EXITS_WITH_RESULT.findall(module.text)} if EXITS_WITH_RESULT.search(module.text) else set()
    functions = [x for x in module.nodes if isinstance(x, ast.FunctionDef)]
    mains = [x for x in functions if x.name in called or re.search("^cmd_|^run|^handle_|_command$|exit", x.name)]
    in_main = {node for function in mains for node in ast.walk(function)} if called else set()
    codes: set[int | None] = set()
    for node in module.nodes:
        returns_code = node in in_main
        code = _exit_code(node, module, returns_code)
        if isinstance(code, ast.IfExp) and (is_checker or _is_about_findings(_text_of(code.test), is_checker)):
            codes.update(_number(part) for part in ast.walk(code) if isinstance(part, ast.Constant))
        elif isinstance(node, ast.If) and _tests_findings(node.test, is_checker):
            codes.update(_number(_exit_code(line, module, returns_code)) for line in node.body + node.orelse)
        elif is_checker and code and not isinstance(node, ast.Return) and "code" in _text_of(code):
            # As in `sys.exit(report.exit_code)`.
            codes.update({1, 2} if re.search(r"(?m)(code =|return) 2$", module.text) else {1})
    return {code for code in CODES if code in codes}


def verdicts_in_text(draft: Draft, code: str, exit_call: str) -> set[int]:
    """For code that is not parsed. `exit_call` matches what stands before an exit code."""
    is_checker = _is_checker(draft)
    codes = set()
    for hit in re.finditer(exit_call + r"([^\n;]*)", code):
        before = code[max(hit.start() - 400, 0) : hit.end()].splitlines()
        condition = next((line for line in reversed(before) if re.search(r"\b(el)?if\b|&&|\|\||\?", line)), "")
        if not hit[1][:1].isdigit() and is_checker:
            codes.add(1)
        elif _is_about_findings(condition, is_checker):
            codes.update(map(int, re.findall(r"\b\d\b", hit[1])))
    return codes & CODES


def _is_checker(draft: Draft) -> bool:
    return any(CHECKER.fullmatch(word) for word in words_of(draft.name) + words_of(draft.description)[:1])


def _is_about_findings(condition: str, is_checker: bool) -> bool:
    return any(VERDICT.fullmatch(word) or (is_checker and FINDING.fullmatch(word)) for word in words_of(condition))


def _tests_findings(test: ast.expr, is_checker: bool) -> bool:
    counts = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Gt) and _number(test.comparators[0]) == 0
    return (is_checker and counts) or _is_about_findings(_text_of(test), is_checker)


def _text_of(tree: ast.AST) -> str:
    return " ".join(value for part in ast.walk(tree) for _, value in ast.iter_fields(part) if isinstance(value, str))


def _exit_code(node: ast.AST, module: Module, returns_code: bool) -> ast.expr | None:
    value = (
        node.exc if isinstance(node, ast.Raise) else node.value if isinstance(node, (ast.Expr, ast.Return)) else None
    )
    if isinstance(value, ast.Call) and module.full_name(value.func) in ("sys.exit", "exit", "SystemExit"):
        return value.args[0] if value.args else None
    return value if isinstance(node, ast.Return) and returns_code else None


def _number(node: ast.expr | None) -> int | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
