"""Coordinate reference systems. Coordinates are always x then y: east, north or longitude, latitude."""

import re
from functools import lru_cache

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.crs import GeographicCRS
from pyproj.exceptions import ProjError

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.stimuli.extents import main_extent

LON_LAT = "EPSG:4326"

_WIDEST_UTM_DEG = 9
_WIDEST_AZIMUTHAL_DEG = 120
_LONGEST_CROSSING_DEG = 10
_POLAR_DEG = 55
_TORN_TIMES = 3
_WIDEST_LOCAL_M = 2e6


def parse_crs(crs: CRS | str) -> CRS:
    """A CRS that places things on the Earth, from a code, WKT or a PROJ string."""
    try:
        parsed = CRS.from_user_input(crs).to_2d()
    except ProjError:
        parsed = None
    # PROJ takes a bare word, such as "Swiss", for the first CRS whose name resembles it.
    guessed = isinstance(crs, str) and not re.search(r"[\[:=]|^\d+$|^WGS ?84$", crs, re.IGNORECASE)
    if parsed is None or guessed or not (parsed.is_projected or parsed.is_geographic):
        raise GazewayError(
            f'"{str(crs)[:60]}" is not a known coordinate system. Give its code, such as "EPSG:4326".'
        )
    return parsed


def stated_crs(wkt: str | None) -> CRS | None:
    """The CRS that a file states, if any. A GeoPackage without one states an "Undefined" one."""
    try:
        crs = parse_crs(wkt or "")
    except GazewayError:
        return None
    return None if crs.name.casefold().startswith("undefined") else crs


@lru_cache(maxsize=32)
def crs_code(wkt: str) -> str:
    """Name a CRS by its code, such as "EPSG:2056", or by its WKT where it has none."""
    code = CRS(wkt).to_authority()
    return ":".join(code) if code else wkt


@lru_cache(maxsize=32)
def _transformer(source: CRS | str, target: CRS | str) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise GazewayError(
            f"{parse_crs(source).name} cannot be converted to {parse_crs(target).name}. "
            "Check both coordinate systems."
        ) from None


def project_points(xy: Floats, source: CRS | str, target: CRS | str) -> Floats:
    """Points (n, 2) in `target`; not finite where it does not reach."""
    x, y = np.asarray(xy, float).T
    return np.column_stack(_transformer(source, target).transform(x.tolist(), y.tolist()))


def project(geometries: Objects, source: CRS, target: CRS) -> Objects:
    if source == target:
        return geometries
    projected: Objects = shapely.transform(
        geometries, _transformer(source, target).transform, interleaved=False
    )
    return projected


def project_box(box: Box, source: CRS, target: CRS) -> Box:
    """The smallest box in `target` that holds all of `box`."""
    if source == target:
        return box
    try:
        return _transformer(source, target).transform_bounds(*box)
    except ProjError:
        return (np.inf, np.inf, np.inf, np.inf)


def suits_a_screen(crs: CRS) -> bool:
    """Degrees would squash a map, and a grid that counts westward would turn it upside down."""
    return crs.is_projected and all(axis.direction != "west" for axis in crs.axis_info)


def lon_lat_box(box: Box, crs: CRS) -> Box:
    """The box in degrees. Across the 180th meridian, its east lies past 180."""
    west, south, east, north = project_box(box, crs, CRS(LON_LAT))
    return west, south, east + 360 * (east < west), north


def lon_lat_extent(geometries: Objects, crs: CRS) -> Box:
    """As `lon_lat_box`, for where the features lie: the short way round, if they are about that meridian."""
    box = lon_lat_box(main_extent(geometries), crs)
    if box[2] - box[0] <= 180:
        return box
    xy, owner = shapely.get_coordinates(geometries, return_index=True)
    lon, lat = project_points(xy, crs, LON_LAT).T
    if not np.isfinite([lon, lat]).all():
        return box
    west, east = float((lon % 360).min()), float((lon % 360).max())
    # An edge from one side of a world map to the other is no short step across the meridian.
    steps_deg = np.abs(np.diff(lon))[np.diff(owner) == 0]
    spans_world = ((steps_deg > 180) & (steps_deg < 360 - _LONGEST_CROSSING_DEG) | (steps_deg >= 360)).any()
    south, north = float(lat.min()), float(lat.max())
    if spans_world or max(east - west, north - south) > _WIDEST_AZIMUTHAL_DEG:
        return box
    return west, south, east, north


