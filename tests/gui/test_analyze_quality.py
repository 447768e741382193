import pytest

from tests.support.analyze import opened, settle
from tests.support.validations import corrected_session, glasses_session


def test_the_checkbox_switches_the_correction(qtbot, tmp_path):
    window = opened(qtbot, corrected_session(tmp_path), methods=("hmm",))
    window.analyze.pages.setCurrentWidget(window.analyze.quality)
    for y_px, accuracy in ((300, "0.00°"), (360, "1.15°")):
        overlay = settle(qtbot, window).inspection.overlays["hmm"]
        assert overlay.fixations.xy_px[0, 1] == pytest.approx(y_px)
        assert window.analyze.quality.table.item(0, 5).text()[:3] == accuracy[:3]
        window.analyze.parameters.gaze.correction.click()


def test_lanes_and_table_show_markers_apart_from_eyes(qtbot, tmp_path):
    workspace = (window := opened(qtbot, glasses_session(tmp_path))).analyze
    lanes = {lane.title: lane.stretches for lane in workspace.trial_page.timeline.view.lanes}
    starts_ms = {each.tip.partition(",")[0]: each.start_ms for each in lanes["Loss"]}
    assert starts_ms == pytest.approx({"Markers lost": 3000, "Eyes lost": 4000}, abs=15)
    assert [each.tip[0] for each in sorted(lanes["Markers"], key=lambda each: each.start_ms)] == list("432F4")
    workspace.pages.setCurrentWidget(workspace.quality)
    assert workspace.quality.table.item(0, 6).text() == "No: markers lost for 20%"
    assert "not usable" in window.analyze.title.text()
