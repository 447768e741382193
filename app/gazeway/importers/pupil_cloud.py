"""Pupil Cloud's exports for Neon and Invisible: the marker mapper's gaze, or scene gaze with its video."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Bools, Floats
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.pupil_core import SURFACE_REMARK
from gazeway.importers.recording import Answers, Imported, spans_of, timed_samples
from gazeway.importers.vendor_tables import EYES, Export

_TIME_HEADER, _TIME = "timestamp [ns]", "timestampns"
_ON_SURFACE, _IN_SCENE = "gazepositiononsurface@(normalized)?", "gaze@px"
_MAX_INFO_BYTES = 1_000_000


def is_surface(path: Path, head: str) -> bool:
    return vendor.head_has(path, head, _TIME, _ON_SURFACE.replace("@", "x"))


def is_scene(path: Path, head: str) -> bool:
    return vendor.head_has(path, head, _TIME, "gazexpx", "worn|sectionid|azimuthdeg")


def is_companion(path: Path, head: str) -> bool:
    """The other tables of Pupil Labs' exports, some of which have a time and positions too."""
    cloud = vendor.head_has(path, head, "(section|recording)id", "(start)?timestampns")
    own = "diameter3d|dispersion|imgtosu?rftrans|basedata|corner0x"
    return cloud or vendor.head_has(path, head, "world(index|frameidx)|startframeindex|index", own)


def read_companion(path: Path, _answers: Answers) -> list[Imported]:
    raise vendor.NoGazeColumns(
        f"{path} has no gaze samples. Import gaze.csv, gaze_positions.csv or gaze_positions_on_surface_….csv."
    )


def read_surface(path: Path, _answers: Answers) -> list[Imported]:
    export = _read_gaze(path, _ON_SURFACE)
    sections = _beside(path, "sections.csv", "section id")
    return [_surface_recording(part, sections) for part in export.groups("recordingid")]


def _surface_recording(export: Export, sections: Export | None) -> Imported:
    export = _in_order(export)
    samples = timed_samples(_times_s(export))
    xy = export.pair(_ON_SURFACE)
    vendor.set_gaze(samples, "", xy, ~export.denies("gazedetectedonsurface") & _eyes_open(export))

    recording, section_ids = export.first("recordingid"), export.text("sectionid")
    own = sections.rows(sections.text("recordingid") == recording) if sections else None
    starts = dict(zip(own.text("sectionid"), own.text("starteventname"), strict=True)) if own else {}
    names = np.array([starts.get(each) or "section" for each in section_ids], object)
    return Imported(
        samples,
        TrackerInfo("Pupil Cloud"),
        "fraction",
        trials=spans_of(names, samples["host_time_s"], section_ids),
        markers_lost_s=vendor.unplaced_s(samples["host_time_s"], np.isnan(xy[:, 0]), section_ids),
        participant=own.first("wearername") if own else "",
        name=(own.first("recordingname") if own else "") or recording[:8],
        started_unix_s=float(samples["host_time_s"][0]),
        remarks=[SURFACE_REMARK],
    )


def read_scene(path: Path, answers: Answers) -> list[Imported]:
    from gazeway.importers.scene_video import Video, find_screen, no_video

    videos = [answers.video] if answers.video else sorted(path.parent.glob("[!.]*.[mM][pP]4"))
    if not videos:
        raise no_video(path, 'the .mp4 file of "Timeseries Data + Scene Video"')
    if len(videos) > 1:
        raise GazewayError(f"{path.parent} holds {len(videos)} videos. Name the scene video with --video.")
    if not (stamps := _beside(path, "world_timestamps.csv", _TIME_HEADER)):
        raise GazewayError(f"{videos[0]} has no timestamps. Put its world_timestamps.csv beside {path.name}.")
    export = _in_order(_read_gaze(path, _IN_SCENE))
    samples = timed_samples(_times_s(export))
    worn = ~export.denies("worn") & _eyes_open(export)
    vendor.set_gaze(samples, "", export.pair(_IN_SCENE), worn)
    states = _beside(path, "3d_eye_states.csv", _TIME_HEADER, "pupildiameter")
    for eye in EYES:
        vendor.set_gaze(samples, eye, export.pair(f"gazemono{eye}@px"), worn)
        if states:
            sizes_mm = states.pupils(f"pupildiameter{eye}mm")
            samples[f"{eye}_pupil"] = vendor.nearest_values(
                samples["device_time_s"], _times_s(states), sizes_mm
            )
    events = _beside(path, "events.csv", _TIME_HEADER)
    notes = vendor.notes_of(events.numbers(_TIME) / 1e9, events.text("name")) if events else []
    notes = [note for note in notes if note[1] not in ("recording.begin", "recording.end")]

    info = _info(path.with_name("info.json"))
    camera = path.with_name("scene_camera.json")
    scene, remarks = find_screen(
        [Video(videos[0], _times_s(stamps))],
        camera if camera.is_file() else None,
        "invisible" if "glasses_serial_number" in info else "neon",
        answers,
    )
    return [
        Imported(
            samples,
            TrackerInfo("Pupil Cloud", "scene", pupil_unit="mm"),
            trials=vendor.annotated_spans(notes, samples["host_time_s"]),
            notes=notes,
            participant=str(info.get("wearer_name") or ""),
            started_unix_s=float(samples["host_time_s"][0]),
            scene=scene,
            remarks=remarks,
        )
    ]


def _read_gaze(path: Path, columns: str) -> Export:
    export = vendor.read_export(path, [_TIME_HEADER], "gaze|worn|blinkid|sectionid|recordingid")
    if not export.has_pair(columns):
        raise vendor.no_gaze_columns(path, "gaze x and gaze y")
    return export


def _eyes_open(export: Export) -> Bools:
    """These glasses go on giving positions during a blink."""
    return ~export.fits("blinkid", r"\d.*")


def _times_s(export: Export) -> Floats:
    return export.times(_TIME) / 1e9


def _in_order(export: Export) -> Export:
    """Sections come in any order, and where they overlap a sample is listed twice."""
    _, firsts = np.unique(export.times(_TIME), return_index=True)
    return export.rows(firsts)


def _beside(path: Path, name: str, required: str, wanted: str = ".*") -> Export | None:
    return vendor.read_export(file, [required], wanted) if (file := path.with_name(name)).is_file() else None


def _info(file: Path) -> dict[str, object]:
    """It only names the wearer and the model, so the recording is read without it."""
    with suppress(OSError, ValueError, TypeError, RecursionError), file.open("rb") as opened:
        return dict(json.loads(opened.read(_MAX_INFO_BYTES)))
    return {}