def local_crs(box_deg: Box) -> CRS:
    """A projection in which this box of degrees keeps its shape: its UTM zone, if it fits into one."""
    west, south, east, north = box_deg
    lon, lat = ((west + east) / 2 + 180) % 360 - 180, (south + north) / 2
    if east - west <= _WIDEST_UTM_DEG and -80 <= south <= north <= 84:
        return CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60)
    if max(east - west, north - south) <= _WIDEST_AZIMUTHAL_DEG:
        return CRS(f"+proj=laea +lon_0={lon:.1f} +lat_0={lat:.1f} +datum=WGS84")
    if _rings_a_pole(box_deg):
        return CRS(f"+proj=laea +lon_0=0 +lat_0={90 if lat > 0 else -90} +datum=WGS84")
    return CRS("EPSG:8857")  # Equal Earth


def tears(crs: CRS, box_deg: Box) -> bool:
    """True if `crs` would spread a local area about the 180th meridian or a pole across a whole world map."""
    if not (box_deg[0] < 180 < box_deg[2] or _rings_a_pole(box_deg)):
        return False
    lon, lat = np.meshgrid(np.linspace(*box_deg[::2], 9), np.linspace(*box_deg[1::2], 9))
    grid_deg = np.column_stack([(lon.ravel() + 180) % 360 - 180, lat.ravel()])
    xy, true_m = (project_points(grid_deg, LON_LAT, each) for each in (crs, local_crs(box_deg)))
    true_width_m = np.ptp(true_m, axis=0).max()
    if true_width_m > _WIDEST_LOCAL_M:  # the projection may be the very thing that is studied
        return False
    if not np.isfinite(xy).all():
        return True
    width_m = np.ptp(xy, axis=0).max() * crs.axis_info[0].unit_conversion_factor
    return bool(width_m > _TORN_TIMES * true_width_m)


def _rings_a_pole(box_deg: Box) -> bool:
    west, south, east, north = box_deg
    return east - west > _WIDEST_AZIMUTHAL_DEG and (south >= _POLAR_DEG or north <= -_POLAR_DEG)


def ground_m_per_unit(crs: CRS | str, xy_map: tuple[float, float]) -> float:
    """Metres on the ground for one unit along x: 0.3048 for feet, the latitude's cosine in Web Mercator.

    NaN where that is no place on Earth.
    """
    return _ground_m(crs, xy_map, (1, 0))


def ground_scale(crs: CRS | str, xy_map: tuple[float, float]) -> tuple[float, float]:
    """Metres on the ground for one unit along x and along y. Beside the Earth, a unit counts as a metre."""
    scale = _ground_m(crs, xy_map, (1, 0)), _ground_m(crs, xy_map, (0, 1))
    return scale if all(0 < metres < np.inf for metres in scale) else (1.0, 1.0)


@lru_cache(maxsize=256)
def own_degrees(crs: CRS) -> CRS:
    """Longitude and latitude on the system's own datum, in degrees whatever its own angular unit is."""
    # PROJ has to search its database for one that is put together here.
    own = crs.geodetic_crs
    return own if own and own.axis_info[0].unit_name == "degree" else GeographicCRS(datum=crs.datum)


def _ground_m(crs: CRS | str, xy_map: tuple[float, float], step_map: tuple[float, float]) -> float:
    crs = CRS(crs)
    if (ellipsoid := crs.get_geod()) is None:
        return np.nan
    # Within a metre of a pole, rounding would spoil a shorter step.
    units = 0.001 if crs.is_geographic else 100
    lon, lat = project_points(xy_map + np.outer([-units / 2, units / 2], step_map), crs, own_degrees(crs)).T
    return float(ellipsoid.line_length(lon, lat)) / units
