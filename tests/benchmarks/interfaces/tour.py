"""Works the real window for `window.py`. Nothing heavy is imported here, lest the window find it loaded."""

import json
import os
import sys
import threading
import time
import traceback
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPoint, QSettings, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from gazeway.cli import main
from gazeway.gui import launch
from gazeway.gui.start import StartPage

BEAT_MS = 4
LONGEST_S = 900


class Tour:
    def __init__(self, window, inputs, scratch):
        self.window, self.inputs, self.scratch = window, inputs, scratch
        self.rows = {}
        self._stall_s, self._beat_s = 0.0, time.perf_counter()
        self._heart = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self.beat)
        self._heart.start()

    def beat(self):
        before_s, self._beat_s = self._beat_s, time.perf_counter()
        self._stall_s = max(self._stall_s, self._beat_s - before_s)

    def time(self, feature, *steps, shows=None):
        """Take each step once the window is at rest. The result is there when it `shows`, or else at rest."""
        self.feature, self._stall_s, begun_s = feature, 0.0, time.perf_counter()
        for step in steps[:-1]:
            step()
            self.until(self.at_rest)
        steps[-1]()
        self.until(shows or self.at_rest)
        seconds = time.perf_counter() - begun_s
        self.until(self.at_rest)
        self.rows[feature] = {"seconds": round(seconds, 3), "stall_s": round(self._stall_s, 3)}

    def until(self, condition):
        """Turn the event loop until it holds twice in a row: a job's report may be on its way."""
        held, deadline_s = 0, time.perf_counter() + LONGEST_S
        while held < 2:
            loop = QEventLoop()
            QTimer.singleShot(2 * BEAT_MS, loop.quit)
            loop.exec()
            held = held + 1 if condition() else 0
            assert time.perf_counter() < deadline_s, f"{self.feature} never ended"
        boxes = [box for box in self.visible(QMessageBox) if box.icon() == QMessageBox.Icon.Warning]
        assert not boxes, boxes[0].text()

    def at_rest(self):
        if self.window._preloader.busy or any(
            thread.name == "gazeway-job" for thread in threading.enumerate()
        ):
            return False
        return not any(each.isSingleShot() and each.isActive() for each in self.window.findChildren(QTimer))

    def visible(self, kind):
        return [
            each for each in QApplication.topLevelWidgets() if isinstance(each, kind) and each.isVisible()
        ]

    def dialog(self):
        return self.visible(QDialog)[-1]

    def save_as(self, name):
        (dialog,) = self.visible(QFileDialog)
        dialog.findChild(QWidget, "fileNameEdit").setText(str(self.scratch / name))
        dialog.accept()

    def open(self, path):
        return partial(self.window.open_paths, [path])

    def trial_shows(self):
        analyze = self.window._analyze
        if not analyze:
            return False
        state, panes = analyze.model.state, analyze.centre.panes
        assert not state.failure, state.failure
        return state.inspection and not state.computing and not any(pane.stage.rendering for pane in panes)

    def start(self):
        """The user waits while the window loads what it will need."""
        self.time("Start", lambda: None)

    def design(self):
        window, path = self.window, self.inputs / "experiment.toml"
        show = partial(window.show_workspace, "Design")
        self.time("Open an experiment in Design", show, self.open(path))
        design = window.design
        editor, draft = design.editor, design.draft
        self.time(
            "Edit it and see the preview",
            partial(draft.set, ("welcome",), "Welcome."),
            partial(editor.outline.select, ("maps", "case-08")),
            partial(draft.set, ("maps", "case-08", "theme"), "night"),
            shows=lambda: not editor.map_editor.busy,
        )
        assert not design.mistakes.lines, design.mistakes.lines

        def confirm():
            (question,) = self.visible(QInputDialog)
            question.setIntValue(1)
            question.accept()

        self.time("Simulate a participant", design.commands["simulate"].trigger, confirm)
        assert design.simulation.sessions
        while draft.can_undo:
            draft.undo()
            self.until(self.at_rest)

    def record(self):
        window = self.window
        show = partial(window.show_workspace, "Record")
        self.time("Open it in Record", show, self.open(self.inputs / "experiment.toml"))
        record, form = window.record, window.record.form
        form.folder.setText(str(self.scratch / "recordings"))
        form.tracker_form.set_spec("simulated")
        form.monitor_form.confirmed.setChecked(True)
        self.until(form.start_button.isEnabled)

        def is_ready():
            return hasattr(record.page, "buttons") and record.page.buttons["go"].isEnabled()

        self.time("Connect and check the set-up", form.start_button.click, shows=is_ready)
        record.stop()
        self.until(lambda: not record.is_recording and self.at_rest())

    def first_match(self):
        opening = self.open(self.scratch / "session.h5")
        self.time("First match, with nothing compiled", opening, shows=self.trial_shows)

    def session(self):
        self.time("Open a session in Analyze", self.open(self.scratch / "session.h5"), shows=self.trial_shows)
        analyze = self.window.analyze
        model, view = analyze.model, analyze.trial_page.timeline.view
        self.time("Change the trial", partial(model.step_trial, 7), shows=self.trial_shows)
        drift = analyze.parameters.findChild(QWidget, "route.drift_deg")
        show = partial(analyze.side.setCurrentWidget, analyze.parameters)
        self.time(
            "Change a parameter", analyze.side_action.trigger, show, drift.stepUp, shows=self.trial_shows
        )
        assert model.state.settings.changed

        def point(event, share, *button):
            area = view.box.geometry()
            event(view.viewport(), *button, pos=QPoint(round(area.left() + share * area.width()), 8))

        self.time(
            "Scrub, 20 steps",
            partial(point, QTest.mousePress, 0.02, Qt.MouseButton.LeftButton),
            *(partial(point, QTest.mouseMove, step / 20) for step in range(1, 19)),
            partial(point, QTest.mouseRelease, 0.95, Qt.MouseButton.LeftButton),
        )
        assert model.state.playhead_ms is not None
        model.show_whole()
        (draw,) = [each for each in analyze.actions() if each.text() == "Draw AOIs…"]
        self.time("Open the AOI editor", draw.trigger)
        self.dialog().accept()
        offers = {each.data(): each for each in analyze.export_menu.actions()}
        for feature, what, name in (
            ("Export a table", "fixations", "fixations.csv"),
            ("Export a figure", "overlay", "overlay.png"),
            ("Export a video", "replay", "replay.mp4"),
        ):
            self.time(feature, offers[what].trigger, partial(self.save_as, name))
            assert (self.scratch / name).exists()

    def study(self):
        self.time("Open a study", self.open(self.scratch / "study"))
        analyze = self.window.analyze
        study = analyze.study
        self.time("Analyse a study", study.run_action.trigger)
        self.time("Analyse it again", study.run_action.trigger)
        assert study.results
        steps = []
        for view in (study.compare, study.heat, study.view):
            page = view if study.tabs.indexOf(view) >= 0 else view.parentWidget()
            steps.append(partial(study.tabs.setCurrentWidget, page))
            steps += [partial(view.views.setCurrentIndex, at) for at in range(1, view.views.count())]
        self.time("Show each of the Study tab's views", *steps)
        analyze.pages.setCurrentWidget(analyze.trial_page)

    def states(self):
        opening = self.open(self.scratch / "catalogs")
        self.time("Open catalog sessions", opening, shows=self.trial_shows)
        analyze = self.window.analyze
        self.time("Compare the states", partial(analyze.pages.setCurrentWidget, analyze.states))
        assert analyze.states.comparisons
        analyze.pages.setCurrentWidget(analyze.trial_page)

    def importing(self):
        def confirm():
            dialog = self.dialog()
            answers = {"screen_px": (1920, 1080), "screen_mm": (528, 297), "distance_mm": (650,)}
            for name, values in answers.items():
                for field, value in zip(dialog.screen_questions.fields[name], values, strict=True):
                    QTest.keyClicks(field, str(value))
            dialog.out.setText(str(self.scratch / "imported"))
            dialog.import_button.click()

        self.time("Import EyeLink text, and show it", self.open(self.inputs / "gaze.asc"), confirm)
        assert self.window.analyze.model.state.current.path.parent.name == "imported"

    def help(self):
        (manual,) = [each for each in self.window.findChildren(QAction) if each.text() == "&Manual"]
        self.time("Open the manual", manual.trigger)
        self.dialog().close()


def run(inputs, scratch, started_s, parts, kind=Tour):
    def begin(window):
        ready_s = time.time() - started_s
        try:
            tour = kind(window, inputs, scratch)
            for part in parts:
                getattr(tour, part)()
            if "Start" in tour.rows:
                tour.rows["Start"]["seconds"] = round(ready_s, 3)
            print(json.dumps(tour.rows), flush=True)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        QApplication.exit()

    def painted(page, _event):
        if not begun:
            begun.append(page)
            QTimer.singleShot(0, partial(begin, page.window()))

    begun = []
    if not launch.has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        launch.has_display = lambda: True
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    StartPage.paintEvent = painted
    main([])


if __name__ == "__main__":
    run(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), sys.argv[4:])
