"""Tables as CSV or Parquet, by the file's ending, each with a description of its columns beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from gazeway.core.errors import GazewayError
from gazeway.core.files import writing_output
from gazeway.core.tables import append_csv
from gazeway.exports.columns import Column, describe, reserve_table, typed, write_descriptions

Append = Callable[[pd.DataFrame], None]


@contextmanager
def _csv(draft: Path, columns: list[Column]) -> Iterator[Append]:
    append_csv(typed(pd.DataFrame(), columns), draft)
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


@contextmanager
def appending_table(path: Path, table: str = "", columns: Sequence[str] = ()) -> Iterator[Append]:
    """Yields a function that adds rows. The file appears at the end, whole or not at all.

    The first rows fix the columns, unless `columns` does; later rows may lack some. With neither, no file
    is written. `table` is the name under which columns are described, by default the file's own.
    """
    open_writer = _WRITERS[ending_of(path, TABLE_ENDINGS)]
    reserve_table(path)
    with ExitStack() as stack:
        described: list[Column] = []
        write: Append | None = None

        def append(rows: pd.DataFrame) -> None:
            nonlocal write
            if write is None:
                described.extend(describe(rows.columns, table or path.stem))
                write = stack.enter_context(open_writer(stack.enter_context(writing_output(path)), described))
            if len(rows):
                write(typed(rows, described))

        if len(columns):
            append(pd.DataFrame(columns=list(columns)))
        yield append
    if described:
        write_descriptions(described, path)


def write_table(frame: pd.DataFrame, path: Path, table: str = "") -> None:
    with appending_table(path, table) as append:
        append(frame)
