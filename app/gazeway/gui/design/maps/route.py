"""A map's route: what the clicks on the canvas write, and how it is drawn."""

from pathlib import PurePath

import shapely
from PySide6.QtWidgets import QWidget

from gazeway.gui.design.maps.canvas import Waypoints
from gazeway.gui.design.maps.drawing import without
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.form import Form
from gazeway.gui.widgets import button, hbox, plain_label, vbox
from gazeway.stimuli.extents import centre
from gazeway.stimuli.projections import ground_m_per_unit

_OTHER_SOURCES = "path", "layer", "also_right_layer", "crs", "features", "reverse"
_MOST_WAYPOINTS = 200


class RoutePanel(QWidget):
    def __init__(self, edited: EditedMap) -> None:
        super().__init__()
        self._map = edited
        # The one thing that the draft cannot hold: a start that has no end yet.
        self.start: Waypoints = []
        self.summary = plain_label(wrap=True)
        self.form = form = Form(lambda key, value: edited.set("route", edited.table("route") | {key: value}))
        form.switch(
            "Draw the route", "visible", default=True, tip="If not, the participant has to find the way."
        )
        form.switch("Draw a dot at its start", "start_dot", default=True)
        form.color("Colour", "color", "#e60000")
        form.number(
            "Width", "width_px", " px", (0.5, 100), default=2, step=0.5, tip="In the participant's pixels."
        )
        self.reverse = button("Reverse", "swap-horizontal", self._reverse)
        self.remove = button("Remove", "delete-outline", lambda: edited.canvas.routed.emit([]))
        buttons = hbox(spacing=6)
        buttons.addWidget(self.reverse)
        buttons.addWidget(self.remove)
        column = vbox(self, 12, (10, 12, 10, 10))
        column.addWidget(self.summary)
        column.addWidget(form)
        column.addLayout(buttons)
        column.addStretch()

    @property
    def hint(self) -> str:
        if self._waypoints():
            return "Click to go on. Drag a point or the line to change the way. Right-click removes a point."
        if self.start:
            return "Now click the next waypoint, or the end. The shortest way over the roads is taken."
        replacing = " The new route replaces this one." if self._map.table("route") else ""
        return f"Click a road where the route starts.{replacing}"

    def fill(self) -> None:
        route = self._map.table("route")
        self.form.fill(route.get)
        self.form.setEnabled(bool(route))
        self.reverse.setEnabled(bool(route))
        self.remove.setEnabled(bool(route or self.start))
        self.summary.setText(self._summary())
        self._map.canvas.waypoints = self._waypoints() or self.start
        self._map.canvas.update()

    def set_waypoints(self, waypoints: Waypoints) -> None:
        edited = self._map
        if len(waypoints) > _MOST_WAYPOINTS:
            edited.refuse(
                f"A route has at most {_MOST_WAYPOINTS} points. The way between them is found for you."
            )
            return
        edited.canvas.end_gesture()
        route, had_start = edited.table("route"), bool(self.start)
        self.start = waypoints if len(waypoints) == 1 else []
        # With no extent of its own, the view would follow the route and jump at each click.
        extent = {} if edited.is_placed or not waypoints else edited.extent(edited.canvas.view)
        if len(waypoints) > 1:
            edited.write(extent | {"route": without(route, *_OTHER_SOURCES) | {"waypoints": waypoints}})
        elif "waypoints" in route or not (waypoints or had_start):
            edited.write(extent | {"route": None})
        self.fill()
        edited.refuse("")

    def _waypoints(self) -> Waypoints:
        """In the order of travel; none if they are mistyped."""
        route = self._map.table("route")
        try:
            points = [[v if isinstance(v, int) else float(v) for v in (x, y)] for x, y in route["waypoints"]]
        except (KeyError, TypeError, ValueError):
            return []
        return points[::-1] if route.get("reverse") else points

    def _summary(self) -> str:
        route, canvas = self._map.table("route"), self._map.canvas
        if not route:
            return "This map has no route yet. To give it one, choose Mark route and click on the map."
        source = f"through {len(self._waypoints())} points" if "waypoints" in route else "along listed roads"
        source = f"from {PurePath(str(route['path'])).name}" if "path" in route else source
        shown = canvas.ground.stimulus if canvas.ground and not canvas.drawing.problem else None
        if not (shown and shown.route):
            return f"A route {source}."
        length_map = shapely.length(shown.route.lines).sum()
        length_m = length_map * ground_m_per_unit(shown.crs_wkt, centre(shown.view.bounds_map))
        length_deg = length_map * shown.view.px_per_map_unit[0] / canvas.setup.screen.px_per_deg
        text = f"A route {source}: {length_m:,.0f} m on the ground, {length_deg:.0f}° on the screen."
        # Drawn, a stretch that is travelled twice looks like a fork.
        if shapely.union_all(shown.route.lines, grid_size=length_map / 1e7).length < 0.995 * length_map:
            text += " It runs along one stretch twice, which looks like a fork. Is a point on a side road?"
        return text

    def _reverse(self) -> None:
        route = self._map.table("route")
        if waypoints := self._waypoints():
            self._map.set("route", without(route, "reverse") | {"waypoints": waypoints[::-1]})
        else:
            self._map.set("route", route | {"reverse": not route.get("reverse") or None})
