import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway import analyze
from gazeway.importers.importing import inspect_file, preview_columns
from gazeway.importers.recording import Answers, timed_samples
from gazeway.sessions.reader import read_session
from tests.support.importing import fault_of, outcomes_of, positions, session_of


@pytest.mark.parametrize(
    "text",
    [
        "t_ms,x_px,y_px\n10,100.5,80\n14,102,81\n",
        "Study 4\n\nTime (s);Gaze X [px];Gaze Y [px]\r\n0,01;100,5;80\r\n;;\r\n0,014;102;81\r\n",
        "Y\tX\tTimestamp [µs]\n80\t100.5\t10000\n81\t102\t14000\n",
        "time,x,y\nms,px,px\n10,100.5,80\n14,102,81\n",
        "```\nt_ms,x_px,y_px\n10 ms,100.5 px,80 px\n14 ms,102 px,81 px\n```\n",
        "participant,t_ms,x,y\nZoë A,10,100.5,80\nZoe\u0308\xa0A,14,102,81\n",
        "t_ms,x,y\nms,-,-\n10,100.5,80\n14,102,81\n",
        "time x y\n0.010 100.5 80\n0.014 102 81\n",
        "timestamp,x,y\n1700000000010000000,100.5,80\n1700000000014000000,102,81\n",
        "time,x,y\n2024-03-01 23:59:59.998,100.5,80\n2024-03-02 00:00:00.002,102,81\n",
        "time,x,y\n23:59:59.998,100.5,80\n00:00:00.002,102,81\n",
        "time,x,y\n9:05:09.120,100.5,80\n9:05:09.124,102,81\n",
        "timeMs,leftX,leftY,rightX,rightY\n10,100,79,101,81\n14,0,0,102,81\n",
        "t_ms,x,y\n14,102,81\n10,100.5,80\n",
    ],
)
def test_every_spelling_gives_the_same_session(text, tmp_path):
    session = session_of(tmp_path, text)
    assert session.samples.t_ms == pytest.approx([0, 4], abs=1e-3)
    assert positions(session) == [(100.5, 80), (102, 81)]


def test_every_spelling_of_lost_gaze_is_lost(tmp_path):
    cells = ["0,0", "-1,-1", ".,.", "-32768,-32768", ",", "NaN,NaN", "500,", "0,300", "-1,300", "500,300"]
    session = session_of(tmp_path, "t_ms,x,y\n" + "".join(f"{4 * i},{xy}\n" for i, xy in enumerate(cells)))
    assert positions(session) == [None] * 7 + [(0, 300), (-1, 300), (500, 300)]


def test_no_fixation_bridges_samples_that_were_left_out(tmp_path):
    times_ms = [*range(0, 400, 4), *range(900, 1300, 4)]
    session = session_of(tmp_path, "t_ms,x,y\n" + "".join(f"{t},{500 + t % 3},300\n" for t in times_ms))
    assert analyze(session).trials[0].fixations.duration_ms == pytest.approx([400, 400], abs=20)


@pytest.mark.parametrize(
    ("unit", "origin", "xy"),
    [
        ("fraction", "top-left", "0.125,0.1"),
        ("fraction", "bottom-left", "0.125,0.9"),
        ("px", "centre", "-600,360"),
        ("px", "centre-y-down", "-600,-360"),
        ("height", "centre", "-0.66666667,0.4"),
        ("cm", "centre", "-15,9"),
        ("deg", "centre", "-14.03624347,8.53076561"),
    ],
)
def test_gaze_near_the_top_left_corner_lands_there(unit, origin, xy, tmp_path):
    text = f"t_ms,x,y\n0,{xy}\n4,{xy}\n"
    assert "--origin" in fault_of(tmp_path, text)
    session = session_of(tmp_path, text, position_unit=unit, origin=origin)
    assert positions(session)[0] == pytest.approx((200, 90))


def test_all_that_a_table_does_not_say_is_asked_at_once(tmp_path):
    unknown = dict.fromkeys(("screen_px", "screen_mm", "distance_mm"))
    fault = fault_of(tmp_path, "time,x,y\n0,0.2,0.3\n1,0.2,0.3\n", **unknown)
    for option in ("--screen-px", "--screen-mm", "--distance-mm", "--time-unit", "--position-unit"):
        assert option in fault


def test_gaze_that_misses_the_stated_screen_is_remarked_on(tmp_path):
    (outcome,) = outcomes_of(tmp_path, "t_ms,x,y\n0,200,300\n4,1800,300\n")
    assert outcome.remarks == ["50% of its gaze is off the screen. Check --screen-px and --origin."]


def test_a_unit_that_gives_no_tracker_s_rate_is_doubted(tmp_path):
    assert "--time-unit" in fault_of(tmp_path, "t_ms,x,y\n0,200,300\n0.004,200,300\n")


def test_columns_can_be_chosen_from_a_preview(tmp_path):
    text = "uhr,waagerecht,y,bild\n0,100,200,a\n4,101,201,b\n"
    assert "--column time=HEADER --column x=HEADER" in fault_of(tmp_path, text)
    rows, chosen = preview_columns(tmp_path / "gaze.csv")
    assert (list(rows.iloc[1]), chosen) == (["4", "101", "201", "b"], {"y": "y"})
    columns = {"time": "Uhr", "x": "waagerecht", "trial": "bild"}
    assert inspect_file(tmp_path / "gaze.csv", Answers(columns=columns)).trial_names == ["a", "b"]
    assert positions(session_of(tmp_path, text, columns=columns)) == [(100, 200), (101, 201)]


