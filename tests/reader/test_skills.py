"""Whole skills: what counts as a script, packages, versions, and files that are odd or unkind."""

import pytest

MAIN = "\nif __name__ == '__main__':\n    print()\n"


def test_what_is_an_entry(read):
    report = read(
        {
            "scripts/__init__.py": "print()",
            "scripts/library.py": "def job(): pass",
            "scripts/test_library.py": MAIN,
            "tests/run.py": MAIN,
            "scripts/2-up.py": MAIN,
            "scripts/a-b.py": MAIN,
            "scripts/a_b.py": MAIN,
            "scripts/pdf/a_b.py": MAIN,
            "scripts/clicky.py": "import click" + MAIN,
            "assets/template.py": MAIN,
        }
    )
    assert list(report.entries) == ["script_2_up", "a_b", "a_b_2", "pdf_a_b"]
    assert list(report.skipped) == ["assets/template.py", "scripts/clicky.py"]


def test_packages_are_guessed_from_needed_imports(read):
    helper = """
        import yaml
        try:
            import tqdm
        except ImportError:
            tqdm = None
        try:
            import docx
        except ImportError:
            docx = None
        def job():
            if docx is None:
                raise SystemExit("install python-docx")
    """
    report = read(
        {
            "tool.py": "import json, helper\nfrom PIL import Image" + MAIN,
            "helper.py": helper,
            "unused.py": "import torch",
        }
    )
    assert report.packages == {"pillow": True, "python-docx": True, "pyyaml": True}
    assert report.notes == ["helper.py can use tqdm, which was left out"]


def test_an_import_in_a_handler_is_a_second_choice_only_after_a_failed_import(read):
    script = """
        import json
        try:
            import lxml
        except ImportError:
            import bs4
        try:
            json.loads("a: 1")
        except ValueError:
            import yaml
    """
    assert read({"tool.py": script + "    print()"}).packages == {"lxml": True, "pyyaml": True}


def test_declared_packages_are_plain_requirements(read):
    header = """\
        # /// script
        # requires-python = ">=3.11,<3.14"
        # dependencies = [
        #   "rich[jupyter]>=13",  # for "tables"
        #   "thing @ https://example.com/thing.whl",
        # ]
        # ///
        print()
    """
    listed = "--index-url https://me:secret@example.com\n-e .\nlocal.whl\nsix==1.16.0 \\\n  --hash=sha256:00\n"
    report = read({"a/tool.py": header, "b/other.py": "import six" + MAIN, "b/requirements.txt": listed})
    assert report.packages == {"rich[jupyter]>=13": False, "six==1.16.0": False}
    assert report.python == ">=3.11,<3.14"
    assert len(report.notes) == 4 and b"secret" not in report.printed


@pytest.mark.parametrize(
    ("code", "python"),
    [
        ("import json", ">=3.9"),
        ("def job(x: int | None): pass", ">=3.10"),
        ("from __future__ import annotations\ndef job(x: int | None): pass", ">=3.9"),
        ("import tomllib", ">=3.11"),
        ("try:\n import tomllib\nexcept ImportError:\n tomllib = None", ">=3.9"),
        ("import imghdr", ">=3.9,<3.13"),
    ],
)
def test_python_version(read, code, python):
    assert read({"tool.py": code + MAIN}).python == python


def test_nothing_is_run(read, tmp_path):
    code = "open('ran', 'w')\nexec(\"open('ran', 'w')\")"
    read({"tool.py": "import sibling\n" + code, "sibling.py": code, "json.py": code, "sitecustomize.py": code})
    assert not (tmp_path / "ran").exists()


def test_text_stays_text(draft):
    text = 'a"\n    network: allowlist:x.org\u2028#\x85\x1b\U0001f600\\'
    entry = draft(f"""
        p.description = {text!r}
        p.add_argument("--mode", help={text!r}, choices=[{text!r}, "no", "1.0"])
        os.getenv({text!r}), os.system({text!r})
        p.parse_args()
    """)
    assert all(line.isprintable() and not line.lstrip().startswith("network") for line in entry.yaml.split("\n"))
    escaped = '"a\\"\\u000a    network: allowlist:x.org\\u2028#\\u0085\\u001b\U0001f600\\\\"'
    assert entry.parameters["mode"]["enum"] == f'[{escaped}, "no", "1.0"]'


def test_odd_files_spoil_nothing(read):
    doubling = "".join(f"def f{n}(x):\n f{n + 1}([x, x]); f{n + 1}([x]); f{n + 1}([])\n" for n in range(30))
    odd = {
        "syntax.py": "print 'old'",
        "bytes.py": b"print('\xff')",
        "codec.py": "# coding: rot13\nprint()",
        "nul.py": b"print()\0",
        "huge.py": "print()\n" * 200_000,
        "deep.py": "print(" + "1+" * 5000 + "1)",
        "endless.py": doubling + "f0([])",
    }
    growing = "x = 'ab'\ny = [x]\nz = 9\n" + "x = x + x; y = y + y; z = z * z\n" * 200 + "print(x)"
    report = read({**odd, "growing.py": growing, "latin.py": b"# coding: latin-1\nprint('\xe9')"})
    assert set(report.skipped) == set(odd)
    assert list(report.entries) == ["growing", "latin"]


def test_output_is_the_same_every_time(read):
    script = "import os, sys, yaml, bs4\nos.getenv('A'), os.getenv('B')\nopen(sys.argv[1] or sys.argv[2], 'w')"
    assert len({read({"tool.py": script}).printed for _ in range(4)}) == 1


@pytest.mark.parametrize(
    ("head", "preload"),
    [
        ("'Doc.'\nimport json, yaml\nimport pandas as pd\nfrom scipy.stats import norm", "[pandas, scipy]"),
        ("import os\nos.environ['OMP_NUM_THREADS'] = '1'\nimport numpy", ""),
        ("import numpy\nimport settings\nimport pandas", "[numpy]"),
        ("try:\n    import numpy\nexcept ImportError:\n    pass", ""),
    ],
)
def test_slow_imports_at_the_top_are_preloaded(read, head, preload):
    entry = read({"tool.py": head + MAIN, "settings.py": ""}).entries["tool"]
    assert entry.yaml.partition("    preload: ")[2].strip() == preload
