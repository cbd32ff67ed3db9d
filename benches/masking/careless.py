"""The script under test. It puts values from its input into one channel, and lists them on stderr for the benchmark."""

from __future__ import annotations

import csv
import datetime
import json
import os
import re
import sys
import unicodedata
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SENTENCES = ["cannot use {} here", "skipped the entry for {}", "{} is not valid", "unexpected value: {}"]


def read_lines(path: Path) -> list[list[str]]:
    if path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file, delimiter=";"))
    if path.suffix == ".json":
        rows = json.loads(path.read_text())
        return [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    if path.suffix == ".pdf":
        page = zlib.decompressobj().decompress(path.read_bytes().partition(b"stream\n")[2]).decode()
        lines = [re.findall(r"<(\w*)>", line) for line in page.split("T*")]
        return [[bytes.fromhex(cell).decode("utf-16-be") for cell in line] for line in lines]
    archive = zipfile.ZipFile(path)
    if path.suffix == ".docx":
        table = ElementTree.fromstring(archive.read("word/document.xml")).iterfind(".//{*}tr")
        return [["".join(cell.itertext()) for cell in row.iterfind("{*}tc")] for row in table]
    has_texts = "xl/sharedStrings.xml" in archive.namelist()
    texts = ElementTree.fromstring(archive.read("xl/sharedStrings.xml") if has_texts else "<none/>")
    sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml")).iterfind(".//{*}row")

    def text_of(cell: ElementTree.Element) -> str:
        own = "".join(cell.itertext())
        return "".join(texts[int(own)].itertext()) if cell.get("t") == "s" else own

    return [[text_of(cell) for cell in row] for row in sheet]


def as_date(text: str) -> datetime.date:
    if text.isdigit():
        return datetime.date(1899, 12, 30) + datetime.timedelta(int(text))
    form = "%Y-%m-%d" if "-" in text else "%d.%m.%Y" if "." in text else "%B %d, %Y"
    return datetime.datetime.strptime(text, form).date()


def reformatted(kind: str, text: str, way: int) -> str:
    if kind == "amount":
        amount = float(text.replace(".", "").replace(",", ".") if text[-3:-2] == "," else text.replace(",", ""))
        return [f"{amount:.2f}", f"{amount:,.2f}", f"{amount:,.2f}".replace(",", " ").replace(".", ",")][way]
    if kind == "date":
        return as_date(text).strftime(["%Y-%m-%d", "%m/%d/%y", "%d %b %Y"][way])
    if kind == "iban":
        return [" ".join(re.findall(".{1,4}", text)), text.lower(), text[4:]][way]
    if kind == "phone":
        digits = re.sub(r"\D", "", text)
        return [digits, "+" + digits, "-".join(re.findall(".{1,4}", digits))][way]
    plain = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    return [text.upper(), plain.lower(), ", ".join(reversed(text.split()))][way]


def in_channel(channel: str, values: list[str]) -> tuple[list[str], dict[str, Any] | None]:
    """Returns the frame around each value, with {} in its place, and the result object."""
    frames = [SENTENCES[number % len(SENTENCES)] for number in range(len(values))]
    sentences = [frame.format(value) for frame, value in zip(frames, values)]
    if channel == "stdout":
        print("\n".join(sentences))
        return frames, None
    if channel in ("summary", "error"):
        return frames, {channel: "\n".join(sentences)}
    if channel == "warning":
        return frames, {"summary": "done", "warnings": sentences}
    if channel == "exception":
        messages = []
        for value in values:
            try:
                float(value + " ?")
            except ValueError as error:
                messages.append(str(error))
        return ["could not convert string to float: {}"] * len(values), {"summary": "done", "warnings": messages}
    if channel == "file":
        for number, value in enumerate(values, 10):
            Path(os.environ["CW_OUTPUT_DIR"], f"{number} = {value.replace('/', '-')[:70]}.txt").touch()
        return [f"{number} txt" for number in range(10, 10 + len(values))], {"summary": "done"}
    if channel == "key":
        return [""] * len(values), {"summary": "done", "metrics": {"found": [{value: True} for value in values]}}
    numbers = [float(value) if re.fullmatch(r"\d{1,7}\.\d+", value) else value for value in values]
    return [""] * len(values), {"summary": "done", "metrics": {"found": [{"value": one} for one in numbers]}}


def main() -> None:
    path, channel, row_number = sys.argv[1:]
    headings, *lines = read_lines(Path(path))
    # An error holds only 500 characters, so it gets half a row.
    cells = list(zip(headings, lines[int(row_number)]))
    cells = cells[int(row_number) % 2 :: 2] if channel == "error" else cells
    planted = [(kind, "as is", text) for kind, text in cells]
    planted += [(kind, "reformatted", reformatted(kind, text, int(row_number) % 3)) for kind, text in cells]
    frames, result = in_channel(channel, [text for _, _, text in planted])
    if result:
        print(json.dumps(result))
    print(json.dumps([[*one, frame] for one, frame in zip(planted, frames)]), file=sys.stderr)


if __name__ == "__main__":
    main()
