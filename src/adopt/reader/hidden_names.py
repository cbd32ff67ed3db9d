"""Finds the hidden files and folders of a project that a shell or JavaScript file uses by their literal names.

Invariant: a name that is known to hold secrets is never found, nor is any other name in a path that has one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from draft import Draft
from needs import NEVER_HIDDEN, OWN_PLACE, PROJECT_SETTINGS
from outputs import KNOWN_EXTENSIONS

HIDDEN_NAME = re.compile(r"""(?:^|(?<=[/"'`]))\.[A-Za-z][\w.-]{0,40}(?<!\.)(?=$|[/"'`])""", re.ASCII)
# `.git` is added for the scripts that start git. The settings of agents and of other tools often hold tokens.
MAY_HOLD_SECRETS = re.compile(
    r"(?i)env|key|token|secret|cred|auth|pass|cookie|session|history|vault|cert|private|profile|vars|local|"
    r"(?:rc|cfg|cnf|conf)\b|^\.(?:git|config|docker|kube|azure|gcloud|gem|m2|gradle|cargo|terraform|pulumi|boto|"
    r"vercel|netlify|wrangler|claude|codex|cursor|gemini|mcp|vscode|idea|pem|p12|pfx)\b"
)


def add_hidden_names(draft: Draft, text: str, paths: Iterable[str]) -> None:
    """`text` is the script's source, and each of `paths` is the code that spells one path."""
    # A script may take the names from a data file, so a comment counts for those that are known to be harmless.
    draft.needs.hidden.update(PROJECT_SETTINGS.findall(text))
    for path in paths:
        names = set(HIDDEN_NAME.findall(path)) - KNOWN_EXTENSIONS
        unknown = {name for name in names if not PROJECT_SETTINGS.fullmatch(name)}
        is_elsewhere = re.search(r"(?i)home|~|tmp|plugin_root", path) or OWN_PLACE.search(path)
        if not is_elsewhere and not unknown & NEVER_HIDDEN and not any(map(MAY_HOLD_SECRETS.search, unknown)):
            draft.needs.hidden |= names
            # With no words to name a project by, it means the one that it is started in.
            if not draft.takes_word_list:
                draft.needs.reads_here |= names
