"""One map of a draft, for the parts of its editor to read and write."""

from collections.abc import Callable
from typing import Any

from gazeway.core.view import View
from gazeway.experiment.draft import Draft
from gazeway.gui.design.maps.canvas import MapCanvas
from gazeway.gui.design.maps.drawing import EXTENT
from gazeway.gui.design.maps.files import Values
from gazeway.stimuli.projections import crs_code


class EditedMap:
    def __init__(self, draft: Draft, canvas: MapCanvas, refuse: Callable[[str], None]) -> None:
        self.draft, self.canvas, self.refuse = draft, canvas, refuse
        self.name = ""
        # Whether the change that the draft reports is the editor's own.
        self.writing = False

    def table(self, *place: str | int) -> Values:
        """Empty where there is none."""
        found = self.draft.get("maps", self.name, *place)
        return found if isinstance(found, dict) else {}

    @property
    def is_placed(self) -> bool:
        """If not, the view follows the route or the layers."""
        return bool(self.table().keys() & {"bounds", "center"})

    def extent(self, view: View | None) -> Values:
        """The changes that show `view`."""
        ground = self.canvas.ground
        return dict.fromkeys(EXTENT) | ground.extent_keys(view, self.table()) if ground and view else {}

    def set(self, key: str, value: Any) -> None:
        self.write({key: value}, typing=key == "credit")

    def write(self, changes: Values, *, typing: bool = False) -> None:
        """One step. None removes a key."""
        self.canvas.end_gesture()
        if not (keys := self.table()):
            return
        if changes.get("layers") and changes["layers"][0].get("path") != self.table("layers", 0).get("path"):
            changes = changes | self._fixed_crs()
        self.writing = True
        try:
            self.draft.set(("maps", self.name), keys | changes, typing=typing)
        finally:
            self.writing = False

    def _fixed_crs(self) -> Values:
        """Coordinates are in the first layer's CRS unless one is named, and must outlast that layer."""
        has_places = (
            self.is_placed or "waypoints" in self.table("route") or "bounds" in self.table("pan_zoom")
        )
        if self.canvas.user_crs and has_places and "crs" not in self.table():
            return {"crs": crs_code(self.canvas.user_crs.to_wkt())}
        return {}
