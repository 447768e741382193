"""Long work stays off the window's thread, says what it is doing, and stops when it is not wanted."""

import threading
import time

import pytest

from gazeway.analysis import results
from gazeway.core.progress import Cancelled, listening, report
from gazeway.gui import preloading
from gazeway.gui.analyze.model import Listing
from gazeway.gui.progress import ProgressRow
from gazeway.recording.simulate import simulate_sessions
from gazeway.sessions import reader
from gazeway.stimuli.maps import MapStimulus
from tests.gui.test_analyze_replay import export
from tests.support.analyze import WAIT_MS, click, known_session, new_window, opened, settle, texts
from tests.support.studies import write_study


@pytest.fixture
def endless_fit(monkeypatch):
    """Once called, the next fit of a session goes on until it is cancelled, which sets the event."""
    usual, stopped = results.tracker_fit, threading.Event()

    def fit(*_):
        monkeypatch.setattr(results, "tracker_fit", usual)
        try:
            for _ in range(3000):
                report("Fitting", 0.25)
                time.sleep(0.01)
        except Cancelled:
            stopped.set()
            raise

    def begin():
        monkeypatch.setattr(results, "tracker_fit", fit)
        return stopped

    return begin


def test_what_is_asked_for_during_the_start_is_done_once_all_is_loaded(qtbot, tmp_path, monkeypatch):
    loaded, threads = threading.Event(), []
    monkeypatch.setattr(preloading, "_load", lambda: (threads.append(threading.get_ident()), loaded.wait(30)))
    window = new_window(qtbot)
    window.preload()
    window.show_workspace("Design")
    window.open_paths([known_session(tmp_path)])
    qtbot.waitUntil(lambda: bool(threads), timeout=WAIT_MS)
    assert threads != [threading.get_ident()]
    assert "still starting" in texts(window._pages.currentWidget())
    assert (window._design, window._analyze) == (None, None)
    loaded.set()
    qtbot.waitUntil(lambda: bool(window._analyze and window._analyze.isVisible()), timeout=WAIT_MS)
    assert settle(qtbot, window).inspection.result.header.participant == "P01"


def test_opening_shows_its_progress_and_closing_the_session_stops_it(qtbot, tmp_path, endless_fit):
    stopped, window = endless_fit(), new_window(qtbot)
    window.open_paths([known_session(tmp_path)])
    progress = window.analyze.progress
    qtbot.waitUntil(lambda: progress.isVisible() and "Fitting" in texts(progress), timeout=WAIT_MS)
    window.menus.close_all.trigger()
    assert stopped.wait(30)


def test_a_table_can_be_cancelled_while_another_is_written(qtbot, tmp_path, endless_fit):
    window = opened(qtbot, known_session(tmp_path / "in"))
    stopped, progress = endless_fit(), window.analyze.export_menu.progress
    said = []
    window.analyze.said.connect(said.append)
    export(window, "fixations", tmp_path / "slow.csv")
    qtbot.waitUntil(lambda: "Writing slow.csv: Fitting" in texts(progress), timeout=WAIT_MS)
    row = progress.findChild(ProgressRow)
    export(window, "fixations", tmp_path / "quick.csv")
    assert not stopped.wait(0.1)
    click(row.cancel_button)
    qtbot.waitUntil(lambda: not progress.busy, timeout=WAIT_MS)
    assert stopped.is_set() and "slow.csv was not written." in said
    assert [each.name for each in tmp_path.glob("*.csv")] == ["quick.csv"]


def test_listing_a_session_reads_no_map(tmp_path, monkeypatch):
    session = reader.read_session(known_session(tmp_path))
    monkeypatch.delattr(reader, "read_stimulus")
    assert set(Listing.of(session).kinds.values()) == {MapStimulus}


def test_a_cancelled_simulation_keeps_only_whole_sessions(tmp_path):
    def cancel_the_second(step, share):
        if step == "Simulating participant 2 of 3" and share > 0:
            raise Cancelled

    with listening(cancel_the_second), pytest.raises(Cancelled):
        list(simulate_sessions(write_study(tmp_path), tmp_path / "out", participants=3, seed=1))
    (kept,) = (tmp_path / "out").iterdir()
    assert reader.read_session(kept).complete
