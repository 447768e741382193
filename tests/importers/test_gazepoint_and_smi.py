import numpy as np
import pytest

from gazeway.importers.importing import inspect_file
from tests.support.vendor_files import fault_of, gaze_px, sessions_of, trial_names, write_rows


def analysis_rows(ticks):
    return [
        {
            "MEDIA_ID": medium,
            "MEDIA_NAME": "map",
            "TIME(2024/03/01 10:00:00.000)": index / 50,
            "TIMETICK(f=1000)": 5000 * medium + 20 * index if ticks else "4.49E+11",
            "FPOGID": 1,
            "BPOGX": 0.1,
            "BPOGY": 0.2,
            "BPOGV": int(index != 1),
            "LPMM": 3.5,
            "LPMMV": int(index != 2),
        }
        for medium in (0, 1)
        for index in range(10)
    ]


@pytest.mark.parametrize(("ticks", "second_start_ms"), [(True, 5000), (False, 1180)])
def test_gazepoint_time_restarts_with_each_medium(tmp_path, ticks, second_start_ms):
    (session,) = sessions_of(
        write_rows(tmp_path / "User 1_all_gaze.csv", analysis_rows(ticks), ","), tmp_path
    )
    assert (session.header.participant, trial_names(session)) == ("User 1", ["map", "map (2)"])
    assert session.trials[1].start_ms == pytest.approx(second_start_ms)
    np.testing.assert_allclose(gaze_px(session)[:2], [(100, 100), (np.nan, np.nan)])
    np.testing.assert_array_equal(session.samples.rows["left_pupil"][:3], [3.5, 3.5, np.nan])


def test_open_gaze_records_as_the_tracker_sent_them(tmp_path):
    eyes = 'LPOGX="0.1" LPOGY="0.2" LPOGV="1" RPOGX="0.3" RPOGY="0.4"'
    lines = [f'<REC TIME="7.{at}0" {eyes} RPOGV="{at % 2}" USER="A&amp;B" />' for at in range(3)]
    (tmp_path / "log.txt").write_text("\n".join(['<ACK ID="ENABLE_SEND_DATA" STATE="1" />', *lines]))
    (session,) = sessions_of(tmp_path / "log.txt", tmp_path)
    np.testing.assert_allclose(gaze_px(session), [(100, 100), (200, 150), (100, 100)])
    assert [note.text for note in session.notes] == ["A&B"]


IDF_PREAMBLE = """## [iView]
## Subject:\tP7
## Calibration Area:\t1680\t1050
## Stimulus Dimension [mm]:\t474\t297
## Head Distance [mm]:\t700
##
"""


def idf_rows():
    rows = []
    for index in range(6):
        row = {"Time": 9_000_000 + 4000 * index, "Type": "SMP", "Trial": 1, "L Raw X [px]": 7}
        if index % 3 == 0:
            rows.append(row | {"Type": "MSG", "L Raw X [px]": f"# Message: map{index}.png"})
        left = (0, 0) if index in (1, 2) else (100.5, 50)
        right = (0, 0) if index == 2 else (110.5, 60)
        gaze = dict(
            zip(("L POR X [px]", "L POR Y [px]", "R POR X [px]", "R POR Y [px]"), left + right, strict=True)
        )
        rows.append(row | gaze | {"L Mapped Diameter [mm]": 3.1})
    return rows


@pytest.mark.parametrize("separator", "\t,;")
def test_idf_converter(tmp_path, separator):
    path = write_rows(tmp_path / "a.txt", idf_rows(), separator, above=IDF_PREAMBLE.replace("\t", separator))
    (session,) = sessions_of(path, tmp_path, screen_px=None, screen_mm=None, distance_mm=None)
    np.testing.assert_array_equal(gaze_px(session)[:3], [(105.5, 55), (110.5, 60), (np.nan, np.nan)])
    screen = session.header.screen
    assert (screen.size_px, screen.height_mm, screen.distance_mm) == ((1680, 1050), 297, 700)
    assert (session.header.participant, trial_names(session)) == ("P7", ["map0.png", "map3.png"])
    assert (session.samples.t_ms[-1], session.header.tracker.pupil_unit) == (pytest.approx(20), "mm")


def test_smi_files_without_screen_gaze(tmp_path):
    glasses = write_rows(tmp_path / "a.txt", idf_rows(), above=IDF_PREAMBLE + "## System ID:\tETG-1\n")
    assert "scene gaze" in fault_of(glasses)
    raw = [{key: cell for key, cell in row.items() if "POR" not in key} for row in idf_rows()]
    assert "no gaze columns" in fault_of(write_rows(tmp_path / "b.txt", raw, above=IDF_PREAMBLE))


def test_begaze_raw_data_of_two_participants(tmp_path):
    def row(person, index, group="Eye", x="100.5", y="50.0"):
        return {
            "RecordingTime [ms]": f"{7000 + 4 * index}.125",
            "Trial": f"Trial00{1 + index // 3}",
            "Stimulus": "ab"[index // 3] + ".jpg",
            "Participant": person,
            "Category Group": group,
            "Point of Regard Right X [px]": x,
            "Point of Regard Right Y [px]": y,
            "Pupil Diameter Right [mm]": "3.25",
        }

    rows = []
    for person in ("P1", "P2"):
        rows += [row(person, 0, "Information", "-", "-"), *(row(person, index) for index in range(5))]
        rows.append(row(person, 5, x="0.0000", y="0.0000"))
    path = write_rows(tmp_path / "Raw Data.txt", rows)
    assert "screen_px" in inspect_file(path).missing
    first, second = sessions_of(path, tmp_path)
    assert (first.header.participant, trial_names(second)) == ("P1", ["a.jpg", "b.jpg"])
    np.testing.assert_array_equal(gaze_px(second), [(100.5, 50)] * 5 + [(np.nan, np.nan)])
    assert (second.samples.t_ms[-1], second.samples.rows["right_pupil"][0]) == (pytest.approx(20), 3.25)
