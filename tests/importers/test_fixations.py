"""Tables of fixations, and the responses that go with them."""

import cv2
import h5py
import numpy as np
import pytest

import gazeway
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.core.errors import GazewayError
from gazeway.experiment.loading import load_experiment
from gazeway.importers.attaching import Attacher, Rule, attach_sessions
from gazeway.importers.importing import import_path
from gazeway.importers.responses import read_responses
from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.reader import read_session
from gazeway.stimuli.aois import DrawnAOI
from tests.support.importing import fault_of, outcomes_of, session_of
from tests.support.vendor_files import SCREEN

# Trial, start and duration in ms from the trial's onset, x, y. The screen is 1600x900.
LOOKS = [
    ("a", 40, 210, 160, 90),
    ("a", 300, 30, 800, 450),
    ("a", 360, 400, 400, 720),
    ("b", 20, 250, 1200, 180),
]
LOOKS += [("b", 310, 190, 320, 270)]


def table(header, row, separator=",", looks=LOOKS):
    lines = [header, *(row(*look) for look in looks)]
    return "".join(line.replace(",", separator) + "\n" for line in lines)


PLAIN = table("trial,start_ms,duration_ms,x_px,y_px", lambda *look: ",".join(map(str, look)))
TABLES = {
    "plain": PLAIN,
    "backward": "".join([PLAIN.splitlines(True)[row] for row in (0, 3, 2, 5, 1, 4)]),
    "ends in seconds": table(
        "Stimulus,Onset,Offset,Fixation X,Fixation Y",
        lambda n, t, d, x, y: f"{n},{t / 1000},{(t + d) / 1000},{x},{y}",
    ),
    "time and duration": table("trial,time,duration,x,y", lambda *look: ",".join(map(str, look))),
    "two units": table("trial,start,duration,x,y", lambda n, t, d, x, y: f"{n},{t * 1000},{d},{x},{y}"),
    "events": table(
        "trial,type,start,end,x,y",
        lambda n, t, d, x, y: f"{n},fixation,{t},{t + d},{x},{y}\n{n},saccade,{t + d},{t + d + 20},500,500",
    ),
    "another time": table(
        "trial,timestamp,start_ms,duration_ms,x,y,label",
        lambda n, t, d, x, y: f"{n},1700000000,{t},{d},{x},{y},{'fixation cross' if t < 50 else 'logo'}",
    ),
    "EyeLink events": "".join(
        f"MSG\t{zero - 9} TRIALID {name}\nSTART\t{zero} \tLEFT\tRIGHT\tEVENTS\n"
        f"EFIX L   {zero}\t9\t9\t  1.0\t  2.0\t900\n"
        + "".join(
            f"EFIX R   {zero + t}\t0\t{d}\t {x}.0\t {y}.0\t900\n" for n, t, d, x, y in LOOKS if n == name
        )
        for name, zero in (("a", 5000), ("b", 9000))
    ),
    "I2MC": table(
        "FixStart,FixEnd,FixDur,XPos,YPos,FlankedByDataLoss,Participant,Trial",
        lambda n, t, d, x, y: f"{t},{t + d - 3},{d},{x},{y},0,P1,{n}",
        "\t",
    ),
    "Data Viewer": table(
        "RECORDING_SESSION_LABEL,TRIAL_LABEL,CURRENT_FIX_START,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y",
        lambda n, t, d, x, y: f"s1,{n},{t},{d},{x}.0,{y}.0",
        "\t",
    ).encode("utf-16"),
    "Pro Lab": table(
        "Recording timestamp,Presented Stimulus name,Eye movement type,Gaze event duration,"
        "Eye movement type index,Fixation point X,Fixation point Y",
        lambda n, t, d, x, y: "\n".join(
            [f"{(t + at) * 1000},{n},Fixation,{d},{t},{x},{y}" for at in range(0, d, 10)]
            + [f"{(t + d) * 1000},{n},Saccade,10,{t},,"]
        ),
        "\t",
    ),
    "Studio": table(
        "MediaName,MediaPosX (ADCSpx),MediaPosY (ADCSpx),RecordingTimestamp,FixationIndex,GazeEventType,"
        "GazeEventDuration,FixationPointX (MCSpx),FixationPointY (MCSpx)",
        lambda n, t, d, x, y: f"{n},100,50,{t},{t},Fixation,{d},{x - 100},{y - 50}",
        "\t",
    ),
    "Gazepoint": table(
        "MEDIA_ID,MEDIA_NAME,CNT,TIME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,BPOGX,BPOGY,BPOGV",
        lambda n, t, d, x, y: (
            f"{ord(n)},{n},1,{(t + d) / 1000},{x / 1600},{y / 900},{t / 1000},{d / 1000},{t},1,1,1,1"
        ),
    ),
    "BeGaze": table(
        "Trial,Stimulus,Participant,Category,Eye L/R,Event Start Trial Time [ms],Event Duration [ms],"
        "Fixation Position X [px],Fixation Position Y [px]",
        lambda n, t, d, x, y: (
            f"T{n},{n},P1,Fixation,Left,{t},{d},{x},{y}\nT{n},{n},P1,Saccade,Left,{t + d},9,-,-"
            + f"\nT{n},{n},P1,Fixation,Right,{t},{d},9{x},9" * (d > 200)
        ),
        "\t",
    ),
    "Event Detector": "Table Header for Fixations:\n"
    + table(
        "Event Type,Trial,Number,Start,End,Duration,Location X,Location Y,Dispersion X\n\n"
        "Table Header for Blinks:\nEvent Type,Trial,Number,Start,End,Duration\n",
        lambda n, t, d, x, y: (
            f"Fixation L,{n},1,{t * 1000},{(t + d) * 1000},{d * 1000},{x},{y},9\nBlink L,{n},1,5,6,1"
        ),
        "\t",
    ),
}


