"""Turns a script's arguments into the `parameters` and `args` of its draft."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from pathlib import PurePosixPath

from arguments import Act, Argument, Parser
from draft import Draft, Parameter, one_line
from needs import is_relative_name
from roles import Role, guess_role
from values import GAP, Unknown, constants, is_constant, text_of

MAX_CHOICES = 200
PYTHON_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int,), "number": (int, float)}


def add_command_line(draft: Draft, chain: list[Parser]) -> None:
    """`chain` is the root parser and then each subcommand down to the draft's own."""
    everything = [argument for parser in chain for argument in parser.arguments]
    for parser in chain:
        if parser.name:
            draft.args.append(parser.name)
        positionals = [argument for argument in parser.arguments if not argument.flags]
        options = [option for argument in parser.arguments if argument.flags for option in _spellings(argument, draft)]
        # Options go last, where a list cannot swallow a positional, unless a subcommand must follow them.
        options_lead = parser is not chain[-1]
        for argument in options + positionals if options_lead else positionals + options:
            others = [other for other in everything if other.flags != argument.flags or other.dest != argument.dest]
            _add(draft, argument, others, is_followed=options_lead and bool(argument.flags))


def _spellings(argument: Argument, draft: Draft) -> list[Argument]:
    if argument.action in ("help", "version"):
        draft.comments.append(f"Left out: {argument.flag}, which only prints the script's {argument.action}.")
        return []
    if argument.action == "boolean_optional" and argument.flag.startswith("--"):
        negative = replace(argument, flags=[f"--no-{argument.flag[2:]}"], help=f"The opposite of {argument.flag}")
        return [replace(argument, is_required=False), replace(negative, is_required=False, default=None)]
    return [argument]


def _name_source(argument: Argument) -> str:
    return argument.flag if len(argument.flag.lstrip("-")) > 1 else argument.dest


def _add(draft: Draft, argument: Argument, others: list[Argument], is_followed: bool) -> None:
    parameter = Parameter(draft.unique_name(_name_source(argument)), {"type": "boolean"}, argument.is_required)
    item: dict[str, object] = {"param": parameter.name}
    remarks = []
    if argument.flags:
        item["flag"] = argument.flag
    if argument.takes_value:
        role = guess_role(argument)
        _describe_value(argument, role, parameter, item, is_followed)
        is_shared = argument.exclusive_group is not None or any(other.dest == argument.dest for other in others)
        can_pass = not is_shared and (bool(argument.flags) or _earlier_positionals_are_set(draft))
        if not (role and _set_default_path(argument, role, parameter, draft, can_pass)):
            remarks += _describe_default(argument, parameter, can_pass, str(item.get("flag")).endswith("="))
    elif argument.action == "count":
        parameter.comments.append("The script counts this flag; it is given once at most.")
    elif argument.action == "boolean_optional" and argument.default is True:
        remarks.append("On unless turned off.")
    rivals = [x for x in others if x.exclusive_group is not None and x.exclusive_group is argument.exclusive_group]
    if rivals:
        remarks.append(f"Not together with {', '.join(_name_source(x).lstrip('-').replace('-', '_') for x in rivals)}.")
    text = one_line(argument.help)
    description = " ".join([text + "." if remarks and text and text[-1] not in ".!?" else text, *remarks]).strip()
    if description:
        parameter.keys = {"type": parameter.keys["type"], "description": one_line(description, 600), **parameter.keys}
    draft.parameters.append(parameter)
    draft.args.append(item)


def _earlier_positionals_are_set(draft: Draft) -> bool:
    positionals = {item["param"] for item in draft.args if isinstance(item, dict) and "flag" not in item}
    return all(x.is_required or "default" in x.keys for x in draft.parameters if x.name in positionals)


