from threading import Event

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gazeway.gui.importing import survey
from gazeway.gui.importing.attach_dialog import AttachDialog
from gazeway.gui.importing.dialog import ImportDialog
from gazeway.gui.importing.questions import memory
from gazeway.sessions.reader import read_session
from tests.support.analyze import MARKUP, WAIT_MS, click, marked_up, new_window, pick, settle, shown
from tests.support.studies import write_study


@pytest.fixture(autouse=True)
def _nothing_remembered():
    memory().clear()


def gaze_table(path, header="time_ms,x,y,trial", trials=("east", "second")):
    path.parent.mkdir(exist_ok=True)
    x = 300 + sum(path.name.encode()) % 200
    rows = (f"{10 * n},{x + n // 40 * 50},450,{trials[n // 80]}" for n in range(80 * len(trials)))
    path.write_text("\n".join([header, *rows]), "utf-8")
    return path


def rest(qtbot, dialog):
    qtbot.waitUntil(lambda: not dialog.progress.busy, timeout=WAIT_MS)
    return dialog


def importing(qtbot, window, path):
    window.open_paths([path])
    return rest(qtbot, shown(window, ImportDialog))


def give_screen(dialog, **others):
    texts = {"screen_px": ("1600", "900"), "screen_mm": ("400", "225,5"), "distance_mm": ("600",)} | others
    for name, fields in dialog.screen_questions.fields.items():
        for field, text in zip(fields, texts[name], strict=False):
            field.selectAll()
            QTest.keyClicks(field, text)


def finish(qtbot, window, dialog, act):
    with qtbot.waitSignal(dialog.accepted, timeout=WAIT_MS):
        click(act)
    return settle(qtbot, window)


def test_the_screen_is_asked_for_and_offered_next_time(qtbot, tmp_path):
    window = new_window(qtbot)
    dialog = importing(qtbot, window, gaze_table(tmp_path / "anna.csv"))
    assert "2 trials · 160 samples" in dialog.files.topLevelItem(0).text(2)
    give_screen(dialog, distance_mm=())
    assert not dialog.import_button.isEnabled() and "distance" in dialog.lacking.text()
    give_screen(dialog)
    state = finish(qtbot, window, dialog, dialog.import_button)
    screen = state.inspection.result.header.screen
    assert (screen.size_px, screen.height_mm, screen.distance_mm) == ((1600, 900), 225.5, 600)
    assert state.study == tmp_path / "sessions"

    dialog = importing(qtbot, window, gaze_table(tmp_path / "ben.csv"))
    assert "from last time" in dialog.screen_questions.hints["screen_mm"].text()
    assert len(finish(qtbot, window, dialog, dialog.import_button).listings) == 2


def test_a_tables_columns_are_chosen_in_the_preview(qtbot, tmp_path):
    window = new_window(qtbot)
    dialog = importing(qtbot, window, gaze_table(tmp_path / "odd.csv", f"clock,across,{MARKUP},trial"))
    assert not dialog.import_button.isEnabled() and "--" not in dialog.details.toPlainText()
    assert dialog.columns.preview.item(1, 0).text() == "10"
    for role, header in {"time": "clock", "x": MARKUP, "y": "across"}.items():
        pick(dialog.columns.boxes[role], header)
        rest(qtbot, dialog)
    assert not marked_up(dialog)
    give_screen(dialog)
    finish(qtbot, window, dialog, dialog.import_button)
    assert set(read_session(tmp_path / "sessions" / "odd.h5").samples.rows["x_px"]) == {450}


def test_a_bad_file_does_not_stop_a_folder_nor_does_an_answer_overrule_a_file(qtbot, tmp_path):
    gaze_table(tmp_path / "raw" / "anna.csv")
    (tmp_path / "raw" / "bad.csv").write_text("time_ms,x,y\n0,,\n10,,\n")
    (tmp_path / "raw" / "notes.txt").write_text("hello")
    lines = ["** CONVERTED FROM c.edf", "MSG\t0 DISPLAY_COORDS 0 0 1279 1023", "START\t0 \tLEFT\tSAMPLES"]
    lines += ["SAMPLES\tGAZE\tLEFT\tRATE\t500.00", *(f"{2 * n}\t500.0\t400.0\t900.0\t..." for n in range(99))]
    (tmp_path / "raw" / "cleo.asc").write_text("\n".join([*lines, "END\t200\n"]))
    window = new_window(qtbot)
    dialog = importing(qtbot, window, tmp_path / "raw")
    assert dialog.heading.text() == "2 files to import, 1 with a problem"
    give_screen(dialog)
    click(dialog.import_button)
    rest(qtbot, dialog)
    assert dialog.isVisible() and dialog.heading.text() == "2 sessions imported, 1 file not"
    assert "bad.csv has no valid sample" in dialog.details.toPlainText()
    sizes = [each.header.screen.size_px for each in settle(qtbot, window).listings.values()]
    assert sizes == [(1600, 900), (1280, 1024)]


