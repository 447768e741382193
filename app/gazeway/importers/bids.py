"""BIDS eye-tracking: a `_physio.tsv.gz` for each eye, described by JSON files beside it or above it."""

import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from gazeway.core.arrays import Objects
from gazeway.core.decoding import read_whole
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import LOST_CODES
from gazeway.core.samples import TrackerInfo
from gazeway.core.tables import from_spreadsheet_text, header_key
from gazeway.core.timing import SECONDS_PER
from gazeway.importers.recording import (
    Answers,
    Imported,
    Origin,
    PositionUnit,
    TrialSpan,
    timed_samples,
    usual_step_s,
)
from gazeway.importers.vendor_tables import (
    CENTRED_CODES,
    MAX_EXPORT_BYTES,
    NoGazeColumns,
    read_export,
    set_gaze,
    whole_size,
)
from gazeway.sessions.events import Outcome

Sidecar = dict[str, Any]
_ENDING = "_physio.tsv.gz"
_RECORDING = re.compile("_recording-[^_]*")
_MAX_SIDECAR_BYTES = 10_000_000
_MOVED = "Its maps were panned or zoomed, which BIDS does not keep. Match gaze in the original session."
_POSITIONS = ["x_coordinate", "y_coordinate"]
_UNITS: dict[str, PositionUnit] = {"pi": "px", "px": "px", "mm": "mm", "cm": "cm", "de": "deg"}
_ORIGINS: dict[frozenset[str], Origin] = {
    frozenset(("top", "left")): "top-left",
    frozenset(("bottom", "left")): "bottom-left",
}


def is_bids(path: Path, _head: str) -> bool:
    return path.name.endswith(_ENDING)


def is_further_eye(path: Path) -> bool:
    """A run's eyes are read together, so in a folder the first stands for all."""
    try:
        return is_bids(path, "") and path in list(_eyes(path))[1:]
    except GazewayError:
        return False


def read_bids(path: Path, answers: Answers) -> list[Imported]:
    try:
        return [_read(path, answers)]
    except (LookupError, ValueError, TypeError, AttributeError, EOFError, OSError, zlib.error) as error:
        raise GazewayError(
            f"{path} or a JSON file of it is not as BIDS describes it ({str(error).strip()[:200]}). "
            "Check the data set with the BIDS validator."
        ) from error


def _entities(path: Path) -> set[str]:
    return set(path.name.split("_")[:-1])


def _inherited(path: Path, ending: str) -> list[Path]:
    """The files that apply to `path`, from the data set's root down to the most particular."""
    near = path.absolute().parents[:4]
    root = next((n for n, folder in enumerate(near) if (folder / "dataset_description.json").exists()), 0)
    return [
        file
        for folder in reversed(near[: root + 1])
        for file in sorted(folder.glob(f"*{ending}"), key=lambda file: len(file.name))
        if file.name.split("_")[-1] == ending and _entities(file) <= _entities(path) and file.is_file()
    ]


def _sidecar(path: Path, ending: str) -> Sidecar:
    values: Sidecar = {}
    for file in _inherited(path, ending):
        try:
            with file.open("rb") as opened:
                values |= json.loads(opened.read(_MAX_SIDECAR_BYTES))
        except (OSError, ValueError, TypeError, RecursionError) as error:
            raise GazewayError(f"{file} cannot be read as JSON ({error}). Correct it.") from error
    return values


def _eyes(path: Path) -> dict[Path, Sidecar]:
    run = _RECORDING.sub("", path.name)
    files = [each for each in sorted(path.parent.glob(f"*{_ENDING}")) if _RECORDING.sub("", each.name) == run]
    sidecars = {file: _sidecar(file, "physio.json") for file in files}
    return {file: each for file, each in sidecars.items() if "x_coordinate" in str(each.get("Columns"))}


def _rows(path: Path, sidecar: Sidecar) -> pd.DataFrame:
    """By time stamp, and by the turn of each row among those that share one."""
    data = read_whole(path, MAX_EXPORT_BYTES)
    rows = pd.read_csv(io.BytesIO(data), sep="\t", header=None, na_values=["."], engine="pyarrow")
    rows.columns = sidecar["Columns"]
    rows = rows.filter(["timestamp", *_POSITIONS, "pupil_size", "confidence"]).astype(float)
    stamps = rows.pop("timestamp") if "timestamp" in rows else rows.index / sidecar["SamplingFrequency"]
    return rows.set_index([stamps, rows.groupby(stamps, dropna=False).cumcount()])


def _units(sidecar: Sidecar, column: str) -> str:
    return str(sidecar.get(column, {}).get("Units", "")).casefold()


