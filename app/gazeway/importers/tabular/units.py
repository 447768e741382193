"""The units of a table's times and positions, from its headers or else from the size of its numbers."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.tables import header_key
from gazeway.core.timing import SECONDS_PER, TimeUnit
from gazeway.importers.recording import PositionUnit, usual_step_s

Unit = TypeVar("Unit")

TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("us", "μs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nanoseconds"), "ns"),
}
POSITION_UNITS: dict[str, PositionUnit] = {
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalized", "normalised", "fraction"), "fraction"),
    **dict.fromkeys(("percent", "pct", "perc", "percentage"), "percent"),
    **dict.fromkeys(("deg", "degrees", "dva"), "deg"),
    "mm": "mm",
    "cm": "cm",
}
# Degrees, centimetres and fractions stay below this, and pixels do not.
_SMALL = 50
# Less than a thousand times apart, so that at most one unit of time gives a rate between them.
_RATES_HZ = 28, 2500


def unit_in(header: str, units: Mapping[str, Unit]) -> Unit | None:
    """The unit that is a header's last word or, with two letters or more, its ending."""
    words = re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", header)
    last = header_key(words[-1]) if words else ""
    endings = (unit for spelling, unit in units.items() if len(spelling) > 1 and last.endswith(spelling))
    return units.get(last) or next(endings, None)


def is_percent(header: str) -> bool:
    return bool(re.search("%|percent|pct", header, re.IGNORECASE))


def sample_time_unit(
    header: str, times: Floats, usual: Sequence[TimeUnit], remarks: list[str]
) -> TimeUnit | None:
    """The header's, or else the one that gives an eye tracker's rate. None if the user must say."""
    step = usual_step_s(times)
    if named := unit_in(header, TIME_UNITS):
        rate_hz = 1 / (step * SECONDS_PER[named])
        return named if 1 <= rate_hz <= 4 * _RATES_HZ[1] or len(times) < 2 else None
    if usual:
        return min(usual, key=lambda unit: abs(np.log(step * SECONDS_PER[unit] * 250)))
    if not np.ptp(times) or (step == 1 and times.min() in (0, 1)):
        return None  # It may just count the rows.
    for unit, seconds in SECONDS_PER.items():
        if _RATES_HZ[0] <= (rate_hz := 1 / (step * seconds)) <= _RATES_HZ[1]:
            remarks.append(
                f'"{header}" was read as {unit}, which alone gives an eye tracker\'s rate: {rate_hz:.0f} Hz. '
                "--time-unit overrules that."
            )
            return unit
    return None


def unit_between(
    value: float, shortest_s: float, longest_s: float, *likely: TimeUnit | None
) -> TimeUnit | None:
    """The first unit in which `value` lies between two lengths of time, trying the `likely` ones first."""
    units = (*filter(None, likely), *SECONDS_PER)
    return next((unit for unit in units if shortest_s <= value * SECONDS_PER[unit] <= longest_s), None)


def position_unit(header: str, xy: Floats, given: PositionUnit | None) -> tuple[PositionUnit, list[str]]:
    """The unit, and what the user must say. Bare numbers are pixels from the top left if they look so."""
    seen = xy[np.isfinite(xy[:, 0])]
    unit = given or ("percent" if is_percent(header) else unit_in(header, POSITION_UNITS))
    if unit is None and len(seen) and np.percentile(np.abs(seen), 90) < _SMALL:
        return "px", ["position_unit", "origin"]
    mostly_on_screen = not len(seen) or (seen < -_SMALL).mean(axis=0).max() < 0.25
    return unit or "px", [] if unit in (None, "px") and mostly_on_screen else ["origin"]
