"""A map's theme and furniture, whether it moves, and the map that it is like."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gazeway.experiment import arranging
from gazeway.gui.design.maps.drawing import without
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.form import Form, offer
from gazeway.gui.widgets import attempt, button, vbox

_CORNERS = {
    None: "Bottom right",
    "bottom-left": "Bottom left",
    "top-right": "Top right",
    "top-left": "Top left",
    "none": "None",
}


class OptionsPanel(QWidget):
    # The place of a map that was added to the study.
    added = Signal(object)

    def __init__(self, edited: EditedMap) -> None:
        super().__init__()
        self._map = edited
        self.form = form = Form(self._change, live=True)
        form.choice("Theme", "theme", {None: "Colour", "grey": "Grey", "night": "Night"})
        form.line("Title", "title").setMaxLength(200)
        form.choice(
            "Legend", "legend", _CORNERS, tip="It lists the classes and the layers that you name under Style."
        )
        credit_tip = "Written in the map's corner. Most map data asks for one."
        form.line("Credit", "credit", tip=credit_tip, empty="").setMaxLength(300)
        form.switch("Draw a scale bar", "scale_bar", default=True)
        form.switch("Draw a north arrow", "north_arrow")
        form.switch("The participant may pan and zoom", "pan_zoom", tip="Each phase starts from your view.")
        self.limits = Form(self._set_limit)
        for label, key, usual in (("Zoom in, up to", "zoom_in", 4), ("Zoom out, up to", "zoom_out", 2)):
            self.limits.number(label, key, " ×", (1, 64), default=usual, step=0.5, tip="From your view.")
        self.like = Form(lambda _, other: attempt(self, lambda: edited.set_like(other)))
        self.like.choice(
            "Follows", "like", {}, tip="This map takes from that one all that you do not change here."
        )
        self.copy = button(
            "Add a restyled copy", "palette-swatch-outline", lambda: attempt(self, self._add_copy)
        )
        column = vbox(self, 8, (10, 12, 10, 10))
        for widget in (form, self.limits, self.like, self.copy):
            column.addWidget(widget)
        column.addStretch()

    def fill(self) -> None:
        keys, ground = self._map.table(), self._map.canvas.ground
        shown = {
            "credit": ground.stimulus.credit if ground else "",
            "scale_bar": "print_layout" not in keys,
        } | keys
        for key, usual in (("legend", (True, "bottom-right")), ("theme", ("color",))):
            shown[key] = (
                "none" if keys.get(key) is False else None if keys.get(key) in usual else keys.get(key)
            )
        self.form.fill(shown.get)
        self.limits.fill(self._map.table("pan_zoom").get)
        self.limits.setEnabled(keys.get("pan_zoom", False) is not False)
        offer(
            self.like.fields["like"],
            "No other map",
            [name for name in self._map.maps if name != self._map.name],
        )
        self.like.fill(lambda _: self._map.like)

    def _change(self, key: str, value: Any) -> None:
        if key == "scale_bar" and "print_layout" in self._map.table():
            value = True if value is None else None
        self._map.set(key, False if (key, value) == ("legend", "none") else value)

    def _set_limit(self, key: str, value: Any) -> None:
        limits = without(self._map.table("pan_zoom"), key) | ({} if value is None else {key: value})
        self._map.set("pan_zoom", limits or True)

    def _add_copy(self) -> None:
        name = self._map.name
        _, made = arranging.add_stimulus(self._map.draft, "maps", f"{name} restyled", {"like": name})
        self.added.emit(("maps", made))
