"""Opening a file that may be damaged, or may come from anyone."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import h5py
import numpy as np
from shapely.errors import ShapelyError

from gazeway.core.errors import GazewayError
from gazeway.sessions.format.datasets import read_attribute, read_records
from gazeway.sessions.format.layout import FORMAT_VERSION, PART_FORMAT, SESSION_FORMAT, VIDEO
from gazeway.sessions.format.stimuli import KINDS
from gazeway.sessions.recovering.superblock import AsIfClosed

MAX_OBJECTS = 100_000
MAX_DATASET_BYTES = 4 * 2**30  # 35 million samples
MAX_CHUNK_BYTES = 64 * 2**20
# gzip packs at most 1032 bytes into one. Data that claims more is not in the file.
_MAX_PACKING = 1100
_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_COARSEST_FILE_TIME_S = 2.0
_found_safe: set[object] = set()

# What h5py, json, pydantic and shapely raise on content that is not as we wrote it.
DAMAGE = (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, ShapelyError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise GazewayError(
            f"{path} is damaged or was not copied completely ({cause}). "
            "Copy it again from the computer that recorded it, or from a backup."
        ) from error


@contextmanager
def open_session(path: Path) -> Iterator[h5py.File]:
    """Open a finished session. Errors that the caller meets while reading are reported as damage, too."""
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise GazewayError(f"{path} {problem}. Choose a session, whose name ends in .h5.")
    if path.suffix.lower() == ".part":
        raise _unfinished(path)
    try:
        path.open("rb").close()
    except OSError as error:
        raise GazewayError(f"Cannot open {path}: {error.strerror}. Check that you may read it.") from error
    with explaining_damage(path):
        if not h5py.is_hdf5(path):
            raise _not_a_session(path)
        with open_hdf5(path) as file:
            if read_attribute(file, "format") == PART_FORMAT:
                raise _unfinished(path)
            check_file(file, path, SESSION_FORMAT)
            yield file


def stimulus_classes(path: Path) -> dict[str, type]:
    """The class of each of a session's stimuli, by its name, without reading any of them."""
    with open_session(path) as file:
        kinds = {entry["name"]: KINDS.get(entry["kind"]) for entry in read_records(file, "stimuli/index")}
    return {name: kind.stimulus_type if kind else object for name, kind in kinds.items()}


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open an HDF5 file to read, even if this program or another has it open already."""
    with ExitStack() as stack:
        try:
            # A finished file never changes, and HDF5's locks fail on many network drives.
            file = h5py.File(path, "r", locking=False)
        except OSError as error:
            if "locking" in str(error):
                # HDF5 shares a file within a program, and then insists on the locks that it was opened with.
                file = _shared(path) or h5py.File(stack.enter_context(AsIfClosed(path)), "r")
            elif "already open for write" in str(error):
                file = h5py.File(stack.enter_context(AsIfClosed(path)), "r")
            else:
                raise
        yield stack.enter_context(file)


def _shared(path: Path) -> h5py.File | None:
    try:
        return h5py.File(path, "r")
    except OSError:
        return None


def check_file(file: h5py.File, path: Path, expected_format: bytes) -> None:
    if np.bytes_(read_attribute(file, "format") or b"") != expected_format:
        raise _not_a_session(path)
    if (version := int(read_attribute(file, "format_version"))) > FORMAT_VERSION:
        raise GazewayError(
            f"{path} was written by a newer Gazeway (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Update Gazeway to open it."
        )
    # A session is opened again for each of its stimuli.
    stat = path.stat()
    stamp = path.absolute(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if stamp in _found_safe:
        return
    if problem := first_problem(file, stat.st_size):
        raise GazewayError(
            f"{path} was not opened: {problem}. Gazeway writes no such file; ask for the original recording."
        )
    # A file's times are too coarse to tell of a change soon after the last one.
    if time.time() - max(stat.st_mtime, stat.st_ctime) > _COARSEST_FILE_TIME_S:
        _found_safe.add(stamp)


def first_problem(file: h5py.File, file_bytes: int) -> str | None:
    """What makes an HDF5 file unsafe to read: links, data in other files, plug-ins, sheer size."""
    links: list[tuple[bytes, int]] = []

    def collect(name: bytes, info: h5py.h5l.LinkInfo) -> bool | None:
        links.append((name, info.type))
        return len(links) > MAX_OBJECTS or None

    if file.id.links.visit(collect, info=True):
        return f"it holds more than {MAX_OBJECTS:,} objects"
    claimed_bytes = 0
    for name, link_type in links:
        shown = ascii(name.decode(errors="replace"))
        if link_type != h5py.h5l.TYPE_HARD:
            return f"{shown} is a link to somewhere else"
        if not isinstance(dataset := file[name], h5py.Dataset):
            continue
        if dataset.is_virtual or dataset.external:
            return f"{shown} takes its data from another file"
        settings = dataset.id.get_create_plist()
        filters = [settings.get_filter(index)[0] for index in range(settings.get_nfilters())]
        if dataset.dtype.hasobject or not _FILTERS.issuperset(filters) or len(set(filters)) < len(filters):
            return f"{shown} is stored in an unknown way"
        size_bytes = math.prod(dataset.shape or ()) * dataset.dtype.itemsize
        chunk_bytes = math.prod(dataset.chunks or (0,)) * dataset.dtype.itemsize
        claimed_bytes += size_bytes
        # Video may be of any length, as it is never read whole.
        too_long = size_bytes > MAX_DATASET_BYTES and name != VIDEO.encode()
        if too_long or chunk_bytes > MAX_CHUNK_BYTES:
            return f"{shown} is larger than {MAX_DATASET_BYTES >> 30} GB or stored in oversized pieces"
        if claimed_bytes > _MAX_PACKING * file_bytes:
            return f"{shown} claims more data than the file can hold"
    return None


def _not_a_session(path: Path) -> GazewayError:
    return GazewayError(f"{path} is not a Gazeway session. Choose an .h5 file that Gazeway recorded.")


def _unfinished(path: Path) -> GazewayError:
    return GazewayError(
        f"{path} is a recording that is still running or was interrupted. Once it has stopped, and with its "
        "name ending in .h5.part, resume it in the Record workspace, or make a session of it with: "
        f'gazeway recover "{path.parent}"'
    )
