"""The sites at which a name could stand: along its lines, beside its mark, or inside its area.

All is in the pixels of the first view, times the zoom.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import shapely

from gazeway.core.arrays import Bools, Floats, Ints, Objects, distances_along, places_in_runs, points_along
from gazeway.stimuli.labels import ALONG, POWERS, UPWARDS, fitted_curves, level_curves, outlines_px

# A name may reach past each end of its street by this share of its width.
_OVERHANG = 0.12
# In radians: over all of a name, and over the width of one letter.
_MOST_TURN, _MOST_TURN_PER_EM = 0.9, 0.2
_MOST_STRAY_EM = 0.3
# Around a mark, the most usual first: above, right, left, below, then the corners.
_AROUND = np.array([(0, -1), (1, 0), (-1, 0), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)], float)


@dataclass(frozen=True, eq=False)
class Sizes:
    """The size of every name, by its number."""

    size_px: Floats
    width_px: Floats
    height_px: Floats
    # From the middle of its line or mark to that symbol's edge.
    clearance_px: Floats


class Sites(Protocol):
    """A site is a row of numbers: the name's number first, and the label's offset last."""

    def candidates(self, zoom: float) -> Floats: ...

    def middles(self, sites: Floats) -> Floats:
        """Where each is fixed, in the first view."""

    def judge(self, sites: Floats, zoom: float) -> tuple[Floats, Floats]:
        """Each label's curve, and a cost that is infinite where it would not do."""

    def anchor(self, site: Floats, least_zoom: float) -> Any: ...


class LineSites:
    """A site is (name, stroke, distance along all strokes, 0, offset to the right)."""

    def __init__(self, strokes_px: list[Floats], name: Ints, sizes: Sizes, beside: Floats) -> None:
        """`beside` is, by name, 0 to write on the line, 1 to write next to it, and 0.5 for either."""
        self._name, self._sizes, self._beside = name, sizes, beside
        # Each goes straight on past its ends, so that a name can overhang.
        longer = [
            _prolonged(xy, 20 * sizes.width_px[each]) for xy, each in zip(strokes_px, name, strict=True)
        ]
        self._xy = np.concatenate(longer)
        self._along = distances_along(self._xy)
        counts = np.array([len(xy) for xy in longer])
        self._from, self._to = self._along[counts.cumsum() - counts + 1], self._along[counts.cumsum() - 2]

    def candidates(self, zoom: float) -> Floats:
        width = self._sizes.width_px[self._name] / zoom
        spare = self._to - self._from - width * (1 - 2 * _OVERHANG)
        em = self._sizes.size_px[self._name] / zoom
        step = np.clip(spare / 12, em, 3.5 * em)
        each_side = np.floor(spare / 2 / step).astype(int)
        counts = np.maximum(2 * each_side + 1, 0)
        stroke, place = places_in_runs(counts)
        nth = place - each_side[stroke]
        name = self._name[stroke]
        along = (self._from + self._to)[stroke] / 2 + nth * step[stroke]
        aside = self._sizes.clearance_px[name] + 0.55 * self._sizes.height_px[name]
        beside = self._beside[name]
        return np.concatenate(
            [
                np.column_stack([name, stroke, along, 0 * aside, side * aside])[wanted]
                for side, wanted in ((0, beside < 1), (1, beside > 0), (-1, beside > 0))
            ]
        )

    def middles(self, sites: Floats) -> Floats:
        return self._at(sites[:, 2])

    def judge(self, sites: Floats, zoom: float) -> tuple[Floats, Floats]:
        name, stroke, along, aside = (
            sites[:, 0].astype(int),
            sites[:, 1].astype(int),
            sites[:, 2],
            sites[:, 4],
        )
        size_px, width_px = self._sizes.size_px[name], self._sizes.width_px[name]
        points_px = self._at(along[:, None] + width_px[:, None] / 2 / zoom * ALONG) * zoom
        stray_px = np.linalg.norm(POWERS @ fitted_curves(points_px, 0 * aside) - points_px, axis=-1).max(
            axis=1
        )
        curves_px = fitted_curves(points_px, aside)
        steps = np.diff(POWERS @ curves_px, axis=1) @ np.array([1, 1j])
        turns = np.abs(np.angle(steps[:, 1:] * steps[:, :-1].conj()))
        chord = steps.sum(axis=1)
        # No letter may hang further over than the upright.
        leaning = steps * np.where(chord.real < UPWARDS * chord.imag, -1, 1)[:, None]
        overhang = width_px / 2 - np.minimum(along - self._from[stroke], self._to[stroke] - along) * zoom
        will_do = (
            (turns.sum(axis=1) <= _MOST_TURN)
            & (turns.max(axis=1) * size_px / (width_px / (len(ALONG) - 1)) <= _MOST_TURN_PER_EM)
            & (stray_px <= _MOST_STRAY_EM * size_px)
            & (np.abs(steps).min(axis=1) >= 0.92 * width_px / (len(ALONG) - 1))
            & (np.abs(np.angle(leaning)).max(axis=1) <= np.pi / 2 + 0.2)
            & (overhang <= _OVERHANG * width_px + 1e-6)
        )
        length = (self._to - self._from)[stroke]
        off_middle = np.abs(along - (self._from + self._to)[stroke] / 2) / length
        # A name reads better over its line than under it.
        is_under = aside * chord.real > 0
        cost = 2 * turns.sum(axis=1) + 0.8 * off_middle + np.minimum(width_px / zoom / length, 1)
        cost += 2.0 * (aside != 0) + 0.2 * is_under
        return curves_px, np.where(will_do, cost, np.inf)

    def anchor(self, site: Floats, least_zoom: float) -> Any:
        half = self._sizes.width_px[int(site[0])] / 2 / least_zoom
        ends = site[2] + np.array([-half, half])
        (start, end), (first, last) = self._at(ends), np.searchsorted(self._along, ends)
        return shapely.linestrings([start, *self._xy[first:last], end])

    def _at(self, along: Floats) -> Floats:
        return np.stack([np.interp(along, self._along, each) for each in self._xy.T], axis=-1)


