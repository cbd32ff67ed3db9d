"""The current folder, home, programs and hosts that a script expects."""

import pytest

HEAD = "import os, shutil, subprocess, sys, zipfile\nfrom pathlib import Path\n"
# Each is a `start_in`, and the default of the `folder` parameter.
PROJECT = ("{ param: folder }", '"."')
ON_REQUEST = ("{ param: folder }", None)
FILES = ("files", None)
SKILL = ("skill", None)


@pytest.fixture
def entry(read):
    def entry(name: str, code: str):
        code = f"{HEAD}{code}\nprint()" if name.endswith(".py") else code
        return read({f"scripts/{name}": code, "references/words.txt": "", "README.md": ""}).entries["a"]

    return entry


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [
        ("a.py", "list(Path.cwd().rglob('*.md'))", PROJECT),
        ("a.py", "os.walk(sys.argv[1] if len(sys.argv) > 1 else '.')", PROJECT),
        ("a.py", "import glob; glob.glob('*.csv')", PROJECT),
        ("a.py", "for link in open(sys.argv[1]): (Path(sys.argv[1]).parent / link).exists()", PROJECT),
        ("a.py", "open(sys.argv[1]); open(Path(sys.argv[1]).parent / 'new.txt', 'w')", FILES),
        ("a.py", "open('README.md')", PROJECT),
        ("a.py", "subprocess.run(['git', 'log'])", PROJECT),
        ("a.py", "open('references/words.txt')", SKILL),
        ("a.py", "open(f'references/{sys.argv[1]}.txt')", SKILL),
        ("a.py", "open(Path(__file__).parent / 'words.txt')", FILES),
        ("a.py", "open('new.txt', 'w'); open('new.txt')", FILES),
        ("a.py", "if not os.path.exists('new.txt'): open(Path('new.txt'), 'w')", FILES),
        ("a.py", "zipfile.ZipFile(sys.argv[1]).read('word/document.xml')", FILES),
        ("a.py", "subprocess.run(['git', 'diff', '--no-index', 'a', 'b'])", FILES),
        ("a.py", "subprocess.run(['git', 'log'], cwd=sys.argv[1])", FILES),
        ("a.sh", "find . -name '*.md'", PROJECT),
        ("a.sh", 'ls "${1:-.}"', PROJECT),
        ("a.sh", "[ -f package.json ] && echo yes", PROJECT),
        ("a.sh", "wc -l references/words.txt", SKILL),
        ("a.sh", 'cd "$1"\ngit status', ON_REQUEST),
        ("a.sh", 'echo "Now run git status"', ON_REQUEST),
        ("a.js", "walk(process.argv[2] ?? process.cwd());", PROJECT),
        ("a.js", "run(path.resolve(process.cwd(), name));", ON_REQUEST),
        ("a.js", "const OUT = arg('out', 'site/data');\nshow(readJSON(join(OUT, 'a.json')));", PROJECT),
        ("a.js", "const OUT = i ? argv[i] : 'site';\nconst a = join(OUT, 'a');\nshow(readFileSync(a));", PROJECT),
        ("a.js", "const OUT = arg('out', 'site/data');\nwriteFileSync(join(OUT, 'a.json'), '');", ON_REQUEST),
        ("a.sh", 'DATA="${1:-site}"\ncat "$DATA/a.json"', PROJECT),
        ("a.sh", 'OUT="${1:-site}"\nmkdir -p "$OUT"\nls "$OUT/a.json"', ON_REQUEST),
        ("a.sh", 'DIR=$(cat)\ntest -f "$DIR/.claude-plugin/a.json"', PROJECT),
        ("a.sh", 'test -f "$1/.claude-plugin/a.json"', ON_REQUEST),
        ("a.sh", 'HINT="compare each one with references/words.txt"\ngrep a "$1"', ON_REQUEST),
        ("a.py", "print(sys.argv[1:])", ON_REQUEST),
    ],
)
def test_where_it_starts(entry, name, code, start):
    drafted = entry(name, code)
    assert (drafted.keys["start_in"], drafted.defaults.get("folder")) == start


