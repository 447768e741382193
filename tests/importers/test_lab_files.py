"""The same gaze as labs' own scripts and less common programs write it."""

import gzip
import json

import pytest

from gazeway.importers.importing import inspect_file
from gazeway.sessions.reader import read_session
from tests.support.importing import fault_of, outcomes_of, positions, session_of

# On a screen of 1600x900, every 16 ms. The third sample is lost.
GAZE = [(160, 90), (320, 180), None, (480, 270)]


def lines(header, good, lost, between=""):
    rows = [
        (good if xy else lost).format(t=1000 + 16 * at, x=x, y=y, fx=x / 1600, fy=y / 900)
        for at, xy in enumerate(GAZE)
        for x, y in [xy or (700, 700)]
    ]
    return "".join(f"{row}\n" for row in (header, rows[0], *[between] * bool(between), *rows[1:])).replace(
        ",", "\t"
    )


PYGAZE = "TimeStamp,Event,GazePointXLeft,GazePointYLeft,ValidityLeft,PupilSizeLeft,PupilValidityLeft"
OLD_PYGAZE = "TimeStamp,GazePointXLeft,GazePointYLeft,LeftPupil,ValidityLeft,GazePointX,GazePointY,Event"
OLD_LOG = lines(OLD_PYGAZE, "{t},{x},{y},3,0,{fx},{fy},", "{t},{x},{y},3,4,{fx},{fy},")
TRIBE = lines(
    "timestamp,time,state,rawx,rawy,avgx,avgy,Lrawx,Lrawy,Lpsize",
    "2020-01-01 10:00:00.1,{t},7,{x},{y},55,66,{x},{y},20",
    "2020-01-01 10:00:00.1,{t},8,{x},{y},55,66,0,0,0",
    "MSG,2020-01-01 10:00:00.1,1000,map on",
)
FILES = {
    "pygaze": lines(PYGAZE, "{t},,{x},{y},1,3,1", "{t},,{x},{y},0,3,0", "1003,map on"),
    "pygaze-old": OLD_LOG,
    "eye-tribe": TRIBE,
    "tobii-sdk": lines(
        "system_time_stamp,left_gaze_point_on_display_area,left_gaze_point_validity",
        "{t}000,({fx}; {fy}),1",
        "{t}000,(nan; nan),0",
    ).replace(";", ","),
    "e-prime": lines(
        "Subject,TETTime,XGazePosRightEye,YGazePosRightEye,ValidityRightEye",
        "3,{t},{fx},{fy},1",
        "3,{t},{fx},{fy},4",
    ),
    "imotions": "#INFO\n#Respondent Name\tAda\n#DATA\n"
    + lines(
        "Row,Timestamp,EventSource,SourceStimuliName,EventSource,ET_GazeLeftx,ET_GazeLefty,GSR",
        "1,{t},,map,1,{x},{y},",
        "1,{t},,map,1,-1,-1,",
        "2,1005,1,map,,,,0.3",
    ),
    "data-viewer": lines(
        "RECORDING_SESSION_LABEL,TIMESTAMP,LEFT_GAZE_X,LEFT_GAZE_Y,RIGHT_GAZE_X,RIGHT_GAZE_Y,SAMPLE_MESSAGE",
        "s1,{t},.,.,{x},{y},.",
        "s1,{t},.,.,.,.,.",
    ),
    "jspsych": json.dumps(
        [
            {
                "webgazer_data": [
                    {"t": 16 * at, "x": (xy or [None])[0], "y": (xy or [None])[-1]}
                    for at, xy in enumerate(GAZE)
                ]
            }
        ]
    ),
    "table": lines("TimeStamp,GazePointXLeft,GazePointYLeft,ValidityLeft", "{t},{x},{y},1", "{t},{x},{y},0"),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_each_format_is_known_by_its_own_signs_and_gives_the_same_gaze(name, packed, tmp_path):
    content, file = (gzip.compress(FILES[name].encode()), "a.txt.gz") if packed else (FILES[name], "a.txt")
    session = session_of(tmp_path, content, file)
    assert inspect_file(tmp_path / file).format == name
    assert positions(session) == GAZE
    assert session.samples.t_ms == pytest.approx([0, 16, 32, 48])
    assert [note.text for note in session.notes] == ["map on"] * ("map on" in FILES[name])


def test_an_older_imotions_export_repeats_gaze_in_other_sensors_rows(tmp_path):
    row = "P1,map,ET|GSR,20200101_10000{t},{x},{y}"
    text = lines(
        "Name,StimulusName,EventSource,Timestamp,GazeLeftx,GazeLefty",
        row,
        row.replace("{x},{y}", "-1,-1"),
        "P1,map,EEG,20200101_100001005,160,90",
    )
    session = session_of(tmp_path, text)
    assert (positions(session), session.samples.t_ms[-1]) == (GAZE, pytest.approx(48))


def test_a_header_repeated_as_the_clock_restarts_begins_a_trial(tmp_path):
    session = session_of(tmp_path, OLD_LOG * 3)
    assert (len(session.trials), positions(session)) == (3, GAZE * 3)


def test_messages_mark_trials_where_no_column_does(tmp_path):
    text = FILES["pygaze"].replace("map on", "start_trial bern") + "1040\tstop_trial\n"
    (trial,) = session_of(tmp_path, text).trials
    assert (trial.name, trial.start_ms, trial.end_ms) == ("bern", pytest.approx(16), pytest.approx(48))


def test_named_columns_win_over_the_format(tmp_path):
    session = session_of(tmp_path, TRIBE, columns={"x": "avgx", "y": "7"})
    assert positions(session) == [(55, 66), (55, 66), None, (55, 66)]


def test_both_eyes_and_their_validity_can_be_named(tmp_path):
    text = "t_ms,a,b,c,d,ok\n0,100,50,110,60,yes\n4,100,50,110,60,no\n"
    columns = dict(
        zip(("left_x", "left_y", "right_x", "right_y", "valid"), ("a", "b", "c", "d", "ok"), strict=True)
    )
    assert positions(session_of(tmp_path, text, columns=columns)) == [(105, 55), None]


def test_a_table_without_a_header_has_numbered_columns(tmp_path):
    text = "# one viewer\nfilm 2\n" + lines("", "{t} {x} {y} 1", "{t} NaN NaN 1")
    assert "no header row" in fault_of(tmp_path, text)
    assert positions(session_of(tmp_path, text, columns={"time": "1", "x": "2", "y": "3"})) == GAZE


@pytest.mark.parametrize("broken", ["NA,500,300", "40x2,500,300", "402,500,3404,500,300", "402,5#0,300"])
def test_one_broken_line_among_many_is_left_out_and_named(broken, tmp_path):
    rows = [f"{4 * at},500,300" for at in range(200)]
    (outcome,) = outcomes_of(tmp_path, "\n".join(["t_ms,x,y", *rows[:101], broken, *rows[101:]]))
    assert outcome.remarks == ["1 broken line left out: 103."]
    assert positions(read_session(outcome.session)) == [(500, 300)] * 200


@pytest.mark.parametrize(
    "text",
    [
        "t_ms,x_px,y_px\n0,0.4,0.6\n4,0.5,0.6\n",
        lines(PYGAZE, "{t},,{fx},{fy},1,3,1", "{t},,-1,-1,0,3,0"),
    ],
)
def test_gaze_within_a_few_pixels_of_the_origin_is_not_taken_for_pixels(text, tmp_path):
    assert "--position-unit" in fault_of(tmp_path, text)


def test_headers_in_percent_are_not_taken_for_pixels(tmp_path):
    text = "t_ms,X (%),Y (%)\n0,80,60\n4,90,70\n"
    assert "--origin" in fault_of(tmp_path, text)
    assert positions(session_of(tmp_path, text, origin="top-left")) == [(1280, 540), (1440, 630)]
    tobii = "Recording timestamp,Gaze point X [%],Gaze point Y [%]\n0,80,60\n4,90,70\n"
    assert positions(session_of(tmp_path, tobii, "b.csv")) == [(1280, 540), (1440, 630)]


@pytest.mark.parametrize(("date", "known"), [("2023/05/17", True), ("17.05.2023", True), ("5/6/2023", False)])
def test_tobii_s_date_is_taken_unless_it_could_be_two(date, known, tmp_path):
    header = "Recording timestamp,Recording date UTC,Recording start time UTC,Gaze point X,Gaze point Y"
    row = "{t}," + date + ",09:30:00.250,{x},{y}"
    started = session_of(tmp_path, lines(header, row, row)).started_utc
    assert started.startswith("2023-05-17T09:30:01.25") if known else not started.startswith("2023")


def test_a_surface_s_blinks_are_lost_and_its_missing_rows_are_marker_loss(tmp_path):
    header = "timestamp [ns],gaze position on surface x [normalized],"
    header += "gaze position on surface y [normalized],blink id"
    rows = [f"{10**18 + at * 5 * 10**6},0.1,0.1,{'1' * (at == 1)}" for at in (0, 1, 2, 3, 104, 105)]
    session = session_of(tmp_path, "\n".join([header, *rows]))
    assert positions(session) == [(160, 90), None, *[(160, 90)] * 4]
    (gap,) = session.gaps
    assert (gap.reason, gap.start_ms, gap.end_ms) == (
        "markers lost",
        pytest.approx(20, abs=0.01),
        pytest.approx(520, abs=0.01),
    )


def test_eyelink_trials_keep_their_letters_and_their_place_when_the_resolution_changes(tmp_path):
    text = "".join(
        f"MSG\t{t} TRIALID {name}\nMSG\t{t} GAZE_COORDS 0 0 {width - 1} {width * 9 // 16 - 1}\n"
        f"START\t{t} \tLEFT\n"
        f"{t}\t{width / 4}\t{width / 8}\t900\t...\n"
        for t, name, width in ((100, "Höhe", 800), (200, "Straße", 1600))
    )
    session = session_of(tmp_path, gzip.compress(text.encode("latin-1")), "p.asc.gz")
    assert ([trial.name for trial in session.trials], positions(session)) == (
        ["Höhe", "Straße"],
        [(400, 200)] * 2,
    )


def test_bids_events_count_from_the_first_sample_where_start_time_is_its_stamp(tmp_path):
    sidecar = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "SamplingFrequency": 100,
        "StartTime": 70000,
    }
    (tmp_path / "sub-1_physio.json").write_text(json.dumps(sidecar))
    (tmp_path / "sub-1_events.tsv").write_text("onset\tduration\ttrial_type\n0.2\t0.5\tbern\n")
    rows = gzip.compress("".join(f"{70000 + 10 * at}\t500\t300\n" for at in range(100)).encode())
    (trial,) = session_of(tmp_path, rows, "sub-1_physio.tsv.gz", position_unit="px", origin="top-left").trials
    assert (trial.name, trial.start_ms) == ("bern", pytest.approx(200))


def test_a_row_of_units_may_say_percent(tmp_path):
    session = session_of(tmp_path, "t,x,y\nms,%,%\n0,80,60\n4,90,70\n", origin="top-left")
    assert positions(session) == [(1280, 540), (1440, 630)]
