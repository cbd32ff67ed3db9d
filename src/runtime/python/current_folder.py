"""Keeps Python from importing out of a current folder that holds the user's files.

`python -c` and `python -m` look there first. A file of the user's, or an output that the model has named json.py,
would run in the place of approved code. The skill's own modules are still found, through its read-only copy.
"""

import os
import sys


class FindsNothing:
    def find_spec(self, _module: str, _target: object = None) -> None:
        return None


def close() -> None:
    work, here = os.path.dirname(os.environ["CW_REQUEST"]), os.getcwd()
    script = (getattr(sys, "argv", None) or [""])[0]
    # A file of the user's that the script starts on purpose may import its neighbours.
    is_users_program = os.path.isfile(script) and not os.path.exists(os.path.join(work, os.pardir, "skill", script))
    if here.startswith(os.path.join(work, "in", "")) and not is_users_program:
        sys.path_importer_cache[here] = FindsNothing()


close()
