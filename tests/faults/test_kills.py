"""SIGKILL at random points of each operation. FAULT_ROUNDS=1000 is the long mode, and FAULT_SEED changes the seed.

The seed fixes the fractions of the work at which the kills come. What the process is doing then is up to the scheduler.
"""

import json
import math
import os
import random
import signal
import time
from collections import Counter

import faults_scenes as scenes
import pytest
from faults_processes import until
from faults_world import SEED

ROUNDS = int(os.environ.get("FAULT_ROUNDS", "100"))
PERCENT = {
    scenes.AddNew: 8,
    scenes.AddUpdate: 12,
    scenes.Approve: 10,
    scenes.Build: 8,
    scenes.Run: 8,
    scenes.DeliverOne: 6,
    scenes.DeliverSeveral: 9,
    scenes.DeliverOneTaken: 6,
    scenes.DeliverSeveralTaken: 6,
    scenes.Batch: 8,
    scenes.Rollback: 10,
    scenes.Remove: 8,
    scenes.Serve: 9,
    scenes.KeepState: 12,
}


def play(scene, cue, delay):
    """Kills `delay` seconds after the cue, or at the end of the work. Returns the seconds since the cue."""
    scene.begin(delay != math.inf)
    until(lambda: cue() or scene.is_over(), lambda: "the cue", pause=0)
    cued = time.monotonic()
    until(lambda: time.monotonic() - cued >= delay or scene.is_over(), lambda: "the end of the work", pause=0.0002)
    seconds = time.monotonic() - cued
    with scene.process as process:
        process.kill()
        assert process.wait() in (0, -signal.SIGKILL), process.stderr and process.stderr.read()
    return seconds


def start_again(scene):
    """Comes at once, while the orphans may still be dying. Returns what the kill had left, and how it came out."""
    world = scene.world
    left = {"pending": (world.home / "pending").exists(), "run": world.names("home/runs"), "staging": world.staging()}
    done = world.attempt("list", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    world.check_nothing_is_left()
    return [*(f"left {name}" for name in left if left[name]), scene.check(json.loads(done.stdout))]


@pytest.mark.parametrize("kind", PERCENT, ids=lambda kind: kind.__name__)
def test_a_kill_leaves_everything_whole(world, kind):
    scene, chance = kind(world), random.Random(f"{SEED} {kind.__name__}")
    wanted, cues, counts = math.ceil(ROUNDS * PERCENT[kind] / 100), scene.cues(), Counter()
    # For each cue, the time from it to the end of the work. A kill that comes too late measures it anew.
    durations = {}
    for cue in dict.fromkeys(cues):
        durations[cue] = play(scene, cue, math.inf)
        start_again(scene)
    while counts["hit"] < wanted:
        assert counts["missed"] <= 2 * wanted + 5, f"too few kills hit a live process: {counts}"
        cue, fraction = cues[(counts["hit"] + counts["missed"]) % len(cues)], chance.random()
        where = f"FAULT_SEED={SEED}, {cue.__name__} + {fraction:.2f} of {durations[cue] * 1000:.1f} ms, after {counts}"
        try:
            seconds = play(scene, cue, fraction * durations[cue])
            outcome = start_again(scene)
        except AssertionError as error:
            raise AssertionError(f"{where}: {error}") from error
        if scene.process.returncode == 0:
            durations[cue] = seconds
        counts.update(["missed"] if scene.process.returncode == 0 else ["hit", *outcome])
    print(f"\n{kind.__name__}: {dict(counts)}")
