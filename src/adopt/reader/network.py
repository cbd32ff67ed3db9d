"""Finds the hosts that a script calls, and pairs them with the keys that it reads from the environment."""

from __future__ import annotations

import re

from needs import Needs

URL = re.compile(r"\b(?:https?|wss?)://((?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}[a-z]{2,24})(?![\w.$-])", re.IGNORECASE)
# These appear as XML namespaces and placeholders.
NOT_CALLED = re.compile(r"schemas?\..*|(www\.)?(w3\.org|purl\.org|example\.(com|org))|ns\..*|.*\.local|your.*")
# The name of a constant that holds the address of a service.
ADDRESS_NAME = re.compile(
    r"(?i)^(?!.*(doc|help|refer|origin|home|repo|issue|link|licen)).*(url|base|endpoint|api|host)"
)
ASSIGNED_ADDRESS = re.compile(r"(\w{1,60})[ \t]*[=:][^\n=]{0,80}?(https?://[^\s'\"`]+)")
HEADER = re.compile(r"(?i)(referer|origin|user-agent)\W{1,6}[^'\"\n]*")
KEY_NAME = re.compile(r"(?!NODE_|PYTHON|SSL_|LD_|CW_|SKILLGATE_)[A-Z][A-Z0-9_]*?(KEY|TOKEN|SECRET|PASSWORD|_PAT)")
GENERAL_WORDS = {"api", "key", "apikey", "token", "secret", "password", "access", "auth", "com", "org", "www", "open"}
OTHER_NAMES = {"gh": "github", "hf": "huggingface", "gemini": "generativelanguage"}


def hosts_in(text: str) -> set[str]:
    return {host.lower() for host in URL.findall(text) if not NOT_CALLED.fullmatch(host.lower())}


def hosts_in_code(code: str, call: re.Pattern[str]) -> set[str]:
    """Those in what `call` matches, and in constants named like an address. `code` has no comments."""
    calls = [HEADER.sub("", hit[0]) for hit in call.finditer(code)]
    constants = [address for name, address in ASSIGNED_ADDRESS.findall(code) if calls and ADDRESS_NAME.match(name)]
    return hosts_in("\n".join(calls + constants))


def optional_variables(text: str, variables: set[str]) -> set[str]:
    """Those that the script can do without. A credential would keep it from being offered until it has them."""
    uses_key_if_set = re.search(r"(?i)\bif \(?(?:self\.)?\w*(?:key|token)\)? ?[:{]", text)
    found = set()
    for name in variables:
        remarks = " ".join(line for line in text.splitlines() if name in line)
        complains = re.search(r"(?i)not (?:set|found)|required|missing|error|must|export |environ\[", remarks)
        if re.search(r"(?i)\boptional(?!\[)", remarks) or (uses_key_if_set and not complains):
            found.add(name)
    return found


def credentials_of(needs: Needs) -> dict[str, str]:
    """The host of each key. A key goes to the host that it is named after, or to the only one."""
    keys = sorted(name for name in needs.variables - needs.optional_variables if KEY_NAME.fullmatch(name))
    hosts = sorted(needs.hosts, key=lambda host: ("api" not in host, len(host), host))
    found: dict[str, str] = {}
    for key in keys:
        words = [OTHER_NAMES.get(word, word) for word in key.lower().split("_") if word not in GENERAL_WORDS]
        named = [host for host in hosts if any(len(word) > 2 and word in host for word in words)]
        host = next(iter(named or (hosts if len(hosts) == len(keys) == 1 else [])), None)
        # GH_TOKEN and GITHUB_TOKEN are two names for one key.
        is_second_name = any(found[other] == host and other[-3:] == key[-3:] for other in found)
        if host and not is_second_name:
            found[key] = host
    return found
