"""New files that appear whole or not at all, and never in another file's place."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py

from gazeway.core.held_files import discard, when_free
from gazeway.sessions.format.layout import HDF5_FORMAT


class _ShieldedFile(io.FileIO):
    """Keeps write errors from HDF5, which after one cannot close the file and crashes the process."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


@contextmanager
def writing_hdf5(path: Path, mode: str) -> Iterator[h5py.File]:
    """Open an HDF5 file to write. Afterwards it is on the disk, or an OSError is raised."""
    raw = _ShieldedFile(path, "w+") if mode == "w" else when_free(lambda: _ShieldedFile(path, "r+"))
    with raw:
        try:
            with h5py.File(raw, mode, libver=HDF5_FORMAT) as file:
                yield file
        finally:
            if raw.error:
                raise raw.error
        sync(raw.fileno())


def sync(descriptor: int) -> None:
    """When this returns, what was written survives a power cut."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync leaves the data in the drive's cache. Network drives refuse this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` for a file in the making. Whatever is left under it is removed."""
    draft = path.with_name(f".{path.name}.draft")
    # After a crash inside rename_new, the old draft is a second name of a finished file.
    when_free(lambda: draft.unlink(missing_ok=True))
    try:
        yield draft
    finally:
        discard(draft)


def rename_new(source: Path, target: Path) -> None:
    """Rename a file. Raises FileExistsError rather than replace `target`."""
    if os.name == "nt":
        when_free(lambda: source.rename(target))
        return
    try:
        # POSIX's rename replaces its target; a link does not.
        os.link(source, target)
    except OSError:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, f"{target} exists") from None
        when_free(lambda: source.rename(target))  # FAT and some network drives have no links
    else:
        when_free(source.unlink)
    sync_folder(target.parent)


def replace_file(source: Path, target: Path) -> None:
    """Put `source` in the place of `target`, in one step that survives a power cut."""
    when_free(lambda: source.replace(target))
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    # Windows and some network drives cannot open or sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)
