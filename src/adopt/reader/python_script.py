"""Decides whether a Python file is a script, and drafts an entry for it or for each of its subcommands."""

from __future__ import annotations

import ast
import re
from pathlib import PurePosixPath

from arguments import Parser
from draft import Draft, Parameter, one_line
from imports import worth_preloading
from needs import Needs
from outputs import COPIES_A_TREE, NAMED, example_names, guess_extensions
from parameters import add_command_line, unique_name
from roles import guess_role
from sources import Module, Skill, Unreadable, imported_names
from usage_line import usage_words
from verdicts import exits_with_verdict
from walk import Walk

MAX_SUBCOMMANDS = 100
OTHER_PARSERS = ("click", "typer", "fire", "docopt", "optparse", "getopt", "absl", "hydra", "cyclopts", "rich_click")
EXAMPLE_FOLDERS = {"assets", "examples", "example", "templates", "references", "reference", "docs"}
SETUP_CALLS = re.compile(r"(sys\.path|logging|warnings|os\.environ|matplotlib|dotenv)\..*|.*\.(register|setLevel)")


def is_example(path: PurePosixPath) -> bool:
    return bool(EXAMPLE_FOLDERS & set(path.parts[:-1]))


def has_main_guard(module: Module) -> bool:
    tests = (node.test for node in module.tree.body if isinstance(node, ast.If))
    return any(isinstance(x, ast.Constant) and x.value == "__main__" for test in tests for x in ast.walk(test))


def _acts_when_loaded(module: Module) -> bool:
    for node in module.tree.body:
        if isinstance(node, (ast.For, ast.While, ast.With, ast.Raise)):
            return True
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_call and not any(SETUP_CALLS.fullmatch(module.full_name(part)) for part in ast.walk(node)):
            return True
    return False


def draft_python(skill: Skill, module: Module, is_imported: bool, needs: Needs) -> list[Draft]:
    """No drafts means that the file is a library or a test."""
    is_guarded = has_main_guard(module)
    if is_imported and not is_guarded:
        return []
    walk = Walk(skill, module)
    root = walk.argparse.root()
    takes_arguments = root is not None or walk.manual.is_touched
    is_test = bool(re.fullmatch("test_.*|.*_test", module.path.stem))
    if not (is_guarded or _acts_when_loaded(module) or walk.manual.is_touched) or (is_test and not root):
        return []
    if not root:
        _refuse_other_parsers(skill, module, takes_arguments)
    if not takes_arguments and is_imported:
        return []
    if not walk.is_complete and not root:
        raise Unreadable("It is too long or too deeply nested to follow.")
    if any(isinstance(node, ast.ImportFrom) and node.level for node in module.tree.body):
        raise Unreadable("It uses relative imports, so it cannot be started as a file.")
    if not takes_arguments and is_example(module.path):
        raise Unreadable("It looks like an example or a template: it takes no arguments, and lies among such files.")
    if not root:
        return [_draft(skill, module, walk, [walk.manual.parser(usage_words(module.strings))], needs)]
    if root.unread_lines and not root.arguments and not root.subcommands:
        raise Unreadable(f"The names of its arguments are computed at run time, in line {root.unread_lines[0]}.")
    if len(root.leaves()) > MAX_SUBCOMMANDS:
        raise Unreadable(f"It has more than {MAX_SUBCOMMANDS} subcommands.")
    drafts = []
    for words in root.leaves():
        # A walk of its own shows what this subcommand, and no other, does with its arguments.
        own = Walk(skill, module, words) if words else walk
        drafts.append(_draft(skill, module, own, (own.argparse.root() or root).chain(words), needs))
    return drafts


def _refuse_other_parsers(skill: Skill, module: Module, takes_arguments: bool) -> None:
    for source in skill.with_local_imports(module):
        packages = {name.partition(".")[0] for node in source.imports for name in imported_names(node)}
        for name in OTHER_PARSERS:
            if name in packages:
                raise Unreadable(f"It takes its arguments with {name}; only argparse and sys.argv can be read.")
    if not takes_arguments and any(isinstance(x, ast.Attribute) and x.attr == "parse_args" for x in module.nodes):
        raise Unreadable("It builds its parser in a way that cannot be followed without running it.")


