"""Decides whether a Python file is a script, and drafts an entry for it or for each of its subcommands."""

from __future__ import annotations

import ast
import re

from arguments import Act, Parser
from argv import positions_taken
from descriptions import summary, title_of
from draft import Draft, Parameter, one_line
from imports import worth_preloading
from outputs import NAMED, add_any_outputs, add_outputs, example_names
from parameters import add_command_line
from python_needs import python_needs
from roles import guess_role
from sources import Module, Skill, Unreadable, imported_names
from usage_line import usage_words
from verdicts import add_verdicts, python_verdicts
from walk import Walk
from word_list import add_word_list

MAX_SUBCOMMANDS = 100
PARSERS = {"click", "typer", "fire", "docopt", "optparse", "getopt", "absl", "hydra", "cyclopts"}
PARSERS |= {"rich_click", "fileinput"}
DECLARES_OPTION = re.compile(r"(?:.*\.)?(add_argument|add_parser|add_option|option|argument|getopt|gnu_getopt)")
DEFAULTS_TO_HERE = re.compile(r"""(?:default=|Argument\(|Option\(|Path = )(?:Path\()?(?:["']\./?["']|.{0,8}cwd)""")
SETUP_CALLS = re.compile(r"(sys\.path|logging|warnings|os\.environ|matplotlib|dotenv)\..*|.*\.(register|setLevel)")


def has_main_guard(module: Module) -> bool:
    """A guard that only raises says that the file is not to be started."""
    guards = (node for node in module.tree.body if isinstance(node, ast.If) and not _only_complains(node.body))
    return any(isinstance(x, ast.Constant) and x.value == "__main__" for node in guards for x in ast.walk(node.test))


def _only_complains(block: list[ast.stmt]) -> bool:
    return isinstance(block[0], ast.Raise) and "SystemExit" not in ast.dump(block[0])


def _acts_when_loaded(statements: list[ast.stmt], module: Module) -> bool:
    for node in statements:
        if isinstance(node, (ast.For, ast.While, ast.With, ast.Raise)):
            return True
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_call and not any(SETUP_CALLS.fullmatch(module.full_name(part)) for part in ast.walk(node)):
            return True
        if isinstance(node, ast.Try) and _acts_when_loaded(node.body, module):
            return True
    return False


def draft_python(skill: Skill, modules: list[Module], is_imported: bool) -> list[Draft]:
    """`modules` is the file and then the local modules that it imports. No drafts means that it is a library."""
    module = modules[0]
    acts = _acts_when_loaded(module.tree.body, module) or positions_taken(module) != set()
    if not has_main_guard(module) and (not acts or (is_imported and not skill.commands_for(module.path))):
        return []
    if any(isinstance(node, ast.ImportFrom) and node.level for node in module.tree.body):
        raise Unreadable("It uses relative imports, so it starts only as part of its package, with `python -m`.")
    walk = Walk(skill, module)
    root = walk.argparse.root()
    if not root:
        parser = _fixed_positions(modules, walk)
        return [_draft(skill, modules, walk, [parser] if parser else [])]
    if not _is_fully_known(root) or walk.argparse.takes_other_words or len(root.leaves()) > MAX_SUBCOMMANDS:
        return [_draft(skill, modules, walk, [])]
    drafts = []
    for words in root.leaves():
        # A walk of its own shows what this subcommand, and no other, does with its arguments.
        own = Walk(skill, module, words) if words else walk
        drafts.append(_draft(skill, modules, own, (own.argparse.root() or root).chain(words)))
    return drafts


def _is_fully_known(parser: Parser) -> bool:
    takes_the_rest = any(argument.nargs == "..." for argument in parser.arguments)
    return not parser.unread_lines and not takes_the_rest and all(map(_is_fully_known, parser.subcommands.values()))


