"""Holds an interpreter at the end of its start-up, until a call comes.

Python then runs the script itself, as after any other start, so there is nothing to imitate.
"""

import os
import site
import sys


def import_json(folders: "list[str]") -> None:
    """Nearly every script does, and it takes as long as Python's start. A skill's own module of the name wins."""
    path, before = sys.path[:], set(sys.modules)
    sys.path[:] = [folder for folder in path if folder not in folders]
    __import__("json")
    sys.path[:] = path
    added = set(sys.modules) - before
    if any(name.partition(".")[0] in added for folder in folders for name in os.listdir(folder)):
        for name in added:
            del sys.modules[name]


def preload(modules: "list[str]", own_folder: str) -> bool:
    """Returns whether all were imported, and left the search path as a fresh start would have it."""
    sys.path.insert(0, own_folder)
    path = sys.path[:]
    try:
        for name in modules:
            __import__(name)
    except BaseException:
        return False
    return sys.path == path and sys.path.pop(0) == own_folder


def wait() -> None:
    variables = dict(os.environ)
    gate, modules = int(os.environ.pop("SKILLGATE_HELD")), os.environ.pop("SKILLGATE_PRELOAD").split()
    work, own_folder = os.path.dirname(os.environ["CW_REQUEST"]), os.path.dirname(sys.argv[0])
    import_json([own_folder, os.path.join(os.path.dirname(work), "skill")])
    if not preload(modules, own_folder):
        # Start again without them, and the script's own import meets whatever happened in the usual way.
        command = [sys.executable, "-B", "-X", "utf8", sys.argv[0]]
        os.execve(sys.executable, command, {**variables, "SKILLGATE_PRELOAD": ""})
    if not os.read(gate, 1):
        os._exit(1)
    os.close(gate)
    with open(os.path.join(work, "arguments"), "rb") as file:
        arguments = [word.decode() for word in file.read().split(b"\0")[:-1]]
    os.remove(file.name)
    sys.argv += arguments
    getattr(sys, "orig_argv", []).extend(arguments)


def finish_start_up() -> None:
    """Takes the place of the last step of `site`, so that every path and hook is set before the modules load."""
    vars(site)["execsitecustomize"] = last_step
    del sys.modules[__name__]
    last_step()
    wait()


last_step = vars(site)["execsitecustomize"]
vars(site)["execsitecustomize"] = finish_start_up
