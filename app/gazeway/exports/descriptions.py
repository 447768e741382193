"""The file beside each table that says what its columns hold."""

from collections.abc import Iterable
from pathlib import Path

from gazeway.analysis.tables.columns import Column
from gazeway.core.files import check_replaceable, enter_in_ledger, saving, writing_output
from gazeway.core.tables import as_spreadsheet_text
from gazeway.core.text import printable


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
    lines = [
        f"{as_spreadsheet_text(printable(column.name))}\t{column.kind}\t{column.meaning}\n"
        for column in dict.fromkeys(columns)
    ]
    with writing_output(with_description(beside)[1]) as draft:
        draft.write_text("".join(["column\ttype\tmeaning\n", *lines]), encoding="utf-8")