@pytest.mark.parametrize(
    ("name", "code", "hidden"),
    [
        ("a.sh", "git log", '[".git"]'),
        ("a.py", "open(Path(sys.argv[1]) / '.github/ci.yml')", '[".github"]'),
        ("a.py", "[x for x in os.listdir(sys.argv[1]) if x not in ('.git', '.env')]", None),
        ("a.py", "open(Path(sys.argv[1]) / '.ssh/key')", None),
        ("a.js", "mkdirSync(join(root, '.notes', '.old'));", '[".notes", ".old"]'),
        ("a.js", "// Adds to .eslintignore\nappendFileSync(list.target, 'a');", '[".eslintignore"]'),
        ("a.js", "readFileSync(join(root, '.tool', '.env')); readFileSync('.npmrc'); readFileSync('.ssh/a');", None),
        ("a.js", "mkdirSync(join(os.homedir(), '.notes')); readFileSync(name + '.abc');", None),
        ("a.sh", 'mkdir -p "$1/.notes"\necho a >> .seen', '[".notes", ".seen"]'),
        ("a.sh", 'cat "$1/.env.prod" .netrc "$HOME/.notes" "$1/.aws/a" | cut -f 1 "$1.abc"', None),
    ],
)
def test_hidden_names_that_it_plainly_needs(entry, name, code, hidden):
    assert entry(name, code).keys.get("hidden") == hidden


@pytest.mark.parametrize(
    ("name", "code", "programs"),
    [
        ("a.py", "subprocess.run(['timeout', '9', 'soffice', sys.argv[1]])", "[soffice]"),
        ("a.py", "import pdf2image; pdf2image.convert_from_path('a')", "[pdftoppm]"),
        ("a.py", "if not shutil.which('qpdf'):\n sys.exit('no')\nos.system('qpdf a')", "[qpdf]"),
        ("a.py", "def f():\n if not shutil.which('qpdf'): return\n os.system('qpdf a')\nf()", None),
        ("a.py", "if os.getenv('A'): subprocess.run(['gcc'])", None),
        ("a.py", "try: subprocess.run(['rg'])\nexcept FileNotFoundError: pass", None),
        ("a.py", "def f():\n if sys.argv[1]: return 0\n subprocess.run(['rg'])\nf()", None),
        ("a.py", "subprocess.run(['cp']); subprocess.run(['python3']); subprocess.run([sys.executable])", None),
        ("a.sh", 'pdftotext "$1" - | jq .', "[jq, pdftotext]"),
        ("a.sh", "command -v jq >/dev/null || { echo no; exit 1; }\nif true; then\n  jq .\nfi", "[jq]"),
        ("a.sh", "if command -v magick; then\n  magick a\nelse\n  convert a\nfi", None),
        ("a.sh", 'echo "Install it; pandoc is needed"', None),
        ("a.js", "require('child_process').execSync('ffmpeg -i a');", "[ffmpeg]"),
    ],
)
def test_only_programs_that_it_cannot_do_without_are_required(entry, name, code, programs):
    assert entry(name, code).keys.get("programs") == programs


def test_an_office_program_is_found_in_the_skills_modules_and_gets_time(read):
    helper = "import subprocess\ndef convert(words): subprocess.run(['soffice'] + words)"
    keys = read({"a.py": "from office import convert\nconvert(['x'])", "office.py": helper}).entries["a"].keys
    assert (keys["programs"], keys["timeout_seconds"]) == ("[soffice]", "600")


def test_a_shell_script_needs_what_the_scripts_that_it_starts_need(read):
    files = {"a.sh": '"$(dirname "$0")/b.py"\nnode "$HERE/c.mjs"', "b.py": "import yaml\nprint()", "d.sh": "ls /"}
    entries = read({**files, "c.mjs": "import 'marked';\nconsole.log(1);"}).entries
    assert (entries["a"].needs_python, entries["a"].node) == (True, ">=20")
    assert entries["a"].keys["packages"] == "[marked, pyyaml]"
    assert (entries["d"].needs_python, entries["d"].node) == (False, None)


def test_a_script_that_an_older_node_would_leave_idle_asks_for_a_newer_one(entry):
    assert entry("a.mjs", "if (import.meta.main) run();").node == ">=22.18"


@pytest.mark.parametrize(
    ("name", "code", "state"),
    [
        ("a.py", "(Path.home() / 'notes.json').write_text('a')", "true"),
        ("a.py", "import sqlite3; sqlite3.connect(os.path.expanduser('~/notes.db'))", "true"),
        ("a.py", "(Path.home() / '.cache/a').write_text('a')", None),
        ("a.py", "(Path.home() / 'notes.json').read_text()", None),
        ("a.sh", 'STORE="$HOME/.notes"\necho "$1" >> "$STORE"', "true"),
        ("a.js", "fs.writeFileSync(path.join(os.homedir(), 'a'), process.argv[2]);", "true"),
    ],
)
def test_state(entry, name, code, state):
    assert entry(name, code).keys.get("state") == state


