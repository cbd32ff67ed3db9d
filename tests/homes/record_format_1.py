"""Records a home of format 1, as `format-1.json`, for `tests/it/released_homes.rs`.

Usage: python3 tests/homes/record_format_1.py PROGRAM, with uv on PATH.

PROGRAM must be built from commit 115c2a9, which released the format. The recording is kept as it is from then on.
What depends on the machine becomes a placeholder in braces, and bytecode is left out.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

MANIFEST = """\
python: ">=3.9"
scripts:
  - name: total
    description: Adds up the numbers in a file
    entry: total.py
    inputs: {}
    outputs: { extensions: [.txt] }
  - { name: withdrawn, description: Its approval is revoked, entry: total.py }
"""
SCRIPT = """\
import json, os, adder
request = json.load(open(os.environ["CW_REQUEST"]))
total = adder.add(open(request["inputs"][0]).read().split())
open(os.path.join(os.environ["CW_OUTPUT_DIR"], "total.txt"), "w").write(str(total))
print(json.dumps({"summary": f"total {total}"}))
"""
SHELL_MANIFEST = "scripts: [{ name: greet, description: Greets, entry: greet.sh, args: [], stdout: summary }]\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def publish_wheel(index):
    """Returns the wheel's line for a lock file."""
    wheel = index / "adder/adder-1.0-py3-none-any.whl"
    wheel.parent.mkdir(parents=True)
    with zipfile.ZipFile(wheel, "w") as members:
        members.writestr("adder.py", "def add(numbers): return sum(map(int, numbers))\n")
        members.writestr("adder-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: adder\nVersion: 1.0\n")
        members.writestr("adder-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        members.writestr("adder-1.0.dist-info/RECORD", "")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    write(wheel.with_name("index.html"), f'<a href="{wheel.name}#sha256={digest}">{wheel.name}</a>')
    return f"adder==1.0 --hash=sha256:{digest}\n"


def use(program, root):
    """Does what a user of the released version would have done."""
    variables = {**os.environ, "SKILLGATE_HOME": str(root / "home"), "UV_DEFAULT_INDEX": str(root / "index")}

    def skillgate(*arguments):
        return subprocess.run([program, *arguments], cwd=root, env=variables, check=True, stdout=subprocess.PIPE).stdout

    def add(name, files):
        files["SKILL.md"] = f"---\nname: {name}\ndescription: A skill in a released home\n---\nUse it.\n"
        for path, text in files.items():
            write(root / "sources" / name / path, text)
        skillgate("add", f"sources/{name}")

    def approve(name, *more):
        skillgate("approve", name, "--digest", json.loads(skillgate("show", name, "--json"))["digest"], *more)

    for key in ["author", "reviewer"]:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", root / key], check=True)
    write(root / "work/numbers.txt", "40 2")

    add("sums", {"skill-scripts.yaml": MANIFEST, "total.py": SCRIPT, "requirements.txt": publish_wheel(root / "index")})
    approve("sums", "--no-confirm")
    skillgate("revoke", "sums", "withdrawn")
    skillgate("run", "sums/total", "--workdir", "work", "-i", "numbers.txt")

    write(root / "home/reviewers", "reviewer " + (root / "reviewer.pub").read_text())
    write(root / "home/config.toml", 'reviewers = "reviewers"\n')
    for word in ["revoked", "signed"]:
        add("signed", {"skill-scripts.yaml": SHELL_MANIFEST, "greet.sh": f"echo {word}\n"})
        skillgate("sign", "signed", "--key", "author")
        approve("signed", "--key", "reviewer")
        if word == "revoked":
            skillgate("revoke", "signed", "--key", "reviewer")

    add("updated", {"skill-scripts.yaml": SHELL_MANIFEST, "greet.sh": "echo approved\n"})
    approve("updated")
    write(root / "home/skills/updated/notes.md", "the only copy of these notes")
    write(root / "elsewhere/updated/skill-scripts.yaml", SHELL_MANIFEST)
    write(root / "elsewhere/updated/greet.sh", "echo awaits review\n")
    write(root / "elsewhere/updated/SKILL.md", (root / "sources/updated/SKILL.md").read_text())
    skillgate("add", "elsewhere/updated")
    skillgate("try", "elsewhere/updated", "greet", "--workdir", "work")


def recording(root):
    home = root / "home"
    [state_file] = (home / "environments").glob("*.json")
    state = json.loads(state_file.read_text())
    python = state["ready"]
    replacements = {
        str(root): "{ROOT}",
        python["executable"]: "{PYTHON}",
        f"home = {Path(python['executable']).parent}": "home = {PYTHON_FOLDER}",
        "version = {}.{}.{}".format(*python["version"]): "version = {VERSION}",
        python["site_packages"]: "{SITE_PACKAGES}",
        "bin/python{}.{}".format(*python["version"]): "bin/python{SHORT_VERSION}",
    }
    python.update(version="{VERSION_AS_JSON}", libraries="{LIBRARIES_AS_JSON}")
    state_file.write_text(json.dumps(state, indent=2))

    def portable(text):
        for real, placeholder in replacements.items():
            text = text.replace(real, placeholder)
        return text

    files, links = {}, {}
    for path in sorted([*home.rglob("*"), *(root / "work").iterdir()]):
        name = portable(str(path.relative_to(root)))
        if path.is_symlink():
            links[name] = portable(os.readlink(path))
        elif path.is_file() and "__pycache__" not in path.parts and not path.is_relative_to(home / "cache"):
            files[name] = portable(path.read_text())
    return {"files": files, "links": links}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        use(Path(sys.argv[1]).resolve(), root)
        Path(__file__).with_name("format-1.json").write_text(json.dumps(recording(root), indent=1) + "\n")
