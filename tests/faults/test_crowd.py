"""Four servers and the command line share a home, while a person revokes, updates and approves."""

import json
import random
import re
import time
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from faults_processes import children, until, usage
from faults_world import MARKER, SEED, Server, part_content, part_name, read_tree, write_tree

CALLS, EARLY, SLOTS = 1000, 250, 2
SKILLS = ("steady", "moving")
DATA = MARKER.ljust(1024, b".") * 16
USERS = {"in.csv": DATA, "part00.txt": b"mine", "part00-7.txt": b"mine too", "main-3/part01.txt": b"and mine"}
# Pools of threads and of memory settle at their own pace. A leak in each call would pass these many times over.
SLACK = {"descriptors": 0, "threads": 3, "children": 0, "zombies": 0, "resident_kb": 2048}

Call = namedtuple("Call", "name skill files sent answered answer")
Trace = namedtuple("Trace", "version call times")


class Crowd:
    def __init__(self, world):
        self.world, self.chance = world, random.Random(SEED)
        write_tree(world.work, USERS)
        self.servers = [Server(world) for _ in range(4)]
        self.calls, self.latest, self.acts = [], {}, Counter()
        self.approved_at, self.installed = {}, {}
        # From the return of an act that stops `moving` to the start of the one that lets it run again.
        self.closures, self.revocations = [], []
        for skill in SKILLS:
            self.update(skill)

    def update(self, skill):
        self.installed[skill] = self.world.version(skill)
        self.world(*self.world.adding(self.installed[skill]))

    def approve(self, skill):
        self.approved_at.setdefault(self.installed[skill].label, time.monotonic())
        self.world(*self.world.approving(self.installed[skill]))

    def by_command(self, skill, **arguments):
        done = self.world.attempt(*self.world.running(skill, **arguments))
        failure = re.sub(r"\AWaiting for its turn.*\n", "", done.stderr)
        return json.loads(done.stdout) if done.returncode == 0 else failure

    def keep_calling(self, call, plan):
        for name, skill, files in plan:
            sent = self.latest[call] = time.monotonic()
            answer = call(skill, call=name, files=files, hold_ms=10, inputs=["in.csv"])
            self.calls.append(Call(name, skill, files, sent, time.monotonic(), answer))

    def keep_meddling(self, is_over):
        def let_everyone_call(times):
            """Afterwards no call is under way that was sent before."""
            for _ in range(times):
                since = time.monotonic()
                until(lambda since=since: is_over() or min(self.latest.values(), default=0) > since, lambda: "calls")

        acts = []
        while not is_over():
            let_everyone_call(3)
            acts = acts or self.chance.sample(["revoke", "revoke", "update", "update, never approved"], 4)
            act, approved = acts.pop(), self.installed["moving"]
            self.world("revoke", "moving") if act == "revoke" else self.update("moving")
            closed = time.monotonic()
            let_everyone_call(2)
            self.closures.append((closed, time.monotonic()))
            if act == "revoke":
                self.revocations.append(self.closures[-1])
            if act == "update, never approved":
                self.world("rollback", "moving")
                self.installed["moving"] = approved
            else:
                self.approve("moving")
            self.acts[act] += 1

    def make_calls(self, numbers):
        """Returns what each server holds afterwards, at rest: a revocation dismisses the waiting interpreters."""
        for skill in SKILLS:
            self.approve(skill)
        choose = random.Random(f"{SEED} {numbers}").choice
        plan = iter([(f"call{number}", choose([*SKILLS, "moving"]), choose([1, 1, 2])) for number in numbers])
        with ThreadPoolExecutor(5) as pool:
            ways = [self.by_command, *(server.call for server in self.servers)]
            callers = [pool.submit(self.keep_calling, call, plan) for call in ways]
            try:
                self.keep_meddling(lambda: any(caller.done() for caller in callers))
            finally:
                list(plan)
            for caller in callers:
                caller.result()
        for skill in SKILLS:
            self.world("revoke", skill)
        pids = [server.process.pid for server in self.servers]
        # A server at rest has one child, the launcher for its next run.
        until(
            lambda: all(len(children(pid)) == 1 for pid in pids) and not self.world.names("home/runs"),
            lambda: f"the servers to rest: {[usage(pid) for pid in pids]}",
        )
        return [least_usage(pid) for pid in pids]


