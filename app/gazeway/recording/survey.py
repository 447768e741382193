"""What an output folder holds, as far as the next recording is concerned."""

from dataclasses import dataclass
from pathlib import Path

from gazeway.core.text import folded, with_and
from gazeway.recording.preparation import PreparedStudy
from gazeway.sessions.filenames import files_in
from gazeway.sessions.naming import next_participant_number
from gazeway.sessions.recovering.recovery import Interrupted, find_incomplete, find_interrupted
from gazeway.sessions.versions import seen_otherwise

_MOST_NAMED = 4


@dataclass(frozen=True)
class Survey:
    interrupted: list[Interrupted]  # never saved
    incomplete: list[Interrupted]  # saved, with trials left
    next_participant: str
    next_number: int


def survey(folder: Path, title: str | None) -> Survey:
    """Find the unfinished sessions and the next free participant. `title` is the chosen experiment's."""
    if not folder.is_dir():
        return Survey([], [], "P01", 1)
    number = free = next_participant_number(folder, title) if title else 1
    # Another study in the folder may have used the id that goes with the number.
    taken = {folded(path.name).partition(".")[0] for path in files_in(folder)}
    while f"p{free:02}" in taken:
        free += 1
    return Survey(find_interrupted(folder), find_incomplete(folder), f"P{free:02}", number)


def version_warning(folder: Path, study: PreparedStudy) -> str:
    """Warn if the next participant would see a stimulus otherwise than an earlier one in the folder did."""
    changed = seen_otherwise(folder, study.fingerprints) if folder.is_dir() else {}
    if not changed:
        return ""
    names = _some([f"“{name}”" for name in changed])
    who = _some(list(dict.fromkeys(each for participants in changed.values() for each in participants)))
    return (
        f"{names} {'differs' if len(changed) == 1 else 'differ'} from what {who} saw. The experiment, a file "
        "behind it, the screen, the markers or Gazeway has changed, so the study would hold two versions. "
        "Undo the change, or save in another folder, unless you mean it."
    )


def _some(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return with_and(names)
