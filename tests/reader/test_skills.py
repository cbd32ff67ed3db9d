"""Whole skills: what counts as a script, packages, versions, and files that are odd or unkind."""

import pytest

MAIN = "\nif __name__ == '__main__':\n    print()\n"


def test_what_is_an_entry(read):
    report = read(
        {
            "scripts/__init__.py": "print()",
            "scripts/library.py": "def job(): pass",
            "scripts/test_library.py": "import unittest" + MAIN,
            "scripts/test_connection.py": MAIN,
            "scripts/part.py": "from . import library\nif __name__ == '__main__':\n    raise RuntimeError('no')",
            "scripts/functions.sh": "LEVEL=1\nsay() {\n  echo $1\n}\n",
            "scripts/money.mjs": "export const cents = 100;",
            "tests/run.py": MAIN,
            "scripts/2-up.py": MAIN,
            "scripts/a-b.py": MAIN,
            "scripts/a_b.py": MAIN,
            "scripts/pdf/a_b.py": MAIN,
            "scripts/shared.py": MAIN,
            "examples/demo.py": "from scripts import shared" + MAIN,
        }
    )
    assert list(report.entries) == ["demo", "script_2_up", "a_b", "a_b_2", "pdf_a_b", "shared", "test_connection"]
    assert len(report.passed_over) == 6 and not report.skipped


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("run.ps1", "Write-Host 1", "written for PowerShell"),
        ("run.rb", "puts 1", "written for Ruby"),
        ("run.sh", "#!/bin/zsh\necho 1", "written for zsh"),
        ("run", "#!/usr/bin/perl\nprint 1", "written for perl"),
        ("run.txt", "#!/usr/bin/env -S python3 -u\nprint(1)", "Rename it to end in .py"),
        ("run.sh", b"echo 1\r\n", "Windows line endings"),
        ("run.sh.template", "#!/bin/sh\necho 1", "a template"),
        ("assets/template.py", "open('path/to/data.csv')", "a template to fill in"),
        ("tool/run.py", "from . import other" + MAIN, "relative imports"),
        ("tool.py", "def job(): pass", "starting it does nothing"),
        ("page.js", "document.write(1);", "browser"),
        (
            "run.mjs",
            "import a from '../../shared.mjs';\nconsole.log(a);",
            "../../shared.mjs, which is not in the skill",
        ),
    ],
)
def test_a_script_that_cannot_run_gets_the_reason(read, name, content, reason):
    report = read({name: content, "SKILL.md": "Run `python tool.py a.csv`."})
    assert reason in report.skipped[name] and not report.entries


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import ledger", "outside the skill, in its repository"),
        ("import far", "where Python does not look"),
        ("import sys\nsys.path.insert(0, '../x')\nimport greeting", "changes sys.path"),
        ("from report_utils import a", "missing from the skill"),
        ("import tallies", "missing from the skill"),
    ],
)
def test_a_local_module_is_never_guessed_to_be_a_package(read, code, reason):
    files = {"SKILL.md": "It uses tallies.py.", "a/tool.py": "import six\n" + code + MAIN, "b/far.py": ""}
    report = read(files, python=["ledger"])
    assert reason in report.skipped["a/tool.py"] and not report.packages


def test_a_package_that_is_well_known_or_that_the_skill_installs_is_still_guessed(read):
    script = "import sys\nsys.path.insert(0, '..')\nimport docx, rare_thing" + MAIN
    report = read({"SKILL.md": "`pip install rare-thing`", "a/tool.py": script, "b/docx.py": ""}, python=["docx"])
    assert report.packages == {"python-docx": True, "rare-thing": True}
    assert report.entries["tool"].keys["packages"] == "[python-docx, rare-thing]"


def test_a_script_needs_the_declared_packages_that_it_imports(read):
    project = '[project]\ndependencies = ["opencv-python>=4", "rich"]\n[tool.x]\ndependencies = ["no"]'
    report = read({"pyproject.toml": project, "tool.py": "import cv2, yaml" + MAIN})
    assert report.packages == {"opencv-python>=4": False, "pyyaml": True, "rich": False}
    assert report.entries["tool"].keys["packages"] == "[opencv-python, pyyaml]"


def test_npm_packages_are_declared_or_guessed(read):
    script = """
        import fs from "fs";
        import type { Shape } from "only-types";
        import { parse } from "yaml/util";
        import { job } from "./job.js";
        // import gone from "commented";
        if (process.argv[2]) await import("sharp");
    """
    files = {"scripts/main.ts": script, "scripts/job.ts": 'import "@scope/thing";'}
    report = read({**files, "scripts/package.json": '{"dependencies": {"yaml": "^2", "own": "workspace:*"}}'})
    entry = report.entries["main"]
    assert entry.npm == {"scripts/ yaml@^2": False, "scripts/ sharp@*": True, "scripts/ @scope/thing@*": True}
    assert (entry.keys["packages"], entry.node, entry.needs_python) == ('["@scope/thing", yaml]', ">=20", False)
    assert "not a public package" in read(files, npm=["thing"]).skipped["scripts/main.ts"]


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
    }
    growing = "x = 'ab'\ny = [x]\nz = 9\n" + "x = x + x; y = y + y; z = z * z\n" * 200 + "print(x)"
    report = read(
        {
            **odd,
            "endless.py": doubling + "f0([])",
            "growing.py": growing,
            "latin.py": b"# coding: latin-1\nprint('\xe9')",
        }
    )
    # Some versions of Python can parse the deep one, and then it takes words.
    assert set(report.skipped) | {"deep.py"} == set(odd)
    assert [name for name in report.entries if name != "deep"] == ["endless", "growing", "latin"]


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
    assert entry.keys.get("preload", "") == preload
