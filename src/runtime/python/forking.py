"""Makes a waiting interpreter the template of many runs: each is a fork of it, and it never sees one.

A fork must behave as a new interpreter would. Where that is in doubt, the interpreter does one run itself.
"""

import _thread
import atexit
import gc
import os
import sys

# Compiled packages can hold threads and random state that Python cannot see. These hold none that a fork gets wrong.
KNOWN_TO_FORK = {"PIL", "contourpy", "fontTools", "kiwisolver", "lxml", "matplotlib", "numpy", "pandas", "yaml"}
# Descriptors are numbered from the lowest free one, so a file that an import left open is among these.
DESCRIPTORS_TO_TRY = 256
# The places at which numpy's Mersenne Twister stands until its first use.
UNUSED_PLACES = (623, 624)

# In a fork, the template's modules. The list also holds itself, so that nothing ever frees them.
inherited: "dict[str, object]" = {}
kept_for_ever: "list[object]" = [inherited]
kept_for_ever.append(kept_for_ever)


class RandomState:
    """Notices what the imports do with randomness, which every fork would then share."""

    def __init__(self) -> None:
        self.urandom = os.urandom
        self.draws = 0
        self.first_state: object = None

    def __enter__(self) -> "RandomState":
        return self

    def follow(self) -> None:
        random = __import__("random")
        self.first_state = random.getstate()
        vars(os)["urandom"] = vars(random)["_urandom"] = self.draw

    def draw(self, size: int) -> bytes:
        self.draws += 1
        return self.urandom(size)

    def __exit__(self, *_error: object) -> None:
        if self.first_state:
            vars(os)["urandom"] = vars(sys.modules["random"])["_urandom"] = self.urandom

    def can_be_renewed(self) -> bool:
        """Whether there are only the generators that `random` and numpy make for themselves, both untouched."""
        if not self.first_state:
            return True
        random, numpy = sys.modules["random"], sys.modules.get("numpy.random")
        kinds = {kind for kind in set(map(type, gc.get_objects())) if issubclass(kind, random.Random)}
        kinds.discard(random.SystemRandom)
        generators = [one for one in gc.get_objects() if type(one) in kinds]
        if len(generators) > 1 or random.getstate() != self.first_state:
            return False
        if not numpy:
            return self.draws == 0
        # Seeding it by hand drops the sequence from which it was first seeded.
        has_own_seed = getattr(numpy.mtrand._rand._bit_generator, "_seed_seq", None) is not None
        return self.draws == 1 and has_own_seed and numpy.get_state()[2] in UNUSED_PLACES

    def renew(self) -> None:
        """`random` does this by itself after a fork."""
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()


def can_fork(random_state: RandomState, release: int) -> bool:
    has_open_files = any(is_open(number) for number in range(3, DESCRIPTORS_TO_TRY) if number != release)
    is_alone = _thread._count() == 0 and not has_children()
    return is_alone and not has_open_files and compiled_packages() <= known_to_fork() and random_state.can_be_renewed()


def known_to_fork() -> "set[str]":
    # DuckDB 1 opens a database as it is imported, from which every fork would draw the same ids.
    is_duckdb_2 = getattr(sys.modules.get("duckdb"), "__version__", "").startswith("2.")
    return KNOWN_TO_FORK | ({"_duckdb"} if is_duckdb_2 else set())


def is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def compiled_packages() -> "set[str]":
    """Those of the environment, by their names in its folder. The standard library's are not there."""
    packages = os.path.join(os.path.dirname(__file__), "")
    # `vars` keeps a lazy module from loading what is asked of it.
    files = [str(vars(one).get("__file__")) for one in list(sys.modules.values()) if hasattr(one, "__dict__")]
    inside = [file[len(packages) :] for file in files if file.startswith(packages) and file.endswith(".so")]
    return {file.split(os.sep)[0].split(".")[0] for file in inside}


def fork_for_each_run(release: int, random_state: RandomState) -> None:
    """Returns only in a fork. The supervisor stops the template until that fork's run is over and cleared away."""
    inherited.update({name: one for name, one in sys.modules.items() if name not in ("__main__", "builtins", "sys")})
    # The collector would otherwise write to every object, and each fork would have to copy all their pages.
    gc.freeze()
    while middle := os.fork():
        os.waitpid(middle, 0)
        os.write(release, b"F")
        if not os.read(release, 1):
            os._exit(1)
    # As an orphan, the run becomes the supervisor's child, which then learns from the kernel how it ended.
    if os.fork():
        os._exit(0)
    os.setsid()
    # The streams are shared with earlier runs, and a program such as Node changes this on them.
    for stream in range(3):
        os.set_blocking(stream, True)
    random_state.renew()
    # The template's `__main__` is frozen, so the script's objects in it might never be finalised.
    main = type(sys)("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main


def shorten_shutdown() -> None:
    """Hides the template's modules from Python's shutdown, which would spend most of a run on taking them apart.

    They may hold an object of the script's that has work left, such as an open file. Then nothing is hidden.
    """
    if not inherited:
        return
    made_by_the_run = gc.get_objects()
    kinds = {kind for kind in set(map(type, made_by_the_run)) if hasattr(kind, "__del__")}
    if kinds and not all(is_closed_file(one) for one in made_by_the_run if type(one) in kinds):
        gc.unfreeze()
        inherited.clear()
    for name in inherited:
        sys.modules.pop(name, None)


def is_closed_file(one: object) -> bool:
    try:
        return type(one).__module__ == "_io" and getattr(one, "closed", False)
    except ValueError:
        # A wrapper that was detached from its file.
        return True


# The first to be registered is the last to run.
atexit.register(shorten_shutdown)
