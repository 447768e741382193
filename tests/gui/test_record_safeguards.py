"""What Record does about changed stimuli, another screen, and a writer that dies."""

import json
import os
import signal

import h5py
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from gazeway.core.screen import Screen
from gazeway.recording.preparation import prepare_study
from gazeway.recording.simulate import simulate_sessions
from gazeway.recording.survey import version_warning
from gazeway.sessions.format.datasets import write_text
from tests.support.catalogs import plain_picture, write_products
from tests.support.recording_desk import Desk, until
from tests.support.sessions import writer_pid
from tests.support.studies import write_experiment, write_grid, write_study

CATALOG = """
phases = [{ name = "look", duration_s = 0.1 }]
[catalogs.gifts]
products = "products.csv"
"""


@pytest.fixture
def desk(qapp, tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.close()


def rename_product(folder):
    table = folder / "products.csv"
    table.write_text(table.read_text("utf-8").replace("Item 7", "Mug"), "utf-8")


def repaint_product(folder):
    min(folder.rglob("*.png")).write_bytes(plain_picture((1, 2, 3)))


def add_a_road(folder):
    (folder / "grid.gpkg").unlink()
    write_grid(folder, rows=5)


def said(desk):
    return " ".join(label.text() for label in desk.form.findChildren(QLabel) if label.isVisible())


@pytest.mark.parametrize("change", [rename_product, repaint_product, add_a_road])
def test_the_next_participant_is_warned_of_a_file_changed_behind_a_stimulus(desk, tmp_path, change):
    write_products(tmp_path)
    desk.set_up(write_study(tmp_path) if change is add_a_road else write_experiment(tmp_path, CATALOG))
    desk.start()
    desk.workspace.stop()
    desk.session()
    desk.workspace.page.buttons["next"].click()
    until(desk.form.start_button.isEnabled)
    assert "from what" not in said(desk)

    change(tmp_path)
    desk.form.start_button.click()
    assert not desk.workspace.is_recording
    until(desk.form.start_button.isEnabled)
    assert "from what P01 saw" in said(desk)


def test_a_session_is_not_resumed_from_another_distance(desk, tmp_path):
    desk.set_up(write_study(tmp_path))
    desk.start()
    desk.workspace.stop()
    desk.session()
    desk.workspace.page.buttons["resume"].click()
    desk.form.monitor_form.distance_mm.setValue(900)
    until(lambda: desk.form.offers.rows)
    desk.form.offers.rows[0].findChild(QPushButton).click()
    assert not desk.workspace.is_recording and "650 mm away" in desk.form.obstacle.text()


def test_a_writer_that_dies_in_the_last_question_leaves_that_question_to_resume(desk, tmp_path):
    study = write_study(tmp_path, overview_s=0.1, follow_s=0.1)
    text = study.read_text().replace('["east", "north"]', '["east"]')
    study.write_text(f'questions = [{{ text = "Hard?", choices = [1, 2] }}]\n{text}')
    desk.set_up(study)
    desk.start()
    desk.space()
    until(lambda: desk.runner.step.kind == "question")
    until(lambda: any(part.read_bytes().count(b"phase_ended") == 2 for part in desk.out.glob("*.part")))
    # Rows count only once the file's index, which follows them to the disk, does too.
    written_s = desk.live.recording.clock()
    until(lambda: desk.live.recording.clock() > written_s + 0.6)
    os.kill(writer_pid(desk.live.recording.writer), signal.SIGTERM)
    assert not desk.session().complete

    desk.workspace.page.buttons["resume"].click()
    until(lambda: desk.form.offers.rows)
    desk.start(desk.form.offers.rows[0].findChild(QPushButton))
    assert desk.runner.step.kind == "question"
    desk.press(Qt.Key.Key_2)
    desk.space()
    session = desk.session()
    (trial,) = session.trials
    assert session.complete and len(trial.phases) == 2 and trial.answers[0].answer == "2"


def test_a_session_that_stores_fewer_settings_saw_no_other_version(qapp, tmp_path):
    write_products(tmp_path)
    path = write_experiment(tmp_path, CATALOG)
    (session,) = simulate_sessions(path, tmp_path / "out", participants=1, seed=1)
    with h5py.File(session, "r+") as file:
        group = file["stimuli/1"]
        stored = json.loads(group.pop("description_json")[0])
        first_keys = "name", "viewport_px", "panels_px", "title"
        write_text(group, "description_json", json.dumps({key: stored[key] for key in first_keys}))
    assert not version_warning(session.parent, prepare_study(path, Screen()))
    rename_product(tmp_path)
    assert "“gifts” differs from what sim01 saw" in version_warning(
        session.parent, prepare_study(path, Screen())
    )
