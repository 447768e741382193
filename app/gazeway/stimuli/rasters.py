"""Georeferenced pictures, warped onto the pixels of the screen."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine, from_bounds
from rasterio.warp import reproject
from rasterio.windows import Window

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.stimuli.extents import overlap
from gazeway.stimuli.files import OFFLINE_GDAL, local_path
from gazeway.stimuli.maps import Raster
from gazeway.stimuli.projections import parse_crs, project_box, stated_crs

MAX_PIXELS = 1_000_000_000
MAX_KEPT_PIXELS = 40_000_000

# Only formats that hold their own pixels: a VRT or a tile service would fetch them from elsewhere.
_DRIVERS = ["GTiff", "PNG", "JPEG", "JP2OpenJPEG", "WEBP", "GIF", "BMP", "MBTiles", "GPKG", "HFA"]
# Source pixels read for each screen pixel, along one side, at most.
_OVERSAMPLING = 3
_SURVEY_SIDE_PX = 512
_MARGIN_PX = 4


def raster_extent(path: Path, source_crs: str | None = None) -> tuple[Box, CRS]:
    """Where the picture lies, in its own CRS."""
    with _opened(path, source_crs) as (dataset, crs):
        return _transform_box(dataset.transform, (0, 0, dataset.width, dataset.height)), crs


def read_raster_in_reach(
    path: Path, first: View, limits: PanZoom, crs: CRS, source_crs: str | None = None
) -> Raster | None:
    """All that panning can reach, as fine as the file, the closest zoom and MAX_KEPT_PIXELS allow."""
    with _opened(path, source_crs) as (dataset, own_crs):
        own_box = _transform_box(dataset.transform, (0, 0, dataset.width, dataset.height))
        own_pixels = dataset.width * dataset.height
    covered_map = project_box(own_box, own_crs, crs)
    kept_map = overlap(covered_map, limits.reach_map)

    def size_px(box_map: Box) -> Floats:
        return np.asarray(np.abs(np.subtract(box_map[2:], box_map[:2]) * first.px_per_map_unit))

    if kept_map is None or not size_px(kept_map).all():
        return None
    own_zoom = math.sqrt(own_pixels / size_px(covered_map).prod())
    most_zoom = math.sqrt(MAX_KEPT_PIXELS / size_px(kept_map).prod())
    if most_zoom < min(1, own_zoom):
        raise GazewayError(
            f"Panning could reach more than {MAX_KEPT_PIXELS:,} pixels of {path}, which a session cannot "
            'keep. Give "pan_zoom" smaller "bounds".'
        )
    zoom = min(max(1, own_zoom), limits.max_zoom, most_zoom)
    width_px, height_px = np.ceil(size_px(kept_map) * zoom).tolist()
    return read_raster(path, View(kept_map, (0, 0, width_px, height_px)), crs, source_crs)


def read_raster(path: Path, view: View, crs: CRS, source_crs: str | None = None) -> Raster | None:
    """The part in `view`, one pixel for each of the screen's; None if nothing of it shows there."""
    with _opened(path, source_crs) as (dataset, own_crs):
        whole = (0, 0, dataset.width, dataset.height)
        seen_own = project_box(view.bounds_map, crs, own_crs)
        if own_crs.is_geographic:
            seen_own = _in_same_turn(seen_own, _transform_box(dataset.transform, whole))
        seen = _transform_box(~dataset.transform, seen_own)
        part = _whole_pixels(seen, whole, _MARGIN_PX)
        if part is None:
            return None
        window = Window(part[0], part[1], part[2] - part[0], part[3] - part[1])
        if window.width * window.height > MAX_PIXELS and not dataset.overviews(1):
            raise GazewayError(
                f"{path} has more than {MAX_PIXELS:,} pixels in view. "
                "Build overviews (pyramids) for it in a GIS, or save it at a lower resolution."
            )
        left, _, right, _ = view.viewport_px
        shrink = max(1.0, (seen[2] - seen[0]) / (right - left) / _OVERSAMPLING)
        height, width = math.ceil(window.height / shrink), math.ceil(window.width / shrink)
        bands = _read_rgba(dataset, window, (height, width))
        transform = dataset.window_transform(window) * Affine.scale(
            window.width / width, window.height / height
        )

        covered_map = project_box(_transform_box(dataset.transform, part), own_crs, crs)
        corners_px = view.screen_from_map(np.reshape(covered_map, (2, 2)))
        shown_px = _whole_pixels(_enclosing(corners_px), view.viewport_px)
        if shown_px is None:
            return None
        bounds_map = _enclosing(view.map_from_screen(np.reshape(shown_px, (2, 2)).astype(float)))
        warped = np.zeros((4, int(shown_px[3] - shown_px[1]), int(shown_px[2] - shown_px[0])), np.uint8)
        reproject(
            bands,
            warped,
            src_transform=transform,
            src_crs=own_crs.to_wkt(),
            dst_transform=from_bounds(*bounds_map, warped.shape[2], warped.shape[1]),
            dst_crs=crs.to_wkt(),
            src_alpha=4,
            dst_alpha=4,
            resampling=Resampling.cubic,
        )
    return Raster(np.ascontiguousarray(warped.transpose(1, 2, 0)), bounds_map) if warped[3].any() else None