def looks_of(session):
    fixations = session.imported_fixations
    return sorted(
        (trial.name, round(start_ms - trial.start_ms, 3), round(duration_ms, 3), *xy_px.round(3))
        for trial in session.trials
        for start_ms, duration_ms, xy_px in zip(
            fixations.start_ms, fixations.duration_ms, fixations.xy_px, strict=True
        )
        if trial.start_ms <= start_ms < trial.end_ms
    )


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_fixations(kind, tmp_path):
    session = session_of(tmp_path, TABLES[kind])
    assert looks_of(session) == LOOKS
    assert (len(session.samples.t_ms), session.header.tracker.rate_hz) == (0, None)


def test_a_reader_of_format_1_refuses_fixations_but_not_samples(tmp_path):
    sessions = session_of(tmp_path, PLAIN), session_of(tmp_path, "t_ms,x,y\n0,100,80\n4,102,81\n", "b.csv")
    for session, version in zip(sessions, (2, 1), strict=True):
        with h5py.File(session.path) as file:
            assert file.attrs["format_version"] == version
    copy_anonymously(sessions[0].path, tmp_path / "copy.h5")
    assert looks_of(read_session(tmp_path / "copy.h5")) == LOOKS


def test_one_clock_keeps_its_pauses_its_phases_and_a_trial_shown_again(tmp_path):
    rows = ["a,look,9000", "a,choose,9300", "b,look,20000", "a,look,30000"]
    session = session_of(
        tmp_path, "trial,phase,start_ms,duration_ms,x,y\n" + "".join(f"{row},200,500,300\n" for row in rows)
    )
    assert session.imported_fixations.start_ms == pytest.approx([0, 300, 11000, 21000])
    shown = [(trial.name, [phase.name for phase in trial.phases]) for trial in session.trials]
    assert shown == [("a", ["look", "choose"]), ("b", ["look"]), ("a (2)", ["look"])]


@pytest.mark.parametrize(("starts", "first_look_ms"), [((80, 400), 80), ((9080, 9400), np.nan)])
def test_a_first_look_has_a_time_only_if_the_table_tells_the_onset(tmp_path, starts, first_look_ms):
    rows = "".join(f"a,{start},200,500,300\n" for start in starts)
    (outcome,) = outcomes_of(tmp_path, "trial,start_ms,duration_ms,x,y\n" + rows)
    whole = DrawnAOI("all", "rectangle", ((0, 0), (900, 400)))
    session = read_session(outcome.session)
    results = Results(session, Settings(aois={session.trials[0].stimulus: (whole,)}))
    (row,) = gazeway.table(results, "aois").query("aoi == 'all'").itertuples()
    assert (row.dwell_ms, row.first_look_ms) == pytest.approx((400, first_look_ms), nan_ok=True)
    assert gazeway.table(results, "trial_summary")["first_aoi"].tolist() == ["all"]
    assert bool(outcome.remarks) == np.isnan(first_look_ms)


