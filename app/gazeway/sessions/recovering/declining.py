"""What is left of a session whose participant declined consent: that they did, and nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.held_files import discard
from gazeway.sessions.events import ConsentDeclined
from gazeway.sessions.format.journal import encode_entry
from gazeway.sessions.recovering.sources import PartSource


def is_declined(sources: Sequence[PartSource]) -> bool:
    return any(isinstance(entry, ConsentDeclined) for source in sources for entry in source.entries)


def emptied(source: PartSource) -> PartSource:
    """The same part without its samples, video, trials, answers and notes."""
    kept = (entry for entry in source.entries if isinstance(entry, ConsentDeclined))
    return replace(source, journal=b"".join(map(encode_entry, kept)), blocks=lambda _: iter(()))


def delete_copies(of_session: Sequence[Path]) -> None:
    """Delete a session's earlier files and then its parts, which say until then that this is to be done."""
    for file in of_session:
        discard(file)
        if file.exists():
            raise GazewayError(
                f"The participant declined consent, but {file} could not be deleted, and may hold their "
                f'gaze. Close programs that have it open, and run: gazeway recover "{file.parent}"'
            )
