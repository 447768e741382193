"""Looking into other tools' files, and making sessions of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.text import folded, tidy
from gazeway.importers import bids
from gazeway.importers.attaching import Attacher, FileOutcome
from gazeway.importers.formats import FORMATS, recognise
from gazeway.importers.positions import eyes_of, gaze_of, has_gaze, screen_px_of_some
from gazeway.importers.preview import quality_of
from gazeway.importers.recording import Answers, Imported, Responses, thinned
from gazeway.importers.responses import with_responses
from gazeway.importers.tabular import reading
from gazeway.importers.tabular.layouts import PLAIN
from gazeway.importers.vendor_tables import NoGazeColumns
from gazeway.importers.writing import MAX_NOTES, check_extent, trial_spans, write_session
from gazeway.sessions.filenames import MAX_ID_LENGTH, session_path
from gazeway.sessions.opening import DAMAGE
from gazeway.sessions.writing.imported import check_free

MAX_FILES = 50_000
# For each field of Answers that a file may leave open: what it is, and the option that gives it.
QUESTIONS = {
    "screen_px": ("the screen's size in pixels", "--screen-px WxH"),
    "screen_mm": ("the screen's size in millimetres", "--screen-mm WxH"),
    "distance_mm": ("the distance from the eyes to the screen", "--distance-mm N"),
    "time_unit": ("the unit of its times", "--time-unit s|ms|us|ns"),
    "position_unit": ("the unit of its positions", "--position-unit px|fraction|percent|height|mm|cm|deg"),
    "origin": ("where its positions count from", "--origin top-left|bottom-left|centre|centre-y-down"),
}
_OF_SCREEN = "screen_px", "screen_mm", "distance_mm"
# Gaze that stays this near its origin is not in pixels, whatever the file says.
_FEW_PX = 8
_MOST_STRETCH = 1.08
_NO_ANSWERS = Answers()


@dataclass(frozen=True, eq=False)
class FileInspection:
    """A file as it reads with the answers so far."""

    path: Path
    format: str  # a name in FORMATS, or empty
    recordings: Sequence[Imported] = ()
    # Why it cannot be imported as things stand, other than what is `missing`.
    fault: str = ""
    # It is no recording, or a table whose columns are yet to be chosen.
    unrecognised: bool = False
    responses: Responses | None = None

    @property
    def missing(self) -> list[str]:
        """Keys of QUESTIONS."""
        return [name for name in QUESTIONS if any(name in _missing(each) for each in self.recordings)]

    @property
    def trial_names(self) -> list[str]:
        spans = (span for each in self.recordings if len(each.samples) for span in trial_spans(each))
        return list(dict.fromkeys(span.name for span in spans))


def inspect_file(path: Path, answers: Answers = _NO_ANSWERS, *, in_folder: bool = False) -> FileInspection:
    """Reads the whole file, and writes nothing. A file's faults are returned, not raised."""
    name = ""
    if in_folder and (fuller := _samples_beside(path)):
        return FileInspection(
            path, "", fault=f"{path} has only the fixations of {fuller}.", unrecognised=True
        )
    try:
        if not (name := recognise(path, answers) or ""):
            return FileInspection(path, "", fault=_unknown(path), unrecognised=True)
        recordings = [_answered(each, answers) for each in FORMATS[name].read(path, answers)]
        if not any(has_gaze(each.samples) for each in recordings):
            raise _no_gaze(str(path), sum(len(each.samples) for each in recordings))
        for recording in recordings:
            if len(recording.samples):
                check_extent(recording, path)
        return FileInspection(path, name, recordings, responses=answers.responses)
    except GazewayError as error:
        unrecognised = isinstance(error, NoGazeColumns)
        return FileInspection(path, name, fault=str(error), unrecognised=unrecognised)
    except (*DAMAGE, EOFError, MemoryError) as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        return FileInspection(path, name, fault=f"{path} cannot be read ({cause}). Export it again.")


def _samples_beside(path: Path) -> str:
    """Gazepoint and Pupil Labs export a recording's fixations beside its samples, under a like name."""
    names = (path.name.replace("fixations", each) for each in ("all_gaze", "gaze", "gaze_positions"))
    return next((name for name in names if name != path.name and path.with_name(name).is_file()), "")


