"""What a script needs besides its arguments, in any language, and the keys of the manifest that say so."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from sources import data_lines

PROGRAMS = frozenset(" ".join(data_lines("programs.txt")).split())
# Every system has these, or the runtime brings them.
PROVIDED_PROGRAMS = re.compile(
    r"python[\d.]*|node|(ba)?sh|which|env|cat|cp|mv|rm|ls|du|df|wc|find|grep|sed|awk|sort|head|tail|date|echo|"
    r"g?timeout|mkdir|chmod|uname|stat|diff|tar|gzip|xargs|touch|cut|tr|uniq|ln|kill|sleep|true|test"
)
NETWORK_PROGRAMS = {"curl", "wget", "gh", "npm", "pnpm", "yarn", "pip", "pip3", "aws", "gcloud", "az", "yt-dlp"}
HEAVY_PROGRAMS = re.compile(
    r"soffice|libreoffice|ffmpeg|pandoc|tesseract|magick|convert|gs|\w*latex\w*|java|cargo|mmdc|.*chrom.*"
)
# These look at the current folder without being told to.
PROJECT_COMMAND = re.compile(
    r"(?:\w+_)?git +(?!-C\b|clone|init|--version|ls-remote|config --global|.*--no-index)[a-z-]|"
    r"(?:find|rg|ls|du) +\.(?![\w.])|"
    r"(?:npm|pnpm|yarn) +(?:run|test|ls|exec|audit)|(?:cargo|go) +(?:build|test|check|vet|metadata|list)|pytest\b"
)
PROVIDED_VARIABLES = re.compile(r"PATH|HOME|USER|PWD|TMPDIR|LANG|LC_\w+|TZ|CW_\w+|(?i:\w+_proxy)")
# Settings that checkers look for in a project. None of them is a place for secrets.
PROJECT_SETTINGS = re.compile(
    r"(?<![\w.$)\]}-])\.(?:github|gitignore|gitattributes|gitmodules|gitlab-ci\.yml|circleci|claude-plugin|editorconfig|"
    r"dockerignore|devcontainer|nvmrc|python-version|pre-commit-config\.yaml|env\.example|"
    r"(?:eslint|stylelint|prettier|npm)ignore|(?:eslintrc|prettierrc)(?:\.\w+)?)(?![\w.-])"
)
# Keys and the settings of the system are never a project's files.
NEVER_HIDDEN = {".ssh", ".gnupg", ".aws", ".netrc", ".venv", ".cache", ".DS_Store", ".rels"}
# A path that is made from the script's own place leads into its skill, which is there.
OWN_PLACE = re.compile(
    r"\$0|BASH_SOURCE|__file__|__dirname|import\.meta|(?i:script|skill)_?(?i:dir|root|path)|\b(import|require|from)\b"
)
# What a script looks for here, it makes again or finds elsewhere.
NOT_STATE = re.compile(r"/\.?(?:caches?|fonts)\b|libreoffice", re.IGNORECASE)
MAX_NAMED = 12


@dataclass(frozen=True, order=True)
class NpmPackage:
    name: str
    versions: str
    # Where its lock file belongs: empty for the skill's root, and else such as `scripts/`.
    folder: str
    origin: str
    guessed: bool


@dataclass
class Needs:
    programs: set[str] = field(default_factory=set)
    # Those of `programs` that it starts in every run, with no other way to do its job.
    required_programs: set[str] = field(default_factory=set)
    starts_programs: bool = False
    # The packages that it cannot do without, in either language.
    packages: set[str] = field(default_factory=set)
    npm_packages: set[NpmPackage] = field(default_factory=set)
    # `python` and `node`.
    runtimes: set[str] = field(default_factory=set)
    # An older Node has no `import.meta.main`, so the script would do nothing and succeed.
    needs_new_node: bool = False
    # The skill's other scripts that it starts.
    companions: set[PurePosixPath] = field(default_factory=set)
    uses_network: bool = False
    hosts: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    optional_variables: set[str] = field(default_factory=set)
    # Fixed names, or commands, by which it looks at its current folder.
    reads_here: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    reads_home: bool = False
    writes_home: bool = False

    def add_program(self, program: str, is_required: bool) -> None:
        self.starts_programs = True
        if program == "git":
            self.hidden.add(".git")
        if re.fullmatch(r"\w[\w.+-]{0,39}", program, re.ASCII) and not PROVIDED_PROGRAMS.fullmatch(program):
            self.programs.add(program)
            self.required_programs.update([program] if is_required else [])
            self.uses_network |= program in NETWORK_PROGRAMS

    def include(self, companion: Needs) -> None:
        """Whether a companion is started in every run is not known, so its programs are not required."""
        for name, value in vars(companion).items():
            if name not in ("required_programs", "reads_here"):
                setattr(self, name, getattr(self, name) | value)

    @property
    def is_heavy(self) -> bool:
        return any(HEAVY_PROGRAMS.fullmatch(program) for program in self.programs)

    def remarks(self, credentials: set[str]) -> list[str]:
        """What the person should know. Each completes "The script ..."."""
        found = [f"needs {', '.join(sorted(self.required_programs))}"] if self.required_programs else []
        if optional := sorted(self.programs - self.required_programs)[:MAX_NAMED]:
            found.append(f"may start {', '.join(optional)}")
        if self.uses_network and not self.hosts:
            found.append("seems to use the network, which stays denied until you name its hosts")
        unset = sorted(name for name in self.variables - credentials if not PROVIDED_VARIABLES.fullmatch(name))
        if unset:
            found.append(f"reads {', '.join(unset[:MAX_NAMED])} from the environment, which a run does not set")
        return found


def is_relative_name(text: str) -> bool:
    """Whether a path, which may have gaps after its start, lies in the current folder."""
    is_settings = text.removeprefix("./") in (".env", ".env.local")
    return bool(re.match(r"\.$|\./|\.?[\w*]", text)) and not re.search(r":|\n|^None\b", text) and not is_settings
