"""Which channels of an LSL stream hold gaze, and how they become screen pixels."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.lost_gaze import is_lost
from gazeway.core.samples import GAZE_PREFIXES, PupilUnit, blank_samples
from gazeway.core.screen import Screen
from gazeway.trackers.lsl.options import LslOptions

_PUPILS = ("left_pupil", "right_pupil")
_ROLES = (*(point + axis for point in GAZE_PREFIXES for axis in "xy"), *_PUPILS, "valid")


@dataclass(frozen=True)
class Stream:
    """What a stream says of itself. There is a label and a unit for each channel, empty if not given."""

    name: str
    labels: tuple[str, ...]
    units: tuple[str, ...]


@dataclass(frozen=True)
class Preset:
    # The channels of the maker's own sender, in order.
    labels: tuple[str, ...]
    # Role -> label. Of several labels for a role, the first that the stream has is taken.
    roles: dict[str, str]
    unit: Literal["px", "fraction"]
    pupil_unit: PupilUnit
    # Label -> the label of the channel that is above 0 while it is valid.
    flags: dict[str, str] = field(default_factory=dict)


_EYES = ("left_x", "left_y", "right_x", "right_y", *_PUPILS)
_EYELINK = ("leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY", "leftPupilArea", "rightPupilArea")
PRESETS = {
    "tobii": Preset(
        ("left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil"),
        {role: role for role in _EYES},
        "fraction",
        "mm",
    ),
    "eyelink": Preset(
        (*_EYELINK, "pixelsPerDegreeX", "pixelsPerDegreeY", "eyelink_timestamp", "LSL_timestamp"),
        dict(zip(_EYES, _EYELINK, strict=True)),
        "px",
        "arbitrary",
    ),
    # Its stream says "percent" and means 0 to 1. FPOG is smoothed into fixations, so BPOG comes first.
    "gazepoint": Preset(
        ("FPOGX", "FPOGY", "FPOGS", "FPOGD", "FPOGID", "FPOGV"),
        {"x": "BPOGX FPOGX", "y": "BPOGY FPOGY"}
        | dict(zip(_EYES, ("LPOGX", "LPOGY", "RPOGX", "RPOGY", "LPMM", "RPMM"), strict=True)),
        "fraction",
        "mm",
        {f"{point}POGX": f"{point}POGV" for point in "BFLR"} | {"LPMM": "LPMMV", "RPMM": "RPMMV"},
    ),
}


@dataclass(frozen=True)
class Channels:
    # Role -> index of the channel, and role -> index of its validity flag.
    columns: dict[str, int]
    flags: dict[str, int]
    unit: Literal["px", "fraction"]
    y_up: bool
    pupil_unit: PupilUnit | None
    lost: float | None
    # A polling sender repeats samples: rows that agree in all of these channels are one sample.
    identity: tuple[int, ...]

    def samples(self, values: Floats, screen: Screen) -> Rows:
        """`values` is (samples, channels). The times and the mean of the eyes are left to the link."""
        samples = blank_samples(len(values))
        for point in GAZE_PREFIXES:
            if f"{point}x" not in self.columns:
                continue
            xy = np.column_stack([self._column(values, point + axis) for axis in "xy"])
            lost = is_lost(xy)
            if self.lost is not None:
                # The stream may hold the user's value in single precision.
                lost |= np.isclose(xy, self.lost, rtol=1e-7, atol=0).any(axis=1)
            if "valid" in self.columns:
                lost |= ~(values[:, self.columns["valid"]] > 0)
            xy[lost] = np.nan
            if self.unit == "fraction":
                xy *= screen.size_px
            samples[f"{point}x_px"] = xy[:, 0]
            samples[f"{point}y_px"] = screen.height_px - xy[:, 1] if self.y_up else xy[:, 1]
        for pupil in self.columns.keys() & _PUPILS:
            size = self._column(values, pupil)
            samples[pupil] = np.where(np.isfinite(size) & (size > 0), size, np.nan)
        return samples

    def _column(self, values: Floats, role: str) -> Floats:
        column = values[:, self.columns[role]]
        return np.where(values[:, self.flags[role]] > 0, column, np.nan) if role in self.flags else column


def choose_channels(stream: Stream, options: LslOptions) -> Channels:
    """Choose the gaze channels by the user's word or by labels that leave no doubt.

    The look of the numbers never decides.
    """
    _refuse_scene_gaze(stream)
    preset = PRESETS.get(options.preset or _recognise(stream))
    labels = stream.labels
    if preset and not any(labels) and len(labels) == len(preset.labels):
        labels = preset.labels
    given = {role: _index(stream, labels, name) for role in _ROLES if (name := getattr(options, role))}
    columns = _preset_columns(preset, labels) if preset else {}
    if any(role.endswith(("x", "y")) for role in given):
        # Positions come from the user alone, or two kinds of coordinates could be mixed.
        columns = {role: index for role, index in columns.items() if role in _PUPILS}
    columns |= given

    pairs = [(f"{point}x" in columns) + (f"{point}y" in columns) for point in GAZE_PREFIXES]
    unit = options.unit or (preset.unit if preset else None)
    if 1 in pairs or 2 not in pairs or unit is None or not (preset or options.y_direction):
        held = ", ".join(label or f"{number} (no label)" for number, label in enumerate(labels[:24], 1))
        fault = (
            f"does not fit the preset {options.preset}" if options.preset else "does not say what it holds"
        )
        raise GazewayError(
            f'The LSL stream "{stream.name}" {fault}. Its channels are: {held}. Name its sender with '
            "?preset=tobii, eyelink or gazepoint, or give all of x, y, unit and y_direction, "
            "as in ?x=1&y=2&unit=px&y_direction=down."
        )
    flag_labels = preset.flags if preset else {}
    flags = {
        role: labels.index(flag)
        for role, index in columns.items()
        if (flag := flag_labels.get(labels[index])) and flag in labels
    }
    pupil_unit = options.pupil_unit or (preset.pupil_unit if preset else "arbitrary")
    polled = "eyelink_timestamp" in labels
    return Channels(
        columns,
        flags,
        unit,
        options.y_direction == "up",
        pupil_unit if columns.keys() & _PUPILS else None,
        options.lost,
        (labels.index("eyelink_timestamp"), *columns.values()) if polled else (),
    )


def _refuse_scene_gaze(stream: Stream) -> None:
    name = stream.name.casefold()
    core = "norm_pos_x" in stream.labels or name == "pupil_capture"
    if core or name.endswith("neon gaze") or name.startswith("pupil_invisible"):
        raise GazewayError(
            f'The LSL stream "{stream.name}" gives gaze in a scene camera\'s picture, and LSL carries no '
            "video in which to find the screen. Connect to the tracker itself, with "
            f"{'pupil' if core else 'neon'}://HOST."
        )


def _recognise(stream: Stream) -> str:
    labels = set(stream.labels)
    # Anyone might call a channel left_x, and fill it with pixels. The unit gives the sender away.
    if labels >= set(PRESETS["tobii"].labels) and "screencoords" in stream.units:
        return "tobii"
    if labels >= set(_EYELINK):
        return "eyelink"
    if any(labels >= {f"{point}POG{part}" for part in "XYV"} for point in "BF"):
        return "gazepoint"
    return ""


def _preset_columns(preset: Preset, labels: tuple[str, ...]) -> dict[str, int]:
    columns = {}
    for role, wanted in preset.roles.items():
        if found := [label for label in wanted.split() if label in labels]:
            columns[role] = labels.index(found[0])
    return columns


def _index(stream: Stream, labels: tuple[str, ...], name: str) -> int:
    matches = [index for index, label in enumerate(labels) if label.casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(labels):
        return int(name) - 1
    by_number = f"Give a channel's number, from 1 to {len(labels)}."
    if matches:
        raise GazewayError(f'The LSL stream "{stream.name}" has several channels "{name}". {by_number}')
    remedy = suggest(name, filter(None, labels)) if any(labels) else by_number
    raise GazewayError(f'The LSL stream "{stream.name}" has no channel "{name}". {remedy}')
