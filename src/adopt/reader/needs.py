"""Finds the outside programs, hosts and environment variables that a script seems to need."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field

from sources import Module, imported_names

STARTERS = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput)|os\.(system|popen|exec\w+)|"
    r"asyncio\.create_subprocess_(exec|shell)|shutil\.which"
)
PROGRAMS_OF_PACKAGE = {"pdf2image": "pdftoppm", "pytesseract": "tesseract", "pypandoc": "pandoc", "pydub": "ffmpeg"}
NETWORK_MODULES = (
    *("requests", "httpx", "aiohttp", "urllib3", "urllib.request", "http.client", "ftplib", "smtplib", "websockets"),
    *("openai", "anthropic", "litellm", "boto3", "huggingface_hub", "playwright", "selenium", "Bio.Entrez"),
)
URL = re.compile(r"\b(?:https?|wss?|ftp)://((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})\b", re.IGNORECASE)
# These appear as XML namespaces and placeholders.
NOT_CONTACTED = re.compile(r"schemas?\..*|(www\.)?(w3\.org|purl\.org|example\.(com|org))|ns\..*|.*\.local")
PROVIDED_VARIABLES = re.compile(r"PATH|HOME|TMPDIR|LANG|LC_\w+|TZ|CW_\w+")


@dataclass
class Needs:
    programs: set[str] = field(default_factory=set)
    hosts: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    starts_programs: bool = False
    uses_network: bool = False

    def phrases(self) -> list[str]:
        """Each completes "The script ..."."""
        found = [f"seems to start the program {program}" for program in sorted(self.programs)[:12]]
        if self.starts_programs and not self.programs:
            found.append("seems to start other programs")
        found += [f"seems to contact {host}" for host in sorted(self.hosts)[:12]]
        if self.uses_network and not self.hosts:
            found.append("seems to use the network")
        return found + [f"reads the environment variable {name}" for name in self._missing_variables()]

    def comments(self) -> list[str]:
        found = []
        if self.starts_programs or self.programs:
            found.append(f"Seems to start {', '.join(sorted(self.programs)) or 'other programs'}.")
        if self.uses_network:
            what = f"contact {', '.join(sorted(self.hosts))}" if self.hosts else "use the network"
            found.append(f"Seems to {what}. The network stays denied unless you allow hosts.")
        if self._missing_variables():
            found.append(
                f"Reads {', '.join(self._missing_variables())} from the environment, which a run does not set."
            )
        return found

    def _missing_variables(self) -> list[str]:
        return sorted(name for name in self.variables if not PROVIDED_VARIABLES.fullmatch(name))[:12]


def hosts_in(text: str) -> set[str]:
    return {host.lower() for host in URL.findall(text) if not NOT_CONTACTED.fullmatch(host.lower())}


def python_needs(modules: list[Module]) -> Needs:
    needs, hosts = Needs(), set()
    for module in modules:
        for name in (name for node in module.imports for name in imported_names(node)):
            needs.uses_network |= any(f"{name}.".startswith(f"{known}.") for known in NETWORK_MODULES)
            if name.partition(".")[0] in PROGRAMS_OF_PACKAGE:
                needs.programs.add(PROGRAMS_OF_PACKAGE[name.partition(".")[0]])
        # An address inside a sentence is advice to the user.
        hosts |= {host for text in module.strings if URL.match(text) for host in hosts_in(text)}
        _scan(module, needs)
    needs.programs.discard("which")
    needs.uses_network |= bool(needs.programs & {"curl", "wget", "gh"})
    needs.hosts = hosts if needs.uses_network else set()
    return needs


def _scan(module: Module, needs: Needs) -> None:
    assigned: dict[str, list[ast.expr]] = {}
    for node in module.nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned.setdefault(node.targets[0].id, []).append(node.value)
    for node in module.nodes:
        if isinstance(node, ast.Call) and node.args:
            name = module.full_name(node.func)
            if STARTERS.fullmatch(name):
                needs.starts_programs = True
                words = (text.split()[0].rpartition("/")[2] for text in _leading_texts(node.args[0], assigned))
                needs.programs.update(word for word in words if re.fullmatch(r"\w[\w.+-]{0,39}", word))
            elif name in ("os.getenv", "os.environ.get"):
                needs.variables.update(_variable_names(node.args[0], assigned))
        elif isinstance(node, ast.Subscript) and module.full_name(node.value) == "os.environ":
            needs.variables.update(_variable_names(node.slice, assigned) if isinstance(node.ctx, ast.Load) else [])


def _variable_names(node: ast.expr, assigned: dict[str, list[ast.expr]]) -> list[str]:
    return [text for text in _leading_texts(node, assigned) if re.fullmatch(r"\w{1,64}", text)]


def _leading_texts(node: ast.expr, assigned: dict[str, list[ast.expr]], depth: int = 0) -> list[str]:
    """The texts that a command may start with, through lists, sums and variables."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) and node.value.strip() else []
    leads: list[ast.expr] = []
    if isinstance(node, (ast.List, ast.Tuple)):
        leads = node.elts[:1]
    elif isinstance(node, ast.JoinedStr):
        leads = node.values[:1]
    elif isinstance(node, ast.BinOp):
        leads = [node.left]
    elif isinstance(node, ast.Name):
        leads = assigned.get(node.id, [])[:6]
    return [text for lead in leads if depth < 4 for text in _leading_texts(lead, assigned, depth + 1)]
