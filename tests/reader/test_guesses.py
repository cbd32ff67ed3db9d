"""Which arguments are files, folders and outputs, and what may be delivered."""

import re

import pytest


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("open(x, 'rb')", "file"),
        ("Path(x).expanduser().open('w')", "output"),
        ("import pandas; pandas.read_csv(x)", "file"),
        ("frame.to_csv(x)", "output"),
        ("[page.read_text() for page in Path(x).glob('*.md')]", "folder"),
        ("open(os.path.join(x, 'index.json'))", "folder"),
        ("os.makedirs(x)", "word"),
        ("open(f'{x}/a.csv', 'w')", "word"),
        ("open(x, 'w'); open(x)", "word"),
        ("open(x); open(x, 'w')", "word"),
        ("open(Path(x, 'new.xml'), 'w'); open(Path(x, 'old.xml'))", "folder"),
        ("class Book:\n def __init__(s, at): s.at = at\n def load(s): open(s.at)\nBook(x).load()", "file"),
        ("settings = {'where': x}\nopen(settings['where'], 'a')", "word"),
        ("print(open(x).read() if os.path.isfile(x) else x)", "word"),
        ("print('made up' if x == 'sample' else open(x).read())", "word"),
        ("os.listdir(x) if os.path.isdir(x) else open(x)", "word"),
        ("import subprocess; subprocess.run(['pandoc', x])", "word"),
        ("import somelibrary; somelibrary.process(x)", "word"),
        ("assert not os.path.exists(x); Path('new').rename(x); os.listdir(x); os.mkdir(x)", "word"),
        ("open('log.txt', 'w').write(x)", "string"),
        ("open(f'report-{x}.txt', 'w')", "string"),
        ("open(Path(__file__).parent / x)", "string"),
        ("import json; json.loads(x)", "string"),
    ],
)
def test_use_decides(draft, use, expected):
    assert draft(f"p.add_argument('thing')\nx = p.parse_args().thing\n{use}").types == {"thing": expected}


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("'--data', help='Path to the measurements'", "word"),
        ("'--cache-dir'", "word"),
        ("'--out'", "word"),
        ("'--log', type=argparse.FileType('w')", "output"),
        ("'--base', type=Path, default='.'", "word"),
        ("'--output-format', help='Format of the output file'", "string"),
        ("'--output', choices=['json', 'text']", "string"),
        ("'--output', default='text', help='Output format: text or json'", "string"),
        ("'--path', help='Path inside the archive'", "word"),
        ("'--author', help='Who wrote it'", "string"),
        ("'--destination'", "word"),
        ("'--source', help='Where the quote is from'", "word"),
    ],
)
def test_wording_decides_when_no_use_is_seen(draft, declaration, expected):
    assert list(draft(f"p.add_argument({declaration})\np.parse_args()").types.values()) == [expected]


def test_an_output_that_falls_back_on_the_input(draft):
    entry = draft("""
        p.add_argument("book")
        p.add_argument("--to", help="Where to save it, such as new.bib")
        args = p.parse_args()
        text = open(args.book).read()
        open(args.to or args.book, "w").write(text)
    """)
    assert entry.types == {"book": "word", "to": "word"}
    assert {".bib", ".txt"} <= entry.outputs


def test_a_script_that_makes_folders_may_deliver_them_whole(draft):
    entry = draft("p.add_argument('target')\nto = p.parse_args().target\nos.mkdir(to)\nopen(f'{to}/a.xyzzy', 'w')")
    assert "whole_folders: true" in entry.yaml and ".xyzzy" in entry.outputs


def test_input_extensions_come_only_from_readers_of_one_format(draft):
    entry = draft("""
        import json, pypdf
        p.add_argument("form")
        p.add_argument("values", help="A .json file")
        args = p.parse_args()
        pypdf.PdfReader(args.form), json.load(open(args.values))
    """)
    assert entry.parameters["form"]["extensions"] == '[".pdf"]'
    assert "extensions" not in entry.parameters["values"] and not entry.outputs


def test_only_a_checker_gets_a_verdict(read):
    script = "import sys\nproblems = open(sys.argv[1]).read()\nsys.exit(1 if problems else 0)"
    entries = read({"check_list.py": script, "send_list.py": script}).entries
    assert "exit_messages: { 1:" in entries["check_list"].yaml
    assert "exit_messages" not in entries["send_list"].yaml


@pytest.mark.parametrize(
    ("name", "code", "codes"),
    [
        ("triage.py", "import sys\nif severity == 'critical':\n sys.exit(2)\nprint()", "2"),
        (
            "scan.py",
            "import sys\ndef rank():\n if high: return 3\ndef main():\n if errors: return 1\nexit(main())",
            "1",
        ),
        ("lint.sh", 'if [ -z "$1" ]; then\n exit 2\nfi\nif [ "$FAILED" -gt 0 ]; then\n exit 1\nfi', "1"),
        ("copy.sh", 'if [ "$FAILED" -gt 0 ]; then\n exit 1\nfi', ""),
        ("validate.js", "const problems = check(process.argv[2]);\nprocess.exit(problems.length ? 1 : 0);", "1"),
    ],
)
def test_verdicts_in_each_language(read, name, code, codes):
    (entry,) = read({name: code}).entries.values()
    assert "".join(re.findall(r'(\d): "The check', entry.yaml)) == codes


@pytest.mark.parametrize(
    ("declaration", "use", "kind", "default"),
    [
        ("default='.'", "os.walk(x)", "folder", '"."'),
        ("type=Path, default=Path.cwd()", "x.rglob('*')", "folder", '"."'),
        ("default='rates.json'", "open(x)", "word", "rates.json"),
        ("default='~/Desktop/rates.json'", "open(x, 'w')", "output", "rates.json"),
        ("default='.'", "open(f'{x}/rates.json', 'w')", "word", None),
    ],
)
def test_a_path_that_is_left_out_brings_what_the_script_would_read(draft, declaration, use, kind, default):
    entry = draft(f"p.add_argument('--at', {declaration})\nx = p.parse_args().at\n{use}")
    assert (entry.types["at"], entry.defaults.get("at"), entry.keys["start_in"]) == (kind, default, "files")


def test_formats_named_in_words_may_be_delivered(draft):
    entry = draft("""
        p.add_argument("--format", help="Output format (ris, json)")
        p.add_argument("--output")
        args = p.parse_args()
        print("A BibTeX file is the default, and a patch is on its way")
        open(args.output, "w")
    """)
    assert {".bib", ".ris", ".json"} <= entry.outputs and ".patch" not in entry.outputs


def test_an_output_may_end_as_its_default_or_help_text_does(draft):
    entry = draft("""
        p.add_argument("--output", default="job.sbatch", help="Where to write, e.g. run.sh or a .zsh file.")
        p.add_argument("--config", default="site.conf", help="Settings file")
        args = p.parse_args()
        open(args.config).read()
        open(args.output, "w")
    """)
    assert {".sbatch", ".sh", ".zsh", ".txt"} <= entry.outputs and not {".g", ".png"} & entry.outputs
