"""A session as eye-tracking in the Brain Imaging Data Structure (BIDS 1.11), added to a data set."""

import gzip
import hashlib
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.analysis.gaze.on_screen import every_sample
from gazeway.analysis.results import Results
from gazeway.analysis.tables.columns import COLUMNS
from gazeway.analysis.tables.rows import trial_values
from gazeway.analysis.trials import response_in
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import check_folder, write_files, writing_whole
from gazeway.core.tables import as_spreadsheet_text, read_table
from gazeway.core.text import folded
from gazeway.core.timing import measured_rate_hz
from gazeway.sessions.filenames import files_in, name_digest
from gazeway.sessions.model import Header, Session

Sidecar = dict[str, object]
_MISSING = "n/a"
_README = """\
# Eye-tracking data exported by Gazeway

Each run has gaze on the screen in `recording-eye1`, and the left and the right eye in `recording-eye2` and
`recording-eye3` where they were recorded. Its `events.tsv` lists the trials and their phases. The stimuli
are not included. `participants.tsv` says whose gaze is simulated.

Describe the study here, and add its authors and license to `dataset_description.json`.
"""


def export_bids(results: Results, folder: Path) -> None:
    """Another session of the same person and experiment is a further run. The same one replaces itself."""
    session, header = results.session, results.session.header
    if not len(session.samples.t_ms):
        raise GazewayError(f"{session.path} has no samples, so there is nothing to export as BIDS.")
    _start_data_set(folder, header.plan.title)
    subject = _enrol(folder, header)
    source = hashlib.sha256(session.samples.rows.tobytes()).hexdigest()[:16]
    task = f"{subject}_task-{_label(header.plan.title) or 'gaze'}"
    beh = folder / subject / "beh"
    run = next(run for n in count(1) if _is_free(beh, run := f"{task}_run-{n}", source))

    events = _events(session)
    files = {
        "events.json": _json(_events_sidecar(header, events) | {"GazewayRecording": source}),
        "events.tsv": _tsv(events),
    }
    for recording, rows, sidecar in _recordings(results):
        text = rows.to_csv(sep="\t", na_rep=_MISSING, header=False, index=False, lineterminator="\n")
        files[f"recording-{recording}_physio.json"] = _json(sidecar)
        files[f"recording-{recording}_physio.tsv.gz"] = _packed(text)
    write_files({beh / f"{run}_{name}": content for name, content in files.items()})


def _packed(text: str) -> bytes:
    """As gzip, with no name and no date in its header."""
    with gzip.GzipFile("", "wb", 3, buffer := io.BytesIO(), mtime=0) as file:
        file.write(text.encode())
        file.flush()
    return buffer.getvalue()


def _label(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))[:24]


def _start_data_set(folder: Path, title: str) -> None:
    """What the user has added to an earlier export stays."""
    check_folder(folder)
    description = folder / "dataset_description.json"
    if description.exists():
        return
    if any(path.name.casefold() not in ("desktop.ini", "thumbs.db") for path in files_in(folder)):
        raise GazewayError(f"{folder} holds other files, which BIDS does not allow. Choose an empty folder.")
    made_by = [{"Name": "Gazeway", "Version": version("gazeway")}]
    about = {"Name": title.strip() or "Gaze", "BIDSVersion": "1.11.0", "DatasetType": "raw"}
    write_files(
        {
            description: _json(about | {"GeneratedBy": made_by}),
            folder / "participants.json": _json(_described("participant", "condition", "simulated")),
            folder / "README.md": _README.encode(),
        }
    )


def _enrol(folder: Path, header: Header) -> str:
    """The participant's `sub-` name. It holds only letters and digits, so two ids may want the same."""
    path, subject = folder / "participants.tsv", f"sub-{_label(header.participant)}"
    rows = pd.DataFrame(columns=["participant_id"])
    if path.exists():
        rows = read_table(path, ["participant_id"]).cells
    ids = rows.get("participant", rows["participant_id"].str.removeprefix("sub-")).map(folded)
    if len(known := rows["participant_id"][ids == folded(_cell(header.participant))]):
        if not re.fullmatch("sub-[A-Za-z0-9+]+", subject := str(known.iloc[0])):
            raise GazewayError(f'{path}: "{subject}" is no BIDS name. Use sub- and then letters and digits.')
        return subject
    if subject == "sub-" or folded(subject) in {*rows["participant_id"].map(folded)}:
        subject += name_digest(header.participant)
    row = {
        "participant_id": subject,
        "participant": header.participant,
        "condition": header.plan.condition,
        "simulated": header.tracker.simulated,
    }
    with writing_whole(path) as draft:
        draft.write_bytes(_tsv(pd.concat([rows, pd.DataFrame([row], dtype=object)])))
    return subject


def _is_free(folder: Path, run: str, source: str) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return bool(json.loads((folder / f"{run}_events.json").read_bytes())["GazewayRecording"] == source)
    return not any(folded(path.name).startswith(folded(f"{run}_")) for path in files_in(folder))


