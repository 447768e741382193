"""D-Lab's text export of a Dikablis recording, with its scene video. Written without a real file."""

import re
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.numerals import clock_time_s
from gazeway.core.samples import TrackerInfo
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import Answers, Imported, timed_samples
from gazeway.importers.vendor_tables import EYES, Export

# Headers begin with the device's name, which the user can change.
_GAZE = (".*originalgazegaze@", ".*gazegaze@")
_REMARK = (
    "This importer has not been tried on a real D-Lab export. It takes the video to start at rec_time 0, and "
    "gaze to count from the picture's top left. Check the replay."
)


def is_dlab(path: Path, head: str) -> bool:
    return vendor.head_has(path, head, "rectime", ".*gazegazex|.*dikablis.*")


def read_dlab(path: Path, answers: Answers) -> list[Imported]:
    from gazeway.importers.scene_video import Video, find_screen, no_video

    export = vendor.read_export(path, ["rec_time"], ".*(gazegaze|pupilarea)")
    if not (columns := next(filter(export.has_pair, _GAZE), None)):
        raise vendor.no_gaze_columns(path, '"…_Scene Cam_Original_Gaze_Gaze X"')
    if not (video := answers.video or _scene_video(path)):
        raise no_video(path, "…_Scene Cam.mp4")
    # Every sensor adds rows of its own.
    export = export.rows(export.text(columns.replace("@", "x")) != "")
    times_s, xy_px = _times_s(export), export.pair(columns)
    samples = timed_samples(times_s)
    vendor.set_gaze(samples, "", xy_px)
    for eye in EYES:
        samples[f"{eye}_pupil"] = export.pupils(f".*original{eye}eyepupilarea", f".*{eye}eyepupilarea")
    scene, remarks = find_screen([Video(video)], None, None, answers)
    named = re.match(r"(.+)_(\d+\. Recording.*)_CsvData", path.stem)
    return [
        Imported(
            samples,
            TrackerInfo("Dikablis", "scene", pupil_unit="arbitrary"),
            participant=named[1] if named else "",
            name=named[2] if named else "",
            scene=scene,
            remarks=[_REMARK, *remarks],
        )
    ]


def _scene_video(path: Path) -> Path | None:
    """A folder may hold several recordings, whose files differ in how their names begin."""
    start = path.stem.removesuffix("_CsvData") + "_"
    videos = [
        file
        for file in path.parent.iterdir()
        if file.name.startswith(start)
        and re.search(r"(scene|field) cam\.(mp4|avi|mkv)$", file.name, re.IGNORECASE)
    ]
    return videos[0] if len(videos) == 1 else None


def _times_s(export: Export) -> Floats:
    if not len(export):
        raise GazewayError(f"{export.path} has no valid sample. Export it again with the gaze data.")
    times_s = []
    for line, cell in zip(export.table.cells.index, export.text("rectime"), strict=True):
        if (time_s := clock_time_s(cell)) is None:
            raise GazewayError(
                f'{export.path}, line {line}: "{cell[:60]}" is not a time like 00:01:02.345. Export it again.'
            )
        times_s.append(time_s)
    return vendor.unrounded(export.path, "rec_time", np.array(times_s))
