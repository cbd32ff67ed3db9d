import pytest
from faults_processes import Orphans
from faults_world import World


@pytest.fixture
def world(skillgate):
    with Orphans() as orphans:
        world = World(skillgate, orphans)
        yield world
        for process in world.started:
            with process:
                process.kill()
