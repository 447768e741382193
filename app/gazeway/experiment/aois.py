"""Convert between the key `aois` of an experiment file and a stimulus's drawn AOIs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.fields import AOIConfig
from gazeway.experiment.mistakes import at
from gazeway.stimuli.aoi_tables import read_aois
from gazeway.stimuli.aois import DrawnAOI, Frame, areas_px
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.files import local_path
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus


def pixel_frame(stimulus: Stimulus) -> Frame:
    """Whose pixels are meant where a user does not say."""
    return "picture" if stimulus.own_frame == "picture" else "screen"


def with_aois(stimulus: Stimulus, given: str | Sequence[AOIConfig], folder: Path, screen: Screen) -> Stimulus:
    """Give a stimulus its AOIs, and refuse any that nobody could look at."""
    aois = build_aois(stimulus, given, folder)
    for index, aoi in enumerate(aois):
        with at("aois") if isinstance(given, str) else at("aois", index):
            _check_in_sight(aoi, stimulus, screen)
            _check_on_no_one_product(aoi, stimulus, screen)
    return replace(stimulus, drawn=aois)


def build_aois(stimulus: Stimulus, given: str | Sequence[AOIConfig], folder: Path) -> tuple[DrawnAOI, ...]:
    """Read the table that `given` names, or convert its entries."""
    if isinstance(given, str):
        with at("aois"):
            return read_aois(local_path(folder / given), pixel_frame(stimulus), stimulus.name)
    aois = []
    for index, config in enumerate(given):
        with at("aois", index):
            aois.append(_build(config, stimulus))
    return tuple(aois)


def aoi_entries(aois: Sequence[DrawnAOI], stimulus: Stimulus) -> list[dict[str, Any]]:
    """Write AOIs as the entries that `build_aois` takes, with defaults left out."""
    entries = []
    for aoi in aois:
        points = [[_short(x), _short(y)] for x, y in aoi.points]
        entry: dict[str, Any] = {"name": aoi.name, "shape": aoi.shape if aoi.shape == "ellipse" else None}
        entry |= {"points": points} if aoi.shape == "polygon" else {"box": points[0] + points[1]}
        if aoi.frame == "ground" and isinstance(stimulus, MapStimulus):
            from gazeway.stimuli.projections import crs_code  # loads PROJ

            entry["crs"] = crs_code(stimulus.crs_wkt)
        elif aoi.frame != pixel_frame(stimulus):
            entry["frame"] = aoi.frame
        entry |= {"group": aoi.group, "screen_px": list(aoi.screen_px or ())}
        entry["attributes"] = {name: _short(value) for name, value in aoi.attributes.items()}
        entries.append({key: value for key, value in entry.items() if value})
    return entries


def reprojected(aoi: DrawnAOI, source: str, target: str) -> DrawnAOI:
    """Move an AOI on the ground to another CRS. A box becomes a polygon, as the two grids may lie askew."""
    from gazeway.stimuli.projections import crs_code, parse_crs, project_points  # loads PROJ

    if source == crs_code(target) or parse_crs(source) == parse_crs(target):
        return aoi
    xy_map = project_points(aoi.outline, parse_crs(source), parse_crs(target))
    if not np.isfinite(xy_map).all():
        raise GazewayError(
            f'The AOI "{aoi.name}" is no place on Earth. Give east before north, in its "crs".'
        )
    return replace(aoi, shape="polygon", points=tuple((x, y) for x, y in xy_map.tolist()))


def _short(value: float | str) -> float | str:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _build(config: AOIConfig, stimulus: Stimulus) -> DrawnAOI:
    box = config.box
    aoi = DrawnAOI(
        config.name.strip(),
        config.shape or ("rectangle" if box else "polygon"),
        (box[:2], box[2:]) if box else tuple(config.points or ()),
        config.group.strip(),
        "ground" if config.crs else config.frame or pixel_frame(stimulus),
        config.attributes,
        config.screen_px,
    )
    if config.crs and isinstance(stimulus, MapStimulus):
        return reprojected(aoi, config.crs, stimulus.crs_wkt)
    return aoi


def _check_on_no_one_product(aoi: DrawnAOI, stimulus: Stimulus, screen: Screen) -> None:
    """A shape around whole places, such as a row, measures those. One within a card means its product."""
    if isinstance(stimulus, CatalogStimulus) and stimulus.design_sha256:
        (area_px,), cards_px = areas_px([aoi], stimulus, screen), shapely.box(*stimulus.item_boxes_px.T)
        shared = shapely.area(shapely.intersection(area_px, cards_px))
        item = shared.argmax()
        if 0.7 * area_px.area < shared[item] < 0.8 * cards_px[item].area:
            raise GazewayError(
                f'The AOI "{aoi.name}" lies on "{stimulus.items[item].name}", which this shuffled page puts '
                "elsewhere for each participant, and a shape stays where it is. Delete it: each product's "
                "picture and each column that it shows are AOIs already. Or do not shuffle."
            )


def _check_in_sight(aoi: DrawnAOI, stimulus: Stimulus, screen: Screen) -> None:
    (area_px,) = areas_px([aoi], stimulus, screen)
    if aoi.frame == "ground":
        # Another extent may rightly leave it out of view.
        return
    where, size_px = "screen", aoi.screen_px or screen.size_px
    shown_px = np.array([(0, 0), screen.size_px], float)
    if aoi.frame == "picture" and isinstance(stimulus, PictureStimulus) and stimulus.size_px:
        where, shown_px = "picture", stimulus.screen_from_own(np.array([(0, 0), stimulus.size_px]))
        size_px = round(stimulus.size_px[0]), round(stimulus.size_px[1])
    if not shapely.box(*shown_px.ravel()).intersection(area_px).area:
        raise GazewayError(
            f'The AOI "{aoi.name}" lies off the {where}, which has {size_px[0]} × {size_px[1]} px. '
            f"Give its place in the {where}'s pixels, from the top left."
        )
