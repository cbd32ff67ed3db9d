"""Runs SQL over the call's tables, and over nothing else.

The engine's own messages may quote a cell, so none from a query over the data is passed on.
"""

from __future__ import annotations

import copy
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from typing import TypeVar

import careful
import direct
import duckdb
from outcome import Job, Refusal
from sheets import Sheet
from source import Column, Source, literal, quoted

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection

_MACROS = {
    # Each number with two decimals, whichever mark it has. The day and month of a date are none.
    "amounts_in": r"""(words) AS list_transform(
        list_filter(
            regexp_extract_all(coalesce(words, ''), '[0-9]+(?:[.,''’\x{a0}\x{202f}][0-9]+)*'),
            lambda n: regexp_full_match(n, '(?:[0-9]{1,13}|[0-9]{1,3}(?:\D[0-9]{3}){1,3})[.,][0-9]{2}')),
        lambda n: CAST(regexp_replace(n, '\D', '', 'g') AS DECIMAL(16,0)) * 0.01)""",  # noqa: RUF001
    # Each word with three digits or more that is no date or amount, without the signs inside it.
    "codes_in": r"""(words) AS list_distinct(list_transform(
        list_filter(
            regexp_extract_all(upper(coalesce(words, '')), '[\pL0-9]+(?:[-/_.][\pL0-9]+|,[0-9][0-9]\b)*'),
            lambda c: regexp_matches(c, '[0-9].*[0-9].*[0-9]') AND NOT regexp_full_match(c,
                '[0-9.]+[.,][0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}|[0-9]{4}-[0-9]{2}-[0-9]{2}')),
        lambda c: regexp_replace(regexp_replace(c, '^(\pL+[-.])*NR\.', ''), '[-/_.]', '', 'g')))""",
}
_FAULTS_IN_THE_DATA: dict[type[Exception], str] = {
    duckdb.ConversionException: "a value does not fit the type that it is cast to or compared with. TRY_CAST gives "
    "NULL for such a value",
    duckdb.OutOfRangeException: "a number is out of range. Cast to DECIMAL(38,4) before multiplying",
    duckdb.InvalidInputException: "a function cannot read a value, or a subquery gives more than one row. "
    "TRY(...) gives NULL for such a value",
    duckdb.OutOfMemoryException: "it needs too much memory. Check that each join has a condition",
}


def with_tables(job: Job, sheets: list[Sheet], work: Callable[[Connection, dict[str, Source]], T], sql: str = "") -> T:
    """Does `work` with a view of each sheet. `sql` is the caller's query, whose faults are explained."""
    remarks = copy.deepcopy(job.remarks)
    for may_read_directly in (True, False):
        loaded = {sheet.name: _load(job, sheet, may_read_directly) for sheet in sheets}
        sources = {name: source for name, (source, _) in loaded.items()}
        try:
            with _connect(sql, sources, with_rows=True) as connection:
                return work(connection, sources)
        except duckdb.Error as error:
            if isinstance(error, duckdb.ParserException) or not any(is_direct for _, is_direct in loaded.values()):
                raise _explained(error, sql, sources) from None
        job.remarks = remarks
    raise AssertionError("the second round reads nothing directly")


def _load(job: Job, sheet: Sheet, may_read_directly: bool) -> tuple[Source, bool]:
    with sheet.file.named_in_refusals():
        if sheet.is_parquet:
            return _parquet(sheet), False
        table = sheet.open(job)
        source = direct.load(table, sheet.file.path) if may_read_directly and sheet.cells is None else None
        loaded = source or careful.load(table)
        if not loaded.has_sure_headings:
            table.remark(
                "taken as the header, though it could be data; if so, set `header_line` to 0", table.header_line
            )
        return loaded, source is not None


def _parquet(sheet: Sheet) -> Source:
    rows = f"read_parquet({literal(sheet.file.path)})"
    try:
        with duckdb.connect() as connection:
            described = connection.sql(f"DESCRIBE FROM {rows}").fetchall()
    except duckdb.Error:
        raise Refusal("The file is damaged, or not Parquet.") from None
    return Source(sheet.file.path, rows, [Column(name, kind, quoted(name)) for name, kind, *_ in described], True)


def _connect(sql: str, sources: Mapping[str, Source], with_rows: bool) -> Connection:
    connection = duckdb.connect(
        config={
            "threads": min(os.cpu_count() or 1, 8),
            "memory_limit": "1GB",
            "temp_directory": tempfile.mkdtemp(),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    paths = ", ".join(literal(source.path) for source in sources.values() if with_rows)
    statements = [f"SET allowed_paths = [{paths}]", "SET enable_external_access = false"]
    statements += ["SET python_enable_replacements = false", "SET lock_configuration = true"]
    statements += [f"CREATE MACRO {name}{body}" for name, body in _MACROS.items() if name in sql.lower()]
    for name, source in sources.items():
        if with_rows:
            values = ", ".join(f"{column.expression} AS {quoted(column.name)}" for column in source.columns)
            statements.append(f"CREATE VIEW {name} AS SELECT {values} FROM {source.rows}")
        else:
            columns = ", ".join(f"{quoted(column.name)} {column.type}" for column in source.columns)
            statements.append(f"CREATE TABLE {name} ({columns})")
    connection.execute("; ".join(statements))
    return connection


def select(connection: Connection, sql: str) -> duckdb.DuckDBPyRelation:
    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise Refusal("`sql` must be exactly one SELECT. WITH is fine, and PIVOT needs its values listed with IN.")
    # The statement becomes part of a larger one, so it must not end with a semicolon.
    return connection.sql(re.sub(r";[\s;]*(--[^\n']*\s*)*$", "", statements[0].query))


def _explained(error: duckdb.Error, sql: str, sources: Mapping[str, Source]) -> Refusal:
    for column in (column for source in sources.values() for column in source.columns):
        if column.doubt and column.doubt in str(error):
            return Refusal(column.doubt)
    # Over empty tables of the same columns, the engine can say what is wrong without knowing any cell.
    try:
        with _connect(sql, sources, with_rows=False) as connection:
            select(connection, sql or "SELECT 1").limit(1).fetchall()
    except duckdb.PermissionException:
        return Refusal(f"A query can read only its inputs, which are named {', '.join(sources) or 't1, t2 and so on'}.")
    except duckdb.Error as fault:
        message = re.sub(r"\s+\^\s*$", "", " ".join(str(fault).split()))[:450]
        may_be_read = all(source.has_sure_headings for source in sources.values())
        return Refusal(message, **({"sql_error": message} if may_be_read else {}))
    cause = next((cause for kind, cause in _FAULTS_IN_THE_DATA.items() if isinstance(error, kind)), "")
    return Refusal(f"The query is valid, but fails on the data{': ' if cause else ''}{cause}.")
