"""Participants' ids and numbers within a folder of sessions."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

import h5py

from gazeway.core.errors import GazewayError
from gazeway.core.text import folded
from gazeway.sessions.filenames import files_in, session_path, unfinished
from gazeway.sessions.format.datasets import read_records
from gazeway.sessions.opening import open_session
from gazeway.sessions.reader import find_sessions
from gazeway.sessions.recovering.sources import read_header
from gazeway.sessions.writing.parts import open_part


def check_participant_free(folder: Path, participant: str) -> None:
    """Ids that differ only in letter case or Unicode form count as one, on every system."""
    wanted = folded(session_path(folder, participant).name)
    for path, parts in unfinished(folder).items():
        if folded(path.name) == wanted:
            raise GazewayError(
                f'The participant "{participant}" has a recording that is running or was interrupted: '
                f"{parts[0]}. Resume or recover it, or use another id."
            )
    for path in files_in(folder):
        if folded(path.name) == wanted:
            raise GazewayError(
                f'The participant "{participant}" already has a session: {path}. '
                "Use another id or another folder."
            )


def next_participant_number(folder: Path, title: str) -> int:
    """One past the highest that this experiment has used in the folder, unfinished recordings included.

    Someone who declined consent leaves their number, and so their condition and order, to the next.
    """
    highest = 0
    for opening in session_files(folder):
        with suppress(GazewayError), opening as file:
            if (plan := read_header(file).plan).title == title and not read_records(file, "consent_declined"):
                highest = max(highest, plan.participant_number)
    return highest + 1


def session_files(folder: Path) -> list[AbstractContextManager[h5py.File]]:
    """A file to open for each session in a folder, finished or not."""
    first_parts = (parts[0] for parts in unfinished(folder).values())
    return [*map(open_session, find_sessions(folder)), *map(open_part, first_parts)]