def test_cancelling_keeps_what_is_done_and_the_rest_can_follow(qtbot, tmp_path, monkeypatch):
    for name in "ab":
        gaze_table(tmp_path / "raw" / f"{name}.csv")
    window, begun, go_on, write = new_window(qtbot), Event(), Event(), survey.import_inspected

    def slowly(*values, **named):
        begun.set()
        go_on.wait(WAIT_MS / 1000)
        return write(*values, **named)

    monkeypatch.setattr(survey, "import_inspected", slowly)
    dialog = importing(qtbot, window, tmp_path / "raw")
    give_screen(dialog)
    click(dialog.import_button)
    qtbot.waitUntil(begun.is_set, timeout=WAIT_MS)
    click(dialog.progress.cancel_button)
    go_on.set()
    assert rest(qtbot, dialog).heading.text() == "1 session imported, 1 file not"
    assert len(finish(qtbot, window, dialog, dialog.import_button).listings) == 2


def test_trials_are_attached_once_for_the_folder_and_later_sessions_follow(qtbot, tmp_path):
    window, experiment = new_window(qtbot), write_study(tmp_path / "experiment")

    def import_and_attach(name, **chosen):
        dialog = importing(qtbot, window, gaze_table(tmp_path / name, trials=(MARKUP, "east", "rest")))
        give_screen(dialog)
        state = finish(qtbot, window, dialog, dialog.import_button)
        window.analyze.model.enter_session(list(state.listings)[-1])
        settle(qtbot, window)
        assert window.analyze.banners.unattached.isVisible()
        click(window.analyze.banners.attach_button)
        dialog = rest(qtbot, shown(window, AttachDialog))
        dialog.use_experiment(experiment)
        for trial, stimulus in chosen.items():
            pick(dialog.boxes[trial][0], stimulus)
        assert not marked_up(window)
        return finish(qtbot, window, dialog, dialog.attach_button)

    import_and_attach("anna.csv", **{MARKUP: "north"})
    state = import_and_attach("ben.csv")
    stimuli = [[trial.stimulus for trial in each.trials] for each in state.listings.values()]
    assert stimuli == [["north", "east", "rest (not attached)"]] * 2
    assert state.study and not window.analyze.banners.unattached.isVisible()


def test_a_file_in_no_known_format_is_explained(qtbot, tmp_path):
    (tmp_path / "p1.edf").write_bytes(b"SR_RESEARCH")
    window = new_window(qtbot)
    dialog = importing(qtbot, window, tmp_path / "p1.edf")
    assert "edf2asc" in dialog.details.toPlainText() and not dialog.import_button.isEnabled()
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert window.welcome.isVisible() and not shown(window, ImportDialog)


def test_the_preview_shows_the_gaze_where_the_answers_put_it(qtbot, tmp_path):
    rows = (f"{who},{10 * n},{'0.25,0.1' if n % 4 else ','}" for who in ("anna", "ben") for n in range(40))
    (tmp_path / "a.csv").write_text("\n".join(["participant,t_ms,x,y", *rows]))
    dialog = importing(qtbot, new_window(qtbot), tmp_path / "a.csv")
    preview = dialog.preview
    assert (preview.quality.text(), preview.people.text()) == ("100 Hz · 25% lost", "2 people: anna, ben")
    assert preview.plot.size_px is None
    give_screen(dialog)
    for name, title in (("position_unit", "fractions of the screen"), ("origin", "bottom left")):
        pick(dialog.units.boxes[name], title)
        rest(qtbot, dialog)
    assert preview.plot.xy_px.round(6).tolist() == [[400, 810]] * 60


def test_fixations_come_with_their_responses_and_are_attached_to_a_phase_by_name(qtbot, tmp_path):
    (tmp_path / "a.csv").write_text("trial,start_ms,duration_ms,x,y\nt1,0,200,500,400\nt1,250,300,700,400\n")
    (tmp_path / "choices.csv").write_text("trial,chosen,response_time_ms\nt1,kite,900\n")
    experiment = write_study(tmp_path / "experiment")
    window = new_window(qtbot)
    dialog = importing(qtbot, window, tmp_path / "a.csv")
    dialog.responses.take("responses", tmp_path / "choices.csv")
    give_screen(dialog)
    finish(qtbot, window, dialog, dialog.import_button)
    click(window.analyze.banners.attach_button)
    dialog = rest(qtbot, shown(window, AttachDialog))
    dialog.use_experiment(experiment)
    pick(dialog.for_the_rest, "north")
    pick(dialog.boxes["t1"][1], "overview")
    finish(qtbot, window, dialog, dialog.attach_button)
    (trial,) = read_session(tmp_path / "sessions" / "a.h5").trials
    assert (trial.phases[0].name, trial.responses[0].value, trial.responses[0].t_ms) == (
        "overview",
        "kite",
        900,
    )


def test_pixels_far_from_square_are_questioned_before_importing(qtbot, tmp_path):
    dialog = importing(qtbot, new_window(qtbot), gaze_table(tmp_path / "anna.csv"))
    give_screen(dialog, screen_px=("1024", "768"), screen_mm=("528", "297"))
    assert "give 396x297" in dialog.screen_questions.hints["screen_mm"].text()
