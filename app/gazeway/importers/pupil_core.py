"""Pupil Player's exports: gaze on a surface, or scene gaze with its video. Both count y upward."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import Answers, Imported, timed_samples
from gazeway.importers.vendor_tables import Export

# Pupil Capture's own threshold.
MIN_CONFIDENCE = 0.6
SURFACE_REMARK = "The surface was taken to be the whole screen. Gaze beside it counts as lost."
_TIME = ("gazetimestamp", "timestamp")
_EYE_IDS = {"right": "-0", "left": "-1"}


def is_surface(path: Path, head: str) -> bool:
    return vendor.head_has(path, head, "gazetimestamp", "xnorm", "ynorm")


def is_scene(path: Path, head: str) -> bool:
    # Pupil and fixation tables have norm_pos_x too.
    other = vendor.head_has(path, head, "diameter|dispersion")
    return not other and vendor.head_has(path, head, "(gaze)?timestamp", "normposx", "confidence")


def read_surface(path: Path, _answers: Answers) -> list[Imported]:
    export = vendor.read_export(path, ["gaze_timestamp", "x_norm", "y_norm"])
    xy = np.where(export.denies("onsu?rf")[:, None], np.nan, export.pair("@norm"))
    imported = _recording(export, xy, path.parent.parent if path.parent.name == "surfaces" else path.parent)
    times_s = imported.samples["host_time_s"]
    lost_s = vendor.unplaced_s(times_s, np.zeros(len(times_s), bool))
    return [
        replace(
            imported, unit="fraction", origin="bottom-left", markers_lost_s=lost_s, remarks=[SURFACE_REMARK]
        )
    ]


def read_scene(path: Path, answers: Answers) -> list[Imported]:
    from gazeway.importers.scene_video import Video, find_screen, no_video

    # The recording's own video is better than the exported one, on which Player has drawn.
    folders = [folder for folder in (_recording_folder(path.parent), path.parent) if folder]
    parts = [answers.video] if answers.video else next(filter(None, map(_video_parts, folders)), [])
    if not parts:
        raise no_video(path, "world.mp4, with world_timestamps.npy or .csv")
    export = vendor.read_export(path, ["gaze_timestamp|timestamp", "norm_pos_x", "norm_pos_y"], "conf|base")
    videos = [Video(part, _frame_times_s(part)) for part in parts]
    cameras = (folder / "world.intrinsics" for folder in (parts[0].parent, *folders))
    fractions = export.pair("normpos@") * (1, -1) + (0, 1)
    scene, remarks = find_screen(videos, next(filter(Path.is_file, cameras), None), "core", answers)
    imported = _recording(export, fractions * (scene.camera.width_px, scene.camera.height_px), path.parent)
    tracker = replace(imported.tracker, gaze_frame="scene")
    return [replace(imported, tracker=tracker, scene=scene, remarks=remarks)]


def _recording(export: Export, xy: Floats, folder: Path) -> Imported:
    times_s, confidence = export.times(*_TIME), export.numbers("confidence")
    # A poor eye's samples are written late. A surface may list a sample under two frames.
    _, order = np.unique(np.column_stack([times_s, np.nan_to_num(xy)]), axis=0, return_index=True)
    samples = timed_samples(times_s[order])
    samples["confidence"] = confidence[order]
    good = ~(samples["confidence"] < MIN_CONFIDENCE)
    vendor.set_gaze(samples, "", xy[order], good)
    pupils = [cell.split() for cell in export.text("basedata")[order]]
    # A poor eye keeps its own position, which tells its loss from the loss of gaze.
    for eye, suffix in _EYE_IDS.items():
        alone = np.array([len(used) == 1 and used[0].endswith(suffix) for used in pupils])
        vendor.set_gaze(samples, eye, xy[order], alone & good.any())
    _add_pupil_sizes(samples, folder / "pupil_positions.csv")

    notes = []
    if (file := folder / "annotations.csv").is_file():
        annotations = vendor.read_export(file, ["timestamp", "label"])
        notes = vendor.notes_of(annotations.numbers("timestamp"), annotations.text("label"))
    recording = _recording_folder(folder)
    return Imported(
        samples,
        TrackerInfo("Pupil Core", pupil_unit="mm"),
        trials=vendor.annotated_spans(notes, samples["host_time_s"]),
        notes=notes,
        # Capture numbers the recordings within a folder that the user names.
        participant=f"{recording.parent.name}-{recording.name}" if recording else "",
    )


def _add_pupil_sizes(samples: Rows, file: Path) -> None:
    if not file.is_file():
        return
    pupils = vendor.read_export(file, ["pupil_timestamp|timestamp"], "(eye)?id$|confidence|diameter3d")
    times_s, sizes_mm = pupils.numbers("(pupil)?timestamp"), pupils.pupils("diameter3d")
    usable = np.isfinite(sizes_mm) & (pupils.numbers("confidence") >= MIN_CONFIDENCE)
    for eye, suffix in _EYE_IDS.items():
        own = usable & (pupils.text("(eye)?id") == suffix[1:])
        samples[f"{eye}_pupil"] = vendor.nearest_values(samples["device_time_s"], times_s[own], sizes_mm[own])


def _recording_folder(export_folder: Path) -> Path | None:
    """Player exports to RECORDING/exports/000."""
    exports = export_folder.absolute().parent
    return exports.parent if exports.name == "exports" else None


def _video_parts(folder: Path) -> list[Path]:
    """Capture starts world_001.mp4 after the camera was disconnected."""
    names = ("world.mp4", "world.mjpeg", "world_[0-9][0-9][0-9].mp4")
    return [part for name in names for part in sorted(folder.glob(name))]


def _frame_times_s(video: Path) -> Floats:
    array, table = (video.with_name(f"{video.stem}_timestamps.{kind}") for kind in ("npy", "csv"))
    if array.is_file():
        try:
            return np.array(np.lib.format.open_memmap(array, "r"), float).ravel()
        except (ValueError, TypeError, OSError) as error:
            raise GazewayError(f"{array} holds no readable timestamps. Copy it again.") from error
    if table.is_file():
        return vendor.read_export(table, ["timestamps [seconds]|timestamps"]).numbers("timestamps.*")
    raise GazewayError(f"{video} has no timestamps. Put {array.name} from the same recording beside it.")