def _in_same_turn(box_deg: Box, raster_deg: Box) -> Box:
    """A box with its longitudes counted as the raster's are, which may run past 180 degrees."""
    west, south, east, north = box_deg
    east += 360 * (east < west)
    turns = [turn for turn in (-360, 0, 360) if west + turn < raster_deg[2] and east + turn > raster_deg[0]]
    return west + min(turns, default=0), south, east + max(turns, default=0), north


@contextmanager
def _opened(path: Path, source_crs: str | None) -> Iterator[tuple[DatasetReader, CRS]]:
    path = local_path(path)
    try:
        with rasterio.Env(**OFFLINE_GDAL), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with DatasetReader(path, driver=_DRIVERS) as dataset:
                if dataset.transform.is_identity or dataset.transform.is_degenerate:
                    raise GazewayError(
                        f"{path} is not georeferenced. Put its world file (.tfw, .pgw or .jgw) beside it, "
                        "or georeference it in a GIS and save it as a GeoTIFF."
                    )
                yield dataset, parse_crs(source_crs) if source_crs else _own_crs(path, dataset)
    except RasterioError:
        raise GazewayError(
            f"{path} cannot be read as a raster map. Give a whole GeoTIFF, MBTiles or GeoPackage file, "
            "or a PNG or JPEG with its world file."
        ) from None


def _own_crs(path: Path, dataset: DatasetReader) -> CRS:
    if crs := stated_crs(dataset.crs and dataset.crs.to_wkt()):
        return crs
    for prj in (path.with_suffix(".prj"), path.with_suffix(".PRJ")):
        if prj.is_file() and (crs := stated_crs(prj.read_text("utf-8-sig", "replace"))):
            return crs
    raise GazewayError(
        f"{path} has no coordinate reference system (CRS), so it cannot be placed. Put its .prj file "
        'beside it, or name the right one, as in crs = "EPSG:2056" beside the path in an experiment file.'
    )


def _read_rgba(dataset: DatasetReader, window: Window, shape: tuple[int, int]) -> NDArray[np.uint8]:
    """(4, height, width)"""
    kinds = dataset.colorinterp
    rgba = np.empty((4, *shape), np.uint8)
    rgba[3] = dataset.dataset_mask(window=window, out_shape=shape)
    if kinds[0] == ColorInterp.palette:
        colors = np.zeros((np.iinfo(dataset.dtypes[0]).max + 1, 4), np.uint8)
        for index, color in dataset.colormap(1).items():
            colors[index] = color
        painted = colors[dataset.read(1, window=window, out_shape=shape)].transpose(2, 0, 1)
        rgba[:3], rgba[3] = painted[:3], np.minimum(rgba[3], painted[3])
        return rgba

    primaries = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
    if all(kind in kinds for kind in primaries):
        indexes = [kinds.index(kind) + 1 for kind in primaries]
    else:
        indexes = [1, 2, 3] if dataset.count >= 3 else [1]
    values = dataset.read(indexes, window=window, out_shape=shape, resampling=Resampling.average)
    if values.dtype != np.uint8:
        # Stretched over the whole picture, so that every view of it has the same tones.
        known = np.ma.masked_invalid(_survey(dataset, indexes)).compressed()
        low, high = np.percentile(known, (0.5, 99.5)) if len(known) else (0, 1)
        rgba[3][~np.isfinite(values).all(axis=0)] = 0
        values = np.nan_to_num(np.clip((values.astype(np.float32) - low) / (high - low or 1), 0, 1)) * 255
    rgba[:3] = values
    # An unlabelled fourth band is transparency if it is all or nothing; in an aerial photo it is infrared.
    unlabelled = dataset.count == 4 and kinds[3] == ColorInterp.undefined
    if unlabelled and np.isin(fourth := _survey(dataset, [4]).data, (0, 255)).mean() > 0.9 and fourth.any():
        rgba[3] = np.minimum(rgba[3], dataset.read(4, window=window, out_shape=shape))
    return rgba


def _survey(dataset: DatasetReader, indexes: list[int]) -> np.ma.MaskedArray:
    shape = min(dataset.height, _SURVEY_SIDE_PX), min(dataset.width, _SURVEY_SIDE_PX)
    sample: np.ma.MaskedArray = dataset.read(indexes, out_shape=shape, masked=True)
    return sample


def _enclosing(xy: Floats) -> Box:
    (xmin, ymin), (xmax, ymax) = xy.min(axis=0).tolist(), xy.max(axis=0).tolist()
    return xmin, ymin, xmax, ymax


def _transform_box(transform: Affine, box: Box) -> Box:
    return _enclosing(np.array([transform * (x, y) for x in box[::2] for y in box[1::2]]))


def _whole_pixels(box: Box, within: Box, margin_px: int = 0) -> Box | None:
    """`box` grown to whole pixels and cut to `within`; None if they do not meet."""
    if not np.isfinite(box).all():
        return None
    low = np.maximum(np.floor(np.round(box[:2], 6)) - margin_px, within[:2])
    high = np.minimum(np.ceil(np.round(box[2:], 6)) + margin_px, within[2:])
    return _enclosing(np.array([low, high])) if (low < high).all() else None
