"""Tables as CSV or Parquet, by the file's ending, each with a description of its columns beside it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from gazeway.analysis.tables.columns import Column, describe, typed
from gazeway.core.errors import GazewayError
from gazeway.core.files import writing_output
from gazeway.core.tables import append_csv
from gazeway.exports.descriptions import reserve_table, write_descriptions

Append = Callable[[pd.DataFrame], None]


@contextmanager
def _csv(draft: Path, columns: list[Column]) -> Iterator[Append]:
    append_csv(pd.DataFrame(columns=[each.name for each in columns]), draft)
    yield lambda rows: append_csv(rows, draft)


@contextmanager
def _parquet(draft: Path, columns: list[Column]) -> Iterator[Append]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}
    fields = [
        pa.field(each.name, types[each.kind], metadata={"description": each.meaning}) for each in columns
    ]
    # With pandas' own note in the schema, it reads whole numbers back as such where some are missing.
    schema = pa.Table.from_pandas(typed(pd.DataFrame(), columns), pa.schema(fields), False).schema
    with draft.open("wb") as file, ParquetWriter(file, schema) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pandas(rows, schema, False))


_WRITERS = {".csv": _csv, ".parquet": _parquet}
TABLE_ENDINGS = tuple(_WRITERS)


def ending_of(path: Path, endings: Sequence[str]) -> str:
    if path.suffix.lower() not in endings:
        raise GazewayError(f"{path}: end the file's name in {' or '.join(endings)}.")
    return path.suffix.lower()


def write_parts(
    columns: list[Column], parts: Iterable[pd.DataFrame], *paths: Path, also: Append = lambda _: None
) -> None:
    """Write a table that comes in pieces, which may lack some columns. Each file is whole or not there.

    `also` is given each piece as it is written, with all its columns.
    """
    writers = [_WRITERS[ending_of(path, TABLE_ENDINGS)] for path in paths]
    for path in paths:
        reserve_table(path)
    with ExitStack() as stack:
        appends = [
            stack.enter_context(open_writer(stack.enter_context(writing_output(path)), columns))
            for open_writer, path in zip(writers, paths, strict=True)
        ]
        for rows in (typed(part, columns) for part in parts if len(part)):
            for append in (also, *appends):
                append(rows)
    for path in paths:
        write_descriptions(columns, path)


def write_table(rows: pd.DataFrame, path: Path, table: str = "") -> None:
    """`table` is the name under which its columns are described, by default the file's own."""
    write_parts(describe(rows, table or path.stem), [rows], path)
