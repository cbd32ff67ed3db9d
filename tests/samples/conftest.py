"""Runs a sample's script as skillgate does, but without the sandbox."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from replay import SHARED, masked_in

# So that their failures show the values.
pytest.register_assert_rewrite("bank", "payment_lists")

SAMPLES = Path(__file__).resolve().parents[2] / "sample-skills"


class Run(NamedTuple):
    result: dict
    stdout: str
    files: dict


@pytest.fixture(scope="session")
def samples():
    return SAMPLES


@pytest.fixture
def run_sample(tmp_path, module_skillgate):
    """Takes inputs as {name: bytes}, and holds every run to the protocol's limits. Masking must hide nothing.

    `prelude` is code that runs first in the script's process, and can import the script's siblings.
    """

    def run(entry, parameters, inputs, prelude=None):
        script = SAMPLES / entry
        start = f"import runpy, sys\nsys.path[0] = {str(script.parent)!r}\n{prelude}\n"
        start += f"runpy.run_path({str(script)!r}, run_name='__main__')"
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (folder / "in").mkdir()
        (folder / "out").mkdir()
        for name, data in inputs.items():
            (folder / "in" / name).write_bytes(data)
        request = {"parameters": parameters, "inputs": [f"in/{name}" for name in inputs]}
        (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-c", start] if prelude else [sys.executable, str(script)],
            cwd=folder,
            env={
                **os.environ,
                "CW_REQUEST": str(folder / "request.json"),
                "PYTHONPATH": str(SHARED),
                "CW_OUTPUT_DIR": str(folder / "out"),
                "PYTHONDONTWRITEBYTECODE": "1",
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert len(done.stdout.encode()) < 64 * 1024
        result = json.loads(done.stdout)
        files = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
        if "error" in result:
            assert not result.pop("metrics")
            assert list(result) == ["error"]
            assert len(result["error"]) < 500
            assert not files
        else:
            assert len(result["summary"]) < 4000
            assert all(len(warning) < 500 for warning in result["warnings"])
            result["files"] = sorted(files)
        assert masked_in(module_skillgate, script.parents[1], parameters, folder / "in", result) == []
        return Run(result, done.stdout, files)

    return run