def test_samples_that_carry_their_fixation_s_duration_stay_samples(tmp_path):
    rows = "".join(f"{4 * i},{500 + i},300,{200 + i // 50 * 70}\n" for i in range(200))
    assert len(session_of(tmp_path, "time,x,y,duration\n" + rows).samples.t_ms) == 200


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN.replace("trial", "note"), "--column trial=HEADER"),
        (PLAIN.replace("210", "-210"), "line 2: the fixation ends before"),
        (PLAIN.replace("800", "8OO"), "line 3"),
        ("t_ms,x,y\n0,100,200\n300,400,200\n550,100,500\n", "--column duration=HEADER"),
    ],
)
def test_fixations_that_cannot_be_right_are_explained(text, words, tmp_path):
    assert words in fault_of(tmp_path, text)


def test_a_folder_s_fixations_yield_to_the_samples_beside_them(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "P1_all_gaze.csv").write_text("TIME,BPOGX,BPOGY\n0,0.1,0.2\n0.016,0.1,0.2\n")
    for person in ("P1", "P2"):
        (tmp_path / "in" / f"{person}_fixations.csv").write_text(TABLES["Gazepoint"])
    made = [
        each.session for (each,) in import_path(tmp_path / "in", tmp_path, SCREEN) if not each.passed_over
    ]
    assert [path.stem for path in made] == ["P1_all_gaze", "P2_fixations"]


def responses(folder, text):
    (folder / "responses.csv").write_text(text)
    return read_responses(folder / "responses.csv")


def test_a_choice_is_a_click_at_its_time_and_further_columns_are_answers(tmp_path):
    given = responses(
        tmp_path,
        "Participant;Trial;Chosen;Response time (ms);rating;why\n"
        "7;A;kite;4500,5;6;cheap\n7;b;;;NA;\n7;c;pot;9;;\n8;a;pot;1;1;",
    )
    (outcome,) = outcomes_of(tmp_path, PLAIN, participant="007", responses=given)
    session = read_session(outcome.session)
    first, second = session.trials
    (response,) = first.responses
    assert (response.kind, response.value, response.t_ms - first.start_ms) == (
        "click",
        "kite",
        pytest.approx(4500.5),
    )
    assert first.phases[0].end_ms == response.t_ms <= second.start_ms
    assert [(each.question, each.answer, each.choice) for each in first.answers] == [
        ("rating", "6", 6),
        ("why", "cheap", 0),
    ]
    assert (second.responses, second.answers, looks_of(session)) == ((), (), LOOKS)
    assert 'such as trial "c"' in " ".join(outcome.remarks)


def test_samples_take_responses_too(tmp_path):
    rows = "".join(f"{name},{t},500,300\n" for name in "ab" for t in range(0, 400, 4))
    given = responses(tmp_path, "trial,chosen,rt_s\na,kite,0.25\nb,pot,0.5\n")
    session = session_of(tmp_path, "trial,t_ms,x,y\n" + rows, responses=given)
    times_ms = [trial.responses[0].t_ms - trial.start_ms for trial in session.trials]
    np.testing.assert_allclose(times_ms, [250, 500])


def test_responses_as_a_spreadsheet_holds_them_give_their_values_and_invent_no_time(tmp_path):
    given = responses(
        tmp_path, "Stimulus,chosen,RT (sec),Correct,rating\na.png,kite,0,1.0,-\nb,pot,0.9,0.0,5"
    )
    summary = gazeway.analyze(session_of(tmp_path, PLAIN, responses=given).path).table("trial_summary")
    assert summary[["chosen", "correct"]].to_numpy().tolist() == [["kite", True], ["pot", False]]
    numbers = summary[["response_time_ms", "rating"]].to_numpy(float, na_value=np.nan)
    np.testing.assert_allclose(numbers, [[np.nan, np.nan], [900, 5]])


