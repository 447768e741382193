"""Maps that are `like` another: from what one states to all that holds for it, and back."""

from contextlib import suppress
from typing import Any

from gazeway.core.errors import GazewayError, suggest

Values = dict[str, Any]

EXTENT = "bounds", "center", "scale"
# For these, false takes away what the other map has.
_REMOVABLE = *EXTENT, "raster", "print_layout", "route", "aois", "crs", "credit"


def in_effect(maps: Values, name: str) -> Any:
    """A map's keys, with those that it takes from others and without `like`."""
    chain = [name]
    while isinstance(keys := maps[chain[-1]], dict) and "like" in keys:
        other = str(keys["like"])
        if other not in maps:
            raise GazewayError(
                f'There is no map "{other}" for "{chain[-1]}" to be like. '
                f"{suggest(other, maps.keys() - chain)}"
            )
        if other in chain:
            raise GazewayError(
                f'By "like", the map "{other}" goes back to itself. Give one of these maps its own layers.'
            )
        chain.append(other)
    merged = maps[chain.pop()]
    for own in (maps[each] for each in reversed(chain)):
        merged = _over(merged if isinstance(merged, dict) else {}, own)
    return merged


def _over(base: Values, own: Values) -> Values:
    merged = base | own
    del merged["like"]
    # Bounds, and a centre with a scale, are two ways to say one thing.
    for stated, replaced in ((EXTENT[:1], EXTENT[1:]), (EXTENT[1:], EXTENT[:1])):
        if any(own.get(key) for key in stated):
            merged = {key: value for key, value in merged.items() if key in own or key not in replaced}
    if "layers" in own and "restyle" not in own:
        merged.pop("restyle", None)
    elif "restyle" in base and "restyle" in own and "layers" not in own:
        merged["restyle"] = [*listed(base["restyle"]), *listed(own["restyle"])]
    return {key: value for key, value in merged.items() if not (value is False and key in _REMOVABLE)}


def stated_over(base: Values, wanted: Values, like: str) -> Values:
    """The fewest keys that make `wanted` of a map that is like one with the keys `base`."""
    own = {"like": like} | {key: value for key, value in wanted.items() if base.get(key) != value}
    inherited = listed(base.get("restyle", []))
    changes = listed(wanted.get("restyle", []))
    if "layers" in own or changes[: len(inherited)] != inherited:
        own |= {"layers": wanted.get("layers", [])} | ({"restyle": changes} if changes else {})
    elif "restyle" in own:
        own["restyle"] = changes[len(inherited) :]
    usual = {"title": "", "theme": "color", "legend": True, "scale_bar": True, "layers": []}
    # A scale that is stated keeps the other's centre, and bounds replace both, so all three go together.
    if any(base.get(key) != wanted.get(key) for key in EXTENT):
        own |= {key: wanted[key] for key in EXTENT if key in wanted}
    return own | {key: usual.get(key, False) for key in _over(base, own).keys() - wanted.keys()}


def follow_rename(maps: Values, old: str, new: str) -> None:
    for keys in maps.values():
        if isinstance(keys, dict) and str(keys.get("like")) == old:
            keys["like"] = new


def release(maps: Values, name: str) -> None:
    """Before a map is removed, give its keys to those that are like it."""
    for other, keys in maps.items():
        if isinstance(keys, dict) and str(keys.get("like")) == name:
            with suppress(GazewayError):
                maps[other] = in_effect(maps, other)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
