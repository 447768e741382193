"""The controls of a replay, over the trial's lanes."""

from PySide6.QtCore import QElapsedTimer, QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QStackedWidget, QWidget

from gazeway.gui import theme
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.replay.lane_view import LaneView
from gazeway.gui.analyze.replay.legend import LegendView
from gazeway.gui.widgets import action, choice_box, hbox, icon, narrow, plain_label, tool_button, vbox
from gazeway.rendering.overlay import legend
from gazeway.rendering.overlay_marks import LegendEntry

_ENDLESS = 1 << 20


class Timeline(QFrame):
    """Its `actions()` go into the Trial menu. While an edit is made, its bar stands in for the controls."""

    def __init__(self, model: Model, mend_bar: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._model = model
        self.view = LaneView(model)
        self._time = plain_label("000.00 of 000.00 s")
        # Were it free to change its size, each frame of a replay would repaint the whole page.
        self._time.setFixedSize(self._time.sizeHint() + QSize(4, 0))
        self._clock = QElapsedTimer()
        self._frames = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(lambda: model.advance(self._clock.restart()))

        step = model.step_fixation
        self._play = action(self, "Play or pause", "play", model.toggle_playing, "Space")
        self._whole = action(self, "Show the whole trial", "stop", model.show_whole, "Esc")
        steps = (
            action(self, "Previous fixation", "skip-previous", lambda: step(-1), "Left"),
            action(self, "Next fixation", "skip-next", lambda: step(1), "Right"),
        )
        self._disputes = (
            action(self, "Previous disagreement", "", lambda: step(-1, disputed=True), "Shift+D"),
            action(self, "Next disagreement", "not-equal-variant", lambda: step(1, disputed=True), "D"),
        )
        self.addActions([self._play, self._whole, *steps, *self._disputes])

        self._phase = choice_box("The phase on show")
        self._phase.activated.connect(lambda row: model.show_phase(row - 1 if row else None))
        narrow(self._phase, 7)
        self._rows = QStackedWidget()
        self._rows.addWidget(playing := QWidget())
        self._rows.addWidget(mend_bar)
        self._rows.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        controls = hbox(playing, spacing=4, margins=(8, 0, 12, 0))
        for each in (steps[0], self._play, steps[1], self._whole):
            controls.addWidget(tool_button(each))
        self._next_dispute = tool_button(self._disputes[1])
        controls.addWidget(self._next_dispute)
        controls.addWidget(self._time)
        # The legend stands here where one line holds it, and else above the controls.
        self._gap = QWidget()
        self._gap.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._gap.installEventFilter(self)
        controls.addWidget(self._gap, 1)
        self.marks_legend = LegendView(self._marks)
        controls.addWidget(self._phase)
        speeds = {f"{speed:g}×": speed for speed in (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)}
        controls.addWidget(self._choice("speed", "How fast the replay runs", speeds))
        trails = {f"{seconds} s trail": 1000.0 * seconds for seconds in (1, 3, 5, 10)}
        controls.addWidget(self._choice("trail_ms", "How much of the past a replay shows in full", trails))
        layout = vbox(self)
        self._above = hbox(margins=(8, 0, 8, 0))
        layout.addLayout(self._above)
        layout.addWidget(self._rows)
        self.lanes = QWidget()
        layout.addWidget(self.lanes)
        layout = vbox(self.lanes)
        layout.addWidget(self.view)
        self.legend = LegendView(lambda: [entry for lane in self.view.lanes for entry in lane.legend])
        foot = hbox(margins=(8, 0, 8, 0))
        foot.addWidget(self.legend)
        layout.addLayout(foot)
        self.view.filled.connect(self._show_legend)
        model.watch("playing", self._run)
        model.watch("inspection playhead_ms highlight draft", self._show_time)
        model.watch("inspection phase", self._offer_phases)
        model.watch("inspection layers", self._place_legend)
        model.watch("draft", lambda: self._rows.setCurrentIndex(model.state.draft is not None))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place_legend()
        return False

    def _place_legend(self) -> None:
        marks, room = self.marks_legend, self._gap.rect()
        line = marks.heightForWidth(_ENDLESS)
        if marks.heightForWidth(room.width()) > line:
            if marks.parent() is not self:
                self._above.addWidget(marks)
        else:
            if marks.parent() is not self._gap:
                marks.setParent(self._gap)
            marks.setGeometry(0, (room.height() - line) // 2, room.width(), line)
        marks.show()
        marks.refresh()

    def _marks(self) -> list[LegendEntry]:
        state = self._model.state
        overlays = list(state.inspection.overlays.values()) if state.inspection else []
        return legend(overlays, state.layers, theme.color("text").name())

    def _choice(self, name: str, tip: str, values: dict[str, float]) -> QComboBox:
        model = self._model
        box = choice_box(tip)
        for title, value in values.items():
            box.addItem(title, value)
        box.setCurrentIndex(box.findData(getattr(model.state, name)))
        box.activated.connect(lambda: model.change(**{name: box.currentData()}))
        return box

    def _show_legend(self) -> None:
        self.legend.setVisible(bool(self.legend.entries()))
        self.legend.refresh()

    def _run(self) -> None:
        playing = self._model.state.playing
        self._play.setIcon(icon("pause" if playing else "play", "accent"))
        self._clock.start()
        if playing:
            self._frames.start()
        else:
            self._frames.stop()

    def _show_time(self) -> None:
        state = self._model.state
        self._whole.setEnabled(state.playhead_ms is not None or bool(state.highlight or state.draft))
        if state.inspection:
            trial = state.inspection.result.trial
            now = (
                "Whole,"
                if state.playhead_ms is None
                else f"{(state.playhead_ms - trial.start_ms) / 1000:.2f} of"
            )
            self._time.setText(f"{now} {(trial.end_ms - trial.start_ms) / 1000:.2f} s")

    def _offer_phases(self) -> None:
        state = self._model.state
        phases = state.inspection.result.trial.phases if state.inspection else ()
        self._phase.clear()
        self._phase.addItems(["All phases", *(phase.name for phase in phases)])
        self._phase.setCurrentIndex(0 if state.phase is None else state.phase + 1)
        compared = state.inspection is not None and len(state.inspection.overlays) > 1
        self._next_dispute.setVisible(compared)
        for each in self._disputes:
            each.setVisible(compared)
            each.setEnabled(len(state.fixations(disputed=True)) > 0)

    def hideEvent(self, event: QHideEvent) -> None:
        self._model.change(playing=False)
