"""Reading a finished session."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Fixations
from gazeway.core.markers import Camera
from gazeway.core.screen import Screen
from gazeway.core.timing import true_rate_hz
from gazeway.sessions import model
from gazeway.sessions.filenames import files_in, natural_order
from gazeway.sessions.format.datasets import (
    BLOCK_ROWS,
    blocks_of,
    conform,
    finished_blocks_of,
    read_attribute,
    read_records,
)
from gazeway.sessions.format.layout import (
    IMPORTED_FIXATIONS,
    STREAMS,
    VIDEO,
)
from gazeway.sessions.format.stamps import stamps_tell_time, times_by_arrival_s
from gazeway.sessions.format.stimuli import read_stimulus, stimulus_digest
from gazeway.sessions.format.trials import read_page_answers, read_trials
from gazeway.sessions.format.validations import restore_validations
from gazeway.sessions.format.values import Record, restore
from gazeway.sessions.opening import MAX_DATASET_BYTES, open_session
from gazeway.sessions.recovering.sources import read_header, read_part_infos

_ROUNDING_MS = 1.0
_TIMED_BY_ARRIVAL = (
    "The tracker's time stamps did not keep time, so the samples are timed by their arrival, which is a "
    "little later and less even. Check the tracker's time unit before the next session."
)


def find_sessions(folder: Path) -> list[Path]:
    """The .h5 files directly in `folder`, P2 before P10. They are not opened."""
    found = (path for path in files_in(folder) if path.suffix.lower() == ".h5" and path.is_file())
    return sorted(found, key=lambda path: natural_order(path.stem))


def read_session(path: Path | str) -> model.Session:
    """The file is closed afterwards. A stimulus is read from it when it is first asked for."""
    path = Path(path)
    with open_session(path) as file:
        infos = read_part_infos(file)
        parts = tuple(
            restore(model.Part, row, tracker=info.tracker)
            for row, info in zip(read_records(file, "parts"), infos, strict=True)
        )
        header = read_header(file)
        trials, stimuli = read_trials(file, header.plan), _LazyStimuli(path, file)
        if missing := {trial.stimulus for trial in trials}.difference(stimuli):
            raise ValueError(f"the stimulus {min(missing)!r} is missing")
        samples, timing_notes = _read_samples(file)
        # Some senders state a rate that they do not keep, and whatever is published takes it from here.
        tracker = replace(header.tracker, rate_hz=true_rate_hz(header.tracker.rate_hz, samples.t_ms))
        return model.Session(
            path=path,
            format_version=int(read_attribute(file, "format_version")),
            software_version=infos[0].software_version,
            header=replace(header, tracker=tracker),
            started_utc=parts[0].started_utc,
            complete=bool(read_attribute(file, "complete")),
            trials=trials,
            notes=tuple(restore(model.Note, row) for row in read_records(file, "notes")) + timing_notes,
            gaps=tuple(restore(model.Gap, row) for row in read_records(file, "gaps")),
            samples=samples,
            stimuli=stimuli,
            parts=parts,
            marker_frames=_read_marker_frames(file),
            cameras=tuple(map(_camera_change, read_records(file, "cameras"))),
            calibrations=tuple(
                restore(model.StoredCalibration, row) for row in read_records(file, "calibrations")
            ),
            validations=restore_validations(
                read_records(file, "validations"), read_records(file, "validation_targets")
            ),
            clock_jumps=tuple(
                restore(model.DeviceClockJump, row) for row in read_records(file, "clock_jumps")
            ),
            skipped_messages=sum(int(row["count"]) for row in read_records(file, "skipped_messages")),
            imported_fixations=_read_fixations(file),
            answers=read_page_answers(file),
            declined=bool(read_records(file, "consent_declined")),
            has_video=len(file.get(VIDEO, ())) > 0,
        )


def with_shared_stimuli(
    session: model.Session, known: dict[tuple[bytes, Screen], model.ShownStimulus]
) -> tuple[model.Session, dict[str, bytes]]:
    """With its trials' stimuli taken from `known` or added to its end, and each one's digest by name.

    What was prepared for a map then serves every session that showed it on the same screen.
    """
    stimuli, digests = {}, {}
    with open_session(session.path) as file:
        entries = {entry["name"]: entry for entry in read_records(file, "stimuli/index")}
        for name in dict.fromkeys(trial.stimulus for trial in session.trials):
            digests[name] = stimulus_digest(file, entries[name])
            key = digests[name], session.header.screen
            stimuli[name] = known.pop(key) if key in known else read_stimulus(file, entries[name])
            known[key] = stimuli[name]
    return replace(session, stimuli=stimuli), digests


def _read_samples(file: h5py.File) -> tuple[model.RawSamples, tuple[model.Note, ...]]:
    """The samples, and a note on each part that is timed by arrival, which not every release did itself."""
    t_ms, rows = _read_stream(file, "samples")
    parts, notes = read_records(file, "parts"), []
    firsts = np.searchsorted(t_ms, [part["start_ms"] - _ROUNDING_MS for part in parts[1:]])
    for part, own_ms, own in zip(parts, np.split(t_ms, firsts), np.split(rows, firsts), strict=True):
        if not stamps_tell_time(blocks_of(own)):
            own["host_time_s"] = times_by_arrival_s(own)
            placed_ms = part["start_ms"] + (own["host_time_s"] - part["start_host_time_s"]) * 1000
            np.copyto(own_ms, placed_ms, where=np.isfinite(placed_ms))
            notes.append(model.Note(part["start_ms"], _TIMED_BY_ARRIVAL))
    order = np.argsort(t_ms, kind="stable") if notes else slice(None)
    return model.RawSamples(t_ms[order], rows[order]), tuple(notes)


def _read_marker_frames(file: h5py.File) -> model.MarkerFrames:
    if "marker_frames" not in file:
        return model.MarkerFrames()
    t_ms, rows = _read_stream(file, "marker_frames")
    return model.MarkerFrames(t_ms, rows["corners_scene_px"].astype(float))


def _read_fixations(file: h5py.File) -> Fixations | None:
    if not len(file.get(IMPORTED_FIXATIONS, ())):
        return None
    t_ms, rows = _read_stream(file, IMPORTED_FIXATIONS)
    return Fixations(t_ms, rows["duration_ms"], np.column_stack([rows["x_px"], rows["y_px"]]))


def _camera_change(row: Record) -> model.CameraChange:
    camera = restore(Camera, row | {"distortion": row["distortion"].split()})
    return restore(model.CameraChange, row, camera=camera)


def _read_stream(file: h5py.File, name: str) -> tuple[Floats, Rows]:
    table, dtype = file[name], STREAMS[name]
    if len(table) * dtype.itemsize > MAX_DATASET_BYTES:
        raise ValueError(f"it has too many {name}")
    t_ms, rows = np.empty(len(table)), np.empty(len(table), dtype)
    for index, block in enumerate(finished_blocks_of(table)):
        where = slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS)
        # As bytes, or each column would be copied by itself.
        t_ms[where], rows[where].view("u1")[:] = block["t_ms"], conform(block, dtype).view("u1")
    if not (np.isfinite(t_ms).all() and (np.diff(t_ms) >= 0).all()):
        raise ValueError(f"its {name} are not in order of time")
    return t_ms, rows


class _LazyStimuli(Mapping[str, model.ShownStimulus]):
    def __init__(self, path: Path, file: h5py.File) -> None:
        self._path = path.absolute()
        self._session_id = read_part_infos(file)[0].session_id
        self._entries = {entry["name"]: entry for entry in read_records(file, "stimuli/index")}
        self._loaded: dict[str, model.ShownStimulus] = {}

    def __getitem__(self, name: str) -> model.ShownStimulus:
        entry = self._entries[name]
        if name not in self._loaded:
            with open_session(self._path) as file:
                if read_part_infos(file)[0].session_id != self._session_id:
                    raise GazewayError(f"{self._path} now holds another session. Open it again.")
                # Two threads may get here at once; both must return the same object.
                self._loaded.setdefault(name, read_stimulus(file, entry))
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
