"""Makes a waiting interpreter the template of many runs: each is a fork of it, and it never sees one.

A fork must behave as a new interpreter would. Where that is in doubt, the interpreter does one run itself.
"""

import _thread
import gc
import os
import sys

# An import can draw a random number, note its process id or start a thread in ways that nothing here would see. These
# packages were traced as they were imported, and do none of that. They are named as in the environment's folder.
KNOWN_PACKAGES = {
    *("numpy", "pandas", "dateutil", "pytz", "tzdata", "six", "packaging", "typing_extensions"),
    *("matplotlib", "mpl_toolkits", "contourpy", "cycler", "fontTools", "kiwisolver", "pyparsing", "PIL"),
    *("openpyxl", "et_xmlfile", "xlsxwriter", "docx", "pptx", "pypdf", "reportlab", "tabulate"),
    *("lxml", "defusedxml", "bs4", "soupsieve", "charset_normalizer", "jinja2", "markupsafe", "markdown", "yaml"),
    "_virtualenv",
}
# Descriptors are numbered from the lowest free one, so a file that an import left open is among these.
DESCRIPTORS_TO_TRY = 256
# The places at which numpy's Mersenne Twister stands until its first use.
UNUSED_PLACES = (623, 624)


class RandomnessWatch:
    """Notices what the imports do with randomness, in case a later version of a known package begins to use it."""

    def __init__(self) -> None:
        self.urandom = os.urandom
        self.draws = 0
        self.first_state: object = None

    def start(self) -> None:
        random = __import__("random")
        self.first_state = random.getstate()
        vars(os)["urandom"] = vars(random)["_urandom"] = self.draw

    def draw(self, size: int) -> bytes:
        self.draws += 1
        return self.urandom(size)

    def stop(self) -> None:
        if self.first_state:
            vars(os)["urandom"] = vars(sys.modules["random"])["_urandom"] = self.urandom

    def saw_nothing(self) -> bool:
        """Whether there are only the generators that `random` and numpy make for themselves, both untouched."""
        if not self.first_state:
            return True
        random, numpy, objects = sys.modules["random"], sys.modules.get("numpy.random"), gc.get_objects()
        kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, random.Random)} - {random.SystemRandom}
        if sum(type(one) in kinds for one in objects) > 1 or random.getstate() != self.first_state:
            return False
        if not numpy:
            return self.draws == 0
        # Seeding it by hand drops the sequence from which it was first seeded.
        has_own_seed = getattr(numpy.mtrand._rand._bit_generator, "_seed_seq", None) is not None
        return self.draws == 1 and has_own_seed and numpy.get_state()[2] in UNUSED_PLACES


def can_fork(packages: "set[str]", randomness: RandomnessWatch, release: int) -> bool:
    """`packages` are those of the environment that are loaded."""
    # DuckDB 1 opens a database as it is imported, from which every fork would draw the same ids.
    is_duckdb_2 = getattr(sys.modules.get("duckdb"), "__version__", "").startswith("2.")
    are_known = packages <= KNOWN_PACKAGES | ({"duckdb", "_duckdb"} if is_duckdb_2 else set())
    has_open_files = any(is_open(number) for number in range(3, DESCRIPTORS_TO_TRY) if number != release)
    is_alone = _thread._count() == 0 and not has_children()
    return are_known and is_alone and not has_open_files and randomness.saw_nothing()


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


def fork_for_each_run(release: int) -> None:
    """Returns only in a fork. The supervisor stops the template until that fork's run is over and cleared away."""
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
    # `random` seeds itself again after a fork, and numpy does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
