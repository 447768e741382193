"""The map's colours, by OpenStreetMap's class names. None is red: that is kept for the route."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gazeway.stimuli.maps import Layer, Theme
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
    """A map's colours. In each table, "" stands for every class that it does not list."""

    land: str
    water: str
    shore: str
    building: str
    building_edge: str
    railway: str
    ink: str
    landuse: Mapping[str, str]
    roads: Mapping[str, RoadSymbol]
    label_ink: str = "#22252a"
    water_ink: str = "#2b6088"
    # Of lines and marks whose size shows an attribute, and between areas whose colour does.
    accent: str = "#75609c"
    border: str = "#6d7076"
    # Behind the legend and the title, and around them.
    paper: str = "#ffffff"
    rule: str = "#b9b6ae"

    def usual_color(self, layer: Layer, dimension: int) -> str:
        """The colour of a layer's marks (0), lines (1) or areas (2), where it states none."""
        if layer.classifications and dimension < 2:
            # Circles must stand out from every colour of the areas under them.
            return (
                "#ffffff"
                if dimension == 0 and any(each.colors for each in layer.classifications)
                else self.accent
            )
        by_style = {
            "roads": (self.roads[""].casing or self.ink, self.roads[""].fill, self.roads[""].fill),
            "railways": (self.railway, self.railway, self.building),
            "water": (self.shore, self.shore, self.water),
            "buildings": (self.building_edge, self.building_edge, self.building),
        }
        kind = max(set(kinds := list(layer.classes)), key=kinds.count) if layer.style == "landuse" else ""
        area = self.landuse.get(kind.casefold(), self.landuse[""])
        return by_style.get(layer.style, (self.ink, self.ink, area))[dimension]


def by_class(colors: Mapping[str, str]) -> dict[str, str]:
    """Turns {colour: "class class ..."} into {class: colour}."""
    return {name: color for color, names in colors.items() for name in names.split()}


def road_symbols(
    *,
    motorway: tuple[str, str],
    primary: tuple[str, str],
    secondary: tuple[str, str],
    casing: str,
    path: str,
    fill: str = "#ffffff",
    square: str = "#f4f3f6",
) -> dict[str, RoadSymbol]:
    """The road hierarchy in the given colours. Each pair is a fill and its casing."""
    street = fill, casing
    # In the order of drawing: slip roads pass under the roads that they join.
    colors: dict[str, tuple[str, str | None]] = {
        "service": street,
        "pedestrian": (square, casing),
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

_GREENS = (
    "forest wood park garden grass village_green recreation_ground meadow grassland golf_course scrub heath "
    "wetland cemetery allotments orchard vineyard pitch playground"
)
# A quiet ground for a thematic map.
_GREY = replace(
    STREET_MAP,
    land="#f3f3f2",
    water="#d3d9dd",
    shore="#bcc4ca",
    building="#e0e0df",
    building_edge="#d5d5d4",
    railway="#b4b4b6",
    water_ink="#56646f",
    rule="#b8b8b8",
    landuse={"": "#efefee", **by_class({"#e4e7e3": _GREENS})},
    roads=road_symbols(
        motorway=("#ffffff", "#8e8e8e"),
        primary=("#ffffff", "#999999"),
        secondary=("#ffffff", "#a3a3a3"),
        casing="#b3b3b3",
        path="#bcbcbc",
        square="#fafafa",
    ),
)
_NIGHT = Palette(
    land="#1f232a",
    water="#16324a",
    shore="#28506f",
    building="#2f353e",
    building_edge="#383f49",
    railway="#565c66",
    ink="#e6e8eb",
    landuse={"": "#23272e", **by_class({"#22352c": _GREENS})},
    roads=road_symbols(
        motorway=("#a88446", "#6f5830"),
        primary=("#8d7a4e", "#5d5137"),
        secondary=("#727060", "#4d4d45"),
        casing="#4c535e",
        path="#5b626c",
        fill="#59616d",
        square="#474e59",
    ),
    label_ink="#f1f2f4",
    water_ink="#9cc7e8",
    accent="#b9a7e6",
    border="#14171b",
    paper="#1b1e24",
    rule="#59616d",
)
THEMES: dict[Theme, Palette] = {"color": STREET_MAP, "grey": _GREY, "night": _NIGHT}