def _draft(skill: Skill, module: Module, walk: Walk, chain: list[Parser], needs: Needs) -> Draft:
    words = [parser.name for parser in chain[1:]]
    stem = module.path.parent.name if module.path.stem == "__main__" else module.path.stem
    description = summary(chain[0].description) or summary(ast.get_docstring(module.tree) or "", module.path.name)
    description = description or title_of(stem)
    if words:
        description = summary(chain[-1].description) or one_line(f"{description.rstrip('.')}: {' '.join(words)}")
    draft = Draft(" ".join([stem, *words]), description, str(module.path), comments=needs.comments())
    add_command_line(draft, chain)
    _add_stdin(draft, walk)
    texts = [text for source in skill.with_local_imports(module) for text in source.strings]
    add_outputs(draft, walk.effects.writes | _named_writes(chain), texts, needs)
    if exits_with_verdict(module, " ".join(words) or stem, description):
        message = {1: "The check found problems, or could not be made"}
        draft.guesses.append(("exit_messages", message, "a checker that exits with 1 when it finds problems"))
    if preload := worth_preloading(skill, module):
        draft.guesses.append(("preload", preload, "slow imports that come before any of the script's own code"))
    return draft


def _named_writes(chain: list[Parser]) -> set[tuple[str, str]]:
    arguments = [argument for parser in chain for argument in parser.arguments]
    outputs = [argument for argument in arguments if (role := guess_role(argument)) and role.type == "output"]
    return {(NAMED, name) for argument in outputs for name in example_names(argument.default, argument.help)}


def _add_stdin(draft: Draft, walk: Walk) -> None:
    if walk.effects.reads_stdin:
        name = "stdin_file"
        keys = {"type": "file", "description": "A file to feed to the script's standard input"}
        why = "the script reads its standard input; `type: string` would feed it text"
    elif walk.effects.asks_questions:
        name = "answers"
        keys = {"type": "string", "description": "Answers to the script's questions, one a line"}
        why = "the script may ask questions with input()"
    else:
        return
    parameter = Parameter(unique_name(name, draft), dict(keys))
    parameter.is_required = walk.effects.reads_stdin and not draft.parameters
    draft.parameters.append(parameter)
    draft.guesses.append(("stdin", parameter.name, why))


def add_outputs(draft: Draft, writes: set[tuple[str, str]], texts: list[str], needs: Needs) -> None:
    has_output = any(parameter.keys["type"] == "output" for parameter in draft.parameters)
    by_programs = {("another program", "")} if needs.starts_programs or needs.programs else set()
    extensions = guess_extensions(writes | by_programs, texts, has_output)
    if extensions:
        why = "from what the script writes and mentions; files with other extensions are discarded"
        outputs: dict[str, object] = {"extensions": extensions}
        if any(COPIES_A_TREE.fullmatch(call) for call, _ in writes):
            outputs["whole_folders"] = True
            why += ", except in the folders that it unpacks"
        draft.guesses.append(("outputs", outputs, why))


def title_of(stem: str) -> str:
    """The description of a script that gives none."""
    return one_line(re.sub("[_-]", " ", stem)).capitalize() or "Runs the script"


def summary(text: str, file_name: str = "") -> str:
    """The first paragraph that says something, and the next too if the first is only a title."""
    text = re.sub(r"(?m)^[ \t]*[=~*#-]{3,}[ \t]*$", "", text[:4000])
    text = re.split(r"(?im)^[ \t]*(?:usage|examples?|args|arguments|options|requirements)\b[^\n:]{0,20}:", text)[0]
    text = re.sub(r"\A(\s*[^\n]{1,44}\w)\n(?=[ \t]*[A-Z][a-z])", r"\1\n\n", text)
    paragraphs = [one_line(part, 300) for part in re.split(r"\n\s*\n", text)]
    paragraphs = [part.removeprefix(file_name).lstrip(" -:\N{EM DASH}") if file_name else part for part in paragraphs]
    paragraphs = [part for part in paragraphs if re.search(r"\w", part)]
    if len(paragraphs) > 1 and len(paragraphs[0]) < 45 and not paragraphs[0].endswith("."):
        return one_line(f"{paragraphs[0]}. {paragraphs[1]}", 300)
    return paragraphs[0] if paragraphs else ""
