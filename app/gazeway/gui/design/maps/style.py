"""The labels, the filter and the classes of one layer."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QFormLayout, QFrame, QScrollArea, QWidget

from gazeway.gui.design.maps.files import AttributeColumn, Values
from gazeway.gui.design.maps.filters import FilterBox, number_in
from gazeway.gui.design.maps.layers import LayerPanel
from gazeway.gui.form import Form, offer
from gazeway.gui.widgets import attempt, narrow, plain_label, vbox
from gazeway.stimuli.classes import DIVERGING, MAX_CLASSES, QUALITATIVE, SEQUENTIAL, scheme_colors
from gazeway.stimuli.maps import Variable

_TITLES = {"color": "Colour by", "width": "Width by", "size": "Size by"}
_METHODS = {
    None: "Automatic",
    "natural": "Natural breaks",
    "quantile": "Quantiles",
    "equal": "Equal steps",
    "categories": "Categories",
}
# Setting one of these keys removes those that contradict it, or that were written for the old classes.
_REPLACES = {
    "method": ("breaks", "categories", "labels", "colors"),
    "classes": ("breaks", "categories", "labels", "colors"),
    "breaks": ("method", "classes", "categories", "labels", "colors"),
    "categories": ("method", "classes", "breaks", "labels", "colors"),
    "scheme": ("colors",),
}
_SWATCH = QSize(60, 12)


def _as_table(value: Any) -> Values:
    return value if isinstance(value, dict) else {"field": value} if isinstance(value, str) else {}


def _show_row(form: Form, key: str, is_shown: bool) -> None:
    field = form.fields[key]
    rows = field.parentWidget().layout()
    assert isinstance(rows, QFormLayout)
    rows.setRowVisible(field, is_shown)


@cache
def _scheme_icon(scheme: str) -> QIcon:
    patch = QPixmap(_SWATCH)
    with QPainter(patch) as painter:
        for index, color in enumerate(scheme_colors(scheme, 5)):
            painter.fillRect(12 * index, 0, 12, 12, QColor(color))
    return QIcon(patch)


class ClassesForm(Form):
    """How one attribute gives a colour, a width or a size."""

    def __init__(self, variable: Variable, write: Callable[[Values | None], object]) -> None:
        super().__init__(lambda key, value: attempt(self, partial(self._change, key, value)))
        self._write, self._keys = write, Values()
        self.choice(_TITLES[variable], "field", {})
        self.choice("Method", "method", _METHODS)
        self.number("Classes", "classes", "", (2, MAX_CLASSES), default=5)
        self.line("Breaks", "breaks", "Such as 20; 50", split=";", tip="Your own, at which classes begin.")
        self.line(
            "Values", "categories", "The commonest", split=";", tip="In the legend's order, with ; between."
        )
        if variable == "color":
            self.choice(
                "Scheme",
                "scheme",
                {None: "Automatic"} | {each: each for each in (*SEQUENTIAL, *DIVERGING, *QUALITATIVE)},
            )
            self.line(
                "Colours", "colors", "The scheme's", split=";", tip="One for each class, as #ffeda0; #f03b20"
            )
        else:
            self.line(
                "From; to", "range_px", "Automatic", split=";", tip="In pixels of a Full HD screen, as 2; 12"
            )
        self.switch("Reverse", "reverse")
        self.line("Heading", "title", "The field's name", tip="Above these classes in the legend.")
        self.line(
            "Names", "labels", "Automatic", split=";", tip="What the legend calls each class, with ; between."
        )
        self.line("The rest", "other", "Automatic", tip="What it calls features with no value or another.")

    def show_classes(self, columns: Sequence[AttributeColumn], value: Any) -> None:
        self._keys = keys = _as_table(value)
        offer(self.fields["field"], "None", [each.name for each in columns])
        self.fill(keys.get)
        is_number = any(
            each.is_number and each.name.casefold() == str(keys.get("field")).casefold() for each in columns
        )
        by_default = bool(keys.get("breaks") or keys.get("classes")) or (
            is_number and "categories" not in keys
        )
        in_ranges = keys["method"] != "categories" if "method" in keys else by_default
        shown = {"field": True, "classes": in_ranges, "breaks": in_ranges, "categories": not in_ranges}
        for key in self.fields:
            _show_row(self, key, key == "field" or (bool(keys) and shown.get(key, True)))
        # Only now, as the colours take Matplotlib.
        if keys and (schemes := self.fields.get("scheme")) and schemes.itemIcon(1).isNull():
            schemes.setIconSize(_SWATCH)
            for index, scheme in enumerate((*SEQUENTIAL, *DIVERGING, *QUALITATIVE), 1):
                schemes.setItemIcon(index, _scheme_icon(scheme))

    def _change(self, key: str, value: Any) -> None:
        if key == "field":
            if value != self._keys.get("field"):
                self._write(value and {"field": value})
            return
        if key in ("breaks", "range_px") and value:
            value = sorted(map(number_in, value))
        replaced = _REPLACES.get(key, ()) if value is not None or key == "classes" else ()
        replaced += ("classes",) * (value == "categories" and key == "method")
        self._write({name: each for name, each in self._keys.items() if name not in replaced} | {key: value})


class StylePanel(QScrollArea):
    """Edits the layer that is selected in `layers`."""

    def __init__(self, layers: LayerPanel) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._layers, self._labels = layers, Values()
        self.layer = narrow(QComboBox(), 10)
        self.layer.setAccessibleName("The layer to style")
        self.layer.activated.connect(layers.list.setCurrentRow)
        self.filter = FilterBox("Show", lambda filters: layers.set_look("filter", filters or None))
        self.labels = Form(self._set_label)
        self.labels.choice("Write", "field", {}, tip="Along lines, beside marks and inside areas.")
        self.lettering = Form(self._set_label)
        self.lettering.number("Size", "size_px", " px", (8, 100), default=8, none="Automatic")
        self.lettering.color("Colour", "color")
        self.label_filter = FilterBox("Label", lambda filters: self._set_label("filter", filters or None))
        self.classes = {
            each: ClassesForm(each, partial(layers.set_look, f"{each}_by")) for each in get_args(Variable)
        }
        self.listing = Form(layers.set_look)
        self.listing.line(
            "In the legend", "legend", "Not listed", tip="What the legend calls this layer's features."
        )
        self._body = QWidget()
        column = vbox(self._body, 8)
        column.addWidget(self.filter)
        for title, parts in (
            ("Labels", (self.labels, self.lettering, self.label_filter)),
            ("Symbols", (*self.classes.values(), self.listing)),
        ):
            column.addSpacing(4)
            for widget in (plain_label(title, "heading"), *parts):
                column.addWidget(widget)
        self._note = plain_label("Only a layer of features can be styled.", "muted", wrap=True)
        self.setWidget(page := QWidget())
        column = vbox(page, 8, (10, 10, 10, 10))
        for widget in (self.layer, self._note, self._body):
            column.addWidget(widget)
        column.addStretch()
        layers.selected.connect(self.fill)

    def fill(self) -> None:
        rows, content, look = self._layers.list, self._layers.content, self._layers.look
        self.layer.clear()
        for item in map(rows.item, range(rows.count())):
            self.layer.addItem(item.icon(), item.text())
        self.layer.setCurrentIndex(rows.currentRow())
        self._body.setVisible(content is not None)
        self._note.setVisible(content is None)
        if content is None:
            return
        self.filter.fill(content.columns, look.get("filter"))
        labels = look.get("labels", self._is_place)
        self._labels = {} if labels is False else {"field": "name"} | _as_table(labels)
        offer(self.labels.fields["field"], "Nothing", [each.name for each in content.columns])
        self.labels.fill(self._labels.get)
        self.lettering.fill(self._labels.get)
        self.label_filter.fill(content.columns, self._labels.get("filter"))
        for widget in (self.lettering, self.label_filter):
            widget.setVisible(bool(self._labels))
        for variable, form in self.classes.items():
            suits = {"width": {1}, "size": {0, 2}}.get(variable, {0, 1, 2}) & content.dimensions
            form.setVisible(bool(suits or look.get(f"{variable}_by")))
            form.show_classes(content.columns, look.get(f"{variable}_by"))
        self.listing.setVisible(not any(look.get(f"{variable}_by") for variable in self.classes))
        self.listing.fill(look.get)

    @property
    def _is_place(self) -> bool:
        content = self._layers.content
        return (self._layers.look.get("style") or (content and content.style)) == "places"

    def _set_label(self, key: str, value: Any) -> None:
        keys = {name: each for name, each in (self._labels | {key: value}).items() if each is not None}
        if "field" not in keys:
            self._layers.set_look("labels", False if self._is_place else None)
        else:
            self._layers.set_look(
                "labels",
                {name: each for name, each in keys.items() if (name, each) != ("field", "name")} or True,
            )
