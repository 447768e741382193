"""Forms made from the methods' Parameters classes, so that a new method needs no code here."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QScrollArea, QWidget

from gazeway.analysis.settings import AOIS, AUTO, PATTERNS, QUALITY, STATES, STREETS, parameter_class
from gazeway.core.errors import GazewayError
from gazeway.fixations.methods import DETECTORS
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.panels.gaze_form import GazeForm
from gazeway.gui.analyze.panels.parameter_files import ParameterFiles
from gazeway.gui.editors import field_editor
from gazeway.gui.widgets import action, choice_box, plain_label, plain_tooltip, set_role, tool_button, vbox
from gazeway.matching.methods import MATCHERS, default_matcher
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

_DEFAULTS = default_matcher("follow"), default_matcher("view")
# For each class of stimulus: a heading, and the title of each method under it.
_SECTIONS: dict[type, tuple[str, dict[str, str]]] = {
    MapStimulus: (
        "Matchers",
        {STREETS: "Streets"} | {name: MATCHERS[name].title for name in (*_DEFAULTS, *MATCHERS)},
    ),
    CatalogStimulus: ("Catalogs", {PATTERNS: "Intervals and regions"}),
}


class MethodForm(QWidget):
    """A value that differs from its default has a bold title."""

    def __init__(self, model: Model, method: str, title: str) -> None:
        super().__init__()
        self._model, self._method = model, method
        self._class = parameter_class(method)
        self._reset = action(
            self, "Back to the defaults", "restore", lambda: self._set(self._class().model_dump())
        )
        self._fault = plain_label(role="danger", wrap=True)
        grid = QGridLayout(self)
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(0, 6, 0, 0)
        grid.setColumnStretch(0, 1)
        head = QHBoxLayout()
        head.addWidget(plain_label(title, "heading"), 1)
        head.addWidget(tool_button(self._reset))
        grid.addLayout(head, 0, 0, 1, 2)
        self._rows = {}
        for row, (name, schema) in enumerate(self._class.model_json_schema()["properties"].items(), 1):
            label = plain_label(schema["title"], wrap=True)
            editor, show = field_editor(name, schema, partial(self._edit, name))
            editor.setObjectName(f"{method}.{name}")
            label.setBuddy(editor)
            tip = f"{schema.get('description', '')}\nDefault: {schema['default']} ({method}.{name})"
            for column, widget in enumerate((label, editor)):
                widget.setToolTip(plain_tooltip(tip))
                grid.addWidget(widget, row, column)
            self._rows[name] = label, editor, show
        grid.addWidget(self._fault, grid.rowCount(), 0, 1, 2)
        model.watch("settings", self._refresh)

    def _edit(self, name: str, value: object) -> None:
        self._set(self._model.state.settings.parameters(self._method).model_dump() | {name: value})

    def _set(self, values: dict[str, Any]) -> None:
        settings = self._model.state.settings
        try:
            self._model.change(settings=settings.with_parameters(self._method, self._class.parse(values)))
        except GazewayError as error:
            # The form goes back to the values in force, so that it never shows others than the results use.
            self._refresh()
            self._fault.setText(str(error))
            self._fault.show()

    def _refresh(self) -> None:
        parameters, defaults = self._model.state.settings.parameters(self._method), self._class()
        self._fault.hide()
        self._reset.setEnabled(parameters != defaults)
        for name, (label, editor, show) in self._rows.items():
            with QSignalBlocker(editor):
                show(getattr(parameters, name))
            set_role(label, "" if getattr(parameters, name) == getattr(defaults, name) else "heading")


class ParameterPanel(QScrollArea):
    def __init__(self, model: Model) -> None:
        super().__init__(widgetResizable=True)
        self._model = model
        self.detector = choice_box("Fixation detector")
        self.detector.addItem("As each study chooses", None)
        for name, detector in DETECTORS.items():
            self.detector.addItem(detector.title, name)
        self.detector.activated.connect(self._choose_detector)
        self.matcher = choice_box("The matcher for a study's results, and for the view By task")
        self.matcher.addItem("As each task calls for", AUTO)
        for name, matcher in MATCHERS.items():
            self.matcher.addItem(matcher.title, name)
        self.matcher.activated.connect(self._choose_matcher)

    def build(self) -> Iterator[None]:
        """Make the forms, one at each step."""
        model, page = self._model, QWidget()
        self.setWidget(page)
        column = vbox(page, spacing=4, margins=(12, 12, 12, 12))
        self.files, self.gaze = ParameterFiles(model), GazeForm(model)
        column.addWidget(self.files)
        column.addWidget(plain_label("Gaze", "muted"))
        column.addWidget(self.gaze)
        column.addSpacing(12)
        column.addWidget(plain_label("Fixation detector", "muted"))
        column.addWidget(self.detector)
        self._detectors: dict[str, MethodForm] = {}
        for name, detector in DETECTORS.items():
            yield
            self._detectors[name] = MethodForm(model, name, detector.title)
            column.addWidget(self._detectors[name])
        self._sections = {kind: QWidget() for kind in _SECTIONS}
        for kind, (heading, titles) in _SECTIONS.items():
            column.addWidget(self._sections[kind])
            section = vbox(self._sections[kind], spacing=4, margins=(0, 12, 0, 0))
            section.addWidget(plain_label(heading, "muted"))
            if kind is MapStimulus:
                section.addWidget(self.matcher)
            for name, title in titles.items():
                yield
                section.addWidget(MethodForm(model, name, title))
        yield
        self._states = MethodForm(model, STATES, "States")
        column.addWidget(self._states)
        column.addSpacing(12)
        column.addWidget(plain_label("AOIs", "muted"))
        column.addWidget(MethodForm(model, AOIS, "Drawn AOIs"))
        column.addSpacing(12)
        column.addWidget(plain_label("Quality", "muted"))
        self.limits = MethodForm(model, QUALITY, "Limits for a usable trial")
        column.addWidget(self.limits)
        column.addStretch()
        model.watch("settings current sessions", self._refresh)

    def _choose_detector(self) -> None:
        self._model.change_settings(detector=self.detector.currentData())

    def _choose_matcher(self) -> None:
        self._model.change_settings(matcher=self.matcher.currentData())

    def _refresh(self) -> None:
        state = self._model.state
        self.matcher.setCurrentIndex(self.matcher.findData(state.settings.matcher))
        in_force = state.settings.detector
        self.detector.setCurrentIndex(max(self.detector.findData(in_force), 0))
        if state.current and state.current.path in state.listings:
            in_force = state.settings.detector_for(state.listings[state.current.path].header.plan)
        for name, form in self._detectors.items():
            form.setVisible(name == in_force)
        for kind, section in self._sections.items():
            section.setVisible(bool(state.having(kind)))
        self._states.setVisible(state.has_states)
