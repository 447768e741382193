"""The folder of a study's results: replaced whole or not at all, and restored if nothing has changed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gazeway.analysis.cache.slots import Cache, Slot
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import session_paths
from gazeway.core.files import LEDGER, check_replaceable, draft_folder, enter_in_ledger, saving
from gazeway.core.held_files import when_free
from gazeway.sessions.filenames import unfinished

REPORT, FIGURE_FOLDER = "report.html", "figures"
RECORD, PARAMETERS, WORKBOOK, INDEX = "analysis.json", "parameters.toml", "results.xlsx", "index.txt"
# Checked before the analysis starts. What else it writes is known only at its end, and is checked then.
_ALWAYS_WRITTEN = (
    REPORT,
    RECORD,
    PARAMETERS,
    WORKBOOK,
    INDEX,
    "trials.csv",
    "fixations.csv",
    "quality.csv",
)


@dataclass(frozen=True)
class Outcome:
    """What is said of an analysis when its files are written."""

    notes: list[str]
    summary: list[str]
    # Those whose parameters bore on any result.
    methods: list[str]


def results_slot(folder: Path, settings: Settings, cache: Cache) -> Slot:
    """The place of all a study's files, kept with their `Outcome`."""
    contents = {path.name: content for path, content in cache.contents.items()}
    return cache.of_study("results", contents, sorted(path.name for path in unfinished(folder)), settings)


class _NotKeptError(Exception):
    pass


def restore_results(folder: Path, out: Path, settings: Settings) -> Outcome | None:
    """Write the files of an analysis that was made before. If there is none, do nothing and give None."""
    if folder.is_file():
        return None
    if (slot := results_slot(folder, settings, Cache(folder, session_paths(folder)))).is_filled:
        with suppress(_NotKeptError), replacing(out) as draft:
            if not isinstance(outcome := slot.read(draft), Outcome):
                raise _NotKeptError
            return outcome
    return None


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder for drafts, which then take the place of an earlier analysis's files."""
    is_new = not out.exists()
    try:
        with saving(out / REPORT):
            earlier = _earlier_files(out)
            _check_free([*earlier, *(out / name for name in _ALWAYS_WRITTEN)])
            with draft_folder(out) as folder:
                yield folder
                # The record vouches for the files that are no newer than it, should the ledger be lost.
                (folder / RECORD).touch()
                drafts = {out / each.relative_to(folder): each for each in files_of(folder)}
                _check_free([*earlier, *drafts])
                for path, draft in drafts.items():
                    path.parent.mkdir(exist_ok=True)
                    enter_in_ledger(path, draft)
                # First, since a file that differs from a draft only in letter case may be the same file.
                for path in set(earlier) - drafts.keys():
                    when_free(path.unlink)
                for path, draft in drafts.items():
                    when_free(partial(draft.replace, path))
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # only if it is still empty


def files_of(folder: Path) -> list[Path]:
    found = [*folder.glob("*"), *folder.glob(f"{FIGURE_FOLDER}/*")]
    return sorted(path for path in found if path.is_file() and path.name != LEDGER)


def _earlier_files(out: Path) -> list[Path]:
    """The files of the last analysis here. Left among new results, they would pass for those."""
    try:
        listed = set(json.loads((out / RECORD).read_text("utf-8"))["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [path for path in files_of(out) if path.relative_to(out).as_posix() in listed]


def _check_free(paths: list[Path]) -> None:
    """Refuse all if one is the user's, or is open in a spreadsheet, which on Windows keeps it in place."""
    check_replaceable(*dict.fromkeys(paths))
    for path in filter(Path.exists, paths):
        with saving(path):
            path.open("ab").close()
