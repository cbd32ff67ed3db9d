"""The smallest MCP client, so that the times are the server's."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Client:
    def __init__(self, command: Sequence[object]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self.last_id = 0
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["tools"]

    def send(self, message: "dict[str, object]") -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: object) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.last_id:
            pass
        return reply["result"]

    def call_at_once(self, tool: str, count: int, **arguments: object) -> None:
        """Sends the calls without waiting. `answers` collects them."""
        for _ in range(count):
            self.last_id += 1
            self.send({"id": self.last_id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})

    def answers(self, count: int) -> "Counter[str]":
        """How many of the next replies succeeded, and how many failed with each word."""
        assert self.process.stdout
        words: Counter[str] = Counter()
        while words.total() < count:
            if result := json.loads(self.process.stdout.readline()).get("result"):
                words[result["content"][0]["text"].split(":")[0] if result.get("isError") else "ok"] += 1
        return words

    def percent_of_a_core(self, seconds: float) -> float:
        """What the server's own threads use over the next `seconds`."""

        def used() -> float:
            fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds * 100

    def threads(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/task"))

    def call(self, tool: str, **arguments: object) -> None:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError") and re.search("done|Wrote", result["content"][0]["text"]), result

    def call_for_each(self, arguments: object, count: int) -> None:
        result = self.request("tools/call", {"name": "run_for_each", "arguments": arguments})
        assert result["structuredContent"]["metrics"]["succeeded"] == count, result

    def mebibytes(self, field: str) -> float:
        """VmRSS now, or VmHWM at its peak."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

    def close(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.process.wait()
