import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.trackers.lsl.channels import Stream, choose_channels
from gazeway.trackers.lsl.options import LslOptions

SCREEN = Screen(2000, 1000)
TOBII = "left_x left_y left_pupil right_x right_y right_pupil"
EYELINK = "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea"
PLAIN = {"x": "1", "y": "2", "unit": "px", "y_direction": "down"}
NAN = np.nan


def convert(labels, row, *, name="gaze", said_unit="", **options):
    stream = Stream(name, tuple(labels.split()) or ("",) * len(row), (said_unit,) * len(row))
    channels = choose_channels(stream, LslOptions.parse(options))
    return channels.samples(np.array([row], float), SCREEN)[0]


def point(sample, eye=""):
    return pytest.approx((sample[f"{eye}x_px"], sample[f"{eye}y_px"]), nan_ok=True)


def test_tobii_is_recognised_by_its_labels_and_unit():
    sample = convert(TOBII, [0.1, 0.2, 3.5, NAN, NAN, NAN], said_unit="screencoords")
    assert point(sample, "left_") == (200, 200)
    assert point(sample, "right_") == (NAN, NAN)
    assert sample["left_pupil"] == 3.5


@pytest.mark.parametrize("lost", [0, -32768])
def test_eyelink_spells_a_lost_eye_in_two_ways(lost):
    sample = convert(EYELINK, [lost, lost, 0, 40, lost, 900])
    assert point(sample, "left_") == (NAN, NAN)
    assert point(sample, "right_") == (0, 40)
    assert np.isnan(sample["left_pupil"])


@pytest.mark.parametrize(("flag", "expected"), [(1, (200, 200)), (0, (NAN, NAN))])
def test_gazepoint_gives_unsmoothed_gaze_where_it_can(flag, expected):
    labels = "FPOGX FPOGY FPOGV BPOGX BPOGY BPOGV"
    assert point(convert(labels, [0.5, 0.5, 1 - flag, 0.1, 0.2, flag], said_unit="percent")) == expected


def test_a_named_preset_reads_a_stream_without_labels():
    assert point(convert("", [0.1, 0.2, 9, 9, 9, 1], preset="gazepoint")) == (200, 200)
    assert point(convert("", [0.1, 0.2, 9, 9, 9, 0], preset="gazepoint")) == (NAN, NAN)


@given(st.floats(0.001, 1), st.floats(0.001, 1))
def test_y_that_counts_upward_is_turned_over(x, y):
    sample = convert("a GX gy", [7, x, y], x="gx", y="3", unit="fraction", y_direction="up")
    assert point(sample) == (2000 * x, 1000 - 1000 * y)


@pytest.mark.parametrize(
    "row",
    [
        [0, 0, 1],
        [-1, -1, 1],
        [-999, -999, 1],
        [-9999, -9999, 1],
        [5, -32768, 1],
        [5, np.float32(-9.9), 1],
        [5, 5, 0],
        [5, 5, NAN],
    ],
)
def test_lost_gaze_in_channels_that_the_user_names(row):
    assert point(convert("", row, **PLAIN | {"y_direction": "up"}, valid="3", lost="-9.9")) == (NAN, NAN)


@pytest.mark.parametrize(
    ("labels", "options", "reason"),
    [
        ("", {}, "does not say what it holds"),
        (TOBII, {}, "does not say what it holds"),
        ("", {"x": "1", "y": "2", "unit": "px"}, "y_direction"),
        ("", {"x": "1", "y": "2", "y_direction": "up"}, "unit"),
        ("", PLAIN | {"left_x": "3"}, "does not say what it holds"),
        ("", {"preset": "eyelink"}, "does not fit the preset"),
        (EYELINK, {"preset": "tobii"}, "does not fit the preset"),
        ("", PLAIN | {"y": "7"}, "from 1 to 6"),
        (TOBII, PLAIN | {"x": "leftx"}, 'Did you mean "left_x"'),
        ("x y p x y p", PLAIN | {"x": "x"}, "several channels"),
        ("confidence norm_pos_x norm_pos_y a b c", PLAIN, "scene camera.*pupil://"),
        ("x y a b c d", PLAIN | {"name": "Lab_Neon Gaze"}, "scene camera.*neon://"),
    ],
)
def test_what_is_not_certain_is_refused(labels, options, reason):
    with pytest.raises(GazewayError, match=reason):
        convert(labels, [0.5] * 6, **options)
