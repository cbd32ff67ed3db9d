"""Shortens the shutdown of a fork, which would spend most of a small run on taking the template's modules apart.

Those modules can hold any object of the script's. So they are left alone only if no object can have work to do as it
is freed, such as a file to flush. Exit handlers, the exit code and the C library's own shutdown are never skipped.
"""

import _weakref
import atexit
import gc
import os
import sys

# Nothing shows whether a compiled object does work as it is freed. These modules have some that finish a database.
DATABASE_MODULES = {"_dbm", "_gdbm", "_sqlite3"}
# These packages have none that writes anything, and any other package with compiled code may.
HARMLESS_PACKAGES = {
    "PIL",
    "contourpy",
    "fontTools",
    "kiwisolver",
    "markupsafe",
    "matplotlib",
    "numpy",
    "pandas",
    "yaml",
}
PACKAGES_FOLDER = os.path.join(os.path.dirname(__file__), "")
STANDARD_FOLDER = os.path.join(os.path.dirname(os.__file__), "lib-dynload", "")

# The template's modules. The list holds itself too, so that nothing frees them once it is frozen.
inherited: "dict[str, object]" = {}
kept_for_ever: "list[object]" = [inherited]
kept_for_ever.append(kept_for_ever)
is_frozen = False


def file_of(module: object) -> str:
    # `vars` keeps a lazy module from loading what is asked of it.
    return str(vars(module).get("__file__")) if hasattr(module, "__dict__") else ""


def package_of(file: str) -> str:
    """Its name in the environment's folder, or nothing if the file is elsewhere."""
    inside = file[len(PACKAGES_FOLDER) :] if file.startswith(PACKAGES_FOLDER) else ""
    return inside.split(os.sep)[0].split(".")[0]


def may_hide_work(name: str) -> bool:
    file = file_of(sys.modules.get(name))
    is_harmless = not file.endswith(".so") or file.startswith(STANDARD_FOLDER) or package_of(file) in HARMLESS_PACKAGES
    return name in DATABASE_MODULES or not is_harmless


def freeze_template() -> None:
    """Without this the collector writes to every object, and each fork has to copy all their pages."""
    global is_frozen
    if not any(map(may_hide_work, list(sys.modules))):
        inherited.update(sys.modules)
    gc.freeze()
    is_frozen = True


def has_work_left(one: object) -> bool:
    if isinstance(one, _weakref.ReferenceType):
        # A callback from the template's modules, or from Python's weak collections, only tidies a cache.
        origin = getattr(one.__callback__, "__module__", None) or "builtins"
        return origin == "__main__" or not (origin in inherited or origin in ("weakref", "_weakrefset"))
    try:
        return not (type(one).__module__ == "_io" and getattr(one, "closed", False))
    except ValueError:
        # A wrapper that was detached from its file.
        return False


def can_be_short() -> bool:
    if not inherited or any(map(may_hide_work, sys.modules.keys() - inherited.keys())):
        return False
    made_by_the_run = gc.get_objects()
    kinds = set(map(type, made_by_the_run))
    suspects = {kind for kind in kinds if hasattr(kind, "__del__") or kind is _weakref.ReferenceType}
    return not any(has_work_left(one) for one in made_by_the_run if type(one) in suspects)


def shorten() -> None:
    if not is_frozen:
        return
    try:
        is_short = can_be_short()
    except Exception:
        # Looking at the script's objects can run its code.
        is_short = False
    if is_short:
        # Python takes apart the modules that it finds here.
        for name in inherited.keys() - {"__main__", "builtins", "sys"}:
            sys.modules.pop(name, None)
    else:
        inherited.clear()
        gc.unfreeze()


# The first to be registered is the last to run.
atexit.register(shorten)
