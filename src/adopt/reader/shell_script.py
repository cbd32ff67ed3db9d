"""Drafts an entry for a shell script that takes nothing, or plain `$1`, `$2` and so on."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from arguments import Act, Argument, Parser, Relation, Use
from draft import Draft
from needs import Needs, hosts_in
from parameters import add_command_line
from python_script import add_outputs, is_example, summary, title_of
from sources import Unreadable, data_lines
from usage_line import UsageWord, usage_words

PROGRAMS = frozenset(" ".join(data_lines("programs.txt")).split())
NETWORK_PROGRAMS = {"curl", "wget", "gh", "ssh", "npm", "npx", "pnpm", "yarn", "pip", "pip3", "aws", "gcloud", "az"}
QUOTED_OR_COMMENT = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)#[^\n]*""", re.DOTALL)
# Where `$1` is not the script's: here-documents that expand nothing, and functions.
FOREIGN = re.compile(
    r"<<-?[ ]?['\"](\w+)['\"].*?^\s*\1$|^(?:function +[\w-]+(?: *\(\))?|[\w-]+ *\(\))\s*\{(?:[^\n]*\}[ \t]*$|.*?^\})",
    re.DOTALL | re.MULTILINE,
)
# What stands just before a value, and what that says of it.
USES = (
    (r"(?<![<>])<", Act.READ, "a redirection"),
    (r">>?", Act.WRITE, "a redirection"),
    (r"\b(?:cat|wc|sort|head|tail|source)(?: -\w+)*", Act.READ, "a command"),
    (r"\bmkdir(?: -p)?", Act.MAKE_FOLDER, "mkdir"),
    (r"\b(?:cd|find)", Act.LIST, "a command"),
    (r"[\[!] -[frs]", Act.TEST_FILE, "a test"),
    (r"[\[!] -d", Act.TEST_FOLDER, "a test"),
)
MAX_LENGTH = 100_000


def draft_shell(path: PurePosixPath, text: str) -> tuple[Draft, Needs]:
    if len(text) > MAX_LENGTH:
        raise Unreadable("It is too long a shell script to follow.")
    if re.match(r"#!.*\b(zsh|fish|t?csh)\b", text):
        raise Unreadable("It is written for a shell other than bash.")
    code = _without_inert_text(FOREIGN.sub("", text))
    if re.search(r"\bgetopts?\b|(?:^|;)[ \t]*shift\b|\$\{?[@*]", code, re.MULTILINE):
        raise Unreadable("It goes through its arguments with getopts, shift or $@; only $1, $2 and so on can be read.")
    count = max(map(int, re.findall(r"\$\{?([1-9])", code)), default=0)
    if not count and is_example(path):
        raise Unreadable("It looks like an example or a template: it takes no arguments, and lies among such files.")
    usage = usage_words([text])
    arguments = [_argument(index, code, usage) for index in range(1, count + 1)]
    needs = _needs(_without_inert_text(text))
    header = re.match(r"(?:#![^\n]*\n)?\s*((?:#[^\n]*\n)*)", text)
    description = summary(re.sub(r"(?m)^#+ ?", "", header[1] if header else ""), path.name)
    draft = Draft(path.stem, description or title_of(path.stem), str(path), comments=needs.comments())
    add_command_line(draft, [Parser(arguments=arguments)])
    # Any command may write a file.
    add_outputs(draft, {("a command", "")}, [code], needs)
    return draft, needs


def _without_inert_text(text: str) -> str:
    return QUOTED_OR_COMMENT.sub(lambda hit: hit[0] if hit[0].startswith('"') else " ", text)


def _argument(index: int, code: str, usage: list[UsageWord]) -> Argument:
    word = usage[index - 1] if index <= len(usage) else UsageWord("", is_optional=False)
    assignment = re.search(rf"\b(\w+)=\"?\$\{{?{index}\b", code)
    variable = assignment[1] if assignment else ""
    argument = Argument(variable.lower() or word.text or f"argument_{index}", help=word.text)
    fallback = re.search(rf"\$\{{{index}:?-([^}}]*)\}}", code)
    argument.is_required = not word.is_optional and not (fallback and (fallback[1] or not word.text))
    value = rf"\"?\$\{{?(?:{index}|{variable or index})\b\}}?\"?(/?)"
    hits = [(hit, act, call) for before, act, call in USES for hit in re.finditer(f"{before} *{value}", code)]
    for hit, act, call in sorted(hits, key=lambda found: found[0].start()):
        argument.uses.append(Use(act, Relation.INSIDE if hit[1] else Relation.SAME, call, act is not Act.LIST))
    return argument


def _needs(code: str) -> Needs:
    commands = re.findall(r"(?:^|[|;&(`]|\b(?:if|then|do|exec|command -v|which) )[ \t!]*([\w.+-]+)", code, re.MULTILINE)
    needs = Needs(programs=set(commands) & PROGRAMS)
    needs.uses_network = bool(needs.programs & NETWORK_PROGRAMS)
    needs.hosts = hosts_in(code) if needs.uses_network else set()
    assigned = set(re.findall(r"\b(\w+)\+?=", code)) | set(re.findall(r"\b(?:for|read(?: -\w+)*) (\w+)", code))
    used = set(re.findall(r"\$\{?([A-Z][A-Z0-9]*_[A-Z0-9_]{1,50})\b", code))
    needs.variables = {name for name in used - assigned if not name.startswith("BASH")}
    return needs
