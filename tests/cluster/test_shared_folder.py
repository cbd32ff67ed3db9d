"""Two replicas deliver results of the same names into one folder, at the same time."""

import asyncio
from pathlib import Path

CALLS_FOR_EACH_REPLICA = 30


def deliver_together(replicas, scripts):
    """Returns each call's mark and files, having checked that the folder gained just those files."""
    folder = replicas[0].files

    def contents():
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}

    async def call(client, script, mark):
        result = await client.call_tool(f"signed__{script}", {"mark": mark})
        assert not result.is_error, result.content
        return mark, result.structured_content["files"]

    async def converse():
        async with replicas[0].client() as first, replicas[1].client(mode="legacy") as second:
            calls = [
                call(client, scripts[(number + side) % len(scripts)], f"{scripts[0]} {side} {number}")
                for number in range(CALLS_FOR_EACH_REPLICA)
                for side, client in enumerate([first, second])
            ]
            return await asyncio.gather(*calls)

    before = contents()
    results = asyncio.run(converse())
    after = contents()
    assert before.items() <= after.items()
    assert sorted(name for _, files in results for name in files) == sorted(after.keys() - before.keys())
    assert not list(folder.glob(".*"))
    return [(mark, [folder / name for name in files]) for mark, files in results]


def test_single_files_are_numbered_and_the_users_own_is_kept(replicas):
    own = replicas[0].files / "result-7.txt"
    own.write_text("mine")
    for mark, [file] in deliver_together(replicas, ["one"]):
        assert file.read_text() == mark
    assert own.read_text() == "mine"


def test_the_files_of_one_run_stay_together(replicas):
    results = deliver_together(replicas, ["several", "overlapping", "folder"])
    assert sum(len(files) for _, files in results) == len(results) // 3 * (3 + 2 + 2)
    for mark, files in results:
        assert {file.read_text() for file in files} == {mark}
        assert len({file.parent for file in files}) == 1


def test_a_report_links_to_its_own_chart(replicas):
    for mark, [chart, report] in deliver_together(replicas, ["linked"]):
        assert chart.read_text() == mark
        assert Path(report.parent, report.read_text()) == chart
