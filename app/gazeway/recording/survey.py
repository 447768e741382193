"""What an output folder holds, as far as the next recording is concerned."""

from dataclasses import dataclass
from pathlib import Path

from gazeway.core.text import folded
from gazeway.sessions.filenames import files_in
from gazeway.sessions.naming import next_participant_number
from gazeway.sessions.recovering.recovery import Interrupted, find_incomplete, find_interrupted


@dataclass(frozen=True)
class Survey:
    interrupted: list[Interrupted]  # never saved
    incomplete: list[Interrupted]  # saved, with trials left
    next_participant: str
    next_number: int


def survey(folder: Path, title: str | None) -> Survey:
    """`title` is the experiment's, if one is chosen."""
    if not folder.is_dir():
        return Survey([], [], "P01", 1)
    number = free = next_participant_number(folder, title) if title else 1
    # Another study in the folder may have used the id that goes with the number.
    taken = {folded(path.name).partition(".")[0] for path in files_in(folder)}
    while f"p{free:02}" in taken:
        free += 1
    return Survey(find_interrupted(folder), find_incomplete(folder), f"P{free:02}", number)