def _fixed_positions(modules: list[Module], walk: Walk) -> Parser | None:
    """The command line of a script that takes nothing, or only `sys.argv[1]` and so on."""
    # A module with a main guard of its own reads the command line only when it is the script.
    sources = [modules[0], *(module for module in modules[1:] if not has_main_guard(module))]
    imported = {name.partition(".")[0] for x in sources for node in x.imports for name in imported_names(node)}
    taken = [positions_taken(module) for module in sources]
    seen = set(walk.manual.positionals)
    is_followed = all(positions is not None and positions <= seen for positions in taken)
    hands_over = any(re.search(r"[._](main|cli)$", name) for name in modules[0].aliases.values())
    has_parser = imported & PARSERS or any(re.search(r"\.parse_(\w+_)?args\b", module.text) for module in sources)
    # An option or a command may change what the other words mean.
    has_keywords = any(argument.saw(Act.AS_KEYWORD) for argument in walk.manual.positionals.values())
    if has_parser or not is_followed or has_keywords or not walk.is_complete or hands_over:
        return None
    return walk.manual.parser(usage_words(modules[0].strings))


def _draft(skill: Skill, modules: list[Module], walk: Walk, chain: list[Parser]) -> Draft:
    """With no parser in `chain`, the script takes a plain list of words."""
    module, effects = modules[0], walk.effects
    words = [parser.name for parser in chain[1:]]
    stem = module.path.parent.name if module.path.stem == "__main__" else module.path.stem
    description = summary(chain[0].description if chain else "")
    description = description or summary(ast.get_docstring(module.tree) or "", module.path.name) or title_of(stem)
    if words:
        description = summary(chain[-1].description) or one_line(f"{description.rstrip('.')}: {' '.join(words)}")
    arguments = [argument for parser in chain for argument in parser.arguments]
    needs = python_needs(skill, modules, effects, arguments)
    draft = Draft(" ".join([stem, *words]), description, str(module.path), needs=needs)
    texts = [text for source in modules for text in source.strings]
    if chain:
        add_command_line(draft, chain)
        written = [argument for argument in arguments if (role := guess_role(argument)) and role.is_only_written]
        named = {(NAMED, name) for argument in written for name in example_names(argument.default, argument.help)}
        by_library = {("a library", "")} if written and not effects.writes else set()
        add_outputs(draft, effects.writes | named | by_library, texts, bool(effects.folders_made))
    else:
        add_word_list(draft, skill, module.text, _declarations(module))
        add_any_outputs(draft, texts)
        needs.reads_here.update(["."] if DEFAULTS_TO_HERE.search(module.text) else [])
    if effects.reads_stdin or (not chain and re.search(r"sys\.stdin|fileinput|get_text_stream", module.text)):
        draft.add_stdin(is_required=not draft.parameters and "isatty" not in module.text)
    elif effects.asks_questions:
        keys: dict[str, object] = {"type": "string", "description": "Answers to the script's questions, one a line"}
        draft.parameters.append(Parameter(draft.unique_name("answers"), keys))
        draft.guesses.append(("stdin", draft.parameters[-1].name, "the script may ask questions with input()"))
    add_verdicts(draft, module.text, python_verdicts(draft, module))
    if preload := worth_preloading(skill, module):
        draft.guesses.append(("preload", preload, "slow imports that come before any of the script's own code"))
    return draft


def _declarations(module: Module) -> list[str]:
    """The source of what declares a command or an option, for click, typer, optparse and their like."""
    found = []
    for node in module.nodes:
        if isinstance(node, ast.Call) and (call := DECLARES_OPTION.fullmatch(module.full_name(node.func))):
            given = ", ".join(ast.unparse(part) for part in (*node.args, *node.keywords))
            found.append((node.lineno, f"{call[1]}({given})"))
        elif isinstance(node, ast.FunctionDef):
            is_command = any("command" in ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list)
            if is_command or re.search(rf"\b(?:run|Fire)\({node.name}\)", module.text):
                first_line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                purpose = summary(ast.get_docstring(node) or "")
                found.append((first_line, f"command {node.name}({ast.unparse(node.args)}) {purpose}"))
    return [text for _, text in sorted(found)]
