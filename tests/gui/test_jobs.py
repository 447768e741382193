import threading

import shiboken6
from PySide6.QtCore import QObject

from gazeway.core.progress import reporting
from gazeway.gui.jobs import Latest, run_in_background
from tests.support.analyze import WAIT_MS


def test_work_runs_elsewhere_and_reports_on_the_gui_thread(qtbot):
    parent, threads = QObject(), []
    run_in_background(
        parent, threading.get_ident, lambda worker: threads.extend([worker, threading.get_ident()])
    )
    qtbot.waitUntil(lambda: bool(threads), timeout=WAIT_MS)
    assert threads[0] != threads[1] == threading.get_ident()


def test_a_job_whose_parent_is_gone_reports_nothing(qtbot):
    gone, alive, heard = QObject(), QObject(), []
    before = set(threading.enumerate())
    run_in_background(gone, lambda: "late", heard.append)
    shiboken6.delete(gone)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    run_in_background(alive, lambda: 1 / 0, heard.append, heard.append)
    qtbot.waitUntil(lambda: bool(heard), timeout=WAIT_MS)
    assert [type(each) for each in heard] == [ZeroDivisionError]


def test_cancelling_stops_work_at_its_next_report_and_newer_work_does_not(qtbot):
    parent, heard, steps = QObject(), [], []
    jobs, go_on = Latest(parent), threading.Event()

    def work():
        go_on.wait(30)
        steps.extend(reporting("Counting", range(3)))

    for stop, expected in ((lambda: None, [0, 1, 2]), (jobs.cancel, [])):
        for each in (go_on, steps, heard):
            each.clear()
        jobs.run(work, heard.append, heard.append)
        stop()
        jobs.run(lambda: list(reporting("Counting", "ab")), heard.append, heard.append)
        go_on.set()
        qtbot.waitUntil(lambda: not jobs.busy, timeout=WAIT_MS)
        assert (steps, heard, jobs.job.said) == (expected, [["a", "b"]], ("Counting", 0.5))