def test_a_study_says_why_a_rating_with_a_word_among_its_numbers_is_not_compared(tmp_path):
    given = responses(tmp_path, "participant,trial,rating\nP1,a,4\nP1,b,unsure\nP2,a,6\nP2,b,1\n")
    session_of(tmp_path, PLAIN, "P1.csv", responses=given)
    session_of(tmp_path, PLAIN.replace(",160,", ",170,"), "P2.csv", responses=given)
    notes = gazeway.analyze_study(tmp_path / "out", workers=1).notes
    assert '"rating" is not compared, as it has "unsure" among its numbers.' in notes


def test_nobody_gets_another_persons_responses(tmp_path):
    with pytest.raises(GazewayError, match="line 3 names no participant"):
        responses(tmp_path, "participant,trial,chosen\nP1,a,kite\n,b,pot\n")
    everyones = responses(tmp_path, "code,trial,chosen\nP1,a,kite\nP2,a,pot\n")
    assert 'more rows for "a"' in fault_of(tmp_path, PLAIN, participant="P2", responses=everyones)
    ones = responses(tmp_path, "trial,chosen\na,kite\n")
    session_of(tmp_path, PLAIN, "P1.csv", responses=ones)
    assert 'went to "P1"' in fault_of(tmp_path, PLAIN, "P2.csv", responses=ones)


def test_response_times_in_doubt_are_refused(tmp_path):
    with pytest.raises(GazewayError, match="has no unit"):
        responses(tmp_path, "trial,chosen,RT\na,kite,2\n")
    with pytest.raises(GazewayError, match="holds seconds"):
        responses(tmp_path, "trial,chosen,response_time_ms\na,kite,2.5\n")
    late = responses(tmp_path, "trial,chosen,response_time_ms\na,kite,3600000\n")
    assert "from the trial's start" in fault_of(tmp_path, PLAIN, responses=late)


def test_fixations_in_a_picture_s_own_pixels_give_its_aois_their_dwell(tmp_path, qapp):
    (tmp_path / "chart.png").write_bytes(cv2.imencode(".png", np.zeros((500, 900), np.uint8))[1])
    (tmp_path / "aois.csv").write_text("name,left_px,top_px,right_px,bottom_px\ntitle,100,50,400,300\n")
    (tmp_path / "e.toml").write_text(
        'title = "Charts"\n[pictures.a]\npath = "chart.png"\naois = "aois.csv"\n'
        '[[trials]]\nstimulus = "a"\ntarget = "title"\nfactors = { design = "A" }\n'
    )
    session = session_of(tmp_path, PLAIN.replace("y_px\n", "y_px,phase\n").replace("0\n", "0,compare\n"))
    list(
        attach_sessions(
            session.path, Attacher(load_experiment(tmp_path / "e.toml"), [Rule("*", "a")], unscaled=True)
        )
    )
    planned = read_session(session.path).header.plan.trials[0]
    assert (planned.target, dict(planned.factors)) == ("title", {"design": "A"})
    rows = gazeway.table(gazeway.analyze(session.path), "aois")
    assert rows[["phase", "aoi", "dwell_ms"]].to_numpy().tolist() == [
        ["compare", "title", 210],
        ["compare", "title", 190],
    ]


def test_a_table_of_saccades_is_not_taken_for_fixations(tmp_path):
    assert "no gaze" in fault_of(
        tmp_path, "event,start_ms,duration_ms,x,y\nsaccade,0,30,500,300\nsaccade,300,40,700,300\n"
    )


def test_fixations_beside_the_screen_count_as_lost(tmp_path):
    places = {"on": [200, 400, 600, 800, 2500], "off": [200, 2500, 2600, 2700, 2800]}
    lines = [
        f"{trial},{50 + 500 * at},400,{x_px},300"
        for trial, own in places.items()
        for at, x_px in enumerate(own)
    ]
    text = "\n".join(["trial,start_ms,duration_ms,x_px,y_px", *lines])
    results = gazeway.analyze(session_of(tmp_path, text, origin="top-left"))
    quality = results.table("quality")
    assert quality["off_screen_loss"].tolist() == pytest.approx([0.2, 0.8])
    assert quality["reason"].tolist() == ["", "gaze off the screen for 80%"]
    assert results.table("fixations")["x_px"].tolist() == [200, 400, 600, 800, 200]