def test_time_that_restarts_in_each_trial_keeps_the_trials_apart(tmp_path):
    rows = [f"{name},{t},{x},300\n" for name, x in (("a", 100), ("b", 200), ("a", 300)) for t in (0, 4, 8)]
    session = session_of(tmp_path, "trial,t_ms,x,y\n" + "".join(rows))
    seen = {each.trial.name: each.gaze.xy_px[:, 0].tolist() for each in analyze(session).trials}
    assert seen == {"a": [100] * 3, "b": [200] * 3, "a (2)": [300] * 3}
    assert len(session.clock_jumps) == 2


def test_each_participant_gets_a_session_with_a_safe_name(tmp_path):
    rows = [f"{who},{t},{x},300\n" for t in (0, 4) for who, x in (("../up", 100), ("B", 200), ("C", 0.5))]
    text = "participant,t_ms,x,y\n" + "".join(rows).replace("0.5,300", "0,0")
    first, second, third = outcomes_of(tmp_path, text)
    assert first.session.parent == second.session.parent == tmp_path / "out"
    assert read_session(first.session).header.participant == "../up"
    assert positions(read_session(second.session)) == [(200, 300)] * 2
    assert "no valid sample" in third.fault


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0,200,300\n,200,300\n", "line 3 has gaze but no time"),
        ("0,200,300\n4,left,300\n", "line 3"),
        ("s,px,px\n0,200,300\n", '"s" is not a number'),
        ("", "no gaze samples"),
        ("0,200,300\n4,200,300\n8,200,300\n1e300,200,300\n", "years apart"),
        ("1.7E+12,200,300\n" * 40 + "1.70001E+12,200,300\n" * 40, "same time"),
    ],
)
def test_a_faulty_table_is_explained(rows, words, tmp_path):
    assert words in fault_of(tmp_path, "t_ms,x,y\n" + rows)


def test_the_lund_recordings_are_read_as_they_are(reference_data, tmp_path):
    path = reference_data / "gaze" / "lund2013" / "UL23_img_Europe.csv"
    written = np.loadtxt(path, delimiter=",", skiprows=1)
    session = session_of(tmp_path, path.read_bytes())
    assert session.samples.t_ms == pytest.approx(written[:, 0], abs=1e-6)
    assert positions(session) == [(x, y) if x or y else None for x, y in written[:, 1:3].tolist()]


@given(st.lists(st.integers(200, 400), min_size=1, max_size=5), st.floats(0, 1e5))
def test_a_clock_that_restarts_keeps_the_order_and_the_steps(lengths, start_s):
    device_s = np.concatenate([start_s + 0.004 * np.arange(length) for length in lengths])
    steps_s = np.diff(timed_samples(device_s)["host_time_s"])
    assert steps_s == pytest.approx(np.where(np.diff(device_s) < 0, 1, 0.004), abs=1e-6)


def test_a_stray_or_late_stamp_is_no_restart():
    host_s = timed_samples(np.array([50, 50.01, 50.02, 0, 50.04, 50.06, 50.05, 50.07, 50.08]))["host_time_s"]
    assert host_s == pytest.approx([50, 50.01, 50.02, 50.03, 50.04, 50.06, 50.05, 50.07, 50.08])


@pytest.mark.parametrize("rate_hz", [60, 120, 300])
def test_rounded_times_give_the_trackers_rate(rate_hz, tmp_path):
    rows = "".join(f"{round(i * 1000 / rate_hz)},500,300\n" for i in range(601))
    assert session_of(tmp_path, "t_ms,x,y\n" + rows).header.tracker.rate_hz == rate_hz


def test_a_phase_column_that_keeps_changing_cuts_no_gaze_off(tmp_path):
    rows = "".join(f"{4 * i},500,300,A,{('fixation', 'saccade')[i // 10 % 2]}\n" for i in range(500))
    (outcome,) = outcomes_of(tmp_path, "t_ms,x,y,trial,phase\n" + rows, "gaze.csv")
    (phase,) = read_session(outcome.session).trials[0].phases
    assert (phase.start_ms, phase.end_ms) == pytest.approx((0, 2000))
    assert "more than 20 phases" in " ".join(outcome.remarks)


def test_pixels_far_from_square_are_questioned(tmp_path):
    text = "t_ms,x,y\n0,100,80\n4,102,81\n"
    (square,) = outcomes_of(tmp_path, text, "a.csv", screen_px=(1920, 1080), screen_mm=(528, 297))
    (stretched,) = outcomes_of(tmp_path, text, "b.csv", screen_px=(1024, 768), screen_mm=(528, 297))
    assert not square.remarks
    assert "far from square" in stretched.remarks[0] and "--screen-mm 396x297" in stretched.remarks[0]


@pytest.mark.parametrize("code", [-1, -999, -9999, 9999, -32768])
@pytest.mark.parametrize(
    "template",
    [
        "t_ms,x,y\n0,500,300\n4,{0},{0}\n",
        "Time\tType\tL POR X [px]\tL POR Y [px]\n0\tSMP\t500\t300\n4000\tSMP\t{0}\t{0}\n",
        "START\t0 \tLEFT\tSAMPLES\n0\t500\t300\t900\n4\t{0}\t{0}\t900\n",
        "Recording timestamp\tGaze point X\tGaze point Y\n0\t500\t300\n4\t{0}\t{0}\n",
    ],
)
def test_a_code_for_lost_gaze_is_lost_in_every_format(template, code, tmp_path):
    assert positions(session_of(tmp_path, template.format(code))) == [(500, 300), None]
