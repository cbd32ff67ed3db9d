"""Times what public skills need: Node, state, a project as the current folder, and LibreOffice."""

import os

from bench_home import PROGRAM, ROOT, Home
from timing import bare, calling, in_a_row, race

NODE = ROOT / "target/tools/node/bin"
DONE = 'console.log(JSON.stringify({ summary: "done" }));\n'


def node(home: Home) -> None:
    os.environ["PATH"] = f"{NODE}:{os.environ['PATH']}"
    for entry, code in [("main.mjs", DONE), ("main.ts", "const count: number = 1;\n" + DONE)]:
        name = entry.replace("main.", "in-")
        manifest = f'node: ">=20"\nscripts:\n  - {{ name: main, description: Runs, entry: {entry} }}\n'
        script = home.install(name, files={"skill-scripts.yaml": manifest, entry: code}).with_name(entry)
        client = home.serve()
        runners = {
            f"{entry}, bare": bare(NODE / "node", script),
            "skillgate, repeat call": calling(client, f"{name.replace('-', '_')}__main"),
            "skillgate run": bare(PROGRAM, "--home", home.root / "home", "run", f"{name}/main", "--workdir", home.work),
        }
        race(20, 0.3, runners)
        race(5, 0.3, {f"{label}, back to back": in_a_row(20, runner) for label, runner in list(runners.items())[:2]})
        client.close()


def state(home: Home) -> None:
    code = "import os\nfor n in range({}): open(os.path.expanduser(f'~/{{n}}'), 'a').close()\nprint('done')"
    keys = "args: [], stdout: summary, state: true"
    script = home.install("one", code.format(1), keys)
    home.install("many", code.format(1000), keys)
    client = home.serve()
    runners = {
        "one file in HOME, bare": bare("env", f"HOME={home.root}", home.bare_python(), script),
        "skillgate, state of one file": calling(client, "one__main"),
        "skillgate, state of 1,000 files": calling(client, "many__main"),
    }
    race(15, 0.1, runners)
    client.close()


def project(home: Home) -> None:
    code = "import pathlib\nsum(len(file.read_bytes()) for file in pathlib.Path().rglob('*.md'))\nprint('done')"
    keys = "args: [], stdout: summary, start_in: { param: at }, parameters: { properties: { at: { type: folder } } }"
    script = home.install("walker", code, keys)
    client = home.serve()
    for count in (10, 2000):
        folder = home.work / str(count)
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.md").write_text("text " * 400)
        runners = {
            f"reading {count} files, bare": bare("env", "-C", folder, home.bare_python(), script),
            "skillgate, repeat call": calling(client, "walker__main", at=folder.name),
        }
        race(11, 0.3, runners)
    client.close()


def office(home: Home) -> None:
    code = "import subprocess\nsubprocess.run(['soffice', '--headless', '--convert-to', 'pdf', 'a.txt'])\nprint('done')"
    keys = "args: [{ param: text }], stdout: summary, start_in: files, outputs: { extensions: [.pdf] }, "
    script = home.install("office", code, keys + "parameters: { properties: { text: { type: file } } }")
    (home.work / "a.txt").write_text("text")
    client, python = home.serve(), home.bare_python()
    runners = {
        "LibreOffice with its profile made, bare": bare("env", "-C", home.work, f"HOME={home.root}", python, script),
        "skillgate, repeat call": calling(client, "office__main", text="a.txt"),
    }
    race(7, 0.3, runners)
    client.close()
