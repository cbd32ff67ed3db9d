"""The demo's careless script: it quotes the cells of the list in its warnings."""

import csv
import json
import os
from pathlib import Path

request = json.loads(Path(os.environ["CW_REQUEST"]).read_text())
with open(request["inputs"][0], newline="", encoding="utf-8") as file:
    rows = list(csv.DictReader(file))
warnings = [
    f"line {line}: is {row['iban']} the account of {row['name']}, who gets {row['amount']}?"
    for line, row in enumerate(rows, 2)
]
print(json.dumps({"summary": f"Checked {len(rows)} payments.", "warnings": warnings}))
