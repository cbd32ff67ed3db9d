"""Drafts an entry for a JavaScript or TypeScript file, from its text. It takes a plain list of words."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from pathlib import PurePosixPath

from descriptions import from_leading_comment
from draft import Draft
from hidden_names import add_hidden_names
from needs import PROJECT_COMMAND, PROJECT_SETTINGS, Needs, is_relative_name
from network import hosts_in_code, optional_variables
from npm_packages import add_npm_packages
from outputs import add_any_outputs
from sources import NODE_SUFFIXES, Skill, Unreadable
from verdicts import add_verdicts, verdicts_in_text
from word_list import add_word_list

COMMENT = re.compile(r"(?m)^[ \t]*(?://[^\n]*|/\*(?s:.*?)\*/)")
STATIC_IMPORT = re.compile(
    r"""(?m)^(?:import|export)\s(?!type\s)(?:[\w\s{},*$]*?\bfrom\s*)?["']([^"'\n]+)["']|"""
    r"""^(?![ \t]|try\b|if\b)[^\n]*?\b(?:require|import)\(\s*["']([^"'\n]+)["']\s*\)"""
)
ANY_IMPORT = re.compile(r"""(?:\bfrom|\brequire\(|\bimport\(?)\s*["']([^"'\s]+)["']""")
MAIN_GUARD = re.compile(r"import\.meta\.main|require\.main|\bprocess\.argv\b|\b(?:Bun\.argv|Deno\.args)")
# A statement at the left margin that calls something.
ACTS_WHEN_LOADED = re.compile(r"(?m)^(?:await |void |;?\(async|;?\(function|for \(|try \{|(?!if\b)[\w.]+\()")
TAKES_WORDS = re.compile(r"""\bargv\b|\bparseArgs\b|["'](?:commander|yargs|meow|cac|sade|citty)\b""")
SIGNS_OF_NODE = re.compile(r"""\bprocess\.\w|\brequire\(|^#!|["'](?:node:\w|(?:fs|path)["'/])""")
SIGNS_OF_BROWSER = re.compile(r"\b(?:document|window)\.\w|\bcreateCanvas\(")
STARTS_PROGRAM = re.compile(r"""\b(?:spawn|execFile|exec(?=Sync))(?:Sync)?\(\s*["'`]([^\n]*)""")
READS_NAME = re.compile(r"""\b(?:readFile|readdir|exists|stat|createReadStream|glob)(?:Sync)?\(\s*["'`]([^"'`\n]+)""")
WRITES = re.compile(r"\b(?:writeFile|appendFile|mkdir|createWriteStream|copyFile)(?:Sync)?\(")
CALLS_HOST = re.compile(r"\b(?:fetch\w*|https?\.(?:get|request)|axios(?:\.\w+)?|got|new WebSocket)\(\s*[^\n]*")
# A function such as `fetchRows` may well read a file.
USES_NETWORK = re.compile(r"\b(?:fetch|https?\.(?:get|request)|axios(?:\.\w+)?|got|new WebSocket)\(")
EXPORTED_FUNCTION = re.compile(r"(?m)^export (?:async )?function (\w+).*\n(?:(?:[ \t)].*)?\n)*\}$")
# The arguments of a call that takes a path, or the parts of one.
PATH_CALL = re.compile(
    r"\b(?:join|resolve|(?:read|write|append|copy)File|readdir|exists|mkdir)(?:Sync)?\((?=((?:[^()\n]|\(\)){0,300}))"
)
# As in `OUT = 'build'`, `OUT = given || 'build'`, `OUT = given ? given : 'build'` and `OUT = arg('out', 'build')`.
DEFAULT_PATH = re.compile(
    r"""(?m)\b(?:const|let|var) (\w+) = (?:.{0,200}(?:\|\||\?\?| :) |\w+\(["'][\w-]+["'], |(?:path\.)?resolve\()?"""
    r"""["']([\w.][\w./-]*)["']\)*;?$"""
)
PATH_START = r"(?:(?:path\.)?(?:join|resolve)\(|`\$\{)?"
VARIABLE = re.compile(r"""\bprocess\.env(?:\.|\[["'])(\w{1,64})""")


def code_of(skill: Skill, path: PurePosixPath) -> str:
    return COMMENT.sub("", skill.text(path))


def local_imports(skill: Skill, path: PurePosixPath) -> list[PurePosixPath]:
    found = (_resolve(skill, path, name) for name in ANY_IMPORT.findall(code_of(skill, path)) if name.startswith("."))
    return [other for other in found if other and other.suffix in NODE_SUFFIXES]


def _resolve(skill: Skill, importer: PurePosixPath, name: str) -> PurePosixPath | None:
    """TypeScript lets `./a.js` and `./a` stand for `a.ts`."""
    target = posixpath.normpath(importer.parent / name)
    stems = (re.sub(r"\.[cm]?js$", "", target), f"{target}/index")
    names = [target, *(stem + suffix for stem in stems for suffix in (*NODE_SUFFIXES, ".json"))]
    return next((PurePosixPath(name) for name in names if skill.has_file(name)), None)


def draft_node(skill: Skill, path: PurePosixPath, is_imported: bool) -> list[Draft]:
    """No drafts means that the file is a library."""
    text, own_code = skill.text(path), code_of(skill, path)
    is_started = text.startswith("#!") or MAIN_GUARD.search(own_code)
    if not is_started and (is_imported or not ACTS_WHEN_LOADED.search(own_code)):
        return []
    if not SIGNS_OF_NODE.search(own_code) and SIGNS_OF_BROWSER.search(own_code):
        raise Unreadable("It is written for a browser's page, and not for Node.")
    if re.search(r"(?m)^return\b", own_code) and re.search(r"(?m)^export ", own_code):
        raise Unreadable("It returns from its top level, so it is the body of another program's function.")
    files = [path]
    for file in files:
        files += [other for other in dict.fromkeys(local_imports(skill, file)) if other not in files]
    code = _without_unused_functions(own_code, "\n".join(code_of(skill, file) for file in files[1:]))
    draft = Draft(path.stem, from_leading_comment(path, text), str(path), needs=node_needs(skill, path, code))
    draft.needs.optional_variables = optional_variables(text, draft.needs.variables)
    add_npm_packages(draft, skill, _bare_imports(skill, files))
    draft.needs.needs_new_node = "import.meta.main" in own_code
    if TAKES_WORDS.search(code):
        add_word_list(draft, skill, text)
    # What follows a `+` is the end of a name, such as its extension.
    add_hidden_names(draft, text, (arguments.partition("+")[0] for arguments in PATH_CALL.findall(code)))
    if re.search(r"process\.stdin|readFileSync\(\s*0|/dev/stdin", code):
        draft.add_stdin(is_required=False)
    if WRITES.search(code) or draft.needs.starts_programs or draft.needs.npm_packages or "rename" in code:
        add_any_outputs(draft, [code])
    add_verdicts(draft, text, verdicts_in_text(draft, own_code, r"\bprocess\.exit(?:\(|Code = )"))
    return [draft]


def _without_unused_functions(own_code: str, libraries: str) -> str:
    """Both as one text. A library that several scripts share has functions that this one never calls."""
    uses = Counter(re.findall(r"\w+", f"{own_code}\n{libraries}"))
    return own_code + "\n" + EXPORTED_FUNCTION.sub(lambda hit: hit[0] if uses[hit[1]] > 1 else "", libraries)


def _default_paths_read(code: str) -> set[str]:
    """The relative paths that a constant holds, if it is read, or a path that is built from it."""
    found = set()
    for name, path in DEFAULT_PATH.findall(code)[:100]:
        built = re.findall(rf"\b(\w+) = {PATH_START}{name}\b", code)
        names = "|".join([name, *built])
        if re.search(rf"\b(?:read|createRead|loadJ|loadFile)\w*\({PATH_START}(?:{names})\b(?!\.)", code):
            found.add(path)
    return found


def _bare_imports(skill: Skill, files: list[PurePosixPath]) -> dict[str, bool]:
    """Each name that is not a path, and whether it is imported as soon as the script starts."""
    found: dict[str, bool] = {}
    for file in files:
        code = code_of(skill, file)
        at_start = {first or second for first, second in STATIC_IMPORT.findall(code)}
        later = set(re.findall(r"""\b(?:require|import)\(\s*["']([^"'\s]+)["']\s*\)""", code))
        for name in sorted(at_start | later):
            if not name.startswith((".", "/")):
                found[name] = found.get(name, False) or name in at_start
            elif name in at_start and not _resolve(skill, file, name):
                raise Unreadable(f"It imports {name}, which is not in the skill.")
    return found


def node_needs(skill: Skill, path: PurePosixPath, code: str) -> Needs:
    needs = Needs(runtimes={"node"}, variables=set(VARIABLE.findall(code)), hidden=set(PROJECT_SETTINGS.findall(code)))
    if "child_process" in code:
        needs.starts_programs = True
        needs.companions = skill.scripts_named_in(ANY_IMPORT.sub("", code), path)
        for hit in STARTS_PROGRAM.finditer(code):
            command = " ".join(re.findall(r"[\w./:=-]+", hit[1]))
            is_at_margin = not code[code.rfind("\n", 0, hit.start()) + 1].isspace()
            needs.add_program(command.partition(" ")[0], is_required=is_at_margin)
            needs.runtimes.update(["python"] if command.startswith("python") else [])
            if PROJECT_COMMAND.match(command) and "cwd" not in command:
                needs.reads_here.add(" ".join(command.split()[:2]))
    needs.hosts = hosts_in_code(code, CALLS_HOST)
    needs.uses_network |= bool(needs.hosts or USES_NETWORK.search(code))
    needs.reads_here.update(filter(is_relative_name, [*READS_NAME.findall(code), *_default_paths_read(code)]))
    # `resolve(process.cwd(), name)` only makes a given name absolute.
    if re.search(r"""process\.cwd\(\)(?!\s*,\s*(?:[a-z]|["']\.\w))|(?:\|\||\?\?) *["']\./?["']""", code):
        needs.reads_here.add(".")
    needs.reads_home = bool(re.search(r"\bhomedir\(\)|process\.env\.HOME\b", code))
    needs.writes_home = needs.reads_home and bool(WRITES.search(code))
    return needs
