"""What the next start makes of a delivery whose process was killed just as its files began to appear."""

import json

from faults_processes import until
from faults_scenes import DeliverOneTaken, DeliverSeveral
from faults_world import read_tree

TRIES = 100


def kill_while_publishing(scene, is_caught):
    for _ in range(TRIES):
        scene.begin(True)
        until(lambda: scene.has_published() or scene.is_over(), lambda: "the first file", pause=0)
        with scene.process as process:
            process.kill()
        if is_caught():
            return
        scene.world("list")
    raise AssertionError(f"none of {TRIES} kills came in time")


def test_a_retry_names_the_file_that_was_delivered_and_not_the_users_own(world):
    scene = DeliverOneTaken(world)
    earlier = set()

    def is_unrecorded():
        new = {name for name in world.names("home/repeats") if name.endswith(".json")} - earlier
        world("list")
        earlier.update(world.names("home/repeats"))
        return not new

    kill_while_publishing(scene, is_unrecorded)
    assert scene.check(json.loads(world("list", "--json"))) == "delivered"
    (warning,) = [one for one in json.loads(world(*scene.arguments))["warnings"] if "repeats" in one]
    assert f"That made {scene.destination(0)};" in warning


def test_every_file_is_delivered_and_logged_if_a_name_is_taken_before_the_next_start(world):
    scene = DeliverSeveral(world)
    scene.files = 100
    # Files are moved in the order of their names.
    last = world.work / scene.destination(99)
    kill_while_publishing(scene, lambda: not last.exists())
    last.write_bytes(b"mine")
    world("list")
    world.check_nothing_is_left()
    assert last.read_bytes() == b"mine"
    delivered = {name for name in read_tree(world.work) if name not in ("in.csv", last.name)}
    runs = [entry["run"] for entry in json.loads(world("log", "--json")) if "run" in entry]
    assert len(delivered) == scene.files
    assert {file["name"] for file in runs[-1]["outputs"]} == delivered
