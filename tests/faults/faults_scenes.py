"""The operations that are killed. A scene is played many times on one home, so damage adds up.

`begin` sets the stage and starts the process. The kill comes between a cue and the end of the work. `check` follows
the next start, and returns a word for how things came out.
"""

import csv
import json
import shutil
import subprocess

from faults_processes import command_line, descendants, until
from faults_world import MARKER, Server, digest_of, part_content, part_name, read_tree, write_tree

# Longer than any deadline: only its supervisor can end such a script in time.
FOREVER_MS = 500_000


class Scene:
    def __init__(self, world):
        self.world, self.edits = world, []
        self.installed = world.install()

    def start(self, arguments):
        self.arguments, quiet = arguments, subprocess.DEVNULL
        self.process = self.world.start(arguments, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE)

    def cues(self):
        """Used in turn. A short, delicate step has its own, since chance alone would seldom hit it."""
        return [lambda: True]

    def is_over(self):
        return self.process.poll() is not None

    def is_moving_skills(self):
        return bool(set(self.world.names(self.world.home / "pending")) - {"draft"})

    def on_disk(self):
        files = read_tree(self.world.home / "skills/t")
        return digest_of(files) if files else None

    def edit_by_hand(self):
        note = self.world.unique("my own note ").encode()
        write_tree(self.world.home / "skills/t", {"references/mine.md": note, "references/0/0.md": note})
        self.edits.append(self.on_disk())

    def check_skill(self, listed, allowed):
        """The skill is one of `allowed`, and runs if and only if it is approved and ready."""
        world, digest = self.world, self.on_disk()
        assert digest in allowed
        assert [skill["digest"] for skill in listed] == ([digest] if digest else [])
        kept = {name: digest_of(read_tree(world.home / "versions" / name)) for name in world.names("home/versions")}
        assert all(name == found for name, found in kept.items()), "a kept version is not whole"
        assert set(self.edits) <= {digest, *kept}, "a hand edit is lost"
        record = world.home / "records/t.json"
        approvals = json.loads(record.read_text())["approvals"] if record.exists() else {}
        approved = {approval["digest"] for approval in approvals.values()}
        assert approved <= world.asked & set(kept)
        assert digest or not approved, "approvals outlived their skill"
        script = listed[0]["scripts"][0] if listed else {}
        assert (script.get("status") == "approved") == (digest in approved)
        assert script.get("environment") not in ("building", "failed")
        ran = world.attempt(*world.running())
        if digest in approved and script["environment"] == "ready":
            assert ran.returncode == 0, ran.stderr
            assert json.loads(ran.stdout)["summary"] == world.versions[digest].label
        else:
            assert ran.returncode == 1 and ran.stderr.split(":")[0] in ("not_approved", "changed", "not_ready")
        return script


class Replacement(Scene):
    """The skill goes from `before` to `after`. If the kill kept it from that, the same command does it."""

    def cues(self):
        return [lambda: True, self.is_moving_skills]

    def replace(self, arguments, after):
        self.before, self.after = self.on_disk(), after
        self.start(arguments)

    def check(self, listed):
        self.check_skill(listed, {self.before, self.after})
        if self.on_disk() == self.after:
            return "done"
        self.world(*self.arguments)
        assert self.on_disk() == self.after
        return "not done"


class AddNew(Replacement):
    """Into a home that does not exist yet."""

    def begin(self, _will_be_killed):
        shutil.rmtree(self.world.home)
        version = self.world.version()
        self.replace(self.world.adding(version), version.digest)


class AddUpdate(Replacement):
    def begin(self, _will_be_killed):
        self.edit_by_hand()
        version = self.world.version()
        self.replace(self.world.adding(version), version.digest)


