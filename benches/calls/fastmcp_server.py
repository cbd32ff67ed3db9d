"""What one would write by hand: a tool that runs the command on this server's command line."""

import importlib
import subprocess
import sys


def run() -> str:
    return subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout


# By name, since the package is installed only for the benchmark, where the type checker does not look.
server = importlib.import_module("fastmcp").FastMCP("by hand")
server.tool(run)
server.run(show_banner=False)
