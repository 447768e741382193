"""From .part files to a session. Finishing a recording and recovering one are the same steps."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock

from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.held_files import discard
from gazeway.sessions.filenames import REPLACED, files_in, unfinished, unused_name
from gazeway.sessions.format.datasets import read_attribute, read_records
from gazeway.sessions.format.stimuli import read_stimulus
from gazeway.sessions.format.timeline import PartClock, finished_steps, tabulate, trials_left
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.opening import open_session
from gazeway.sessions.reader import find_sessions
from gazeway.sessions.recovering.declining import delete_copies, emptied, is_declined
from gazeway.sessions.recovering.gathering import EARLIER, gathering
from gazeway.sessions.recovering.joining import join
from gazeway.sessions.recovering.sources import read_header
from gazeway.sessions.writing.disk import draft_of, rename_new
from gazeway.sessions.writing.locks import claiming

_DAMAGED = ".damaged-"
# A look claims the session, so a second one at the same time would take it for a running recording.
_looking = Lock()


@dataclass(frozen=True)
class Interrupted:
    """A session that can be resumed."""

    path: Path  # of the .h5, which may not exist yet
    header: Header
    left: tuple[int, ...]  # the plan indices still to be run
    session_id: str
    last_part_id: str
    next_part_number: int
    # Trials to run once more, in place of those that are left.
    redo: tuple[int, ...] = ()
    # The keys of the steps that stand, and are not shown again. See `events.StepFinished`.
    finished: frozenset[str] = frozenset()
    # The participant declined consent, so it must not go on.
    declined: bool = False

    @property
    def is_through(self) -> bool:
        """Whether no trial and no page is left."""
        return not self.left and self.header.plan.page_keys <= self.finished

    @property
    def next_plan_index(self) -> int:
        """The plan's length if no trial is left."""
        return next(iter(self.left), len(self.header.plan.trials))

    @cached_property
    def stimuli(self) -> Mapping[str, ShownStimulus]:
        with gathering(self.path) as gathered:
            file = gathered.sources[0].file
            return {
                entry["name"]: read_stimulus(file, entry) for entry in read_records(file, "stimuli/index")
            }


def find_interrupted(folder: Path) -> list[Interrupted]:
    """Recordings that were never finished, but not those that are running or that cannot be read."""
    found = []
    for path in unfinished(folder):
        with _looking, suppress(GazewayError), claiming(path):
            interrupted = describe(path)
            if interrupted.declined or (interrupted.is_through and _is_saved(path)):
                finish_claimed(path)  # tidies away parts that another program held when it was saved
            else:
                found.append(interrupted)
    return found


def _is_saved(path: Path) -> bool:
    with gathering(path) as gathered:
        return not gathered.has_news


def find_incomplete(folder: Path) -> list[Interrupted]:
    """Finished sessions with trials left to run: stopped early, or recovered. Not exported copies."""
    found = []
    for path in sorted(set(find_sessions(folder)).difference(unfinished(folder))):
        with suppress(GazewayError), open_session(path) as file:
            is_over = read_attribute(file, "complete") or read_records(file, "consent_declined")
            if not is_over and "results" not in file:
                found.append(describe(path))
    return found


def describe(path: Path) -> Interrupted:
    with gathering(path) as gathered:
        sources = gathered.sources
        header, last = read_header(sources[0].file), sources[-1].info
        # Only the outcomes matter here, so the samples need not be read to place the parts.
        tables = tabulate(header.plan, sources, [PartClock(0, 0, 0, 0)] * len(sources))
        left, finished = trials_left(header.plan, tables["trials"]), finished_steps(tables)
        ids = last.session_id, last.part_id
        return Interrupted(
            path, header, left, *ids, last.number + 1, finished=finished, declined=is_declined(sources)
        )


def recover(interrupted: Interrupted) -> Path:
    return recover_path(interrupted.path)


def recover_path(path: Path) -> Path:
    with claiming(path):
        return finish_claimed(path)


def finish_claimed(path: Path) -> Path:
    """Copy, verify, rename, and only then delete. After a crash at any step, this can simply run again."""
    remedy = (
        "Nothing is lost: the recording stays in its .part file. Make room on the disk, close programs "
        f'that have the session open, and run: gazeway recover "{path.parent}"'
    )
    what = f"Could not save {path}"
    with explaining_disk_errors(what, remedy), draft_of(path) as draft:
        # Explained a second time inside, where a disk error would be taken for damage to a part.
        with gathering(path, thorough=True) as gathered, explaining_disk_errors(what, remedy):
            declined = is_declined(gathered.sources)
            if gathered.has_news:
                join(list(map(emptied, gathered.sources)) if declined else gathered.sources, draft)
            read_whole = {part: reader.is_read_whole() for part, reader in gathered.parts.items()}
        # Only now, as Windows renames and deletes no open file.
        if gathered.has_news:
            if gathered.target.exists():
                rename_new(gathered.target, unused_name(gathered.target, EARLIER))
            rename_new(draft, gathered.target)
    if declined:
        delete_copies([*_set_aside(path, gathered.target), *read_whole])
        return gathered.target
    # The session is saved, so a part that cannot be tidied away is no error.
    for part, whole in read_whole.items():
        if whole:
            discard(part)
        else:
            with suppress(OSError):
                rename_new(part, unused_name(part, _DAMAGED))
    return gathered.target


def _set_aside(path: Path, target: Path) -> list[Path]:
    """A session's earlier files, and its parts that were damaged or replaced."""
    files = files_in(path.parent)
    earlier = [file for file in files if file.name.startswith(target.name + EARLIER)]
    replaced = [file for file in files if file.name.startswith(path.name) and REPLACED in file.suffix]
    return [*earlier, *replaced, *damaged_parts(path)]


def damaged_parts(path: Path) -> list[Path]:
    """Parts that were kept after recovery, because they hold more than could be read."""
    return [
        file for file in files_in(path.parent) if file.name.startswith(path.name) and _DAMAGED in file.suffix
    ]
