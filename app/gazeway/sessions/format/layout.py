"""The names in a session file. docs/session-file.md describes them.

Stored names never change their meaning. A new table, column or field with a default needs no new version;
raise FORMAT_VERSION only for a file that an older release would read wrongly.
"""

import numpy as np

from gazeway.core.markers import MARKER_FRAME
from gazeway.core.samples import SAMPLE

# The newest that opens. Only imported fixations need it, which format 1 would show as empty.
FORMAT_VERSION = 2
SAMPLES_FORMAT_VERSION = 1
SESSION_FORMAT = b"gazeway-session"
PART_FORMAT = b"gazeway-part"
# The oldest with checksums on its chunk index. In 1.8's, one flipped bit gives wrong rows or a crash.
HDF5_FORMAT = ("v110", "v110")

VIDEO = "scene_video"
VIDEO_PIECE = np.dtype(
    [("host_time_s", "f8"), ("jpeg_bytes", "i4"), ("piece", "i4"), ("data", "u1", (2000,))]
)
# Its rows are wide, and a new chunk must fit into the last room on a disk.
VIDEO_CHUNK_ROWS = 64

IMPORTED_FIXATIONS = "imported_fixations"
# host_time_s is the fixation's start.
FIXATION = np.dtype([("host_time_s", "f8"), ("duration_ms", "f8"), ("x_px", "f8"), ("y_px", "f8")])

# Tables that grow at a device's rate, each with a column host_time_s. They are recorded as they are, and
# finished in order of time, behind the columns of PLACE.
STREAMS: dict[str, np.dtype[np.void]] = {
    "samples": SAMPLE,
    "marker_frames": MARKER_FRAME,
    VIDEO: VIDEO_PIECE,
    IMPORTED_FIXATIONS: FIXATION,
}
PLACE = [("t_ms", "f8"), ("trial", "i4"), ("part", "i4"), ("sequence", "i8")]

BOUNDS_COLUMNS = ("xmin_map", "ymin_map", "xmax_map", "ymax_map")
BOX_COLUMNS = ("left_px", "top_px", "right_px", "bottom_px")
MATRIX_COLUMNS = (("x_by_x", "x_by_y", "x_shift_px"), ("y_by_x", "y_by_y", "y_shift_px"))

_PHASE_COLUMNS = {"trial": int, "name": str, "task": str, "start_ms": float, "end_ms": float, "timed": bool}

# Tables that timeline.py derives from the events.
TABLES: dict[str, dict[str, type]] = {
    "trials": {
        "trial": int,
        "part": int,
        "plan_index": int,
        "name": str,
        "attempt": int,
        "stimulus": str,
        "block": str,
        "practice": bool,
        "outcome": str,
        "start_ms": float,
        "end_ms": float,
    },
    "phases": _PHASE_COLUMNS,
    "cut_phases": _PHASE_COLUMNS,
    "finished_steps": {"t_ms": float, "trial": int, "key": str},
    "responses": {
        "t_ms": float,
        "trial": int,
        "kind": str,
        "value": str,
        **dict.fromkeys(("x_px", "y_px", "x_map", "y_map"), float),
        "hit": str,
        "hit_id": str,
        "correct": float,  # 1, 0, or NaN where nothing is right or wrong
        "timed": bool,
    },
    "ways": {
        "t_ms": float,
        "trial": int,
        "points_map": str,  # x and y of each point in turn, between spaces
        **dict.fromkeys(("goal_x_map", "goal_y_map", "length_m", "shortest_m"), float),
        "reached": bool,
    },
    "answers": {
        "t_ms": float,
        "trial": int,
        "question": str,
        "answer": str,
        "choice": int,
        "response_time_ms": float,
        "asked_again": bool,
        "kind": str,
        "correct": float,
        "page": str,
    },
    "views": {"t_ms": float, "trial": int, **dict.fromkeys(BOUNDS_COLUMNS + BOX_COLUMNS, float)},
    "consent_declined": {"t_ms": float, "page": str},
    "notes": {"t_ms": float, "trial": int, "text": str},
    "gaps": {"start_ms": float, "end_ms": float, "reason": str},
    "clock_offsets": {
        "t_ms": float,
        "part": int,
        "host_time_s": float,
        "offset_s": float,
        "round_trip_s": float,
    },
    "clock_jumps": {"t_ms": float, "part": int, "from_device_s": float, "to_device_s": float},
    "skipped_messages": {"t_ms": float, "part": int, "count": int},
    "cameras": {
        "t_ms": float,
        "part": int,
        "width_px": int,
        "height_px": int,
        **dict.fromkeys(("fx_px", "fy_px", "cx_px", "cy_px"), float),
        **dict.fromkeys(("distortion", "model", "source"), str),
    },
    "calibrations": {"t_ms": float, "part": int, "ok": bool, "text": str},
    "validations": {
        "validation": int,
        "part": int,
        "kind": str,
        "start_ms": float,
        "end_ms": float,
        "decision": str,
        "correction": str,
        **dict.fromkeys(MATRIX_COLUMNS[0] + MATRIX_COLUMNS[1], float),
        "held_out_deg": float,
        "ignored_target": int,
    },
    "validation_targets": {
        "validation": int,
        "target": int,
        **dict.fromkeys(("x_px", "y_px", "start_ms", "end_ms"), float),
    },
    "parts": {
        "part": int,
        "start_ms": float,
        "end_ms": float,
        "started_utc": str,
        "start_host_time_s": float,
        "tracker": str,
        "simulated": bool,
    },
}
