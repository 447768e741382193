import math
import socket
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.recording.specs import parse_spec
from gazeway.trackers.lines import LineSplitter
from gazeway.trackers.text_format import TextFormat
from tests.support.drivers import EMULATED, SCREEN, build, listening

PX = "columns=x,y&units=px"


def parse(options, line):
    return TextFormat(parse_spec(f"tcp://:1?{options}").options, SCREEN).parse(line)[0]


@pytest.mark.parametrize(
    ("options", "line"),
    [
        (PX, "1728,108"),
        (PX, ' "1728.0" ; 1.08E2 ;'),
        (PX, "  1728   108 "),
        (f"{PX}&decimal=comma", "1728,0 108,000"),
        (f"{PX}&origin=bottom-left", "1728\t972"),
        (f"{PX}&origin=Center&y=up", "768|432"),
        (f"{PX}&origin=centre&y=down", "768|-432"),
        ("columns=x,y&units=fraction", "0.9,0.1"),
        ("columns=x,y&units=percent&origin=bottom-left", "90,90"),
        ("columns=x,y&units=mm", "477.9,29.9"),
        ("columns=skip, Y,X,valid,...&units=px", "gaze\t108\t1728\tTrue\tmore, and more"),
    ],
)
def test_every_spelling_gives_the_same_point(options, line):
    assert parse(options, line)[["x_px", "y_px"]].tolist() == pytest.approx((1728, 108))


@pytest.mark.parametrize(
    "line",
    [
        "0,0",
        "0.0,0.0",
        "-1,-1",
        ".,.",
        ",",
        "NaN,5",
        "-32768,-32768",
        "-9999,-9999",
        "-999,-999",
        "9999,9999",
    ],
)
@pytest.mark.parametrize("origin", ["top-left", "bottom-left"])
def test_lost_gaze_is_nan(line, origin):
    assert np.isnan(parse(f"{PX}&origin={origin}", line)[["x_px", "y_px"]].tolist()).all()


def test_what_counts_as_lost_can_be_named():
    assert parse(PX, "0,5")["x_px"] == parse(f"{PX}&lost=", "0,0")["x_px"] == 0
    for line in ("9999,9999", "Blink,blink"):
        assert math.isnan(parse(f"{PX}&lost=9999,BLINK", line)["x_px"])
    assert math.isnan(parse("columns=x,y,valid&units=px", "5,5,0")["x_px"])


@pytest.mark.parametrize(("unit", "cell"), [("s", "62.345"), ("us", "62345000"), ("hms", "00:01:02.345")])
def test_times_become_seconds(unit, cell):
    sample = parse(f"columns=time,x,y,pupil&units=px&time_unit={unit}", f"{cell},1,2,3.5")
    assert sample[["device_time_s", "left_pupil"]].tolist() == pytest.approx((62.345, 3.5))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("512,345;300,125", "decimal point"), ("7,512,300", "3 cells"), ("x,y", "not a number")],
)
def test_a_line_that_does_not_fit_is_never_guessed_at(line, cause):
    with pytest.raises(GazewayError, match=cause):
        parse(PX, line)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("", "columns=time,x,y"),
        ("columns=x,y,left_x&units=px", "a y for each x"),
        ("columns=x,y", "units=px"),
        ("columns=tiem,x,y&units=px", 'Did you mean "time"'),
        ("columns=x,y,x&units=px", "twice"),
        ("columns=time,x,y&units=px", "time_unit"),
        (f"{PX}&origin=centre", "y=up"),
        (f"{PX}&separator=comma&decimal=comma", "cannot be both"),
    ],
)
def test_an_incomplete_spec_says_what_to_add(options, remedy):
    with pytest.raises(GazewayError, match=remedy):
        parse_spec(f"udp://:1?{options}")


@given(st.text("0123456789.,;-+e \t:naé", max_size=20))
def test_any_line_gives_a_whole_point_a_lost_one_or_a_message(line):
    with suppress(GazewayError):
        sample = parse(PX, line)
        assert math.isnan(sample["x_px"]) == math.isnan(sample["y_px"])


@given(st.lists(st.integers(1, 25)), st.sampled_from([b"\n", b"\r\n", b"\r", b"\0"]), st.integers(1, 40))
def test_lines_are_the_same_however_the_bytes_are_cut(sizes, end, chunk_bytes):
    lines = [bytes([65 + size]) * size for size in sizes]
    stream, splitter = b"".join(line + end for line in lines), LineSplitter(limit_bytes=10)
    chunks = (stream[start : start + chunk_bytes] for start in range(0, len(stream), chunk_bytes))
    found = [line for chunk in chunks for line in splitter.feed(chunk)]
    assert found == [line if len(line) <= 10 else None for line in lines]


def test_wrong_columns_are_named_as_the_cause_of_no_gaze():
    with EMULATED["tcp"].make() as sender, listening(build(f"tcp://:{sender.port}?{PX}")) as link:
        link.until(lambda: "3 cells, but 2 columns" in link.tracker.why_no_gaze())
        assert not len(link.samples)


def test_udp_listens_only_where_it_is_told_and_explains_a_port_in_use():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        address = other.getsockname()
        tracker = build(f"udp://:{address[1]}?{PX}")
        with pytest.raises(GazewayError, match="no other program uses"):
            tracker.open()
    with listening(tracker):
        assert tracker._socket.getsockname() == address
