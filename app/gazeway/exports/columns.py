"""A table's columns with their types and meanings, for files and for the manual."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazeway.core.files import check_replaceable, enter_in_ledger, saving, writing_output
from gazeway.exports.column_list import DESCRIPTIONS, Kind

_DTYPES: dict[Kind, str] = {"text": "string", "integer": "Int64", "number": "float64", "boolean": "boolean"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str


def _split(names: str) -> tuple[list[str], list[str]]:
    columns, _, tables = names.partition(" in ")
    return columns.split(), tables.split()


# By (name, table), where the table "" stands for any.
COLUMNS = {
    (name, table): Column(name, kind, meaning)
    for entries in DESCRIPTIONS.values()
    for names, kind, meaning in entries
    for name in _split(names)[0]
    for table in _split(names)[1] or [""]
}


def describe(names: Iterable[str], table: str = "") -> list[Column]:
    """`table` settles a name that means different things in different tables."""
    found = {name: COLUMNS.get((name, table)) or COLUMNS.get((name, "")) for name in names}
    if missing := [name for name, column in found.items() if column is None]:
        raise LookupError(f"The columns {missing} of {table!r} need a description in column_list.py")
    return [column for column in found.values() if column]


def typed(rows: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    """A column has its own type even where it is absent or empty. Empty text is missing."""
    if extra := set(rows.columns) - {column.name for column in columns}:
        raise ValueError(f"The table began without the columns {sorted(extra)}")
    rows, columns_typed = rows.reindex(columns=[column.name for column in columns]), {}
    for column in columns:
        values = rows[column.name].astype(_DTYPES[column.kind]).array
        if column.kind == "text" and (empty := (values == "").to_numpy(bool, na_value=False)).any():
            values = values.copy()
            values[empty] = pd.NA
        columns_typed[column.name] = values
    return pd.DataFrame(columns_typed, rows.index, copy=False)


def with_description(path: Path) -> tuple[Path, Path]:
    """A table's file, and the one that describes its columns."""
    return path, path.with_name(f"{path.name}.columns.txt")


def reserve_table(path: Path) -> None:
    """Refuse unless a table and its description may both be replaced."""
    check_replaceable(*(paths := with_description(path)))
    # An old description is known only by its table, which is replaced first.
    if paths[1].is_file():
        with saving(paths[1]):
            enter_in_ledger(paths[1])


def write_descriptions(columns: Iterable[Column], beside: Path) -> None:
    """`fixations.csv` gets `fixations.csv.columns.txt`, which is a table with tabs."""
    lines = [f"{column.name}\t{column.kind}\t{column.meaning}\n" for column in dict.fromkeys(columns)]
    with writing_output(with_description(beside)[1]) as draft:
        draft.write_text("".join(["column\ttype\tmeaning\n", *lines]), encoding="utf-8")


def columns_markdown() -> str:
    """The end of docs/exports.md."""
    lines = []
    for subject, entries in DESCRIPTIONS.items():
        lines += ["", f"### {subject}", "", "| Column | Type | Meaning |", "|---|---|---|"]
        for names, kind, meaning in entries:
            columns, tables = _split(names)
            where = f" in {', '.join(tables)}" if tables else ""
            lines.append(f"| `{'`, `'.join(columns)}`{where} | {kind} | {meaning} |")
    return "\n".join(lines) + "\n"
