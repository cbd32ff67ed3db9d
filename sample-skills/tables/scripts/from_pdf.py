"""Writes the text of PDF files as a table of file, page and text."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pypdfium2  # type: ignore[import-untyped]
from outcome import Findings, Job, Refusal, Unusable, counted, run

_NAME = "pages.csv"


def from_pdf(job: Job) -> tuple[str, dict[str, int]]:
    blank = Findings("No text in", unit="page")
    files = pages = 0
    with job.csv_file(_NAME) as write:
        write(["file", "page", "text"])
        for file in job.inputs:
            try:
                texts = list(_pages(file.path))
            except Unusable as cause:
                job.left_out.add(str(cause), file.label)
                continue
            for number, text in enumerate(texts, 1):
                write([file.label if file.label.endswith(")") else file.path.name, str(number), text])
                if not text:
                    blank.add("probably a scan, which this script cannot read", file.label, number)
            files, pages = files + 1, pages + len(texts)
    if not files:
        raise Refusal(" ".join(job.left_out.sentences())[:490])
    job.warnings += blank.sentences()
    return (
        f"Wrote {_NAME} with the columns file, page and text: {counted(pages, 'page')} from {counted(files, 'file')}. "
        f"{counted(blank.count, 'page')} without text, {counted(job.left_out.count, 'file')} left out.",
        {"files": files, "pages": pages, "pages_without_text": blank.count, "files_left_out": job.left_out.count},
    )


def _pages(path: Path) -> Iterator[str]:
    try:
        with pypdfium2.PdfDocument(path) as document:
            for page in document:
                text = page.get_textpage().get_text_bounded()
                # PDFium marks a hyphen at the end of a line with a control code.
                yield "\n".join(text.replace("\x02", "-").replace("\0", "").strip().splitlines())
                page.close()
    except pypdfium2.PdfiumError as error:
        raise Unusable("it has a password" if "password" in str(error) else "it is damaged, or not PDF") from None


if __name__ == "__main__":
    run(from_pdf)
