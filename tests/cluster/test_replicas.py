"""The manifests' own commands, run as replicas with separate homes."""

import asyncio
import re

import pytest
from cluster_skills import MARKED, SCRIPTS, WRITE_ONE


def call(pod, tool, arguments, **options):
    async def converse():
        async with pod.client(**options) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(converse())


def script_tools(pod, **options):
    async def converse():
        async with pod.client(**options) as client:
            return {tool.name for tool in (await client.list_tools()).tools if "__" in tool.name}

    return asyncio.run(converse())


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_each_replica_offers_what_is_signed(replicas, mode):
    for pod in replicas:
        assert script_tools(pod, mode=mode) == {f"signed__{name}" for name in SCRIPTS}
        [name] = call(pod, "signed__one", {"mark": mode}, mode=mode).structured_content["files"]
        assert (pod.files / name).read_text() == mode


@pytest.mark.parametrize(
    ("skill", "word"),
    [
        ("unsigned", "not_approved"),
        ("tampered", "not_approved"),
        ("untrusted", "not_approved"),
        ("stateful", "refused"),
    ],
)
def test_any_other_skill_is_neither_run_nor_read(replicas, skill, word):
    for pod in replicas:
        refused = call(pod, f"{skill}__one", {"mark": "never"})
        assert refused.is_error and refused.content[0].text.startswith(f"{word}: "), refused
        assert "How to use" in str(call(pod, "read_skill", {"skill": "signed"}))
        assert "How to use" not in str(call(pod, "read_skill", {"skill": skill}))


def test_the_probes_need_no_token_and_the_tools_do(replicas):
    pod = replicas[0]
    for probe in ["readinessProbe", "livenessProbe"]:
        # A node sends the pod's address as the host.
        assert pod.get(pod.server[probe]["httpGet"]["path"], {"Host": "192.0.2.7:8080"}).status_code == 200
    assert pod.get("/mcp", {}).status_code == 401
    for host in ["skillgate.skillgate.svc:8080", "skillgate.skillgate.svc.cluster.local:8080"]:
        assert script_tools(pod, host=host)
    assert pod.get("/mcp", pod.headers("other.example.com")).status_code == 403


def test_a_session_is_known_to_one_replica_only(replicas):
    first, second = replicas
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opened = first.post({"id": 1, "method": "initialize", "params": hello}, {})
    session = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
    assert second.post({"method": "notifications/initialized"}, session).status_code == 404
    assert first.post({"method": "notifications/initialized"}, session).status_code == 202


def test_drafts_and_the_log_stay_with_one_replica(replicas):
    first, second = replicas
    assert not call(first, "draft_input", {"name": "note.txt", "text": "hello"}).is_error
    [delivered] = call(first, "signed__one", {"mark": "to be read"}).structured_content["files"]
    for tool, arguments in [
        ("signed__size", {"inputs": ["draft:note.txt"]}),
        ("ask_to_read", {"path": delivered, "reason": "To check it"}),
    ]:
        # The first gets as far as the question, which this client cannot show.
        assert call(first, tool, arguments).content[0].text.startswith("not_confirmed: ")
        assert call(second, tool, arguments).content[0].text.startswith("bad_input: ")


def test_a_replica_can_serve_agents(new_pod):
    pod = new_pod("agent")
    pod.server = {**pod.server, "args": [*pod.server["args"], "--agent", "--script=signed/one"]}
    pod.run_init()
    with pod.serving():
        assert script_tools(pod) == {"signed__one"}
        assert not call(pod, "signed__one", {"mark": "agent"}).is_error


def test_a_name_that_one_replica_masked_is_masked_by_the_others(replicas, new_pod):
    first, second = replicas
    (first.files / "staff.txt").write_text("Ingrid Okafor")
    [name] = call(first, "signed__payslip", {"inputs": ["staff.txt"]}).structured_content["files"]
    assert (first.files / "payslip Ingrid Okafor.txt").exists()
    assert re.fullmatch(r"payslip <<\w+>>\.txt", name)

    successor = new_pod("successor")
    successor.run_init()
    with successor.serving():
        for pod in [second, successor]:
            listing = str(call(pod, "list_files", {}))
            assert "Okafor" not in listing
            # The placeholder is the first replica's own, but the listing gives one that works here.
            assert call(pod, "signed__size", {"inputs": [name]}).is_error
            assert not call(pod, "signed__size", {"inputs": [re.search(r"payslip <<\w+>>\.txt", listing)[0]]}).is_error


def test_a_call_that_is_retried_on_another_replica_is_known_as_a_repeat(replicas):
    first, again = (call(pod, "signed__one", {"mark": "pay once"}).structured_content for pod in replicas)
    assert "This repeats run" not in str(first["warnings"])
    assert "This repeats run" in str(again["warnings"]) and f"That made {first['files'][0]}" in str(again["warnings"])


def test_starting_again_on_the_same_home_brings_updates_and_revocations(new_pod, repository, push):
    pod = new_pod("restarted")

    def result_after_restart():
        repository.commit()
        push()
        assert "Sandbox: Linux, with Landlock" in pod.run_init()
        with pod.serving():
            result = call(pod, "changing__one", {"mark": "first"})
            pod.process.terminate()
            assert pod.process.wait(pod.node.spec["terminationGracePeriodSeconds"]) == 0
        if result.is_error:
            return result.content[0].text.partition(":")[0]
        return (pod.files / result.structured_content["files"][0]).read_text()

    repository.write("changing", {"one": WRITE_ONE})
    repository.sign("changing")
    assert result_after_restart() == "first"
    repository.write("changing", {"one": (MARKED, '(out / "result.txt").write_text("second")')})
    assert result_after_restart() == "changed"
    repository.sign("changing")
    assert result_after_restart() == "second"
    repository.revoke("changing")
    assert result_after_restart() == "not_approved"


def test_a_replica_that_cannot_fetch_the_skills_does_not_start(new_pod):
    pod = new_pod("misled")
    (pod.volumes["config"] / "ref").write_text("no-such-branch")
    failed = pod.attempt_init()
    assert failed.returncode == 1 and "no-such-branch" in failed.stderr
