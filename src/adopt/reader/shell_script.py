"""Drafts an entry for a shell script. Any command may do anything with `$1`, so it takes a plain list of words."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from descriptions import from_leading_comment
from draft import Draft
from hidden_names import add_hidden_names
from needs import NOT_STATE, PROGRAMS, PROJECT_COMMAND, PROJECT_SETTINGS, Needs, is_relative_name
from network import hosts_in_code, optional_variables
from outputs import add_any_outputs
from packages import Packages
from sources import Skill, Unreadable
from verdicts import add_verdicts, verdicts_in_text
from word_list import add_word_list

MAX_LENGTH = 200_000
QUOTED_OR_COMMENT = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)#[^\n]*""", re.DOTALL)
HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?^\s*\1$", re.DOTALL | re.MULTILINE)
FUNCTION = re.compile(
    r"^(?:function +[\w:-]+(?: *\(\))?|[\w:-]+ *\(\))\s*\{(?:[^\n]*\}[ \t]*$|.*?^\})", re.DOTALL | re.MULTILINE
)
MESSAGE = re.compile(r"""\b(?:echo|printf|die|log\w*|warn|info|fail|error)(?: -\w+)* +"(?:\\.|[^"\\$]|\$(?!\())*\"""")
COMMAND_START = (
    r"(?:^|[|;&(`{]|\b(?:if|then|do|else|exec|xargs|timeout \S+) |^[ \t]*(?:\w+=\S* )+|^[ \t]*[\w|*-]+\))[ \t!]*"
)
COMMAND = re.compile(COMMAND_START + r"([\w.+-]+)(?![\w=)|.+-])", re.MULTILINE)
PROBE = r"(?:command -v|which|type|hash) +"
DEFINITION = re.compile(r"\s*(?:$|[)\"]|(?:set|export|readonly|declare|shopt|source|\.|:) |\w+\+?=|\s)")
FILE_TEST = re.compile(
    r"(?:[\[!] -[fders]|(?<![<\w])<|\b(?:cat|source|ls)(?: -\w+)*|\bfor \w+ in) +\"?([\w.*/-]+)(?![\w.(])"
)
# As in `OUT=build` and `OUT="${1:-build}"`.
DEFAULT_PATH = re.compile(r'(?m)^[ \t]*(?:readonly |local )?(\w+)="?(?:\$\{\w+:-)?(\.?[A-Za-z][\w./-]*)\}?"?[ \t]*$')
# A path in quotes with other words is part of a sentence.
SENTENCE = re.compile(r'"[^"$\n]*"')
CURRENT_FOLDER = re.compile(r":-(?:\.|\$PWD|\$\(pwd\))/?\}|=\"?(?:\.|\$PWD|\$\(pwd\))\"?$|=\(\"?\.\"?\)", re.MULTILINE)
HOME = r"(?:\$\{?HOME\b|(?<![\w=])~/|=~/)"
WRITING = r"(?:>>?|\b(?:mkdir|touch|tee|cp|mv|ln)\b[^\n;|]*) *\"?"
WRITTEN_NAME = re.compile(WRITING + r"(?<![\w./$-])([\w./-]+)")
READS_STDIN = re.compile(r"\$\(cat(?: -)?(?: 2>\S+)?(?: \|\|[^)]*)?\)|/dev/stdin|(?:^|;)\s*read +-[^<\n]*$", re.M)
CALLS_HOST = re.compile(r"\b(?:curl|wget)\b[^\n]*")


def draft_shell(skill: Skill, path: PurePosixPath, packages: Packages) -> list[Draft]:
    """No drafts means that the file only defines things for other scripts."""
    text = skill.text(path)
    if len(text) > MAX_LENGTH:
        raise Unreadable("It is too long a shell script to follow.")
    own_code = shell_code_of(text)
    top_level = FUNCTION.sub("", own_code)
    if all(DEFINITION.match(line) for line in top_level.splitlines()) and "$(" not in top_level.rpartition("\n\n")[2]:
        return []
    if "\r\n" in text:
        raise Unreadable("It has Windows line endings, which bash cannot read.")
    sourced = skill.scripts_named_in("\n".join(re.findall(r"(?m)^\s*(?:source|\.) .*", own_code)), path)
    code = "\n".join([own_code, *(shell_code_of(skill.text(other)) for other in sorted(sourced))])
    draft = Draft(path.stem, from_leading_comment(path, text), str(path), needs=shell_needs(skill, path, code))
    if "python" in draft.needs.runtimes:
        draft.needs.packages |= packages.add_inline_imports(path, text)
    draft.needs.optional_variables = optional_variables(text, draft.needs.variables)
    # Inside a function, `$1` is the function's own. Quotes are easily misread, so the text is asked too.
    if re.search(r"\$\{?[1-9@*#]|\bgetopts\b|\bfor \w+; *do", FUNCTION.sub("", text) + top_level):
        add_word_list(draft, skill, text)
    add_hidden_names(draft, text, _paths_outside_home(MESSAGE.sub("echo", code)))
    if READS_STDIN.search(code):
        draft.add_stdin(is_required=False)
    add_any_outputs(draft, [text])
    add_verdicts(draft, text, verdicts_in_text(draft, own_code, r"\bexit +\"?"))
    return [draft]


