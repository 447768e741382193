"""Draws a map's vector layers, each in its style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from gazeway.core.arrays import Objects
from gazeway.core.view import View
from gazeway.rendering.canvas import darker, font, pen
from gazeway.rendering.palette import Palette, RoadSymbol
from gazeway.rendering.shapes import area_paths, line_paths, parts_on_screen, point_positions
from gazeway.stimuli.labels import RAISED_PX, label_sizes_px, lay_out_labels
from gazeway.stimuli.maps import Layer
from gazeway.stimuli.symbols import classified_by, mark_diameters_px, stated_colors, stated_widths_px
from gazeway.stimuli.widths import TRAMWAYS, line_width_px, scaled_width_px

# Narrower than this, a road has no room for a fill between its casings.
_NARROWEST_CASED_PX = 2.1
_MOST_LARGE_MARKS = 200


@dataclass(frozen=True)
class LayerPainter:
    painter: QPainter
    view: View
    palette: Palette
    metres_per_px: float
    symbol_scale: float

    def paint(self, layers: Sequence[Layer]) -> None:
        by_style = {
            "railways": self._railways,
            "water": self._water,
            "buildings": self._buildings,
            "landuse": self._landuse,
            "places": self._places,
            "plain": self._plain,
        }
        for style, alike in groupby((layer for layer in layers if layer.visible), lambda layer: layer.style):
            if style == "roads":
                self._roads([part for layer in alike for part in self._by_symbol(layer)])
            else:
                for layer in alike:
                    (self._classified if layer.classifications else by_style[style])(layer)

    def _width_px(self, at_one_metre_px: float, *, main: bool = False) -> float:
        return scaled_width_px(at_one_metre_px, self.metres_per_px, self.symbol_scale, main=main)

    def _classes(self, layer: Layer) -> Iterator[tuple[str, Objects]]:
        parts_px, features = parts_on_screen(layer.geometries, self.view)
        members: dict[str, list[int]] = {}
        for part, name in enumerate(layer.classes[features]):
            members.setdefault(name.casefold(), []).append(part)
        return ((name, parts_px[parts]) for name, parts in members.items())

    def _draw(self, paths: Sequence[QPainterPath], outline: QPen | None, fill: str | None = None) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen if outline is None else outline)
        self.painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else QColor(fill))
        for path in paths:
            self.painter.drawPath(path)

    def _dots(self, parts_px: Objects, color: str, diameter_px: float | None = None) -> None:
        radius_px = (diameter_px or 7 * self.symbol_scale) / 2
        self.painter.setPen(pen("#ffffff", 1))
        self.painter.setBrush(QColor(color))
        for x, y in point_positions(parts_px):
            self.painter.drawEllipse(QPointF(x, y), radius_px, radius_px)

    def _shapes(self, parts_px: Objects, fill: str, edge: str | None, line: QPen) -> None:
        """A layer may hold any kind of geometry, whatever its style, and all of it is shown."""
        self._draw(area_paths(parts_px), None if edge is None else pen(edge, 0.8), fill)
        self._draw(line_paths(parts_px), line)
        self._dots(parts_px, line.color().name())

    def _by_symbol(self, layer: Layer) -> Iterator[Layer]:
        """A layer for each colour and width that the classes give, the thinnest first."""
        if not layer.classifications:
            yield layer
            return
        colors, widths_px = stated_colors(layer), stated_widths_px(layer)
        listed = classes.colors if (classes := classified_by(layer, "color")) else (layer.color,)
        for width_px in np.unique(widths_px).tolist():
            # The last class, of what has no value, goes underneath.
            for color in dict.fromkeys((listed[-1], *listed)):
                if (which := (colors == color) & (widths_px == width_px)).any():
                    kept = {
                        name: getattr(layer, name)[which]
                        for name in ("geometries", "ids", "names", "classes")
                    }
                    yield replace(layer, **kept, attributes={}, color=color, width_px=width_px or None)

    def _classified(self, layer: Layer) -> None:
        """Areas, then their borders, then lines, then marks from the largest down, so that none is hidden."""
        palette, scale, areas, lines = self.palette, self.symbol_scale, [], []
        for part in self._by_symbol(layer):
            parts_px, _ = parts_on_screen(part.geometries, self.view)
            # The colour of a layer with circles is theirs, unless it shows an attribute of the areas.
            fill = part.color if classified_by(layer, "color") else None
            self._draw(own := area_paths(parts_px), None, fill or palette.usual_color(layer, 2))
            areas += own
            lines.append(
                (line_paths(parts_px), pen(part.color or palette.accent, part.width_px or 3 * scale))
            )
        border_px = (0.4 if layer.style == "buildings" else 0.8) * scale
        self._draw(areas, pen(palette.border, layer.width_px or border_px))
        for paths, line in lines:
            self._draw(paths, line)
        dimensions, marks = shapely.get_dimensions(layer.geometries), layer.geometries
        colors, diameters_px = stated_colors(layer), mark_diameters_px(layer, scale)
        if classified_by(layer, "size"):
            marks = np.where(dimensions == 2, shapely.point_on_surface(marks), marks)
            colors[dimensions == 2] = layer.color
        rows = np.flatnonzero(shapely.get_dimensions(marks) == 0)
        parts_px, features = parts_on_screen(marks[rows], self.view)
        rows, xy_px = rows[features], point_positions(parts_px)
        usual = palette.usual_color(layer, 0)
        for mark in np.argsort(-diameters_px[rows], kind="stable"):
            color, radius_px = colors[rows[mark]] or usual, diameters_px[rows[mark]] / 2
            self.painter.setPen(pen(darker(darker(color)), scale))
            self.painter.setBrush(QColor(color))
            self.painter.drawEllipse(QPointF(*xy_px[mark]), radius_px, radius_px)

    def _roads(self, layers: Sequence[Layer]) -> None:
        """Every casing goes under every fill, across layers too, so that junctions stay open."""
        members: dict[RoadSymbol, list[Objects]] = {}
        for layer in layers:
            ranked = any(name and name.casefold() in self.palette.roads for name in set(layer.classes))
            for name, parts_px in self._classes(layer):
                members.setdefault(self._road_symbol(layer, name, ranked), []).append(parts_px)
        fills = []
        for symbol in sorted(members, key=lambda symbol: symbol.rank):
            parts_px = np.concatenate(members[symbol])
            paths = line_paths(parts_px)
            if symbol.casing is None:
                self._draw(area_paths(parts_px), pen(symbol.fill, 0.8))
                dashes_px = 3 * self.symbol_scale, 2 * self.symbol_scale
                self._draw(paths, pen(symbol.fill, max(symbol.width_px, 0.8), dashes_px))
                continue
            self._draw(area_paths(parts_px), pen(symbol.casing, 0.8), symbol.fill)
            self._dots(parts_px, symbol.casing)
            if self._is_cased(symbol):
                rim_px = min(0.6 + symbol.width_px / 12, self.symbol_scale)
                self._draw(paths, pen(symbol.casing, symbol.width_px + 2 * rim_px))
            fills.append((paths, pen(symbol.fill, symbol.width_px)))
        for paths, fill in fills:
            self._draw(paths, fill)

    def _is_cased(self, symbol: RoadSymbol) -> bool:
        return symbol.width_px >= _NARROWEST_CASED_PX * self.symbol_scale

    def _road_symbol(self, layer: Layer, name: str, ranked: bool) -> RoadSymbol:
        """The class's symbol at this scale, with the layer's own colour and width."""
        symbol = self.palette.roads.get(name, self.palette.roads[""])
        if not ranked:
            # Streets are pale so that main roads stand out. With none, the streets must carry the map.
            symbol = replace(symbol, casing=darker(darker(symbol.casing or symbol.fill)))
        symbol = replace(symbol, width_px=self._width_px(symbol.width_px, main=symbol.main))
        if symbol.casing and not symbol.main and not self._is_cased(symbol):
            # A hairline, which Qt also draws many times faster than any line above a pixel.
            symbol = replace(symbol, width_px=min(0.55 * symbol.width_px, 1.0))
        symbol = replace(symbol, width_px=layer.width_px or symbol.width_px)
        if layer.classifications:
            # The legend's symbol must be legible on any road, and at any scale.
            color, least_px = (
                layer.color or self.palette.accent,
                0 if layer.width_px else 2 * self.symbol_scale,
            )
            return RoadSymbol(symbol.rank, max(symbol.width_px, least_px), color, darker(color))
        if layer.color:
            return replace(symbol, fill=layer.color, casing=darker(layer.color))
        return replace(symbol, fill=symbol.casing) if symbol.casing and not self._is_cased(symbol) else symbol

    def _railways(self, layer: Layer) -> None:
        color = layer.color or self.palette.railway
        for name, parts_px in self._classes(layer):
            width_px = layer.width_px or max(self._width_px(line_width_px("railways", name)), 0.8)
            self._shapes(parts_px, self.palette.building, color, pen(color, width_px))
            if width_px >= 1.5 and name not in TRAMWAYS:
                self._draw(line_paths(parts_px), pen("#ffffff", width_px / 2, (3 * width_px, 3 * width_px)))

    def _water(self, layer: Layer) -> None:
        color = layer.color or self.palette.water
        shore = darker(color) if layer.color else self.palette.shore
        parts_px, _ = parts_on_screen(layer.geometries, self.view)
        areas = area_paths(parts_px)
        # Shores first and water last, so that no line crosses a lake or a seam between two polygons.
        self._draw(areas, pen(shore, 2))
        for name, alike_px in self._classes(layer):
            width_px = layer.width_px or max(self._width_px(line_width_px("water", name)), 1)
            self._draw(line_paths(alike_px), pen(layer.color or shore, width_px))
        self._draw(areas, pen(color, 0.5), color)
        self._dots(parts_px, shore)

    def _buildings(self, layer: Layer) -> None:
        edge = darker(layer.color) if layer.color else self.palette.building_edge
        parts_px, _ = parts_on_screen(layer.geometries, self.view)
        self._shapes(parts_px, layer.color or self.palette.building, edge, pen(edge, layer.width_px or 1))

    def _landuse(self, layer: Layer) -> None:
        parts_px, features = parts_on_screen(layer.geometries, self.view)
        colors = self.palette.landuse
        fills = [layer.color or colors.get(name.casefold(), colors[""]) for name in layer.classes[features]]
        # Largest first, so that a park shows inside its district.
        for fill, parts in groupby(np.argsort(-shapely.area(parts_px), kind="stable"), fills.__getitem__):
            self._shapes(parts_px[list(parts)], fill, None, pen(darker(fill), layer.width_px or 1))

    def _plain(self, layer: Layer) -> None:
        color = layer.color or self.palette.ink
        parts_px, _ = parts_on_screen(layer.geometries, self.view)
        line = pen(color, layer.width_px or line_width_px("plain") * self.symbol_scale)
        edge = pen(darker(color), layer.width_px or 1)
        self._draw(area_paths(parts_px), edge, layer.color or self.palette.landuse[""])
        self._draw(line_paths(parts_px), line)
        self._dots(parts_px, color, layer.width_px and max(layer.width_px, 4))

    def _places(self, layer: Layer) -> None:
        """A mark for each place, and its name wherever that covers no other."""
        color = layer.color or self.palette.ink
        parts_px, features = parts_on_screen(layer.geometries, self.view)
        self._draw(area_paths(parts_px) + line_paths(parts_px), pen(color, 1))
        marks_px = point_positions(parts_px)
        crowded = len(marks_px) > _MOST_LARGE_MARKS and layer.labels_in_view
        self._dots(parts_px, color, layer.width_px or (5 * self.symbol_scale if crowded else None))
        if not layer.labels_in_view:
            return
        first = np.unique(features, return_index=True)[1]
        anchors_px = shapely.get_coordinates(shapely.point_on_surface(parts_px[first]))
        names, sizes_px = layer.names[features[first]], label_sizes_px(layer)[features[first]]
        scale = self.symbol_scale
        for place in lay_out_labels(anchors_px, names, sizes_px, self.view.viewport_px, scale)[0]:
            lettering, (x, y) = font(sizes_px[place] * scale), anchors_px[place]
            left = x - QFontMetricsF(lettering).horizontalAdvance(names[place]) / 2
            letters = QPainterPath()
            letters.setFillRule(Qt.FillRule.WindingFill)
            letters.addText(QPointF(left, y - RAISED_PX * scale), lettering, names[place])
            self._draw([letters], pen(self.palette.land, 3 * scale))
            self._draw([letters], None, color)
