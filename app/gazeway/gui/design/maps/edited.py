"""One map of a draft, for the parts of its editor to read and write."""

from collections.abc import Callable
from typing import Any

from gazeway.core.view import View
from gazeway.experiment.draft import Draft
from gazeway.experiment.restyling import EXTENT, in_effect, stated_over
from gazeway.gui.design.maps.canvas import MapCanvas
from gazeway.gui.design.maps.files import Values, map_keys
from gazeway.stimuli.projections import crs_code


class EditedMap:
    def __init__(self, draft: Draft, canvas: MapCanvas, refuse: Callable[[str], None]) -> None:
        self.draft, self.canvas, self.refuse = draft, canvas, refuse
        self.name = ""
        # Whether the change that the draft reports is the editor's own.
        self.writing = False

    def table(self, *place: str | int) -> Values:
        """The keys at a place in the map, also from one that it is like. Empty where there are none."""
        found: Any = map_keys(self.draft, self.name)
        try:
            for key in place:
                found = found[key]
        except (LookupError, TypeError):
            return {}
        return found if isinstance(found, dict) else {}

    @property
    def maps(self) -> Values:
        return maps if isinstance(maps := self.draft.get("maps"), dict) else {}

    @property
    def like(self) -> str | None:
        other = self.draft.get("maps", self.name, "like")
        return None if other is None else str(other)

    @property
    def borrows_layers(self) -> bool:
        return self.like is not None and self.draft.get("maps", self.name, "layers") is None

    def set_like(self, other: str | None) -> None:
        """Follow another map, or none, and look the same."""
        keys = {key: value for key, value in self.table().items() if key != "like"}
        if other:
            keys = stated_over(map_keys(self.draft, other), keys, other)
            in_effect(self.maps | {self.name: keys}, self.name)  # refuses a circle
        self.draft.set(("maps", self.name), keys)

    @property
    def is_placed(self) -> bool:
        """Whether the map has an extent of its own. If not, the view follows the route or the layers."""
        return bool(self.table().keys() & {"bounds", "center"})

    def extent(self, view: View | None) -> Values:
        """The changes that show `view`."""
        ground = self.canvas.ground
        return (
            dict.fromkeys(EXTENT) | ground.extent_keys(view, self.table())
            if ground and view and not ground.stimulus.print_layout
            else {}
        )

    def set(self, key: str, value: Any) -> None:
        self.write({key: value}, typing=key in ("credit", "title"))

    def write(self, changes: Values, *, typing: bool = False) -> None:
        """One step. None removes a key."""
        self.canvas.end_gesture()
        if not (keys := self.table()):
            return
        if "layers" in changes and (changes["layers"] or [{}])[0].get("path") != self.table("layers", 0).get(
            "path"
        ):
            changes = changes | self._fixed_crs()
        keys = {key: value for key, value in (keys | changes).items() if value is not None and value != []}
        if self.like in self.maps and "like" not in keys:
            keys = stated_over(map_keys(self.draft, str(self.like)), keys, str(self.like))
        self.writing = True
        try:
            self.draft.set(("maps", self.name), keys, typing=typing)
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
