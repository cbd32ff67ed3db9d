"""Packs a skillgate binary into an MCP bundle (.mcpb), for the system that this runs on.

The same binary always gives the same bytes.
"""

from __future__ import annotations

import argparse
import io
import json
import re
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

LICENSE = Path(__file__).resolve().parents[1] / "LICENSE"
# What `skillgate connect claude-desktop` writes; tests/clients/test_bundle.py compares the two.
DETACH_AFTER_SECONDS = 45
ENTRY_POINT = "server/skillgate.exe" if sys.platform == "win32" else "server/skillgate"
ZIP_UNIX = 3


class PackError(Exception):
    """Why no bundle was written."""


def version_of(binary: Path) -> str:
    done = subprocess.run([binary.resolve(), "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    found = re.match(rb"skillgate (\d+\.\d+\.\d+[\w.+-]*)", done.stdout)
    if done.returncode != 0 or not found:
        raise PackError(f"{binary} is not skillgate: --version does not give that name and a version")
    return found[1].decode("ascii")


def manifest(version: str) -> dict[str, object]:
    return {
        "manifest_version": "0.3",
        "name": "skillgate",
        "version": version,
        "description": "Runs approved Agent Skills scripts in a sandbox and tells the model only the result",
        "author": {"name": "The skillgate authors"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": ENTRY_POINT,
            "mcp_config": {
                "command": "${__dirname}/" + ENTRY_POINT,
                "args": ["serve", "--workdir", "${user_config.workdir}", "--detach-after", str(DETACH_AFTER_SECONDS)],
            },
        },
        "tools_generated": True,
        "compatibility": {"platforms": [sys.platform]},
        "user_config": {
            "workdir": {
                "type": "directory",
                "title": "Working folder",
                "description": "Scripts take their input files from this folder, and their output is saved in it.",
                "required": True,
            }
        },
    }


def bundle(binary: Path) -> bytes:
    members = [
        ("manifest.json", 0o644, (json.dumps(manifest(version_of(binary)), indent=2) + "\n").encode()),
        ("LICENSE", 0o644, LICENSE.read_bytes()),
        (ENTRY_POINT, 0o755, binary.read_bytes()),
    ]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, mode, content in members:
            member = zipfile.ZipInfo(name)
            member.create_system = ZIP_UNIX
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the skillgate program, such as target/release/skillgate")
    parser.add_argument("bundle", type=Path, help="the .mcpb file to write; it must not exist")
    arguments = parser.parse_args()
    try:
        content = bundle(arguments.binary)
        with arguments.bundle.open("xb") as target:
            target.write(content)
    except (PackError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {arguments.bundle}.")


if __name__ == "__main__":
    main()
