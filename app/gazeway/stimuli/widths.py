"""How wide a map's lines are drawn where a pixel is a metre. The painter and the matcher both ask here."""

from gazeway.stimuli.maps import Style

PATHS = ("footway", "path", "cycleway", "bridleway", "steps", "track", "corridor", "platform", "trail")
TRAMWAYS = ("tram", "light_rail", "subway")

# By OpenStreetMap's class names. "" stands for every class that is not listed.
_WIDTHS_PX: dict[Style, dict[str, float]] = {
    "roads": {
        **dict.fromkeys(PATHS, 1.1),
        "service": 3.2,
        "pedestrian": 5,
        "living_street": 6,
        "": 7.5,
        "tertiary_link": 6,
        "secondary_link": 6,
        "primary_link": 6.5,
        "trunk_link": 6.5,
        "motorway_link": 7,
        "tertiary": 9.5,
        "secondary": 10.5,
        "primary": 11.5,
        "trunk": 11,
        "motorway": 10,  # one carriageway: a motorway is mapped as two
    },
    "railways": {"": 2.2, **dict.fromkeys(TRAMWAYS, 0.8)},
    "water": {"": 3, "river": 8, "canal": 6, "ditch": 1.5, "drain": 1.5},
    "plain": {"": 2},
}


def line_width_px(style: Style, class_name: str = "") -> float:
    """The width of a line of this class in a layer of this style."""
    widths_px = _WIDTHS_PX.get(style, {"": 1})
    return widths_px.get(class_name.casefold(), widths_px[""])


def scaled_width_px(
    at_one_metre_px: float, metres_per_px: float, scale: float, *, main: bool = False
) -> float:
    """A width at another scale. Symbols shrink more slowly than the ground does, as on printed maps."""
    exponent = -0.45 if main and metres_per_px * scale > 1 else -0.6
    return at_one_metre_px * min(max(float((metres_per_px * scale) ** exponent), 0.06), 2.2) * scale
