"""The .part file: one unbroken stretch of recording, readable whenever its writer stops.

SWMR protects only rows appended to tables of fixed width, so all else is written before recording begins.
"""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import numpy as np

from gazeway.core.arrays import Rows, runs
from gazeway.core.errors import GazewayError
from gazeway.core.held_files import when_free
from gazeway.sessions.format.datasets import BLOCK_ROWS, conform
from gazeway.sessions.format.layout import (
    HDF5_FORMAT,
    PART_FORMAT,
    SAMPLES_FORMAT_VERSION,
    STREAMS,
    VIDEO,
    VIDEO_CHUNK_ROWS,
)
from gazeway.sessions.opening import DAMAGE, check_file, explaining_damage
from gazeway.sessions.recovering.superblock import AsIfClosed, possible_cut
from gazeway.sessions.writing.disk import sync, writing_hdf5

JOURNAL = "journal"
_JOURNAL_PIECE = np.dtype([("text", "S112")])
_TRIAL_START = b'{"event": "trial_started"'
_CHUNK_ROWS = 512
# Each row begins with its number, from 1, and ends with a checksum, so that a torn or stray row shows.
_SEQUENCE, _CHECKSUM = "sequence", "crc32"


def _checksums(rows: Rows) -> list[int]:
    content, size = rows.tobytes(), rows.itemsize
    return [zlib.crc32(content[start : start + size - 4]) for start in range(0, len(content), size)]


def journal_rows(lines: bytes) -> Rows:
    """Cut into pieces of fixed width. JSON holds no zero byte, so zeros pad the last."""
    return np.frombuffer(lines + bytes(-len(lines) % _JOURNAL_PIECE.itemsize), _JOURNAL_PIECE)


@contextmanager
def creating_part(path: Path) -> Iterator[h5py.File]:
    with writing_hdf5(path, "w") as file:
        file.attrs.update(format=np.bytes_(PART_FORMAT), format_version=SAMPLES_FORMAT_VERSION)
        for name, dtype in {**STREAMS, JOURNAL: _JOURNAL_PIECE}.items():
            numbered = np.dtype([(_SEQUENCE, "i8"), *dtype.descr, (_CHECKSUM, "u4")])
            chunk_rows = VIDEO_CHUNK_ROWS if name == VIDEO else _CHUNK_ROWS
            file.create_dataset(name, (0,), numbered, maxshape=(None,), chunks=(chunk_rows,))
        yield file


class PartAppender:
    """Adds rows to the tables of a part that `creating_part` made."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # On Windows, HDF5's descriptor need not be valid in Python, and fsync needs one open for writing.
        self._raw = when_free(lambda: path.open("r+b", buffering=0))
        # HDF5's own lock is mandatory on Windows, where a mere reader then makes the writer's flush fail.
        self._file = h5py.File(path, "r+", libver=HDF5_FORMAT, locking=False)
        self._tables = {name: self._file[name] for name in (JOURNAL, *STREAMS)}
        self._lengths = dict.fromkeys(self._tables, 0)
        self._file.swmr_mode = True
        self._written = os.fstat(self._raw.fileno())
        # Some network and cloud drives give a file another number each time that they are asked.
        self._has_identity = os.path.samestat(self._written, path.stat())

    def is_lost(self) -> bool:
        """True if the part's name leads to no file, to another one, or to less than was written."""
        try:
            named, held = self._path.stat(), os.fstat(self._raw.fileno())
        except OSError:
            return True
        is_another = self._has_identity and not os.path.samestat(named, held)
        return is_another or held.st_size < self._written.st_size

    def reads_back(self) -> bool:
        """True if the closed part holds every row that was appended."""
        with suppress(GazewayError), open_part(self._path) as file:
            reader = PartReader(file)
            return all(reader.sound_length(name) == length for name, length in self._lengths.items())
        return False

    def append(self, batch: Mapping[str, Rows]) -> None:
        """When this returns, the rows are on the disk."""
        # The journal comes last: no crash leaves a trial completed without the gaze that came before.
        for name in sorted(batch, key=JOURNAL.__eq__):
            table = self._tables[name]
            rows, first = conform(batch[name], table.dtype), self._lengths[name]
            rows[_SEQUENCE] = np.arange(first, first + len(rows)) + 1
            rows[_CHECKSUM] = _checksums(rows)
            table.resize((first + len(rows),))
            table[first:] = rows
            table.flush()
            self._lengths[name] += len(rows)
        self._file.flush()
        sync(self._raw.fileno())
        self._written = os.fstat(self._raw.fileno())

    def close(self) -> None:
        with self._raw:
            self._file.close()


@contextmanager
def open_part(path: Path) -> Iterator[h5py.File]:
    """Open a part to read, whether or not its writer closed it."""
    with explaining_damage(path):
        cut_at = possible_cut(path)
        if cut_at is not None and not _front_reads(path, cut_at):
            cut_at = None
        with AsIfClosed(path, cut_at) as raw, h5py.File(raw, "r") as file:
            check_file(file, path, PART_FORMAT)
            yield file


def _front_reads(path: Path, cut_at: int) -> bool:
    """True if, with the cut byte put back, all that was written before the first row passes its checksums."""

    def read(_: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset) and item.maxshape != (None,):
            item[()]

    with suppress(GazewayError, *DAMAGE), AsIfClosed(path, cut_at) as raw, h5py.File(raw, "r") as file:
        check_file(file, path, PART_FORMAT)
        file.visititems(read)
        return True
    return False


class PartReader:
    """The tables of an open part, without the rows that are unreadable, torn or out of sequence."""

    def __init__(self, file: h5py.File) -> None:
        self.file = file
        # Found once, so that a later read error is raised, and not taken for a damaged row.
        self._runs: dict[str, list[range]] = {}

    def blocks(self, name: str) -> Iterator[Rows]:
        for run in self._sound_runs(name) if name in self.file else ():
            for first in run[::BLOCK_ROWS]:
                yield self.file[name][first : min(first + BLOCK_ROWS, run.stop)]

    def journal(self) -> bytes:
        """Read the journal's whole lines.

        A trial that lacks an event is cut there, and the next one is read again.
        """
        texts = []
        for run in self._sound_runs(JOURNAL):
            text = b"".join(self.file[JOURNAL][run.start : run.stop]["text"].tolist())
            if not run.start or (text := b"".join(text.partition(_TRIAL_START)[1:])):
                texts.append(text[: text.rfind(b"\n") + 1])
        return b"".join(texts)

    def is_read_whole(self) -> bool:
        """Whether all of the part can be read: it is not damaged, and has no table from a newer release."""
        tables = {name: item for name, item in self.file.items() if getattr(item, "maxshape", ()) == (None,)}
        return all(
            name in (JOURNAL, *STREAMS) and self.sound_length(name) == len(table)
            for name, table in tables.items()
        )

    def sound_length(self, name: str) -> int:
        return sum(map(len, self._sound_runs(name)))

    def _sound_runs(self, name: str) -> list[range]:
        if name not in self._runs:
            self._runs[name] = _find_sound_runs(self.file[name])
        return self._runs[name]


def _find_sound_runs(table: h5py.Dataset) -> list[range]:
    """The stretches of rows that have their own number and checksum."""
    sound = np.zeros(len(table), bool)
    for first in range(0, len(table), _CHUNK_ROWS):
        with suppress(OSError):
            rows = table[first : first + _CHUNK_ROWS]
            numbered = rows[_SEQUENCE] == np.arange(first, first + len(rows)) + 1
            sound[first : first + len(rows)] = numbered & (rows[_CHECKSUM] == _checksums(rows))
    return list(map(range, *runs(sound)))
