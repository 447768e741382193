"""The operator hears where a recording is, after another program has removed its file."""

import os
import shutil

import pytest
from PySide6.QtWidgets import QLabel

from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps an open file in its place")
def test_the_session_goes_on_and_the_operator_is_told_at_once_and_at_the_end(tmp_path):
    def is_told():
        texts = [label.text() for label in desk.workspace.page.findChildren(QLabel) if label.isVisible()]
        return any("was deleted or replaced" in text and str(desk.out) in text for text in texts)

    desk = Desk(tmp_path)
    try:
        desk.form.tracker_form.set_spec("simulated")
        desk.set_up(write_study(tmp_path))
        desk.start()
        assert not is_told()
        shutil.rmtree(desk.out)
        until(is_told, 20)
        assert desk.runner.state == "running"
        desk.workspace.stop()
        assert len(desk.session().samples.rows) and is_told()
        (note,) = desk.session().notes
        assert "saved all of it again" in note.text and tmp_path.name not in note.text
    finally:
        desk.close()


def test_the_note_on_a_recording_that_stopped_by_itself_names_no_folder(tmp_path):
    desk = Desk(tmp_path)
    try:
        desk.form.tracker_form.set_spec("simulated")
        desk.set_up(write_study(tmp_path))
        desk.start()
        recording = desk.live.recording
        recording.abort(f"The disk that holds {recording.writer.path} is full.")
        until(recording.writer.path.exists, 20)
        (note,) = desk.session().notes
        assert note.text.endswith(f"The disk that holds {recording.writer.path.name} is full.")
    finally:
        desk.close()