def test_a_script_that_reads_what_another_keeps_shares_its_state(read):
    notes = "from pathlib import Path\n(Path.home() / 'notes')"
    report = read({"add.py": notes + ".write_text('a')", "show.py": notes + ".read_text()"})
    show = report.entries["show"]
    assert show.keys["state"] == "true" and "home folder of its own" in show.yaml and "cannot see" not in show.yaml
    assert report.notes[0].startswith("add.py uses the home folder, so `state` is turned on")


def test_a_hook_that_exits_with_2_gives_a_verdict(read):
    files = {"hook.sh": "# PreToolUse\nevent=$(cat)\nexit 2", "set_up.sh": "# Adds a PreToolUse hook\nls\nexit 2"}
    entries = read(files).entries
    assert entries["hook"].keys["exit_messages"].startswith('{ 2: "The hook blocks')
    assert "exit_messages" not in entries["set_up"].keys


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (
            "a.py",
            "import requests  # https://blog.test\nDOCS_URL = 'https://docs.test'\nNS = {'a': 'https://ns.test'}\n"
            "print('https://shown.test')\nrequests.get(f'https://api.crm.test/{sys.argv[1]}', "
            "headers={'Referer': 'https://www.test', 'Key': os.environ['CRM_TOKEN']})",
        ),
        (
            "a.sh",
            '# https://blog.test\nAPI="https://api.crm.test"\necho "see https://shown.test"\n'
            'curl -H "Referer: https://www.test" \\\n -H "Key: $CRM_TOKEN" "$API/a"',
        ),
        (
            "a.mjs",
            "// https://blog.test\nconsole.log('https://shown.test');\n"
            "await fetch('https://api.crm.test/a', { headers: { key: process.env.CRM_TOKEN } });",
        ),
    ],
)
def test_only_hosts_that_are_called_are_offered_and_none_is_granted(entry, name, code):
    drafted = entry(name, code)
    assert drafted.network == [
        'network: "allowlist:api.crm.test"',
        "credentials: [{ env: CRM_TOKEN, host: api.crm.test }]",
    ]
    assert "network" not in drafted.keys and "credentials" not in drafted.keys


def test_a_key_that_is_optional_or_has_no_clear_host_is_only_named(read):
    script = """
        import os, requests
        key = os.getenv("CRM_KEY")  # optional
        requests.get("https://crm.test", auth=os.environ["OTHER_TOKEN"]), requests.get("https://bank.test")
        print()
    """
    report = read({"a.py": script})
    assert report.entries["a"].network == ['network: "allowlist:bank.test,crm.test"']
    assert report.notes == ["a.py reads CRM_KEY, OTHER_TOKEN from the environment, which a run does not set"]


def test_a_script_that_looks_for_what_a_sandbox_lacks_gets_a_caveat(read):
    scripts = {
        "above.sh": ("git status\nfind ../ -name .git", "above the folder"),
        "machine.sh": ("ps aux | grep java", "other processes"),
        "logs.py": ("import sys\nprint(open('/var/log/syslog').read(), sys.argv[1])", "other processes"),
        "fetch.py": ("import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]))", "reach a host"),
        "fonts.py": ("import os\nprint(os.listdir(os.path.expanduser('~/.fonts')))", None),
        "table.py": ("df = [1]\nprint(df)", None),
        "alias.py": ("import sys\nprint(sys.argv[1].startswith('~/'))", None),
        "locked.sh": ("npx prettier a.md", None),
        "calls.mjs": ("import { load } from './lib.mjs';\nload(process.argv);", "reach a host"),
        "offline.mjs": ("import { sum } from './lib.mjs';\nsum(process.argv);", None),
        "own.sh": ('git status\ncat "$(dirname "$0")/../SKILL.md"', None),
    }
    library = "export function sum(a) {\n  return a;\n}\nexport function load(url) {\n  return fetch(url);\n}\n"
    files = {f"scripts/{name}": code + "\n" for name, (code, _) in scripts.items()}
    entries = read({**files, "scripts/lib.mjs": library}).entries
    for name, (_, unseen) in scripts.items():
        yaml = entries[name.partition(".")[0]].yaml
        assert unseen in yaml if unseen else "caveats" not in yaml, yaml
