"""Runs the code that it is given, and delivers the code's `answer`."""

import json
import os
from pathlib import Path
from typing import Any

names: dict[str, Any] = {"key": os.environ["API_KEY"]}
exec("import os, requests", names)
exec(json.loads(Path(os.environ["CW_REQUEST"]).read_text())["parameters"]["code"], names)
# The stand-in is random, so the tests know it as KEY.
Path(os.environ["CW_OUTPUT_DIR"], "answer.txt").write_text(json.dumps(names["answer"]).replace(names["key"], "KEY"))
print(json.dumps({"summary": "done"}))
