"""Finds what a Python script needs: from what a walk saw it do, and from its text for what the walk may have missed."""

from __future__ import annotations

import ast
import re

from arguments import Act, Argument, Relation
from file_calls import STARTERS, Effects
from needs import NEVER_HIDDEN, NOT_STATE, PROJECT_COMMAND, PROJECT_SETTINGS, Needs, is_relative_name
from network import ADDRESS_NAME, URL, hosts_in, optional_variables
from sources import Module, Skill, imported_names
from values import GAP, text_of

NETWORK_MODULES = (
    *("requests", "httpx", "aiohttp", "urllib3", "urllib.request", "http.client", "ftplib", "smtplib", "websockets"),
    *("openai", "anthropic", "litellm", "boto3", "huggingface_hub", "playwright", "selenium", "Bio.Entrez"),
)
# Clients that know their host and their key's variable without being told.
SERVICES = {"openai": ("api.openai.com", "OPENAI_API_KEY"), "anthropic": ("api.anthropic.com", "ANTHROPIC_API_KEY")}
HOME = re.compile(r"""Path\.home\(\)|["']~/[^"'\n]*["']\)?\.?(?:expanduser|\))|expanduser\(["']~|["']HOME["']""")


def python_needs(skill: Skill, modules: list[Module], effects: Effects, arguments: list[Argument]) -> Needs:
    """`modules` is the script and then the local modules that it imports."""
    needs = Needs(runtimes={"python"})
    for module in modules:
        _scan(module, needs)
    _add_commands(skill, modules, effects, needs)
    _add_hosts(modules, effects, needs)
    needs.optional_variables = optional_variables("\n".join(module.text for module in modules), needs.variables)
    needs.reads_here |= {name for name in effects.looked_at if is_relative_name(name)}
    inputs = (x for x in arguments if x.saw(Act.READ) and not x.saw(Act.WRITE))
    needs.reads_here |= {f"the files beside {argument.dest}" for argument in inputs if argument.is_read_beside}
    for path in effects.looked_at:
        if not path.startswith(("~", "/")) and path.removeprefix("./") not in (".env", ".env.local"):
            names = {part for part in path.split("/") if re.fullmatch(r"\.[A-Za-z][\w.-]{0,40}", part, re.ASCII)}
            # A lost trace may be the skill's own folder or the home folder.
            needs.hidden |= names - NEVER_HIDDEN if path in effects.reads_in_arguments or path[:1] != GAP else set()
    _add_home(modules, effects, arguments, needs)
    return needs


def _scan(module: Module, needs: Needs) -> None:
    constants = {
        node.targets[0].id: node.value
        for node in module.tree.body
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    for node in module.nodes:
        variable: ast.expr | None = None
        if isinstance(node, ast.Call) and node.args:
            name = module.full_name(node.func)
            needs.starts_programs |= bool(STARTERS.fullmatch(name))
            variable = node.args[0] if name in ("os.getenv", "os.environ.get") else None
        elif isinstance(node, ast.Subscript) and module.full_name(node.value) == "os.environ":
            variable = node.slice if isinstance(node.ctx, ast.Load) else None
        variable = constants.get(variable.id) if isinstance(variable, ast.Name) else variable
        if isinstance(variable, ast.Constant) and re.fullmatch(r"\w{1,64}", str(variable.value), re.ASCII):
            needs.variables.add(str(variable.value))
    needs.hidden.update(hit[0] for hit in map(PROJECT_SETTINGS.match, module.strings) if hit)


def _add_commands(skill: Skill, modules: list[Module], effects: Effects, needs: Needs) -> None:
    # A script that looks for a program, and does not give up at once, has another way.
    text = "\n".join(module.text for module in modules)
    probed = set(re.findall(r"""\bwhich\(["']([\w.+-]+)["']\)""", text))
    insisted_on = re.findall(
        r"""if (?:not )?(?:shutil\.)?which\(["']([\w.+-]+)["']\)(?: is None)?:\s+"""
        r"""(?:print\(.*\s+)*(?:raise|sys\.exit)""",
        text,
    )
    for command in effects.commands:
        needs.add_program(command.program, command.is_certain and command.program not in probed - set(insisted_on))
        needs.runtimes.update(["node"] if command.program == "node" else [])
        if PROJECT_COMMAND.match(command.line) and not command.has_folder:
            needs.reads_here.add(" ".join(command.line.split()[:2]))
        needs.reads_here.update(word for word in command.line.split() if "/" in word and skill.has_file(word))
    for program in probed:
        needs.add_program(program, is_required=False)
    if needs.starts_programs:
        names = (string for module in modules for string in module.strings if not re.search(r"\s", string))
        needs.companions = skill.scripts_named_in(" ".join(names), modules[0].path)


def _add_hosts(modules: list[Module], effects: Effects, needs: Needs) -> None:
    imported = {name for module in modules for node in module.imports for name in imported_names(node)}
    needs.uses_network |= any(f"{name}.".startswith(f"{known}.") for name in imported for known in NETWORK_MODULES)
    if not needs.uses_network:
        return
    addresses = [*effects.addresses, *(address for module in modules for address in _named_addresses(module))]
    needs.hosts = hosts_in("\n".join(addresses))
    for package in {name.partition(".")[0] for name in imported} & set(SERVICES):
        if not any("base_url" in module.text for module in modules):
            host, variable = SERVICES[package]
            needs.hosts.add(host)
            needs.variables.add(variable)


def _named_addresses(module: Module) -> list[str]:
    """The addresses in a module's and its classes' constants that are named like a service's."""
    bodies = [module.tree.body, *(node.body for node in module.tree.body if isinstance(node, ast.ClassDef))]
    assignments = [node for body in bodies for node in body if isinstance(node, ast.Assign)]
    values = [node.value for node in assignments if ADDRESS_NAME.match(module.full_name(node.targets[0]))]
    texts = (part.value for value in values for part in ast.walk(value) if isinstance(part, ast.Constant))
    return [text for text in texts if isinstance(text, str) and URL.match(text)]


def _add_home(modules: list[Module], effects: Effects, arguments: list[Argument], needs: Needs) -> None:
    read, written = effects.looked_at, {path for _, path in effects.writes} | effects.folders_made
    for argument in arguments:
        acts = {use.act for use in argument.uses if use.relation in (Relation.SAME, Relation.INSIDE)}
        if acts & {Act.READ, Act.LIST}:
            read.add(text_of(argument.default))
            written.update([text_of(argument.default)] if Act.WRITE in acts else [])

    def is_in_home(paths: set[str]) -> bool:
        return any(path.startswith("~") and not NOT_STATE.search(path) for path in paths)

    lines = [line for module in modules for line in module.text.splitlines() if HOME.search(line)]
    lines = [line for line in lines if not re.search(r"""startswith\(["']~""", line)]
    is_mentioned = any(not NOT_STATE.search(line) for line in lines)
    is_followed = any(path.startswith("~") for path in read | written)
    needs.writes_home = is_in_home(written) or (is_mentioned and not is_followed and effects.writes_elsewhere)
    needs.reads_home = is_in_home(read) or (is_mentioned and not is_followed)
