"""Which arguments are files, folders and outputs, and what may be delivered."""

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
        ("os.makedirs(x)", "output"),
        ("open(f'{x}/a.csv', 'w')", "output"),
        ("open(x, 'w'); open(x)", "output"),
        ("open(x); open(x, 'w')", "file"),
        ("open(Path(x, 'new.xml'), 'w'); open(Path(x, 'old.xml'))", "folder"),
        ("class Book:\n def __init__(s, at): s.at = at\n def load(s): open(s.at)\nBook(x).load()", "file"),
        ("settings = {'where': x}\nopen(settings['where'], 'a')", "output"),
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
        ("'--data', help='Path to the measurements'", "file"),
        ("'--cache-dir'", "folder"),
        ("'--out'", "output"),
        ("'--log', type=argparse.FileType('w')", "output"),
        ("'--base', type=Path, default='.'", "folder"),
        ("'--output-format', help='Format of the output file'", "string"),
        ("'--output', choices=['json', 'text']", "string"),
        ("'--output', default='text', help='Output format: text or json'", "string"),
        ("'--path', help='Path inside the archive'", "string"),
        ("'--destination'", "string"),
        ("'--source', help='Where the quote is from'", "string"),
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
    assert entry.types == {"book": "file", "to": "output"}
    assert {".bib", ".txt"} <= entry.outputs


def test_a_folder_that_the_script_does_not_make_is_made_for_it(draft):
    entry = draft("p.add_argument('target')\nopen(os.path.join(p.parse_args().target, 'a.xyzzy'), 'w')")
    assert entry.defaults == {"target": "output/"} and ".xyzzy" in entry.outputs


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


def test_needs_are_named_and_not_granted(read):
    script = """
        import os, subprocess as sp, urllib.request
        command = ["soffice", "--headless"]
        sp.run(command + ["a.docx"])
        urllib.request.urlopen(f"https://api.example.net/{os.environ['RATE_KEY']}")
    """
    report = read({"tool.py": script})
    assert report.notes == [
        "tool.py seems to start the program soffice",
        "tool.py seems to contact api.example.net",
        "tool.py reads the environment variable RATE_KEY",
    ]
    assert "network:" not in report.entries["tool"].yaml and "stdout: masked" in report.entries["tool"].yaml


def test_a_folder_that_defaults_to_the_empty_current_one_is_required(draft):
    assert draft("p.add_argument('--tree', default='.')\nos.walk(p.parse_args().tree)").required == ["tree"]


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
    assert {".sbatch", ".sh", ".zsh", ".txt"} <= entry.outputs and not {".conf", ".g", ".png"} & entry.outputs
