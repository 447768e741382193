"""Sessions that are written in one go, from a recording that another tool made."""

import errno
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.core.files import saving
from gazeway.core.text import folded
from gazeway.sessions.events import Event
from gazeway.sessions.filenames import files_in, unfinished
from gazeway.sessions.format.datasets import blocks_of
from gazeway.sessions.format.journal import encode_entry
from gazeway.sessions.format.layout import STREAMS
from gazeway.sessions.format.stimuli import write_stimuli
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.opening import open_session
from gazeway.sessions.recovering.joining import join, write_header
from gazeway.sessions.recovering.sources import PartInfo, PartSource, read_header, sources_of_session
from gazeway.sessions.writing.disk import draft_of, rename_new, replace_file
from gazeway.sessions.writing.locks import claiming


def check_free(path: Path) -> None:
    """Names that differ only in letter case count as one, on every system."""
    for other in (*files_in(path.parent), *unfinished(path.parent)):
        if folded(other.name) == folded(path.name):
            raise GazewayError(
                f"{other} exists already, and was left as it is. Choose another name or folder."
            )


def write_imported(
    path: Path,
    header: Header,
    stimuli: Mapping[str, ShownStimulus],
    streams: Mapping[str, Rows],
    events: Sequence[Event],
    started_unix_s: float,
) -> None:
    """`streams` are tables of layout.STREAMS. The file appears whole, and never in another's place."""

    def blocks(stream: str) -> Iterator[Rows]:
        return blocks_of(streams.get(stream, np.empty(0, STREAMS[stream])))

    info = PartInfo(uuid.uuid4().hex, uuid.uuid4().hex, 1, started_unix_s, version("gazeway"), header.tracker)
    with saving(path), claiming(path), draft_of(path) as draft, front_of(header, stimuli) as front:
        check_free(path)
        join([PartSource(front, info, b"".join(map(encode_entry, events)), blocks)], draft)
        rename_new(draft, path)


def replace_stimuli(path: Path, header: Header, stimuli: Mapping[str, ShownStimulus]) -> None:
    """Give an imported session another plan of the same trials and phases. Its samples stay as they are."""
    with saving(path), claiming(path), draft_of(path) as draft:
        with open_session(path) as file, front_of(header, stimuli) as front:
            check_imported(read_header(file), path)
            if "results" in file:
                raise GazewayError(
                    f"{path} is an export with results. Attach the session that it was made from."
                )
            # A new id tells whoever has the old file open that its stimuli are gone.
            session_id = uuid.uuid4().hex
            sources = [
                replace(source, file=front, info=replace(source.info, session_id=session_id))
                for source in sources_of_session(file)
            ]
            try:
                join(sources, draft)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EIO, errno.EACCES, errno.EROFS):
                    raise
                # Or it would be reported as damage to the file that is being read.
                raise GazewayError(
                    f"{path} was left as it is: {error.strerror}. Check the disk, and make room on it."
                ) from error
        replace_file(draft, path)


def check_imported(header: Header, path: Path) -> None:
    if not header.imported_from:
        raise GazewayError(f"{path} was recorded by Gazeway, and keeps the stimuli that it showed.")


@contextmanager
def front_of(header: Header, stimuli: Mapping[str, ShownStimulus]) -> Iterator[h5py.File]:
    """What a part holds before its first sample, in memory."""
    with h5py.File(BytesIO(), "w") as file:
        write_header(file, header)
        write_stimuli(file, stimuli)
        yield file
