"""A team's git repository of skills, signed as docs/teams.md says."""

import json
import os
import subprocess

PRELUDE = """
import json, os, sys
from pathlib import Path
request = json.loads(Path(os.environ["CW_REQUEST"]).read_text())
mark, out = request["parameters"].get("mark"), Path(os.environ["CW_OUTPUT_DIR"])
"""
DONE = '\nprint(json.dumps({"summary": "Done."}))\n'
MARKED = {"parameters": {"properties": {"mark": {"type": "string"}}}, "outputs": {"extensions": [".txt"]}}
READS_A_FILE = {"inputs": {"extensions": [".txt"]}, "outputs": {"extensions": [".txt"]}}

# Each script's keys in the manifest, and its code. Every file holds its call's mark, so it can be traced to that call.
WRITE_ONE = (MARKED, '(out / "result.txt").write_text(mark)')
SCRIPTS = {
    "one": WRITE_ONE,
    "several": (MARKED, 'for name in "abc": (out / f"{name}.txt").write_text(mark)'),
    "overlapping": (MARKED, 'for name in "0c": (out / f"{name}.txt").write_text(mark)'),
    "folder": (MARKED, '(out / "pages").mkdir()\nfor name in "12": (out / f"pages/{name}.txt").write_text(mark)'),
    # Like a report that links to its chart. The path in it is corrected to the name that the file is about to get.
    "linked": (
        {**MARKED, "args": [{"param": "mark"}], "stdout": "log"},
        'Path("chart.txt").write_text(mark)\nPath("report.txt").write_text(os.path.abspath("chart.txt"))',
    ),
    "payslip": (READS_A_FILE, """(out / f"payslip {Path(request['inputs'][0]).read_text()}.txt").write_text("pay")"""),
    "size": (READS_A_FILE, """(out / "size.txt").write_text(str(os.path.getsize(request["inputs"][0])))"""),
}


class Repository:
    def __init__(self, root):
        self.root, self.folder = root, root / "skills"
        self.folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        for person in ["author", "reviewer", "stranger"]:
            self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / person)
        self.allowed_signers = f"reviewer {(root / 'reviewer.pub').read_text()}"
        # The stranger trusts their own key. The cluster does not.
        (root / "signers").write_text(f"{self.allowed_signers}stranger {(root / 'stranger.pub').read_text()}")
        (root / "home").mkdir()
        (root / "home/config.toml").write_text('approval = "two-party"\nreviewers = "../signers"\n')

    def run(self, *command):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.root)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def git(self, *arguments):
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments)

    def skillgate(self, *arguments):
        return self.run(os.environ["SKILLGATE_BIN"], "--home", self.root / "home", *arguments)

    def write(self, skill, scripts):
        folder = self.folder / skill
        folder.mkdir(exist_ok=True)
        (folder / "SKILL.md").write_text(f"---\nname: {skill}\ndescription: For tests\n---\nHow to use {skill}.\n")
        entries = []
        for name, (keys, code) in scripts.items():
            entries.append({"name": name, "description": "For tests", "entry": f"{name}.py", **keys})
            (folder / f"{name}.py").write_text(PRELUDE + code + DONE)
        (folder / "skill-scripts.yaml").write_text(json.dumps({"python": ">=3.9", "scripts": entries}))

    def sign(self, skill, reviewer="reviewer"):
        self.skillgate("add", skill)
        self.skillgate("sign", skill, "--key", self.root / "author")
        digest = json.loads(self.skillgate("show", skill, "--json"))["digest"]
        self.skillgate("approve", skill, "--no-confirm", "--digest", digest, "--key", self.root / reviewer)
        self.skillgate("export", skill, "--signed", "-o", skill)

    def revoke(self, skill):
        self.skillgate("revoke", skill, "--key", self.root / "reviewer")
        self.skillgate("export", skill, "--signed", "-o", skill)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message=Change the skills")


def team_repository(root):
    """`signed` is the only skill in it that may be served."""
    repository = Repository(root)
    repository.write("signed", SCRIPTS)
    for skill in ["unsigned", "tampered", "untrusted"]:
        repository.write(skill, {"one": WRITE_ONE})
    repository.write("stateful", {"one": ({**MARKED, "state": True}, WRITE_ONE[1])})
    for skill in ["signed", "tampered", "stateful"]:
        repository.sign(skill)
    repository.sign("untrusted", reviewer="stranger")
    with open(repository.folder / "tampered/one.py", "a") as script:
        script.write("# Added after the review.\n")
    repository.commit()
    return repository