def shell_code_of(text: str) -> str:
    """The text without comments, here-documents and what stands in single quotes, and with its lines joined."""

    def kept(hit: re.Match[str]) -> str:
        is_address = hit[0].startswith("'http")
        return hit[0] if hit[0].startswith('"') or is_address else " "

    return QUOTED_OR_COMMENT.sub(kept, HERE_DOCUMENT.sub(r"\2", text).replace("\\\n", " "))


def shell_needs(skill: Skill, path: PurePosixPath, code: str) -> Needs:
    actions = MESSAGE.sub("echo", code)
    needs = Needs(companions=skill.scripts_named_in(actions, path), hidden=set(PROJECT_SETTINGS.findall(code)))
    commands = set(COMMAND.findall(actions))
    for program in sorted((commands | set(re.findall(PROBE + r"([\w.+-]+)", actions))) & PROGRAMS):
        needs.add_program(program, _is_required(program, actions))
    interpreters = commands | set(re.findall(r"(?:=\"?|:-|run )(python3?|node)\b", actions))
    needs.runtimes = {name.removesuffix("3") for name in interpreters & {"python", "python3", "node"}}
    needs.hosts = hosts_in_code(actions, CALLS_HOST)
    assigned = set(re.findall(r"\b(\w+)\+?=(?!\"?\$\{\1\b)", actions))
    assigned |= set(" ".join(re.findall(r"\b(?:for|read(?: -\w+)*) ([\w ]+)", code)).split())
    used = set(re.findall(r"\$\{?([A-Z][A-Z0-9]*_[A-Z0-9_]{1,50})\b", code))
    needs.variables = {name for name in used - assigned if not name.startswith("BASH")}
    needs.reads_here = _reads_here(skill, actions)
    _note_home(actions, needs)
    return needs


def _is_required(program: str, code: str) -> bool:
    """The script gives up without it, or starts it outside every branch and function."""
    name = re.escape(program)
    if not re.search(rf"{PROBE}{name}\b", code):
        return bool(re.search(rf"(?m)^(?![ \t]|if )(?!.*(?:\|\||&&|\(\))).*?{COMMAND_START}{name} ", code))
    in_one_line = rf"^{PROBE}{name}\b[^|\n]*\|\| *(?:\{{[^}}]*)?\b(?:exit|die)\b"
    in_a_block = rf"^if ! {PROBE}{name}\b(?:(?!{PROBE})[^\n])*\n(?:\s+(?:echo|printf|log)[^\n]*\n)*\s+(?:exit|die)\b"
    return bool(re.search(f"(?m){in_one_line}|{in_a_block}", code))


def _reads_here(skill: Skill, code: str) -> set[str]:
    # After a `cd`, relative names mean another folder. One inside `$(...)` ends with the bracket.
    code = re.split(r"(?m)^[ \t]*(?:cd|pushd) ", code)[0]
    code = re.sub(r"\(cd [^\n]*", "", code)
    defaults = {variable: f"./{path}" for variable, path in DEFAULT_PATH.findall(code)}
    filled = re.sub(r"(?<!/)\$\{?(\w+)\}?", lambda hit: defaults.get(hit[1], hit[0]), code)
    written = set(WRITTEN_NAME.findall(filled))
    names = {name for name in FILE_TEST.findall(filled) if re.search(r"[A-Za-z*]", name) and re.search(r"[.*/]", name)}
    words = SENTENCE.sub(lambda hit: "" if hit[0].count(" ") > 2 else hit[0], code)
    names |= {name for name in re.findall(r"(?<![\w/.}-])(?:\./)?([\w-]+/[\w./-]+)", words) if skill.has_file(name)}
    found = {name for name in names - written if is_relative_name(name) and name.rpartition("/")[0] not in written}
    found |= {hit[1] for hit in re.finditer(rf"(?m){COMMAND_START}((?:{PROJECT_COMMAND.pattern})[\w-]*)", code)}
    return found | ({"."} if CURRENT_FOLDER.search(code) else set())


def _paths_outside_home(code: str) -> list[str]:
    """The paths that start with a variable, and those that are tested, read or written."""
    paths = re.findall(r'\$\{?\w+\}?"?/[\w./-]+', code) + FILE_TEST.findall(code) + WRITTEN_NAME.findall(code)
    in_home = _home_pattern(code.splitlines())
    return [path for path in paths if not re.match(f"/|{in_home}", path)]


def _note_home(code: str, needs: Needs) -> None:
    lines = [line for line in code.splitlines() if not NOT_STATE.search(line) and "PATH=" not in line.split("_")[0]]
    in_home = _home_pattern(lines)
    needs.reads_home = any(re.search(HOME, line) for line in lines)
    needs.writes_home = any(re.search(f"{WRITING}(?:{in_home})", line) for line in lines)


def _home_pattern(lines: list[str]) -> str:
    """Matches the home folder, and the variables that are made from it."""
    places = [HOME]
    for line in lines:
        assignment = re.match(r"\s*(?:local |export |readonly )?(\w+)=", line)
        if assignment and len(places) < 50 and re.search("|".join(places), line):
            places.append(rf"\$\{{?{assignment[1]}\b")
    return "|".join(places)