class Batch(Scene):
    """The report claims nothing that is not so, and `--resume` then leaves each file with exactly one result."""

    def begin(self, will_be_killed):
        shutil.rmtree(self.world.work)
        self.call = self.world.unique("call")
        self.users = {f"in{number}.csv": MARKER + bytes([number]) for number in range(6)}
        write_tree(self.world.work, self.users)
        self.start([*self.world.running(call=self.call, files=2), "--each", "*.csv"])

    def cues(self):
        return [lambda: True, self.has_delivered]

    def has_delivered(self):
        return any(self.world.work.glob("main-results/*/*.txt"))

    def results_of(self, name):
        folders = self.world.work.glob(f"main-results*/{name.removesuffix('.csv')}")
        return [files for folder in folders if (files := read_tree(folder))]

    def check(self, listed):
        report = self.world.work / "main-results/skillgate-report.csv"
        rows = list(csv.DictReader(report.read_text("utf-8-sig").splitlines())) if report.exists() else []
        for row in rows:
            allowed = {"success": [1], "started": [0, 1], "not run": [0]}[row["outcome"]]
            assert len(self.results_of(row["file"])) in allowed, row
        rest = json.loads(self.world(*self.arguments, "--resume"))["metrics"]
        for name, data in self.users.items():
            assert (self.world.work / name).read_bytes() == data
            whole = {part_name(number): part_content(self.installed, self.call, number, data) for number in range(2)}
            assert self.results_of(name) == [whole], name
        return "some left" if rest["succeeded"] else "none left"


class Rollback(Replacement):
    def begin(self, _will_be_killed):
        self.edit_by_hand()
        self.replace(["rollback", "t"], self.installed.digest)


class Remove(Replacement):
    def begin(self, _will_be_killed):
        if not self.on_disk():
            self.world.install()
        self.edit_by_hand()
        self.replace(["remove", "t"], None)


class Approve(Scene):
    def cues(self):
        return [lambda: True, lambda: (self.world.home / "pending").exists(), self.is_logged]

    def is_logged(self):
        lines = (self.world.home / "log.jsonl").read_text().splitlines()
        return any('"approve"' in line and self.version.digest in line for line in lines)

    def begin(self, _will_be_killed):
        self.version = self.world.version()
        self.world(*self.world.adding(self.version))
        self.start(self.world.approving(self.version))

    def check(self, listed):
        status = self.check_skill(listed, {self.version.digest})["status"]
        assert status != "approved" or self.is_logged()
        return status


class Build(Scene):
    """In turn, the first build of a package that uv has not seen, and a rebuild over one that works."""

    version = None

    def cues(self):
        return [lambda: True, lambda: True, self.is_installing, self.is_installing]

    def is_installing(self):
        return any((self.world.home / "environments").glob("*/tmp"))

    def begin(self, _will_be_killed):
        self.is_first = self.version is None or not self.is_first
        if not self.is_first:
            return self.start(["rebuild", "t"])
        shutil.rmtree(self.world.home / "environments")
        self.version = self.world.version(package=self.world.publish_wheel())
        self.world(*self.world.adding(self.version))
        self.start(self.world.approving(self.version))

    def check(self, listed):
        state = self.check_skill(listed, {self.version.digest})["environment"]
        if state != "ready":
            self.world(*self.arguments)
            assert json.loads(self.world(*self.world.running()))["summary"] == self.version.label
        return state


