"""A part that survives its file being deleted, replaced or disconnected in mid-recording."""

import os
import pickle
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.sessions.filenames import REPLACED, unfinished, unused_name
from gazeway.sessions.writing.disk import draft_of, rename_new, sync
from gazeway.sessions.writing.locks import holding
from gazeway.sessions.writing.parts import PartAppender

# In the user's home, for a recording whose own folder is out of reach.
RESCUE_FOLDER = "Gazeway rescued"
# On Linux, the usual temporary folder may lie in memory, which scene video would fill.
_SPARE_FOLDER = "/var/tmp" if os.access("/var/tmp", os.W_OK) else None
# The spare is given up before it fills the system's disk.
_LEAST_FREE_BYTES = 200_000_000
# A resumed session's earlier file gets no spare above this size, as copying it would hold up the start.
_LARGEST_EARLIER_BYTES = 1_000_000_000
_REPLAY_BYTES = 4_000_000

Batch = Mapping[str, Rows]


class PartLostError(Exception):
    """The part's file is gone, and could not be written again."""


def batch_of(pieces: Iterable[tuple[str, Rows]]) -> Batch:
    """Join the pieces of each table."""
    tables = defaultdict(list)
    for name, rows in pieces:
        tables[name].append(rows)
    return {name: np.concatenate(rows) for name, rows in tables.items()}


def has_room_for_spare(size_bytes: float) -> bool:
    with suppress(OSError):
        return (
            shutil.disk_usage(_SPARE_FOLDER or tempfile.gettempdir()).free >= size_bytes + _LEAST_FREE_BYTES
        )
    return False


class _Spare:
    """A session's files as they were at the start, and all rows since, in files that end with the process."""

    def __init__(self, path: Path, part: Path) -> None:
        self._folder = _SPARE_FOLDER or tempfile.gettempdir()
        earlier = [
            file
            for file in (path, *unfinished(path.parent).get(path, []))
            if file != part and file.is_file() and file.stat().st_size < _LARGEST_EARLIER_BYTES
        ]
        with ExitStack() as stack:
            self._rows = stack.enter_context(tempfile.TemporaryFile(dir=self._folder))
            self._copies = {}
            for file in (*earlier, part):
                self._check_room(file.stat().st_size)
                copy = self._copies[file.name] = stack.enter_context(tempfile.TemporaryFile(dir=self._folder))
                with file.open("rb") as original:
                    shutil.copyfileobj(original, copy)
            self._open_files = stack.pop_all()

    def add(self, batch: Batch) -> None:
        self._check_room(0)
        self._rows.seek(0, os.SEEK_END)
        pickle.dump(batch, self._rows)
        self._rows.flush()

    def restore_files(self, folder: Path) -> None:
        """Write those files into `folder` that are not there."""
        for name, copy in self._copies.items():
            if not os.path.lexists(folder / name):
                with draft_of(folder / name) as draft:
                    with draft.open("wb") as file:
                        copy.seek(0)
                        shutil.copyfileobj(copy, file)
                        file.flush()
                        sync(file.fileno())
                    rename_new(draft, folder / name)

    def batches(self) -> Iterator[Batch]:
        """All rows so far, in a few large batches."""
        pieces: list[tuple[str, Rows]] = []
        end, start = self._rows.seek(0, os.SEEK_END), self._rows.seek(0)
        while self._rows.tell() < end:
            pieces += pickle.load(self._rows).items()
            if self._rows.tell() - start > _REPLAY_BYTES:
                yield batch_of(pieces)
                pieces, start = [], self._rows.tell()
        yield batch_of(pieces)

    def close(self) -> None:
        with suppress(OSError):
            self._open_files.close()

    def _check_room(self, size_bytes: int) -> None:
        if not has_room_for_spare(size_bytes):
            raise OSError("the system's disk is nearly full")


class GuardedPart:
    """Appends to a part, and writes it again from a spare copy when its file is lost.

    `on_progress` is called while that takes long, and `on_restored` with the session's path afterwards.
    """

    def __init__(
        self, path: Path, part: Path, on_progress: Callable[[], None], on_restored: Callable[[Path], None]
    ) -> None:
        self.path, self._part = path, part
        self._on_progress, self._on_restored = on_progress, on_restored
        self._spare: _Spare | None = None
        with ExitStack() as lock:
            lock.enter_context(holding(path, "writer", wait_s=10))
            with suppress(OSError):
                self._spare = _Spare(path, part)
            self._appender = PartAppender(part)
            self._lock = lock.pop_all()

    def check(self) -> None:
        """Restore the part if it is lost."""
        if self._appender.is_lost():
            self._restore()

    def append(self, batch: Batch) -> None:
        """When this returns, the rows are on the disk."""
        if self._spare:
            try:
                self._spare.add(batch)
            except OSError:
                self._spare.close()
                self._spare = None
        try:
            self._appender.append(batch)
        except Exception:
            if not self._appender.is_lost():
                raise
            self._restore()

    def close(self) -> None:
        """Close the part, and read it back: not every change by another program shows from outside."""
        self._appender.close()
        if self._spare and not self._appender.reads_back():
            self._restore()
            self._appender.close()

    def release(self) -> None:
        """Give up the lock and the spare, whatever state the part is in."""
        self._lock.close()
        if self._spare:
            self._spare.close()

    def _restore(self) -> None:
        with suppress(Exception):
            self._appender.close()
        cause = "the system's disk had no room for a spare copy"
        rescue = Path.home() / RESCUE_FOLDER / f"{self.path.stem} {time.strftime('%Y-%m-%d %H.%M.%S')}"
        for folder in (self.path.parent, rescue):
            if self._spare:
                try:
                    self._write_again(self._spare, folder)
                except Exception as error:  # HDF5 raises several kinds for a disk's refusal
                    cause = cause_of(error)
                else:
                    self._on_restored(self.path)
                    return
        raise PartLostError(
            f"{self._part} was deleted, replaced or disconnected, and could not be written again ({cause}). "
            "Look for it in the bin, or among a sync tool's earlier versions."
        )

    def _write_again(self, spare: _Spare, folder: Path) -> None:
        path, part = folder / self.path.name, folder / self._part.name
        folder.mkdir(parents=True, exist_ok=True)
        # The lock's file may have gone with the folder.
        self._lock.close()
        self._lock.enter_context(holding(path, "writer", wait_s=1))
        if os.path.lexists(part):
            rename_new(part, unused_name(part, REPLACED))
        spare.restore_files(folder)
        self._appender = PartAppender(part)
        for batch in spare.batches():
            self._on_progress()
            self._appender.append(batch)
        self.path, self._part = path, part


def cause_of(error: Exception) -> str:
    """An error's own words, on one line."""
    return getattr(error, "strerror", None) or str(error).partition("\n")[0]