class PointSites:
    """A site is (name, anchor, preference, offset right, offset down)."""

    def __init__(self, xy_px: Floats, name: Ints, sizes: Sizes, areas_px: Objects) -> None:
        """A name stands inside its area, or beside its anchor where that is None."""
        self._xy, self._name, self._sizes, self._areas = xy_px, name, sizes, areas_px
        self._inside: Bools = ~shapely.is_missing(areas_px)
        shapely.prepare(areas_px)

    def candidates(self, zoom: float) -> Floats:
        sizes, name = self._sizes, self._name
        half_px = np.column_stack([sizes.width_px, sizes.height_px])[name] / 2
        clear_px = (sizes.clearance_px + 0.3 * sizes.size_px)[name, None]
        rows = []
        for preference, way in enumerate([np.zeros(2), *_AROUND]):
            around_px = way * (half_px + clear_px * (0.75 if way.all() else 1))
            offset_px = np.where(self._inside[:, None], way * half_px[:, 1:] * 1.5, around_px)
            sites = np.column_stack([name, np.arange(len(name)), np.full(len(name), preference), offset_px])
            rows.append(sites[self._inside | way.any()])
        return np.concatenate(rows)

    def middles(self, sites: Floats) -> Floats:
        return np.asarray(self._xy[sites[:, 1].astype(int)])

    def judge(self, sites: Floats, zoom: float) -> tuple[Floats, Floats]:
        name, anchor = sites[:, 0].astype(int), sites[:, 1].astype(int)
        half_px, height_px = self._sizes.width_px[name] / 2, self._sizes.height_px[name]
        curves_px, cost = level_curves(self._xy[anchor] * zoom + sites[:, 3:], half_px), 0.15 * sites[:, 2]
        areas = self._areas[anchor]
        cost[self._inside[anchor] & (shapely.area(areas) * zoom**2 < 2 * half_px * height_px)] = np.inf
        rows = np.flatnonzero(self._inside[anchor] & np.isfinite(cost))
        # The letters leave the corners of their box empty.
        core = outlines_px(curves_px[rows] / zoom * [[1], [0.92], [1], [1]], 0.8 * height_px[rows] / zoom)
        cost[rows[~shapely.contains(areas[rows], core)]] = np.inf
        return curves_px, cost

    def anchor(self, site: Floats, least_zoom: float) -> Any:
        return shapely.points(self._xy[int(site[1])])


def _prolonged(xy: Floats, by: float) -> Floats:
    """With a point added beyond each end, in the direction of its last stretch."""
    inner = points_along(xy, distances_along(xy)[-1] * np.array([0.2, 0.8]))
    outward = xy[[0, -1]] - inner
    first, last = xy[[0, -1]] + outward * by / np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
    return np.vstack([first, xy, last])
