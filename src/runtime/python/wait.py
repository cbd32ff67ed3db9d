"""Holds an interpreter at the end of its start-up, until a call comes.

Python then runs the script itself, so the script behaves as it does after an ordinary start.
"""

import os
import site
import sys

# In an environment these two have longer names, which no package has.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import forking
    import shutdown
else:
    import _skillgate_forking as forking
    import _skillgate_shutdown as shutdown


class OwnModuleWanted(BaseException):
    """Not an `Exception`, so that no package takes it for an optional import that failed."""


class OwnModules:
    """The skill's own modules. As an import hook, it keeps them from running before the call that they belong to."""

    def __init__(self, folders: "list[str]") -> None:
        self.folders = folders

    def has(self, module: str) -> bool:
        name = module.partition(".")[0]
        # Any folder can be imported, even one without `__init__.py`.
        endings = (".py", ".pyc", ".so", os.sep)
        return any(os.path.exists(os.path.join(folder, name + end)) for folder in self.folders for end in endings)

    def find_spec(self, module: str, _path: object = None, _target: object = None) -> None:
        if "." not in module and self.has(module):
            raise OwnModuleWanted


def preload(modules: "list[str]", own: OwnModules, randomness: forking.RandomnessWatch) -> bool:
    """Returns whether all were imported, and left the search path as a fresh start would have it."""
    sys.path.insert(0, own.folders[0])
    path = sys.path[:]
    sys.meta_path.insert(0, own)
    try:
        # Watching takes an import of its own, and json has no use for randomness.
        if set(modules) - {"json"}:
            randomness.start()
        for name in modules:
            if not own.has(name):
                __import__(name)
    except BaseException:
        return False
    sys.meta_path.remove(own)
    return sys.path == path and sys.path.pop(0) == own.folders[0]


def wait() -> None:
    variables = dict(os.environ)
    release, modules = int(os.environ.pop("SKILLGATE_HELD")), os.environ.pop("SKILLGATE_PRELOAD").split()
    work = os.path.dirname(os.environ["CW_REQUEST"])
    own = OwnModules([os.path.dirname(sys.argv[0]), os.path.join(os.path.dirname(work), "skill")])
    randomness = forking.RandomnessWatch()
    is_loaded = preload(modules, own, randomness)
    randomness.stop()
    if not is_loaded:
        # Start again without the preloads. The script's own imports then go as they would after an ordinary start.
        command = [sys.executable, "-B", "-X", "utf8", sys.argv[0]]
        os.execve(sys.executable, command, {**variables, "SKILLGATE_PRELOAD": ""})
    packages = {shutdown.package_of(shutdown.file_of(module)) for module in list(sys.modules.values())} - {""}
    if forking.can_fork(packages, randomness, release):
        shutdown.freeze_template()
        forking.fork_for_each_run(release)
    else:
        os.write(release, b"W")
    if not os.read(release, 1):
        os._exit(1)
    os.close(release)
    with open(os.path.join(work, "arguments"), "rb") as file:
        folder, *arguments = [word.decode() for word in file.read().split(b"\0")[:-1]]
    os.remove(file.name)
    os.chdir(folder)
    sys.argv += arguments
    getattr(sys, "orig_argv", []).extend(arguments)


def finish_start_up() -> None:
    """Takes the place of the last step of `site`, so that every path and hook is set before the modules load."""
    vars(site)["execsitecustomize"] = last_step
    del sys.modules[__name__], sys.modules[forking.__name__], sys.modules[shutdown.__name__]
    last_step()
    wait()


last_step = vars(site)["execsitecustomize"]
vars(site)["execsitecustomize"] = finish_start_up