def preview_columns(path: Path, answers: Answers = _NO_ANSWERS) -> tuple[pd.DataFrame, dict[str, str]]:
    """A table's first rows as text, and the header that is taken for each role that a user can name."""
    return reading.preview(FORMATS[recognise(path, answers) or "table"].layout or PLAIN, path, answers)


def files_to_import(path: Path) -> list[Path]:
    """The file itself, or all that a folder and the folders in it hold, hidden ones aside."""
    if not path.is_dir():
        return [path]
    files = []
    for count, file in enumerate(path.rglob("*")):
        if count >= MAX_FILES:
            raise GazewayError(f"{path} holds more than {MAX_FILES:,} files. Choose a folder within it.")
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts):
            files.append(file)
    return sorted(file for file in files if not bids.is_further_eye(file))


def import_path(
    path: Path, out: Path, answers: Answers = _NO_ANSWERS, attacher: Attacher | None = None
) -> Iterator[list[FileOutcome]]:
    """The outcomes of each of `files_to_import(path)` in turn. One bad file does not stop the rest.

    `out` is a folder, or for a single file also a session's name, which ends in .h5.
    """
    is_folder = path.is_dir()
    if is_folder and _names_a_session(out):
        raise GazewayError(f"A folder gives many sessions, so --out must be a folder too, not {out.name}.")
    if is_folder and answers.participant:
        raise GazewayError("--participant names one person. Import that person's file by itself.")
    for file in files_to_import(path):
        inspection = inspect_file(file, answers, in_folder=is_folder)
        if is_folder and inspection.unrecognised:
            yield [FileOutcome(file, fault=inspection.fault, passed_over=True)]
        else:
            for each in () if inspection.missing else inspection.recordings:
                if doubt := doubt_about_pixels(each.screen_px or (1, 1), each.screen_mm or (1, 1)):
                    answers.confirm(f"The screen is in doubt. {doubt}")
            yield import_inspected(inspection, out, attacher, name_within(path, file))


def name_within(path: Path, file: Path) -> str:
    """Tools that give each recording a folder give its files the same names."""
    return "-".join((*file.relative_to(path).parts[:-1], _stem(file)))


def import_inspected(
    inspection: FileInspection, out: Path, attacher: Attacher | None = None, name: str = ""
) -> list[FileOutcome]:
    """An outcome for each recording, or one for a file that cannot be imported. The inspection is used up."""
    path, recordings = inspection.path, inspection.recordings
    if fault := inspection.fault or _question(path, inspection.missing):
        return [FileOutcome(path, fault=fault)]
    name = name or _stem(path)
    labels = [each.name or each.participant for each in recordings]
    outcomes = []
    for number, (recording, label) in enumerate(zip(recordings, labels, strict=True), 1):
        if not label or list(map(folded, labels)).count(folded(label)) > 1:
            label = f"{label}-{number}".lstrip("-")
        suffix = f"-{label}" if len(recordings) > 1 else ""
        try:
            if not has_gaze(recording.samples):
                raise _no_gaze(f'{path}, recording "{label}",', len(recording.samples))
            if not _names_a_session(out):
                session = session_path(out, _as_id(name + suffix))
            else:
                session = session_path(out.parent, _as_id(out.stem + suffix)) if suffix else out
            check_free(session)
            recording = replace(
                recording,
                participant=_as_id(recording.participant) or _as_id(name + suffix),
                started_unix_s=recording.started_unix_s or path.stat().st_mtime,
            )
            if inspection.responses:
                recording = with_responses(recording, trial_spans(recording), inspection.responses)
            remarks, quality = _remarks(recording), quality_of([recording])
            header = write_session(
                recording, session, _screen(recording), FORMATS[inspection.format].title, attacher
            )
            outcomes.append(FileOutcome(path, session, header, remarks, quality))
        except GazewayError as error:
            outcomes.append(FileOutcome(path, fault=str(error)))
    return outcomes


def _answered(recording: Imported, answers: Answers) -> Imported:
    given = {name: value for name in _OF_SCREEN if (value := getattr(answers, name)) is not None}
    overruled = [
        f"The file gives {QUESTIONS[name][0]} as {'x'.join(f'{side:g}' for side in np.atleast_1d(own))}. "
        "Yours was taken."
        for name, value in given.items()
        if (own := getattr(recording, name)) is not None and not np.allclose(own, value, rtol=0.01)
    ]
    unsaid = list(recording.unsaid)
    if recording.unit == "px" and not recording.scene and _stays_at_origin(recording):
        unsaid.append("position_unit")
    return replace(
        recording,
        **given,
        participant=answers.participant or recording.participant,
        name=recording.name or recording.participant,
        unit=answers.position_unit or recording.unit,
        origin=answers.origin or recording.origin,
        remarks=[*recording.remarks, *overruled],
        unsaid=[name for name in dict.fromkeys(unsaid) if getattr(answers, name) is None],
    )


