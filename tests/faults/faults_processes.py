"""What Linux says about the processes that a test started."""

import ctypes
import os
import signal
import time
from pathlib import Path

DEADLINE = 60
PR_SET_CHILD_SUBREAPER = 36


def until(condition, what, pause=0.002):
    """The deadline only turns a hang into a failure. `what` is called for the message."""
    end = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < end, f"still waiting for {what()}"
        time.sleep(pause)


def read_proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def family():
    """For each process, its children and their states."""
    tree = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if fields := read_proc(pid, "stat").rpartition(")")[2].split():
            tree.setdefault(int(fields[1]), {})[int(pid)] = fields[0]
    return tree


def children(pid):
    return family().get(pid, {})


def descendants(pid):
    tree, found = family(), [pid]
    for parent in found:
        found.extend(tree.get(parent, {}))
    return found[1:]


def command_line(pid):
    return read_proc(pid, "cmdline").replace("\0", " ")


def usage(pid):
    status = dict(line.split(":", 1) for line in read_proc(pid, "status").splitlines())
    states = list(children(pid).values())
    return {
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(status["Threads"]),
        "children": len(states),
        "zombies": states.count("Z"),
        # Without the program's own pages, which come and go with the page cache and would hide a leak.
        "resident_kb": int(status["RssAnon"].split()[0]),
    }


class Orphans:
    """Whatever outlives a process of ours becomes our child, so none can hide and no stranger is counted."""

    def __enter__(self):
        self.earlier = set(children(os.getpid()))
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        return self

    def __exit__(self, *_):
        while left := self.alive():
            for pid in left:
                os.kill(pid, signal.SIGKILL)
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)

    def alive(self):
        """Only for when every process that the test itself started has been waited for."""
        while ours := set(children(os.getpid())) - self.earlier:
            if living := [pid for pid in ours if os.waitpid(pid, os.WNOHANG)[0] == 0]:
                return living
        return []

    def check_none_stays(self):
        until(lambda: not self.alive(), lambda: f"the end of {[command_line(pid) for pid in self.alive()]}")
