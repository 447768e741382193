"""Choosing a tracker, its address and its options, which together make a SPEC."""

from functools import partial
from urllib.parse import quote

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QToolButton, QWidget

from gazeway.core.errors import GazewayError
from gazeway.gui.editors import field_editor
from gazeway.gui.record.monitors import settings
from gazeway.gui.widgets import icon, plain_label, plain_tooltip, vbox
from gazeway.recording.specs import TRACKERS, TrackerKind, TrackerSpec, parse_spec


class TrackerForm(QWidget):
    """The rows of a form that choose a tracker.

    Each kind comes back with the address and options last used.
    """

    changed = Signal()

    def __init__(self, form: QFormLayout, parent: QWidget) -> None:
        super().__init__(parent, visible=False)
        self._form = form
        self.choice = QComboBox(maxVisibleItems=len(TRACKERS))
        for name, kind in TRACKERS.items():
            self.choice.addItem(kind.title, name)
        self.address = QLineEdit()
        self._address_label = plain_label()
        self.unfold = QToolButton()
        self.unfold.setCheckable(True)
        self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._holder = QWidget()
        self._column = vbox(self._holder)
        self.options = QWidget()
        # The options that differ from their defaults.
        self._values: dict[str, object] = {}
        form.addRow("Tracker", self.choice)
        form.addRow(self._address_label, self.address)
        form.addRow("", self.unfold)
        form.addRow(self._holder)
        self.choice.currentIndexChanged.connect(lambda: self._recall(self.choice.currentData()))
        self.address.textChanged.connect(self._on_change)
        self.unfold.toggled.connect(self._on_change)
        self._recall(str(settings().value("tracker", "mouse")))

    @property
    def kind(self) -> TrackerKind:
        return TRACKERS[self.choice.currentData()]

    def spec_text(self) -> str:
        address = self.address.text().strip()
        if self.kind.address == "name":
            address = quote(address, safe="")
        query = "&".join(f"{name}={quote(str(value), safe='')}" for name, value in self._values.items())
        return f"{self.choice.currentData()}{address and '://'}{address}{query and '?'}{query}"

    def spec(self) -> TrackerSpec:
        return parse_spec(self.spec_text())

    def remember(self) -> None:
        settings().setValue("tracker", self.choice.currentData())
        settings().setValue(f"trackers/{self.choice.currentData()}", self.spec_text())

    def set_spec(self, text: str) -> None:
        spec = parse_spec(text)
        host = f"[{spec.host}]" if ":" in spec.host else spec.host
        self._fill(spec.name, f"{host}:{spec.port}" if host else spec.source, spec.options.model_dump())

    def _recall(self, name: str) -> None:
        try:
            self.set_spec(str(settings().value(f"trackers/{name}", name)))
        except GazewayError:
            # This kind cannot do without an address or an option.
            self._fill(name, "", {})

    def _fill(self, name: str, address: str, values: dict[str, object]) -> None:
        with QSignalBlocker(self.choice), QSignalBlocker(self.address):
            self.choice.setCurrentIndex(max(0, self.choice.findData(name)))
            self.address.setText(address)
        kind = self.kind
        self._address_label.setText(kind.address_title)
        self.address.setPlaceholderText(
            kind.example.partition("://")[2].partition("?")[0] or "found by itself"
        )
        self._form.setRowVisible(self.address, kind.address != "none")
        self.options.hide()
        self.options.deleteLater()
        self.options, self._values = QWidget(), {}
        rows = QFormLayout(self.options)
        rows.setContentsMargins(12, 0, 0, 6)
        for option, schema in kind.options.model_json_schema()["properties"].items():
            default = kind.options.model_fields[option].default
            editor, show = field_editor(option, schema, partial(self._edit, option, default))
            editor.setObjectName(option)
            if isinstance(editor, QLineEdit):
                editor.setPlaceholderText(schema.get("if_empty", ""))
            elif isinstance(editor, QComboBox) and "if_empty" in schema:
                editor.setItemText(0, schema["if_empty"])
            editor.setToolTip(plain_tooltip(schema.get("description", "")))
            with QSignalBlocker(self):
                show(values.get(option, default))
            rows.addRow(plain_label(schema["title"]), editor)
        self._column.addWidget(self.options)
        # Where the example cannot do without options, neither can the user.
        self.unfold.setChecked("?" in kind.example and not self._values)
        self._on_change()

    def _edit(self, option: str, default: object, value: object) -> None:
        self._values[option] = value
        if value == default:
            del self._values[option]
        self._on_change()

    def _on_change(self) -> None:
        has_options, unfolded = bool(self.kind.options.model_fields), self.unfold.isChecked()
        self.unfold.setText(f"Options ({len(self._values)} changed)" if self._values else "Options")
        self.unfold.setIcon(icon("chevron-down" if unfolded else "chevron-right"))
        self._form.setRowVisible(self.unfold, has_options)
        self._form.setRowVisible(self._holder, has_options and unfolded)
        self.changed.emit()
