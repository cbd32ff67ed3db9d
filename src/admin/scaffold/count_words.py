"""Counts the words in text files."""

import json
import os
from pathlib import Path


def main() -> None:
    request = json.loads(Path(os.environ["CW_REQUEST"]).read_text())
    counts = []
    for path in map(Path, request["inputs"]):
        words = path.read_text(errors="replace").split()
        counts.append((path.name, sum(len(word) >= request["parameters"]["min_length"] for word in words)))
    if counts:
        lines = (f"{count}\t{name}\n" for name, count in counts)
        Path(os.environ["CW_OUTPUT_DIR"], "word-counts.txt").write_text("".join(lines))
    # The model reads this. Counts and your own words pass, and anything quoted from the files is masked.
    total = sum(count for _, count in counts)
    print(json.dumps({"summary": f"Counted {total} words in {len(counts)} file(s).", "metrics": {"words": total}}))


if __name__ == "__main__":
    main()