def _describe_value(
    argument: Argument, role: Role | None, parameter: Parameter, item: dict[str, object], is_followed: bool
) -> None:
    count = argument.nargs if isinstance(argument.nargs, int) else None
    repeats = argument.action in ("append", "extend") and argument.nargs in (None, "?") and bool(argument.flags)
    is_list = argument.is_list
    would_swallow = is_followed and argument.nargs in ("*", "+")
    if would_swallow and argument.action == "extend":
        repeats = True
    elif would_swallow:
        is_list = False
        parameter.comments.append("The script takes a list here, but a list would swallow the words after it.")
    value = _value_keys(argument, role)
    parameter.keys = {"type": "array", "items": value} if is_list else value
    if role:
        parameter.comments.insert(0, f"guess: {role.why}")
    if is_list and count:
        parameter.keys.update(minItems=count, maxItems=count)
    elif is_list and (argument.nargs == "+" or argument.is_required):
        parameter.keys["minItems"] = 1
    if argument.action == "append" and not repeats and is_list and argument.flags:
        parameter.comments.append("The script takes this option several times; it is given once at most.")
    is_joinable = argument.flag.startswith("--") or would_swallow
    if argument.flags and is_joinable and (repeats or not is_list):
        item["flag"] = f"{argument.flag}="
    if repeats:
        item["repeat"] = True


def _value_keys(argument: Argument, role: Role | None) -> dict[str, object]:
    if role:
        return {"type": role.type, "extensions": list(role.extensions)} if role.extensions else {"type": role.type}
    kind = "string" if argument.kind == "custom" else argument.kind
    choices = list(dict.fromkeys(choice for choice in argument.choices if choice is not None))
    if 0 < len(choices) <= MAX_CHOICES and all(_fits(choice, kind) for choice in choices):
        return {"type": kind, "enum": choices}
    return {"type": kind}


def _fits(value: object, kind: str) -> bool:
    if isinstance(value, str) and (len(value) > 200 or re.search("[\0\ud800-\udfff]", value)):
        return False
    if isinstance(value, (int, float)) and not (math.isfinite(value) and abs(value) < 1 << 63):
        return False
    return type(value) in PYTHON_TYPES.get(kind, ())


def _set_default_path(argument: Argument, role: Role, parameter: Parameter, draft: Draft, can_pass: bool) -> bool:
    """A path that is left out must still bring its copy, or lead to where files are delivered. True if it is set."""
    default = argument.default
    if isinstance(default, list) and len(default) == 1:
        default = default[0]
    text = text_of(default)
    if argument.is_required or not isinstance(default, (str, Unknown)):
        return False
    can_pass = can_pass and not argument.is_list
    if role.is_only_written and text.startswith(("/", "~", "..")) and not text.startswith("/dev/"):
        name = PurePosixPath(text).name
        if can_pass and re.fullmatch(r"\w[\w.-]{0,99}", name):
            parameter.keys["default"] = name
    elif role.is_read and is_relative_name(text):
        if not can_pass or GAP in text:
            is_path = argument.saw(Act.LIST) or "." in text or "/" in text
            draft.needs.reads_here.update([text] if is_path else [])
        elif text in (".", "./"):
            parameter.keys["default"] = "."
        else:
            # The script may do without the default file, and a `file` that is missing would refuse the call.
            parameter.keys.pop("extensions", None)
            parameter.keys.update(type="word", default=text)
    return "default" in parameter.keys


def _describe_default(argument: Argument, parameter: Parameter, can_pass: bool, is_joined: bool) -> list[str]:
    """Sets the default where passing it changes nothing, and otherwise returns sentences for the description."""
    default, kind = argument.default, str(parameter.keys["type"])
    remarks: list[str] = []
    # argparse leaves a default as it is, so 1 for a float option is not the 1.0 that passing it gives.
    is_same = _fits(default, kind) and (kind != "number" or isinstance(default, float)) and default != ""
    is_allowed = not argument.choices or default in argument.choices
    is_passable = is_joined or not str(default).startswith(("-", "@"))
    is_plain = argument.action == "store" and not argument.is_list and not argument.is_required and default != "--"
    if can_pass and is_same and is_allowed and is_passable and is_plain:
        parameter.keys["default"] = default
    elif "default" not in argument.help.lower() and not argument.is_required:
        shown = [default] if is_constant(default) and default not in (None, "") else constants(default)
        if shown:
            remarks.append(f"Default: {one_line(', '.join(map(str, shown)), 120)}.")
    return remarks
