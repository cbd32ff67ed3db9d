"""Holds an interpreter at the end of its start-up, until a call comes.

Python then runs the script itself, so the script behaves as it does after an ordinary start.
"""

import os
import site
import sys


def import_json(folders: "list[str]") -> None:
    """Imports json ahead: most scripts need it, and it costs as much as starting Python.

    The import is undone if one of the skill's `folders` has a module with the name of one that it loaded.
    """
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
    release, modules = int(os.environ.pop("SKILLGATE_HELD")), os.environ.pop("SKILLGATE_PRELOAD").split()
    work, own_folder = os.path.dirname(os.environ["CW_REQUEST"]), os.path.dirname(sys.argv[0])
    import_json([own_folder, os.path.join(os.path.dirname(work), "skill")])
    if not preload(modules, own_folder):
        # Start again without the preloads. The script's own import then fails as it would after an ordinary start.
        command = [sys.executable, "-B", "-X", "utf8", sys.argv[0]]
        os.execve(sys.executable, command, {**variables, "SKILLGATE_PRELOAD": ""})
    if not os.read(release, 1):
        os._exit(1)
    os.close(release)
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
