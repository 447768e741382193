"""Where a print layout lies on the ground, by its GeoTIFF tags, its world file or its GeoPDF viewport."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from pyproj import CRS
from pyproj.crs import GeographicCRS, ProjectedCRS
from pyproj.crs.coordinate_operation import EquidistantCylindricalConversion
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.stimuli.files import OFFLINE_GDAL, companions
from gazeway.stimuli.projections import project_points, stated_crs

# As a share of the page's longer side: about a pixel of the screen.
_MOST_MISFIT = 7e-4


@dataclass(frozen=True)
class Georeference:
    """The transform from a page's own pixels, counted from its top left corner, to a CRS."""

    crs: CRS | None
    transform: Affine
    # Where the page shows ground, in its own pixels, if its file says.
    frame_px: Box | None = None


def beside_or_in_tags(path: Path) -> Georeference | None:
    """Read a GeoTIFF's own georeference, or that of the world file beside any page."""
    crs, transform = None, None
    try:
        with rasterio.Env(**OFFLINE_GDAL), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with DatasetReader(path, driver=["GTiff", "PNG", "JPEG"]) as dataset:
                crs = stated_crs(dataset.crs and dataset.crs.to_wkt())
                transform = None if dataset.transform.is_identity else dataset.transform
    except RasterioError:
        pass  # GDAL draws no SVG or PDF, and so does not look for their world files
    for file in companions(path):
        ending = file.suffix.casefold()
        if ending == ".prj":
            crs = crs or stated_crs(file.read_text("utf-8-sig", "replace"))
        elif transform is None and ending in (
            ".wld",
            f"{path.suffix.casefold()}w",
            _short_world_ending(path),
        ):
            transform = _read_world_file(file)
    return Georeference(crs, transform) if transform else None


def _short_world_ending(path: Path) -> str:
    return f"{path.suffix[:2]}{path.suffix[-1:]}w".casefold()


def _read_world_file(path: Path) -> Affine:
    try:
        a, d, b, e, x, y = map(float, path.read_text("utf-8-sig", "replace").replace(",", ".").split())
    except ValueError:
        raise GazewayError(f"{path} is no world file: it should hold six numbers. Export it again.") from None
    # It places the middle of the first pixel.
    return Affine(a, b, x, d, e, y) * Affine.translation(-0.5, -0.5)


def in_pdf(path: Path, page_number: int, px_per_pt: float) -> Georeference | None:
    """Read the largest map of a page that is georeferenced by ISO 32000, as QGIS and ArcGIS do it."""
    from pypdf import PdfReader
    from pypdf.errors import PyPdfError

    try:
        page = PdfReader(path).pages[page_number - 1]
        viewports: list[Any] = [each.get_object() for each in page["/VP"]] if "/VP" in page else []  # type: ignore[attr-defined]
        viewports = [each for each in viewports if "/Measure" in each and "/GPTS" in each["/Measure"]]
        if not viewports:
            return None
        viewport = max(viewports, key=lambda each: np.ptp(_pairs(each["/BBox"]), axis=0).prod())
        measure, (start, end) = viewport["/Measure"], _pairs(viewport["/BBox"])
        system = measure["/GCS"]
        crs = stated_crs(f"EPSG:{system['/EPSG']}" if "/EPSG" in system else str(system["/WKT"]))
        shares, lat_lon = _pairs(measure["/LPTS"]), _pairs(measure["/GPTS"])
        low, high = _pairs(page.cropbox)
        turns = page.rotation // 90 % 4
    except (PyPdfError, LookupError, ValueError, TypeError):
        return None
    if crs is None:
        return None

    def on_page(xy_pt: Floats) -> Floats:
        xy, size = (xy_pt - (low[0], high[1])) * (1, -1), high - low
        for _ in range(turns):
            xy, size = np.column_stack([size[1] - xy[:, 1], xy[:, 0]]), size[::-1]
        return np.asarray(xy * px_per_pt)

    xy_px = on_page(start + shares * (end - start))
    xy_map = project_points(lat_lon[:, ::-1], GeographicCRS(datum=crs.datum), crs)
    if not np.isfinite(xy_map).all():
        return None
    fit = np.linalg.lstsq(np.column_stack([xy_px, np.ones(len(xy_px))]), xy_map, rcond=None)[0]
    left, top, right, bottom = np.sort(on_page(np.array([start, end])), axis=0).ravel().tolist()
    # QGIS may give the whole page as the viewport, which says nothing of where the map is.
    is_page = np.abs(end - start).prod() > 0.99 * (high - low).prod()
    return Georeference(crs, Affine(*fit.T.ravel().tolist()), None if is_page else (left, top, right, bottom))


def _pairs(numbers: Any) -> Floats:
    return np.array([float(each) for each in numbers]).reshape(-1, 2)


def squared_up(crs: CRS, transform: Affine, size_px: tuple[float, float]) -> tuple[CRS, Box]:
    """Find a projection in which the page lies level with square pixels, and the page's bounds in it.

    That is its own, unless it is in degrees or turned.
    """
    grid_px = np.reshape(np.meshgrid(*(np.linspace(0, side, 3) for side in size_px)), (2, -1)).T
    xy_own = np.column_stack(transform * tuple(grid_px.T))
    degrees = GeographicCRS(datum=crs.datum)
    lon, lat = project_points(xy_own[4:5], crs, degrees)[0].tolist()
    if not (abs(lat) <= 90 and abs(lon) <= 360):
        raise GazewayError(f'Its georeference is no place in {crs.name}. Name the right "crs".')

    def turned() -> CRS:
        (west, east), (south, north) = project_points(xy_own[[4, 1]], crs, degrees).T
        ellipsoid = crs.get_geod()
        up_deg = ellipsoid.inv(west, south, east, north)[0] if ellipsoid else 0
        return CRS(
            f"+proj=omerc +lat_0={lat:.8f} +lonc={lon:.8f} +alpha=45 +gamma={45 - up_deg:.8f} +datum=WGS84"
        )

    def level() -> CRS:
        if crs.is_projected:
            return crs
        parallel = math.degrees(math.acos(min(1, abs(transform.e / transform.a)))) if transform.a else 0
        return ProjectedCRS(
            EquidistantCylindricalConversion(parallel, 0, lon), "Page in degrees", geodetic_crs=degrees
        )

    for make in (level, turned):
        xy_map = project_points(xy_own, crs, target := make())
        off_px = (grid_px - grid_px[4]) * (1, -1)
        map_per_px = ((xy_map - xy_map[4]) * off_px).sum() / (off_px**2).sum()
        if map_per_px > 0 and np.abs((xy_map - xy_map[4]) / map_per_px - off_px).max() <= max(
            _MOST_MISFIT * max(size_px), 0.5
        ):
            half_map = np.multiply(size_px, map_per_px / 2)
            xmin, ymin, xmax, ymax = np.append(xy_map[4] - half_map, xy_map[4] + half_map).tolist()
            return target, (xmin, ymin, xmax, ymax)
    raise GazewayError(
        "Its georeference stretches or shears the page, so features would not lie where they are drawn. "
        'Export it from the GIS again, or show it as a "raster", which is warped to fit.'
    )
