"""The report as an Excel workbook: two sheets with a chart for each currency, then the rows left out."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from decimal import Decimal

import xlsxwriter  # type: ignore[import-untyped]
from totals import Sum, Totals

Line = Sequence["str | int | Decimal"]
_CATEGORIES_CHARTED = 15


def render(currencies: Mapping[str, Totals], left_out: Sequence[Line]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for code, totals in currencies.items():
            _sums(book, "Category", code, totals.by_category(), totals.overall)
            _sums(book, "Month", code, totals.by_month(), totals.overall)
        sheet = _sheet(book, "Left out", [["File", "Line", "Reason", "Row"], *left_out], bold={0})
        sheet.set_column(2, 3, 60)
    return file.getvalue()


def _sums(book: xlsxwriter.Workbook, kind: str, code: str, sums: list[tuple[str, Sum]], overall: Sum) -> None:
    name = f"By {kind.lower()} {code}"
    lines: list[Line] = [[kind, "Rows", "Positive", "Negative", "Total"]]
    lines += [[label, each.rows, each.positive, each.negative, each.net] for label, each in [*sums, ("Total", overall)]]
    sheet = _sheet(book, name, lines, bold={0, len(lines) - 1})
    if kind == "Category":
        last, columns = min(len(sums), _CATEGORIES_CHARTED), [4]
        chart = book.add_chart({"type": "bar"})
        chart.set_y_axis({"reverse": True, "label_position": "low"})
    else:
        # Income and spending would cancel out in one bar.
        last, columns = len(sums), [2, 3] if overall.positive and overall.negative else [4]
        chart = book.add_chart({"type": "column"})
        chart.set_x_axis({"label_position": "low"})
    for at in columns:
        chart.add_series(
            {"name": [name, 0, at], "categories": [name, 1, 0, last, 0], "values": [name, 1, at, last, at]}
        )
    chart.set_title({"name": f"{code} by {kind.lower()}" + (f", the largest {last}" if last < len(sums) else "")})
    chart.set_legend({"none": len(columns) == 1})
    chart.set_size({"width": 640, "height": 400})
    sheet.insert_chart(1, 6, chart)


def _sheet(
    book: xlsxwriter.Workbook, name: str, lines: Sequence[Line], bold: set[int]
) -> xlsxwriter.worksheet.Worksheet:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, 0, 28)
    sheet.set_column(1, 4, 14)
    styles = {
        (kind, heavy): book.add_format({"num_format": pattern, "bold": heavy})
        for kind, pattern in ((str, "@"), (int, "0"), (Decimal, "#,##0.00"))
        for heavy in (False, True)
    }
    for row, line in enumerate(lines):
        for column, value in enumerate(line):
            style = styles[type(value), row in bold]
            if isinstance(value, str):
                # Unlike write(), this makes no formula or link. It does take <r>...</r> for its own markup.
                sheet.write_string(row, column, f" {value}" if value.startswith("<r>") else value, style)
            else:
                sheet.write_number(row, column, float(value), style)
    return sheet
