"""The ExtendedData of a KML file's placemarks, which GDAL's plain KML driver passes over."""

from collections import defaultdict, deque
from typing import IO
from xml.etree.ElementTree import iterparse

import numpy as np
import shapely

from gazeway.core.arrays import Objects


def extended_data(file: IO[bytes], names: Objects, geometries: Objects) -> dict[str, Objects]:
    """Text columns for the features of one layer. Each finds its placemark by its name and first vertex."""
    placemarks: dict[tuple[str | float, ...], deque[dict[str, str]]] = defaultdict(deque)
    for _, element in iterparse(file):
        if element.tag.rpartition("}")[2] != "Placemark":
            continue
        data = {each.get("name", ""): each.text or "" for each in element.iterfind(".//{*}SimpleData")}
        data |= {
            each.get("name", ""): each.findtext("{*}value", "") for each in element.iterfind(".//{*}Data")
        }
        if data and (vertex := element.findtext(".//{*}coordinates", "").replace(",", " ").split()[:2]):
            placemarks[element.findtext("{*}name", "").strip(), *map(float, vertex)].append(data)
        element.clear()

    xy, owner = shapely.get_coordinates(geometries, return_index=True)
    columns: dict[str, Objects] = defaultdict(lambda: np.full(len(names), "", object))
    for row, first in zip(*np.unique(owner, return_index=True), strict=True):
        if found := placemarks.get((names[row], *xy[first].tolist())):
            for name, value in found.popleft().items():
                columns[name][row] = value.strip()
    return dict(columns)
