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
from macros import MACROS
from outcome import Job, Refusal
from sheets import Sheet
from source import Column, Source, literal, quoted

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection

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
            if any(item.rpartition(":")[0] in ("", sheet.name) for item in job.parameters.get("skip_lines", [])):
                raise Refusal("A Parquet file has no lines for `skip_lines`. Leave rows out with WHERE in a query.")
            return _parquet(sheet), False
        table = sheet.open(job)
        source = direct.load(table, sheet.file.path) if may_read_directly and sheet.cells is None else None
        loaded = source or careful.load(table)
        if loaded.unsure_names and "header_line" not in job.parameters:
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
    return Source(sheet.file.path, rows, [Column(name, kind, quoted(name)) for name, kind, *_ in described], [])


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
    if any(name in sql.lower() for name in MACROS):
        statements += [f"CREATE MACRO {name}{body}" for name, body in MACROS.items()]
    for name, source in sources.items():
        if with_rows:
            values = ", ".join(f"{column.expression} AS {quoted(column.name)}" for column in source.columns)
            statements.append(f"CREATE VIEW {name} AS SELECT {values} FROM {source.rows}")
        else:
            columns = ", ".join(f"{quoted(column.name)} {column.type}" for column in source.columns)
            statements.append(f"CREATE TABLE {name} ({columns})")
    connection.execute("; ".join(statements))
    for name, source in sources.items():
        if with_rows and source.check:
            connection.sql(f"SELECT {source.check} FROM {name}").fetchall()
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
        message = re.sub(r"\s+\^\s*$", "", " ".join(str(fault).split()))
        # Headings that could be data are not revealed with the rest, so masking hides them.
        unsure = [name for source in sources.values() for name in source.unsure_names]
        words = "|".join(rf"(?<![^\W_]){word}(?![^\W_])" for word in re.findall(r"[^\W_]+", " ".join(unsure)))
        parts = re.split(words, message, flags=re.IGNORECASE) if words else [message]
        return Refusal(message[:2000], sql_error=[part[:2000] for part in parts[:50]])
    cause = next((cause for kind, cause in _FAULTS_IN_THE_DATA.items() if isinstance(error, kind)), "")
    return Refusal(f"The query is valid, but fails on the data{': ' if cause else ''}{cause}.")