def _read(path: Path, answers: Answers) -> Imported:
    if not _inherited(path, "physio.json"):
        raise GazewayError(f"{path} needs the _physio.json that names its columns. Put that beside it.")
    if path not in (eyes := _eyes(path)):
        raise NoGazeColumns(f"{path} has no gaze columns: x_coordinate and y_coordinate.")
    first = next(iter(eyes.values()))
    if (system := first.get("SampleCoordinateSystem", "gaze-on-screen")) != "gaze-on-screen":
        raise GazewayError(f'{path} holds gaze as "{system}". Only "gaze-on-screen" can be imported.')
    by_eye = {each.get("RecordedEye"): _rows(file, each) for file, each in eyes.items()}
    if len(by_eye) < len(eyes):
        raise GazewayError(f"{path} and another file of its run have the same RecordedEye. Correct one.")
    alike = all(rows.index.equals(next(iter(by_eye.values())).index) for rows in by_eye.values())
    rows = pd.concat(by_eye.values(), axis=1, keys=range(len(by_eye)), sort=not alike)
    stamps = rows.index.get_level_values(0).to_numpy(float)

    rate_hz = float(first["SamplingFrequency"])
    # Where no unit is stated, the sampling frequency tells it.
    fitting = min(SECONDS_PER.values(), key=lambda s: abs(np.log(usual_step_s(stamps) * s * rate_hz)))
    stated: Any = answers.time_unit or _units(first, "timestamp")
    samples = timed_samples(stamps * SECONDS_PER.get(stated, fitting))

    screen = _sidecar(path, "events.json").get("StimulusPresentation", {})
    origin = _ORIGINS.get(frozenset(screen.get("ScreenOrigin", ())))
    unit, pupil_unit = _UNITS.get(_units(first, "x_coordinate")[:2]), ""
    for index, (eye, sidecar) in enumerate(zip(by_eye, eyes.values(), strict=True)):
        side, xy = eye if eye in ("left", "right") else "", rows[index][_POSITIONS].to_numpy()
        # Converters hand on the marks that trackers have for lost gaze.
        codes = () if "GazewayParticipant" in sidecar else LOST_CODES if origin else CENTRED_CODES
        set_gaze(samples, side, xy, codes=codes)
        if "confidence" in rows[index]:
            samples["confidence"] = rows[index]["confidence"]
        if "pupil_size" in rows[index] and side:
            samples[f"{side}_pupil"], pupil_unit = rows[index]["pupil_size"], _units(sidecar, "pupil_size")

    def stated_mm(name: str) -> Any:
        return None if screen.get(name, "n/a") == "n/a" else np.round(np.array(screen[name], float) * 1000, 6)

    size_mm, distance_mm, size_px = (
        *map(stated_mm, ("ScreenSize", "ScreenDistance")),
        screen.get("ScreenResolution"),
    )
    start_s = float(first.get("StartTime", 0))
    if start_s == stamps[0] and SECONDS_PER.get(stated, fitting) < 1:
        start_s = 0  # eye2bids gives the tracker's first time stamp, and counts its events from there.
    trials, notes = _events(path, samples["host_time_s"][0] - start_s)
    pupil_units: dict[str, Any] = {"": None, "mm": "mm", "px": "px", "pixel": "px"}
    subject = next((each[4:] for each in _entities(path) if each.startswith("sub-")), "")
    return Imported(
        samples,
        TrackerInfo(
            str(first.get("ManufacturersModelName") or first.get("Manufacturer") or "BIDS"),
            rate_hz=rate_hz,
            pupil_unit=pupil_units.get(pupil_unit, "arbitrary"),
            simulated=first.get("Simulated") is True,
        ),
        unit or "px",
        origin or "top-left",
        trials=trials,
        notes=notes,
        participant=str(first.get("GazewayParticipant", subject)),
        screen_px=None if size_px == "n/a" else whole_size(size_px),
        screen_mm=None if size_mm is None else (float(size_mm[0]), float(size_mm[1])),
        distance_mm=None if distance_mm is None else float(np.linalg.norm(distance_mm)),
        remarks=[_MOVED] if first.get("MapsMoved") else [],
        # From the centre, BIDS does not say which way y counts.
        unsaid=[name for name, known in (("position_unit", unit), ("origin", origin)) if not known],
    )


def _texts(cells: Objects) -> Iterator[str]:
    return ("" if cell == "n/a" else from_spreadsheet_text(cell) for cell in cells)


def _events(path: Path, zero_s: float) -> tuple[list[TrialSpan], list[tuple[float, str]]]:
    """An event that lasts is a trial, or in Gazeway's own export a phase of one. Any other is a note."""
    trials: list[TrialSpan] = []
    notes: list[tuple[float, str]] = []
    for file in _inherited(path, "events.tsv")[-1:]:
        events = read_export(file, ["onset", "duration"])
        is_own = "GazewayRecording" in _sidecar(path, "events.json")
        columns = (events.text(header_key(name)) for name in ("trial_type", "stim_file", "value"))
        names = (next(filter(None, each), "event") for each in zip(*map(_texts, columns), strict=True))
        for onset_s, duration_s, name, phase, outcome in zip(
            events.numbers("onset").tolist(),
            events.numbers("duration").tolist(),
            names,
            _texts(events.text("phase")),
            events.text("outcome"),
            strict=True,
        ):
            span = TrialSpan(name, zero_s + onset_s, zero_s + round(onset_s + duration_s, 9))
            if is_own and phase:
                trials[-1] = replace(trials[-1], phases=[*trials[-1].phases, replace(span, name=phase)])
            elif is_own and outcome in get_args(Outcome):
                trials.append(replace(span, outcome=outcome))
            elif span.end_s > span.start_s:
                trials.append(span)
            elif np.isfinite(onset_s):
                notes.append((span.start_s, name))
    return trials, notes
