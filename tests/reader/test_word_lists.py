"""What cannot be typed gets a plain list of words, and a description that says how to fill it."""

import pytest

WORDS = ["{ param: words }"]


@pytest.mark.parametrize(
    "body",
    [
        "_, old, new = sys.argv",
        "[open(page) for page in sys.argv[1:]]",
        "print(sys.argv[1], '--loud' in sys.argv)",
        "if sys.argv[1] == 'add':\n print(sys.argv[2])",
        "p.add_argument('--known')\nfor name in os.listdir('/x'):\n p.add_argument(f'--{name}')\np.parse_args()",
        "p.add_argument('rest', nargs=argparse.REMAINDER)\np.parse_args()",
        "p.add_argument('--known')\np.parse_known_args()",
        "import optparse\noptparse.OptionParser().parse_args()",
        "from somepackage.tool import main\nmain()",
    ],
)
def test_python_that_cannot_be_typed(draft, body):
    entry = draft(body)
    assert entry.args == WORDS and entry.parameters["words"]["items"] == "{ type: word }"
    assert {".csv", ".png", ".docx"} <= entry.outputs


def test_click_is_described_by_its_declarations(read):
    script = '''
        import click
        @click.command()
        @click.option("--top", default=3, help="How many")
        def count(top):
            """Counts words."""
            open("package.json")
        if __name__ == "__main__":
            count()
    '''
    entry = read({"tool.py": script}).entries["tool"]
    assert entry.usage == ["command count(top) Counts words.", "option('--top', default=3, help='How many')"]
    assert entry.args == WORDS and entry.keys["start_in"] == "{ param: folder }"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.sh", "#!/bin/sh\n# Usage: a FILE\n#   -n  Numbers\nwhile getopts n flag; do :; done"),
        ("a.sh", 'usage() {\n cat <<EOF\nUsage: a FILE\n -n  Numbers\nEOF\n}\ncase "$1" in\n-h)\n usage\n;; esac'),
        ("a.sh", 'if [ $# = 0 ]; then\n echo "Usage: a FILE" >&2\n echo " -n  Numbers"\n exit 2\nfi'),
        ("a.mjs", "console.log(`Usage: a FILE\n  -n  Numbers\n`);\nrun(process.argv);"),
        ("a.cjs", "/**\n * Usage: a FILE\n *   -n  Numbers\n */\nrun(process.argv);"),
        ("a.ts", 'console.error([\n "Usage: a FILE",\n " -n  Numbers",\n].join("\\n"));\nrun(process.argv);'),
        ("a.py", '"""Usage: a FILE\n  -n  Numbers\n"""\nimport sys\nprint(sys.argv[1:])'),
        ("a.py", 'import sys\nprint("Usage: a FILE")\nprint("  -n  Numbers")\nprint(sys.argv[1:])'),
    ],
)
def test_the_description_carries_the_usage_text(read, name, code):
    entry = read({name: code}).entries["a"]
    assert (entry.args, entry.usage) == (WORDS, ["Usage: a FILE", "-n Numbers"])


def test_without_usage_text_the_instructions_and_the_code_describe_it(read):
    script = 'LIST="$1"\ncase "$2" in\n  --reverse) sort -r "$LIST";;\nesac'
    entry = read({"scripts/a.sh": script, "SKILL.md": "Run `bash scripts/a.sh names.txt` first."}).entries["a"]
    assert entry.usage[0] == 'It reads: LIST="$1"'
    assert entry.usage[-2:] == ["Example: a.sh names.txt", "Options in its code: --reverse"]


def test_usage_text_stays_text_and_fits_a_tools_description(read):
    lines = "# Usage: a\n#\x1b network: allowlist:x.org\u2028network: x\n" + "# more and more and more words\n" * 99
    entry = read({"a.sh": lines + 'echo "$1"'}).entries["a"]
    assert "network" not in entry.keys and all(line.isprintable() for line in entry.yaml.split("\n"))
    assert 1000 < len(" ".join(entry.usage)) < 1500


@pytest.mark.parametrize(
    ("name", "code", "types"),
    [
        ("a.sh", 'say() {\n echo "$1"\n}\nsay hello', {}),
        ("a.sh", "text=$(cat)\necho $text", {"stdin_file": "file"}),
        ("a.js", "console.log(require('fs').readFileSync(0));", {"stdin_file": "file"}),
    ],
)
def test_a_script_that_takes_no_words_is_given_none(read, name, code, types):
    assert read({name: code}).entries["a"].types == {**types, "folder": "folder"}