class Run(Scene):
    """The script and its child would go on for minutes."""

    files, taken, input_kb, hold_ms = 1, (), 1024, FOREVER_MS

    def set_stage(self):
        shutil.rmtree(self.world.work)
        self.call, self.data = self.world.unique("call"), MARKER.ljust(1024, b".") * self.input_kb
        self.users = {"in.csv": self.data, **{name: f"my own {name}".encode() for name in self.taken}}
        write_tree(self.world.work, self.users)
        return {"call": self.call, "files": self.files, "inputs": ["in.csv"]}

    def cues(self):
        return [lambda: True, self.has_written]

    def has_written(self):
        return any((self.world.home / "runs").glob("*/work/out/*.txt"))

    def begin(self, will_be_killed):
        self.start(self.world.running(**self.set_stage(), hold_ms=self.hold_ms if will_be_killed else 0))

    def destination(self, number):
        return part_name(number)

    def check(self, listed):
        assert [skill["digest"] for skill in listed] == [self.installed.digest]
        assert [(one["status"], one["environment"]) for one in listed[0]["scripts"]] == [("approved", "ready")]
        found = read_tree(self.world.work)
        assert all(found.pop(name, None) == content for name, content in self.users.items()), "a user's file is hurt"
        if not found:
            assert set(self.world.names("work")) == {name.split("/")[0] for name in self.users}
            assert self.process.returncode != 0
            return "nothing delivered"
        assert sorted(found) == [self.destination(number) for number in range(self.files)]
        for number in range(self.files):
            is_whole = found[self.destination(number)] == part_content(self.installed, self.call, number, self.data)
            assert is_whole, self.destination(number)
        return "delivered"


class DeliverOne(Run):
    hold_ms = 0

    def cues(self):
        return [self.world.staging, self.world.staging, self.has_published]

    def has_published(self):
        return (self.world.work / self.destination(0)).exists()


class DeliverSeveral(DeliverOne):
    files, input_kb = 30, 4


class DeliverOneTaken(DeliverOne):
    taken = ("part00.txt", "part00-2.txt")

    def destination(self, _number):
        return "part00-3.txt"


class DeliverSeveralTaken(DeliverSeveral):
    taken = ("part17.txt", "main-2/part00.txt")

    def destination(self, number):
        return f"main-3/{part_name(number)}"


class Serve(Run):
    """A call to a server whose interpreter waits. Its work is over once the next one does."""

    files, input_kb = 3, 256

    def waiting(self):
        return {pid for pid in descendants(self.process.pid) if "scripts/main.py" in command_line(pid)}

    def cues(self):
        return [lambda: True]

    def begin(self, will_be_killed):
        arguments, self.server = self.set_stage(), Server(self.world)
        self.process = self.server.process
        assert self.server.call()["summary"] == self.installed.label
        until(self.waiting, lambda: "a waiting interpreter")
        self.first, self.runs = self.waiting(), len(self.world.names("home/logs"))
        holds = will_be_killed and self.world.count % 3 == 0
        self.server.send(**arguments, hold_ms=FOREVER_MS if holds else 0)

    def is_over(self):
        return len(self.world.names("home/logs")) > self.runs and bool(self.waiting() - self.first)


KEEPER = """
import json, os, pathlib
parts = [pathlib.Path.home() / f"part{number}" for number in range(15)]
(count,) = {int(part.read_text()) if part.exists() else 0 for part in parts}
for part in parts:
    part.write_text(str(count + 1))
pathlib.Path(os.environ["CW_OUTPUT_DIR"], f"{count + 1}.txt").touch()
print(json.dumps({"summary": "done"}))
"""


class KeepState(Scene):
    """Each run counts up in many files, fails if they differ, and delivers a file that is named after its count."""

    def __init__(self, world):
        self.world, self.count, version = world, 0, world.version()
        version.files["scripts/main.py"] = KEEPER.encode()
        version.files["skill-scripts.yaml"] += b"    state: true\n"
        world(*world.adding(version))
        world(*world.approving(version))

    def cues(self):
        return [lambda: True, self.has_written, self.has_written]

    def has_written(self):
        return any((self.world.home / "runs").glob("*/work/out/*.txt"))

    def begin(self, _will_be_killed):
        self.start(self.world.running())

    def check(self, _listed):
        # A number that was handed out twice would be delivered as 7-2.txt.
        (name,) = json.loads(self.world(*self.world.running()))["files"]
        earlier, self.count = self.count, int(name.removesuffix(".txt"))
        return {1: "old state", 2: "new state"}[self.count - earlier]
