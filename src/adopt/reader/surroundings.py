"""Adds the keys that give a script the surroundings it expects: its current folder, home, programs and time."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from draft import Draft, Parameter, one_line
from needs import OWN_PLACE
from network import credentials_of
from sources import Skill

# A script that reads one of these means the project's, even if the skill has one too.
PROJECT_FILES = re.compile(r"(README|SKILL|LICENSE|CHANGELOG|package|requirements|pyproject)\b.*")
LONG_TIMEOUT_SECONDS = 600
HEAVY_LIMITS = {"memory_mb": 4096, "processes": 512}
EMPTY_HOME = "looks into the home folder, and in a run that is not yours"
OWN_HOME = "uses the home folder, so `state` is turned on: it gets a home folder of its own, kept between runs"
OWN_HOME_CAVEAT = (
    "This script has a home folder of its own, which is kept between runs. Nothing in the user's was read or changed."
)
# Many scripts call a host only for some arguments, so this must also be true of a run that calls none.
NETWORK_CAVEAT = "If this script tried to reach a host that its approval does not name, the sandbox blocked that."
OPTIONAL_FOLDER = (
    'The folder to run it in. Unset, the script sees only the files that the call names. Pass "." if it needs '
    "the project's other files, or did not find one"
)
LOOKS_ABOVE = re.compile(r"""["' =]\.\.["'/]|dirname +"?\$\(dirname|cwd\(\)\.parent|\.parents\b""")
# Such a line refuses `..` in a name, and does not go there.
COMPARES = re.compile(r"""(?i)startswith|includes\(|[=!]=|["'] (?:not )?in | in [({]|^\s*["']\.\.["'],""")
MACHINE_PROGRAM = r"""(?:ps|pgrep|lsof|netstat|ss|ifconfig|df|lsblk|systemctl|launchctl|crontab)["' ]"""
# In other languages, `df` and `ps` are common names of variables.
SHELL_LOOKS_AT_MACHINE = re.compile(r"(?:^|[|;&(`])\s*" + MACHINE_PROGRAM)
LOOKS_AT_MACHINE = re.compile(
    rf"""(?:(?<![\w\])])\[|(?:system|run|popen|output|exec\w*|spawn\w*)\(f?)["'`]{MACHINE_PROGRAM}|"""
    r"""(?:open\(|Path\(|\s-[fde] |\b(?:cat|find|ls|du) (?:-\w+ )*)["']?/(?:etc|var|opt|home|Users|proc)\b|"""
    r"\bpsutil\."
)


def add_surroundings(draft: Draft, skill: Skill, skill_keeps_state: bool) -> list[str]:
    """Returns what the person should know, as phrases that complete "The script ..."."""
    needs = draft.needs
    _add_start(draft, skill)
    takes_folders = any(parameter.item_type in ("folder", "word") for parameter in draft.parameters)
    if needs.hidden and takes_folders:
        draft.guesses.append(("hidden", sorted(needs.hidden), "hidden names that the script looks for"))
    if needs.required_programs:
        draft.guesses.append(("programs", sorted(needs.required_programs), "programs that it cannot do without"))
    if needs.packages:
        draft.guesses.append(("packages", sorted(needs.packages), "packages that it imports"))
    has_state = needs.writes_home or (needs.reads_home and skill_keeps_state)
    if has_state:
        draft.guesses.append(("state", True, "the skill keeps files in the home folder"))
    if needs.is_heavy or needs.hosts:
        draft.guesses.append(("timeout_seconds", LONG_TIMEOUT_SECONDS, "it waits for a large program or a host"))
    if needs.is_heavy:
        draft.guesses.append(("limits", HEAVY_LIMITS, "it starts a large program"))
    draft.credentials = credentials_of(needs)
    remarks = needs.remarks(set(draft.credentials))
    if has_state or needs.reads_home:
        remarks.append(OWN_HOME if has_state else EMPTY_HOME)
    if caveats := _caveats(draft, skill, has_state):
        draft.guesses.append(("caveats", caveats, "it may look for things that a sandbox does not have"))
    draft.comments += [f"It {remark}." for remark in remarks if not remark.startswith("needs ")]
    return remarks


def _caveats(draft: Draft, skill: Skill, has_state: bool) -> list[str]:
    """Without these, a model would take "nothing found" for a fact about the user's machine."""
    needs = draft.needs
    code = [line for line in skill.text(PurePosixPath(draft.entry)).splitlines() if not re.match(r"\s*(#|//|\*)", line)]
    paths = [line for line in code if not OWN_PLACE.search(line) and not COMPARES.search(line)]
    in_shell = draft.entry.endswith(".sh") and any(map(SHELL_LOOKS_AT_MACHINE.search, code))
    unseen = {
        "the user's home folder": needs.reads_home and not has_state,
        "anything above the folder that it runs in": needs.reads_here and any(map(LOOKS_ABOVE.search, paths)),
        "the machine's other processes, disks or settings": in_shell or any(map(LOOKS_AT_MACHINE.search, code)),
    }
    found = [f"This script cannot see {x}, so its result says nothing about that." for x in unseen if unseen[x]]
    if has_state:
        found.append(OWN_HOME_CAVEAT)
    if needs.uses_network and not needs.hosts:
        found.append(NETWORK_CAVEAT)
    return found


def _add_start(draft: Draft, skill: Skill) -> None:
    names = sorted(draft.needs.reads_here)
    of_project = [name for name in names if not _is_skills_own(name, skill)]
    defaults = [str(x.keys["default"]) for x in draft.parameters if x.item_type == "word" and "default" in x.keys]
    of_skill = [name for name in names + defaults if _is_skills_own(name, skill)]
    if of_project:
        why = f"it looks at its current folder: {one_line(', '.join(of_project[:3]), 80)}"
        _start_in_folder(draft, {"description": "The folder to run it in", "default": "."}, why)
    elif of_skill:
        draft.guesses.append(("start_in", "skill", f"it opens the skill's {one_line(of_skill[0], 80)}"))
    elif draft.takes_word_list or not draft.entry.endswith(".py"):
        _start_in_folder(draft, {"description": OPTIONAL_FOLDER}, "it may read files that its arguments do not name")
    else:
        draft.guesses.append(("start_in", "files", ""))


def _start_in_folder(draft: Draft, keys: dict[str, object], why: str) -> None:
    folder = Parameter(draft.unique_name("folder"), {"type": "folder", **keys})
    draft.parameters.append(folder)
    draft.guesses.append(("start_in", {"param": folder.name}, why))


def _is_skills_own(name: str, skill: Skill) -> bool:
    path = PurePosixPath(name)
    if len(path.parts) > 1 and path not in skill.files:
        # The file's own name may be computed, as in references/….md.
        return path.parent in skill.folders and not re.fullmatch(r"[\w.-]+", path.name)
    if path in skill.folders:
        return path.parts[:1] in (("references",), ("assets",), ("templates",))
    return path in skill.files and not PROJECT_FILES.fullmatch(str(path))
