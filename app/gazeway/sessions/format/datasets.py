"""Tables, text and arrays in HDF5, in the forms that h5py, MATLAB and R all read."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from gazeway.core.arrays import Rows
from gazeway.sessions.format.values import Record

# The checksum makes damage on the disk an error, not a wrong number.
COMPRESSED = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}
BLOCK_ROWS = 8192
_COMPRESSED_FILTERS = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_FLETCHER32]
_STRIP_ROWS = 64
_LONG_ROWS = 500_000
MAX_RECORDS = 2_000_000

_NUMBERS: dict[type, str] = {int: "i8", float: "f8", bool: "u1"}


def text_array(texts: Iterable[str]) -> NDArray[np.bytes_]:
    """UTF-8, as wide as the longest."""
    encoded = [text.encode(errors="replace") for text in texts]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def rows_of(columns: Mapping[str, NDArray[Any]]) -> Rows:
    rows = np.zeros(len(next(iter(columns.values()))), [(name, c.dtype) for name, c in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def table_from_records(types: Mapping[str, type], records: Sequence[Record]) -> Rows:
    def column(name: str, kind: type) -> NDArray[Any]:
        values = [record[name] for record in records]
        return text_array(values) if kind is str else np.array(values, _NUMBERS[kind])

    return rows_of({name: column(name, kind) for name, kind in types.items()})


def write_array(group: h5py.Group, name: str, array: NDArray[Any]) -> None:
    # h5py would part a picture's channels, and it would then take three times as long to read.
    strips = {"chunks": (min(len(array), _STRIP_ROWS), *array.shape[1:])} if array.ndim == 3 else {}
    group.create_dataset(name, data=array, **(COMPRESSED | strips if array.size else {}))


def append_rows(table: h5py.Dataset, rows: Rows) -> None:
    """Add rows to a table. Whole chunks of a COMPRESSED one are packed here, faster than HDF5 does it."""
    first, (chunk_rows,) = len(table), table.chunks
    table.resize((first + len(rows),))
    whole = len(rows) // chunk_rows * chunk_rows if table.compression and not first % chunk_rows else 0
    for at in range(0, whole, chunk_rows):
        shuffled = rows[at : at + chunk_rows].view("u1").reshape(chunk_rows, -1).T.tobytes()
        # Its lower levels pack faster, but HDF5 then takes twice as long to read them.
        packed = isal_zlib.compress(shuffled, 3)
        table.id.write_direct_chunk((first + at,), packed + _fletcher32(packed))
    if whole < len(rows):
        table[first + whole :] = rows[whole:]


def _fletcher32(data: bytes) -> bytes:
    """HDF5's checksum of a chunk, which is never all zeros."""
    sums = np.frombuffer(data + bytes(len(data) % 2), ">u2").cumsum(dtype="u8")
    return np.array([(total - 1) % 65535 + 1 for total in (int(sums[-1]), int(sums.sum()))], "<u2").tobytes()


def write_text(group: h5py.Group, name: str, text: str) -> None:
    """Store text as an array of one string, because a scalar cannot have a checksum."""
    write_array(group, name, text_array([text]))


def read_text(dataset: h5py.Dataset) -> str:
    return str(dataset[...].item().decode())


def read_json(dataset: h5py.Dataset) -> Any:
    return json.loads(read_text(dataset))


def read_attribute(file: h5py.File, name: str) -> Any:
    """Read an attribute. None unless it is there as a single value."""
    return file.attrs[name] if name in file.attrs and file.attrs.get_id(name).shape == () else None


def read_records(group: h5py.Group, name: str) -> list[Record]:
    """A table that the file's release did not yet have is empty."""
    if name not in group:
        return []
    if group[name].size > MAX_RECORDS:
        raise ValueError(f"the table {name} has more than {MAX_RECORDS:,} rows")
    rows = group[name][()]
    return [
        {
            column: value.decode() if isinstance(value, bytes) else value
            for column, value in zip(rows.dtype.names, row, strict=True)
        }
        for row in rows.tolist()
    ]


def blocks_of(table: h5py.Dataset | Rows) -> Iterator[Rows]:
    return (table[first : first + BLOCK_ROWS] for first in range(0, len(table), BLOCK_ROWS))


def finished_blocks_of(table: h5py.Dataset) -> Iterator[Rows]:
    """As `blocks_of`, for a finished file. A long table is unpacked here, four times as fast as by HDF5."""
    settings = table.id.get_create_plist()
    filters = [settings.get_filter(index)[0] for index in range(settings.get_nfilters())]
    if len(table) < _LONG_ROWS or filters != _COMPRESSED_FILTERS or BLOCK_ROWS % table.chunks[0]:
        yield from blocks_of(table)
        return
    (chunk_rows,), dtype, count = table.chunks, table.dtype, len(table)
    for first in range(0, count, BLOCK_ROWS):
        starts = range(first, min(first + BLOCK_ROWS, count), chunk_rows)
        chunks = [_unpacked(table.id.read_direct_chunk((at,)), chunk_rows, dtype.itemsize) for at in starts]
        yield np.concatenate(chunks).view(dtype)[: count - first, 0]


def _unpacked(chunk: tuple[int, bytes], rows: int, row_bytes: int) -> NDArray[np.uint8]:
    """The bytes of each row of a chunk. zlib's own checksum shows damage."""
    import cv2  # NumPy takes ten times as long to transpose bytes

    (skipped_filters, packed), unpacker = chunk, isal_zlib.decompressobj()
    with suppress(isal_zlib.error):  # type: ignore[arg-type]  # its stub is wrong
        shuffled = unpacker.decompress(packed, rows * row_bytes + 1)
        if unpacker.eof and not skipped_filters:
            return np.asarray(cv2.transpose(np.frombuffer(shuffled, "u1").reshape(row_bytes, rows)))
    raise ValueError("a part of a table cannot be unpacked")


def conform(rows: Rows, dtype: np.dtype[np.void]) -> Rows:
    """A copy with the columns of `dtype`, taken by name. Those that `rows` lacks are NaN, or else zero."""
    copy, names, own = np.zeros(len(rows), dtype), dtype.names or (), rows.dtype.descr
    if len(rows) and rows.flags.c_contiguous and dtype.descr[-len(own) :] == own:
        # They are its last columns, and whole rows of bytes copy several times as fast.
        copy.view("u1").reshape(len(rows), -1)[:, -rows.itemsize :] = rows.view("u1").reshape(len(rows), -1)
        names = names[: -len(own)]
    for name in names:
        if name in (rows.dtype.names or ()):
            copy[name] = rows[name]
        elif dtype[name].base.kind == "f":
            copy[name] = np.nan
    return copy
