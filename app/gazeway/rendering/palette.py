"""The map's colours, by OpenStreetMap's class names. None is red: that is kept for the route."""

from collections.abc import Mapping
from dataclasses import dataclass

from gazeway.stimuli.widths import PATHS, line_width_px


@dataclass(frozen=True)
class RoadSymbol:
    rank: int  # higher is drawn later
    width_px: float  # of the fill, where a pixel is a metre
    fill: str
    casing: str | None  # a way without one is a dashed path
    main: bool = False  # stays bold on a map of a whole region


@dataclass(frozen=True)
class Palette:
    """In each table, "" stands for every class that it does not list."""

    land: str
    water: str
    shore: str
    building: str
    building_edge: str
    railway: str
    ink: str
    landuse: Mapping[str, str]
    roads: Mapping[str, RoadSymbol]


def by_class(colors: Mapping[str, str]) -> dict[str, str]:
    """Turns {colour: "class class ..."} into {class: colour}."""
    return {name: color for color, names in colors.items() for name in names.split()}


def road_symbols(
    *, motorway: tuple[str, str], primary: tuple[str, str], secondary: tuple[str, str], casing: str, path: str
) -> dict[str, RoadSymbol]:
    """The road hierarchy in the given colours. Each pair is a fill and its casing."""
    street = "#ffffff", casing
    # In the order of drawing: slip roads pass under the roads that they join.
    colors: dict[str, tuple[str, str | None]] = {
        "service": street,
        "pedestrian": ("#f4f3f6", casing),
        "living_street": street,
        "": street,
        "tertiary_link": street,
        "secondary_link": secondary,
        "primary_link": primary,
        "trunk_link": motorway,
        "motorway_link": motorway,
        "tertiary": street,
        "secondary": secondary,
        "primary": primary,
        "trunk": motorway,
        "motorway": motorway,
    }
    main = ("secondary", "primary", "trunk", "motorway")
    return {name: RoadSymbol(0, line_width_px("roads", name), path, None) for name in PATHS} | {
        name: RoadSymbol(rank, line_width_px("roads", name), *pair, main=name in main)
        for rank, (name, pair) in enumerate(colors.items(), 1)
    }


STREET_MAP = Palette(
    land="#efede6",
    water="#b4d5e6",
    shore="#8fbbd4",
    building="#d9d3ca",
    building_edge="#c9c3b9",
    railway="#a6a6ab",
    ink="#33363b",
    landuse={
        "": "#e9e8de",
        **by_class(
            {
                "#c6dcb8": "forest wood",
                "#d6e7c5": "park garden grass village_green recreation_ground meadow grassland golf_course",
                "#d0e0c2": "scrub heath wetland cemetery allotments orchard vineyard pitch playground",
                "#f0edd8": "farmland farmyard",
                "#f3ebcd": "sand beach",
                "#e9e5de": "residential",
                "#ede6e2": "commercial retail",
                "#e6e3e6": "industrial railway construction parking",
            }
        ),
    },
    roads=road_symbols(
        motorway=("#f8c880", "#b98538"),
        primary=("#fbe1a0", "#b99a52"),
        secondary=("#fdf3c4", "#aa9e69"),
        casing="#98938a",
        path="#b0a595",
    ),
)
