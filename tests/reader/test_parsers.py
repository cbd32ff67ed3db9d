"""How argparse and `sys.argv` become parameters."""

import pytest


def test_a_draft_reads_like_a_manifest(read):
    script = '''
        """Counts the lines of a text file."""
        import argparse

        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("-t", "--top", type=int, default=3, help="Show %(default)s lines")
            parser.add_argument("source", help="The text")
            print(len(open(parser.parse_args().source).readlines()))
    '''
    assert read({"scripts/Count-Lines.py": script}).entries["count_lines"].yaml.splitlines() == [
        "  - name: count_lines",
        '    description: "Counts the lines of a text file."',
        "    entry: scripts/Count-Lines.py",
        "    parameters:",
        "      properties:",
        "        source:",
        "          # guess: read by open",
        "          type: file",
        '          description: "The text"',
        "        top:",
        "          type: integer",
        '          description: "Show 3 lines"',
        "          default: 3",
        "      required: [source]",
        "    args:",
        "      - { param: source }",
        "      - { param: top, flag: --top= }",
        "    stdout: masked",
        "    start_in: files",
    ]


def test_actions_and_nargs(draft):
    entry = draft("""
        p.add_argument("--tags", nargs="+")
        p.add_argument("--pair", nargs=2, type=float)
        p.add_argument("--also", action="append", default=["x"])
        p.add_argument("--color", action=argparse.BooleanOptionalAction)
        p.add_argument("-v", action="count", dest="loudness")
        p.add_argument("--fast", action="store_const", const=9, help=argparse.SUPPRESS)
        p.add_argument("--version", action="version", version="1")
        p.add_argument("inputs", nargs="*", type=int)
        p.parse_args()
    """)
    assert entry.args == [
        "{ param: input_list }",
        "{ param: tags, flag: --tags }",
        "{ param: pair, flag: --pair }",
        "{ param: also, flag: --also=, repeat: true }",
        "{ param: color, flag: --color }",
        "{ param: no_color, flag: --no-color }",
        "{ param: loudness, flag: -v }",
        "{ param: fast, flag: --fast }",
    ]
    assert entry.parameters["pair"] == {"type": "array", "items": "{ type: number }", "minItems": "2", "maxItems": "2"}
    assert entry.parameters["fast"] == {"type": "boolean"}
    assert not entry.defaults and not entry.required


def test_a_default_is_given_only_where_passing_it_changes_nothing(draft):
    entry = draft("""
        p.add_argument("first", nargs="?")
        p.add_argument("second", nargs="?", default="b")
        p.add_argument("--kept", type=float, default=1e-5)
        p.add_argument("--changed", default="old")
        p.add_argument("--whole", type=float, default=1)
        p.add_argument("--untyped", default=5)
        p.add_argument("--computed", default=os.environ.get("X", "y"))
        p.add_argument("--outside", choices=["a"], default="b")
        p.add_argument("-k", type=int, default=-1)
        group = p.add_argument_group("speed").add_mutually_exclusive_group()
        group.add_argument("--slow", type=int, default=1)
        group.add_argument("--quick", type=int, default=2)
        p.set_defaults(changed="new")
        p.parse_args()
    """)
    assert entry.defaults == {"kept": "1.0e-05", "changed": "new"}
    assert entry.parameters["slow"]["description"] == '"Default: 1. Not together with quick."'


def test_parsers_built_by_helpers_loops_and_sibling_modules(read):
    shared = """
        import argparse
        STYLES = {"plain": 1, "bold": 2}
        def common():
            parser = argparse.ArgumentParser(add_help=False)
            parser.add_argument("--style", choices=sorted(STYLES), help=f"One of {', '.join(STYLES)}")
            return parser
        def option(parser, *names, **settings):
            parser.add_argument(*names, **settings)
    """
    script = """
        from argparse import ArgumentParser
        from lib import shared
        def positive(text):
            if int(text) < 1:
                raise ValueError(text)
            return int(text)
        class App:
            def __init__(self):
                self.parser = ArgumentParser(parents=[shared.common()])
                for side, size in [("left", 1), ("right", 2)]:
                    shared.option(self.parser, f"--{side}-margin", type=positive, default=size)
        if __name__ == "__main__":
            App().parser.parse_args()
    """
    report = read({"scripts/lib/shared.py": shared, "scripts/tool.py": script})
    entry = report.entries["tool"]
    assert entry.parameters["style"] == {
        "type": "string",
        "description": '"One of plain, bold"',
        "enum": "[bold, plain]",
    }
    assert entry.defaults == {"left_margin": "1", "right_margin": "2"}
    assert list(report.entries) == ["tool"] and not report.skipped and not report.packages


def test_each_subcommand_is_an_entry_with_its_own_guesses(read):
    script = """
        import argparse
        def load(args): open(args.store)
        def keep(args): open(args.store, "w")
        p = argparse.ArgumentParser(description="Keeps notes")
        p.add_argument("--tags", nargs="+")
        commands = p.add_subparsers()
        notes = commands.add_parser("notes").add_subparsers()
        for name, job in {"load": load, "keep": keep}.items():
            command = notes.add_parser(name, help=f"{name.title()} them")
            command.add_argument("store")
            command.set_defaults(job=job)
        args = p.parse_args()
        args.job(args)
    """
    entries = read({"tool.py": script}).entries
    assert entries["tool_notes_load"].args == ["{ param: tags, flag: --tags= }", "notes", "load", "{ param: store }"]
    assert entries["tool_notes_load"].types == {"tags": "string", "store": "file"}
    assert entries["tool_notes_keep"].types["store"] == "output"
    assert 'description: "Keep them"' in entries["tool_notes_keep"].yaml


@pytest.mark.parametrize(
    ("body", "types", "required"),
    [
        (
            """
            if len(sys.argv) < 2:
                sys.exit("usage: tool.py <table> [count]")
            table = open(sys.argv[1])
            count = int(sys.argv[2]) if len(sys.argv) > 2 else 1
            """,
            {"table": "file", "count": "integer"},
            ["table"],
        ),
        ("print(sys.stdin.read())", {"stdin_file": "file"}, ["stdin_file"]),
        ("print(sys.argv[0])", {}, []),
    ],
)
def test_arguments_taken_by_hand(draft, body, types, required):
    entry = draft(body)
    assert (entry.types, entry.required) == (types, required)
    assert "\n    args:" in entry.yaml and "=" not in "".join(entry.args)