def _stays_at_origin(recording: Imported) -> bool:
    some = thinned(recording.samples)
    reach = np.abs(np.concatenate([gaze_of(some, eye) for eye in eyes_of(some)])).max(axis=1, initial=0)
    return bool((reach < _FEW_PX).sum() > 10 * (reach >= _FEW_PX).sum())


def _missing(recording: Imported) -> list[str]:
    return [*(name for name in _OF_SCREEN if getattr(recording, name) is None), *recording.unsaid]


def _screen(recording: Imported) -> Screen:
    assert recording.screen_px and recording.screen_mm and recording.distance_mm is not None
    (width_px, height_px), (width_mm, height_mm) = recording.screen_px, recording.screen_mm
    return Screen(
        int(width_px), int(height_px), float(width_mm), float(height_mm), float(recording.distance_mm)
    )


def _question(path: Path, missing: Sequence[str]) -> str:
    if not missing:
        return ""
    *others, last = (QUESTIONS[name][0] for name in missing)
    options = " ".join(QUESTIONS[name][1] for name in missing)
    return f"{path} does not say {', '.join(others)}{' or ' if others else ''}{last}. Add: {options}"


def _remarks(recording: Imported) -> list[str]:
    remarks = list(recording.remarks)
    samples = recording.samples
    if (
        recording.durations_ms is None
        and (samples["device_time_s"][1:] < samples["device_time_s"][:-1]).any()
        and (np.abs(samples["host_time_s"] - samples["device_time_s"]) > 0.1).any()
    ):
        remarks.append("Its clock steps back. Every sample was kept, and the session's time runs on.")
    screen = _screen(recording)
    remarks += filter(None, [doubt_about_pixels(screen.size_px, (screen.width_mm, screen.height_mm))])
    xy_px = screen_px_of_some(recording, screen)
    off_screen, seen = (
        ((xy_px < 0) | (xy_px > screen.size_px)).any(axis=1).sum(),
        np.isfinite(xy_px[:, 0]).sum(),
    )
    if not recording.scene and off_screen > seen / 4:
        remarks.append(
            f"{off_screen / seen:.0%} of its gaze is off the screen. Check --screen-px and --origin."
        )
    if len(recording.notes) > MAX_NOTES:
        remarks.append(f"Only the first {MAX_NOTES:,} of its messages were kept as notes.")
    return remarks


def doubt_about_pixels(size_px: Sequence[float], size_mm: Sequence[float]) -> str:
    """A question if these sizes give pixels far from square. Every angle would then be off."""
    px_mm = np.divide(size_mm, size_px)
    if px_mm.max() <= px_mm.min() * _MOST_STRETCH:
        return ""
    width_mm, height_mm = px_mm.min() * np.array(size_px)
    return (
        f"Its pixels are far from square ({px_mm[0] / px_mm[1]:.2f} to 1). If the picture had black bars, "
        f"give --screen-mm {width_mm:.0f}x{height_mm:.0f}."
    )


def _no_gaze(where: str, count: int) -> GazewayError:
    lack = f"no valid sample: gaze is lost in all {count:,}" if count else "no gaze samples"
    return GazewayError(
        f"{where} has {lack}. Check in the tracker's software that gaze was recorded and exported."
    )


def _unknown(path: Path) -> str:
    if path.suffix.lower() == ".edf":
        return f"{path} is EyeLink's own format. Convert it with SR Research's edf2asc, and import the .asc."
    if path.suffix.lower() == ".g3":
        return f"{path} only describes a Glasses 3 recording. Import its folder, or the gazedata.gz in that."
    titles = ", ".join(dict.fromkeys(kind.title for kind in FORMATS.values()))
    return f"{path} is in no format that can be imported. Export the gaze as one of: {titles}."


def _names_a_session(out: Path) -> bool:
    return out.suffix.lower() == ".h5" and not out.is_dir()


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _as_id(text: str) -> str:
    return "".join(filter(str.isprintable, tidy(text)))[:MAX_ID_LENGTH]
