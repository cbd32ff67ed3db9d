"""Adds the keys that give a script the surroundings it expects: its current folder, home, programs and time."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from draft import Draft, Parameter, one_line
from network import credentials_of
from sources import Skill

# A script that reads one of these means the project's, even if the skill has one too.
PROJECT_FILES = re.compile(r"(README|SKILL|LICENSE|CHANGELOG|package|requirements|pyproject)\b.*")
LONG_TIMEOUT_SECONDS = 600
HEAVY_LIMITS = {"memory_mb": 4096, "processes": 512}
EMPTY_HOME = "looks into the home folder, and in a run that is not yours"
# A path that is made from the script's own place leads into its skill, which is there.
OWN_PLACE = re.compile(
    r"\$0|BASH_SOURCE|__file__|__dirname|import\.meta|(?i:script|skill)_?(?i:dir|root|path)|\b(import|require|from)\b"
)
LOOKS_ABOVE = re.compile(r"""["' =]\.\.["'/]|dirname +"?\$\(dirname|cwd\(\)\.parent|\.parents\b""")
LOOKS_AT_MACHINE = re.compile(
    r"""(?:^|[|;&(`]|\[["'])\s*(?:ps|pgrep|lsof|netstat|ss|ifconfig|df|lsblk|systemctl|launchctl|crontab)["' ]|"""
    r"""(?:open\(|Path\(|\s-[fde] |\b(?:cat|find|ls|du) (?:-\w+ )*)["']?/(?:etc|var|opt|home|Users|proc|mnt)\b|"""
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
    if needs.reads_home:
        remarks.append(EMPTY_HOME)
    if caveats := _caveats(draft, skill):
        draft.guesses.append(("caveats", caveats, "it may look for things that a sandbox does not have"))
    draft.comments += [f"It {remark}." for remark in remarks if not remark.startswith("needs ")]
    return remarks


def _caveats(draft: Draft, skill: Skill) -> list[str]:
    """Without these, a model would take "nothing found" for a fact about the user's machine."""
    needs = draft.needs
    code = [line for line in skill.text(PurePosixPath(draft.entry)).splitlines() if not re.match(r"\s*(#|//|\*)", line)]
    looks_above = needs.reads_here and any(LOOKS_ABOVE.search(line) and not OWN_PLACE.search(line) for line in code)
    unseen = {
        "the user's home folder": needs.reads_home,
        "anything above the folder that it runs in": looks_above,
        "the machine's other processes, disks or settings": any(map(LOOKS_AT_MACHINE.search, code)),
        "any host that its approval does not name": needs.uses_network and not needs.hosts,
    }
    return [f"This script cannot see {what}, so its result says nothing about that." for what in unseen if unseen[what]]


def _add_start(draft: Draft, skill: Skill) -> None:
    names = sorted(draft.needs.reads_here)
    of_project = [name for name in names if not _is_skills_own(name, skill)]
    defaults = [str(x.keys["default"]) for x in draft.parameters if x.item_type == "word" and "default" in x.keys]
    of_skill = [name for name in names + defaults if _is_skills_own(name, skill)]
    if of_project:
        keys: dict[str, object] = {"type": "folder", "description": "The folder to run it in", "default": "."}
        folder = Parameter(draft.unique_name("folder"), keys)
        draft.parameters.append(folder)
        why = f"it looks at its current folder: {one_line(', '.join(of_project[:3]), 80)}"
        draft.guesses.append(("start_in", {"param": folder.name}, why))
    elif of_skill:
        draft.guesses.append(("start_in", "skill", f"it opens the skill's {one_line(of_skill[0], 80)}"))
    else:
        draft.guesses.append(("start_in", "files", ""))


def _is_skills_own(name: str, skill: Skill) -> bool:
    path = PurePosixPath(name)
    if len(path.parts) > 1 and path not in skill.files:
        # The file's own name may be computed, as in references/….md.
        return path.parent in skill.folders and not re.fullmatch(r"[\w.-]+", path.name)
    if path in skill.folders:
        return path.parts[:1] in (("references",), ("assets",), ("templates",))
    return path in skill.files and not PROJECT_FILES.fullmatch(str(path))