def least_usage(pid):
    """An idle server still opens a file now and then, to look for changes."""
    samples = [usage(pid) for _ in range(10)]
    return {key: min(sample[key] for sample in samples) for key in SLACK}


def read_traces(world):
    """What each script that started said of itself, whether or not it was allowed to finish."""
    said = (json.loads(details)["stderr"].split() for details in read_tree(world.home / "output").values())
    return [Trace(words[0], words[1], list(map(float, words[2:]))) for words in said if words]


def check_approvals(crowd, traces):
    """Returns how many scripts were already being started when their approval went."""
    calls, overtaken = {call.name: call for call in crowd.calls}, 0
    assert len({trace.call for trace in traces}) == len(traces), "a call ran twice"
    for trace in traces:
        assert trace.version in crowd.approved_at and crowd.approved_at[trace.version] < trace.times[0], trace
    for closed, opened in crowd.closures:
        for call in crowd.calls:
            if call.skill == "moving" and closed < call.sent and call.answered < opened:
                assert isinstance(call.answer, str), call
        # A run begins with the last check of its approval, in its slot. Python's first line comes a moment later.
        late = [calls[one.call] for one in traces if closed < one.times[0] < opened]
        late = [call for call in late if call.skill == "moving"]
        assert len(late) <= SLOTS and all(call.sent < closed for call in late), late
        overtaken += len(late)
    return overtaken


def check_revocations_deliver_nothing(crowd, traces):
    ended = {trace.call: trace.times[-1] for trace in traces}
    for closed, opened in crowd.revocations:
        for call in crowd.calls:
            if call.skill == "moving" and closed < ended.get(call.name, 0) and call.answered < opened:
                assert isinstance(call.answer, str), call


def check_files(crowd, traces):
    versions = {version.label: version for version in crowd.world.versions.values()}
    ran, expected = {trace.call: trace.version for trace in traces}, dict(USERS)
    for call in crowd.calls:
        if isinstance(call.answer, str):
            assert call.skill == "moving" and call.answer.split(":")[0] in ("not_approved", "changed"), call
            continue
        assert call.answer["summary"] == ran[call.name] and len(call.answer["files"]) == call.files, call
        for number, name in enumerate(call.answer["files"]):
            assert name not in expected and (call.files == 1 or name.endswith(part_name(number))), call
            expected[name] = part_content(versions[ran[call.name]], call.name, number, DATA)
    found = read_tree(crowd.world.work)
    assert [name for name in {*found, *expected} if found.get(name) != expected.get(name)] == []


def most_at_once(traces):
    steps = [step for trace in traces if len(trace.times) == 2 for step in zip(trace.times, (1, -1))]
    return max(accumulate(change for _, change in sorted(steps)))


def test_a_crowd_on_one_home(world):
    crowd = Crowd(world)
    early, late = crowd.make_calls(range(EARLY)), crowd.make_calls(range(EARLY, CALLS))
    for server in crowd.servers:
        server.process.stdin.close()
    until(lambda: all(server.process.poll() == 0 for server in crowd.servers), lambda: "the servers to end")
    world.check_nothing_is_left()

    traces = read_traces(world)
    answers = Counter(call.answer.split(":")[0] if isinstance(call.answer, str) else "ok" for call in crowd.calls)
    print(f"\nanswers: {dict(answers)}\nacts: {dict(crowd.acts)}\nearly: {early}\nlate: {late}")
    print(f"scripts: {len(traces)}, of which {check_approvals(crowd, traces)} were starting when their approval went")
    check_revocations_deliver_nothing(crowd, traces)
    check_files(crowd, traces)
    assert most_at_once(traces) == SLOTS
    for before, after in zip(early, late):
        assert all(after[key] <= before[key] + slack for key, slack in SLACK.items()), (before, after)
    # The checks above mean something only if all of this happened.
    assert len(crowd.calls) == CALLS and answers["ok"] > CALLS / 3 and answers["not_approved"] and answers["changed"]
    assert len(crowd.acts) == 3