def _seconds(t_ms: Floats) -> Floats:
    """Samples and events are rounded alike, so that no sample changes its trial."""
    return np.round(t_ms / 1000, 9)


def _recordings(results: Results) -> Iterator[tuple[str, pd.DataFrame, Sidecar]]:
    session, header = results.session, results.session.header
    gaze, raw = every_sample(session, results.settings), session.samples.rows
    times_s = _seconds(gaze.t_ms)
    common: Sidecar = {
        "TaskName": header.plan.title,
        "PhysioType": "eyetrack",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": header.tracker.rate_hz or measured_rate_hz(gaze.t_ms) or 1.0,
        "StartTime": 0,
        "ManufacturersModelName": header.tracker.name,
        "GazewayParticipant": header.participant,
        "MapsMoved": any(len({view for _, view in trial.views}) > 1 for trial in session.trials),
        "Simulated": header.tracker.simulated,
        "timestamp": {"Description": "From the session's first sample", "Units": "s"},
        "x_coordinate": {"Description": "From the screen's left edge", "Units": "pixel"},
        "y_coordinate": {"Description": "From the screen's top edge", "Units": "pixel"},
    }
    unit = header.tracker.pupil_unit or "arbitrary"
    further = {
        "confidence": {"Description": COLUMNS["confidence", "samples"].meaning},
        "pupil_size": {
            "Description": "Pupil diameter"
            if unit == "mm"
            else "Pupil diameter or area, as the tracker gave it",
            "Units": "pixel" if unit == "px" else unit,
        },
    }

    def recording(eye: str, xy_px: Floats, name: str, values: Floats) -> tuple[pd.DataFrame, Sidecar]:
        rows = pd.DataFrame({"timestamp": times_s, "x_coordinate": xy_px[:, 0], "y_coordinate": xy_px[:, 1]})
        sidecar = common | {"RecordedEye": eye}
        if np.isfinite(values).any():
            rows[name], sidecar[name] = values, further[name]
        return rows.where(np.isfinite(rows)), sidecar | {"Columns": list(rows.columns)}

    rows, sidecar = recording("cyclopean", gaze.xy_px, "confidence", raw["confidence"])
    steps = {
        "Mapped from the scene camera through markers.": header.head_mounted,
        "Corrected by validations.": not np.array_equal(gaze.xy_px, gaze.uncorrected_px, equal_nan=True),
    }
    yield "eye1", rows, sidecar | {"RawDataFilters": " ".join(filter(steps.get, steps)) or "None"}
    for name, eye in (("eye2", "left"), ("eye3", "right")):
        xy_px = np.column_stack([raw[f"{eye}_x_px"], raw[f"{eye}_y_px"]])
        if header.head_mounted:
            xy_px[:] = np.nan  # Only the combined gaze is mapped onto the screen.
        if np.isfinite(xy_px).any() or np.isfinite(raw[f"{eye}_pupil"]).any():
            yield name, *recording(eye, xy_px, "pupil_size", raw[f"{eye}_pupil"])


def _events(session: Session) -> pd.DataFrame:
    """A row for each trial, followed by one for each of its phases."""
    rows = []
    for trial in session.trials:
        number, name, *rest = trial_values(trial).values()
        which = name, number, *rest
        rows.append((trial.start_ms, trial.end_ms, *which, "", "", "", np.nan))
        for phase in trial.phases:
            response = response_in(trial, phase)
            answer = (response.value, response.time_ms(phase)) if response else ("", np.nan)
            rows.append((phase.start_ms, phase.end_ms, *which, phase.name, phase.task, *answer))
    names = (
        "onset duration trial_type trial attempt repeat outcome practice block stimulus phase task response"
    )
    events = pd.DataFrame(rows, columns=[*names.split(), "response_time"])
    for name in ("onset", "duration", "response_time"):
        events[name] = _seconds(events[name].to_numpy(float))
    return events.assign(duration=(events["duration"] - events["onset"]).round(9))


def _described(*names: str) -> Sidecar:
    return {name: {"Description": COLUMNS[name, ""].meaning} for name in names}


def _events_sidecar(header: Header, events: pd.DataFrame) -> Sidecar:
    screen = header.screen
    return _described(*events.columns[3:-1]) | {
        "TaskName": header.plan.title,
        "trial_type": _described("trial_name")["trial_name"],
        "phase": {"Description": "A stretch with the stimulus on screen; n/a in the row of the whole trial"},
        "StimulusPresentation": {
            "ScreenDistance": round(screen.distance_mm / 1000, 9),
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": list(screen.size_px),
            "ScreenSize": [round(screen.width_mm / 1000, 9), round(screen.height_mm / 1000, 9)],
        },
    }


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return _MISSING if pd.isna(value) else as_spreadsheet_text(" ".join(str(value).split())) or _MISSING


def _tsv(rows: pd.DataFrame) -> bytes:
    return str(rows.astype(object).map(_cell).to_csv(sep="\t", index=False, lineterminator="\n")).encode()


def _json(values: Mapping[str, object]) -> bytes:
    return (json.dumps(values, indent=2) + "\n").encode()
