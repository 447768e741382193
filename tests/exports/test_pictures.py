from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gazeway import analyze
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.exports.overlays import trial_overlays
from gazeway.exports.pictures import save_overlay
from gazeway.rendering.overlay_marks import MARKS, MatchGrade
from tests.support.analyze import known_session, looks
from tests.support.sessions import build_session

pytestmark = pytest.mark.usefixtures("qapp")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def result(tmp_path):
    return analyze(known_session(tmp_path)).trial(1)


def read_picture(path):
    if path.suffix == ".png":
        return QImage(str(path))
    renderer = QSvgRenderer(str(path))
    image = QImage(renderer.viewBox().size() * 2, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        renderer.render(painter)
    return image


@pytest.mark.parametrize("ending", [".png", ".svg"])
def test_a_mark_lies_where_the_gaze_was_on_a_wide_screen(tmp_path, ending):
    wide = Screen(1800, 900, 500, 250)
    session = build_session(tmp_path, [looks([(1000, 305), (200, 690)])], screen=wide)
    save_overlay(analyze(session).trial(1), ["closest"], tmp_path / f"o{ending}")
    image = read_picture(tmp_path / f"o{ending}")
    # The panel has the screen's size here, and starts under the title.
    assert image.pixelColor(40 + 1000, 176 + 305).name() == MARKS[MatchGrade.RIGHT].fill
    assert image.pixelColor(40 + 200, 176 + 690).name() == MARKS[MatchGrade.WRONG].fill


def test_an_svg_has_vector_marks_and_keeps_the_users_text_as_text(result, tmp_path):
    named = replace(result, trial=replace(result.trial, name="<a> & \x01b"))
    save_overlay(named, ["closest", "hmm"], tmp_path / "o.svg")
    root = ElementTree.parse(tmp_path / "o.svg").getroot()
    words = {text.text.strip() for text in root.iter(f"{SVG}text")}
    assert {"P01 · <a> &  b", "Simulated gaze", "Matchers disagree", "Unmatched", "6"} <= words
    assert len(list(root.iter(f"{SVG}image"))) == 2
    assert len(list(root.iter(f"{SVG}circle"))) >= 7


def test_real_gaze_is_not_marked_as_simulated(result, tmp_path):
    header = replace(result.header, tracker=replace(result.header.tracker, simulated=False))
    save_overlay(replace(result, header=header), ["hmm"], tmp_path / "o.svg")
    assert "Simulated" not in (tmp_path / "o.svg").read_text(encoding="utf-8")


def test_a_trial_with_no_gaze_says_so(tmp_path):
    session = known_session(tmp_path, trials=[np.full((50, 2), np.nan)])
    save_overlay(analyze(session).trial(1), ["hmm"], tmp_path / "o.svg")
    assert "This trial has no gaze" in (tmp_path / "o.svg").read_text(encoding="utf-8")


def test_the_trace_breaks_where_samples_were_left_out(result):
    gaze = Gaze(np.array([0.0, 10, 900, 910]), np.ones((4, 2)))
    overlay = trial_overlays(replace(result, gaze=gaze), ["hmm"])["hmm"]
    assert overlay.gaze.valid.tolist() == [True, True, False, True, True, False]


def test_a_place_that_cannot_be_written_gets_a_message(result, tmp_path):
    (tmp_path / "o.png").mkdir()
    with pytest.raises(GazewayError, match="cannot be written"):
        save_overlay(result, ["hmm"], tmp_path / "o.png")
