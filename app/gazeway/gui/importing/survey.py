"""The import dialog's work: looking into files, then importing them. No samples are kept in between."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazeway.core.errors import GazewayError
from gazeway.core.progress import Cancelled
from gazeway.core.text import counted
from gazeway.gui.jobs import Job
from gazeway.gui.widgets import explain
from gazeway.importers.attaching import FileOutcome
from gazeway.importers.formats import recognise
from gazeway.importers.importing import (
    FileInspection,
    files_to_import,
    import_inspected,
    inspect_file,
    name_within,
)
from gazeway.importers.preview import Preview, preview_of
from gazeway.importers.recording import Answers

# The title of each field of Answers in the dialog.
TITLES = {
    "screen_px": "Screen in pixels",
    "screen_mm": "Screen in millimetres",
    "distance_mm": "Distance in millimetres",
    "time_unit": "Time in",
    "position_unit": "Positions in",
    "origin": "Counted from",
    "video": "Scene video",
    "camera": "Camera model",
    "markers": "Printed markers",
    "column": "Columns",
    "responses": "Responses",
}
OF_SCREEN = "screen_px", "screen_mm", "distance_mm"
_OPTION = re.compile(rf"--({'|'.join(TITLES).replace('_', '-')})\b( \w+=[A-Z]+| [A-Z]{{2,}})?")


@dataclass(frozen=True)
class Found:
    path: Path
    name: str  # of its session
    format: str
    holds: str
    fault: str
    # Another kind of file, among a folder's recordings.
    passed_over: bool
    missing: Sequence[str]
    # What it says of the screen, by field of Answers.
    says: Mapping[str, Any]
    remarks: Sequence[str]
    preview: Preview | None


def in_dialog_words(message: str, path: Path) -> str:
    """With the dialog's fields in place of the command line's options."""
    message = message.replace(str(path), path.name)
    message = re.sub(r"Say which is which, as in .*", "Choose its columns below.", message)
    return _OPTION.sub(lambda option: f"“{TITLES[option[1].replace('-', '_')]}”", message)


def _for_file(answers: Answers, path: Path, columns_of: str) -> Answers:
    """Columns that were chosen in a file of one format mean nothing in another."""
    with suppress(GazewayError):
        if answers.columns and recognise(path, Answers()) != columns_of:
            return replace(answers, columns={})
    return answers


def survey(sources: Sequence[Path], answers: Answers, columns_of: str, job: Job) -> list[Found]:
    files = {file: source for source in sources for file in files_to_import(source)}
    found = []
    for (file, source), own in zip(
        files.items(), _telling(list(files), answers, job, "Reading"), strict=True
    ):
        inspection = inspect_file(file, _for_file(own, file, columns_of), in_folder=file != source)
        job.check()
        first = inspection.recordings[:1]
        found.append(
            Found(
                file,
                name_within(source, file),
                inspection.format,
                _describe(inspection),
                inspection.fault,
                inspection.unrecognised and file != source,
                inspection.missing,
                {name: getattr(each, name) for each in first for name in OF_SCREEN if getattr(each, name)},
                list(dict.fromkeys(remark for each in inspection.recordings for remark in each.remarks)),
                preview_of(inspection.recordings),
            )
        )
    return sorted(found, key=lambda each: each.passed_over)


def import_found(
    found: Sequence[Found], answers: Answers, columns_of: str, asked: set[str], out: Path, job: Job
) -> list[FileOutcome]:
    """An answer `asked` for some files does not overrule the others. Cancelling keeps what is done."""
    outcomes: list[FileOutcome] = []
    for each, own in zip(
        found, _telling([each.path for each in found], answers, job, "Importing"), strict=True
    ):
        not_needed: dict[str, Any] = dict.fromkeys(asked - set(each.missing))
        try:
            job.check()
            inspection = inspect_file(each.path, replace(_for_file(own, each.path, columns_of), **not_needed))
            job.check()
            outcomes += import_inspected(inspection, out, name=each.name)
        except Cancelled:
            break
        except Exception as error:  # whatever is wrong with one file, the others are wanted
            outcomes.append(FileOutcome(each.path, fault=explain(error)))
    return outcomes


def _telling(files: Sequence[Path], answers: Answers, job: Job, verb: str) -> Iterator[Answers]:
    for done, file in enumerate(files):
        text = f"{verb} {file.name}" + f" ({done + 1} of {len(files)})" * (len(files) > 1)

        def hear(share: float, text: str = text, done: int = done) -> None:
            job.hear(text, (done + share) / len(files))

        job.say(text, done / len(files))
        yield replace(answers, progress=hear)


def _describe(inspection: FileInspection) -> str:
    recordings = [each for each in inspection.recordings if len(each.samples)]
    unit = "fixation" if any(each.durations_ms is not None for each in recordings) else "sample"
    seconds = sum(float(np.ptp(each.samples["host_time_s"])) for each in recordings)
    facts = [
        counted(len(recordings), "recording") * (len(recordings) > 1),
        counted(len(inspection.trial_names), "trial"),
        counted(sum(len(each.samples) for each in recordings), unit),
        (f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min") * (unit == "sample"),
    ]
    return " · ".join(filter(None, facts))
