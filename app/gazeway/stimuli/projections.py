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

LON_LAT = "EPSG:4326"

_WIDEST_UTM_DEG = 9
_WIDEST_AZIMUTHAL_DEG = 120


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
    """Such as "EPSG:2056", or the WKT itself where no code stands for it."""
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


def local_crs(box: Box, crs: CRS) -> CRS:
    """A projection in which the area of `box` keeps its shape: its UTM zone, if it fits into one."""
    west, south, east, north = project_box(box, crs, CRS(LON_LAT))
    lon, lat = (west + east) / 2, (south + north) / 2
    if east - west <= _WIDEST_UTM_DEG and -80 <= south <= north <= 84:
        return CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60)
    if max(east - west, north - south) <= _WIDEST_AZIMUTHAL_DEG:
        return CRS(f"+proj=laea +lon_0={lon:.1f} +lat_0={lat:.1f} +datum=WGS84")
    return CRS("EPSG:8857")  # Equal Earth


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
def _ground_m(crs: CRS | str, xy_map: tuple[float, float], step_map: tuple[float, float]) -> float:
    crs = CRS(crs)
    if (ellipsoid := crs.get_geod()) is None:
        return np.nan
    # Degrees whatever the datum's own angular unit is.
    degrees = GeographicCRS(datum=crs.datum)
    lon, lat = project_points(xy_map + np.outer([-0.5, 0.5], step_map), crs, degrees).T
    return float(ellipsoid.line_length(lon, lat))
