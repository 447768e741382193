"""Sort features into classes by an attribute: breaks at round figures, their labels, and colours."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import number_text
from gazeway.stimuli.maps import Classification, Layer

ClassMethod = Literal["natural", "quantile", "equal", "categories"]

MAX_CLASSES = 12
# Those that Design offers. A file may name any of Matplotlib's.
SEQUENTIAL = (
    *("YlGnBu", "YlOrRd", "YlOrBr", "YlGn", "BuPu", "RdPu", "Blues", "Greens", "Oranges", "Purples", "Reds"),
    *("Greys", "viridis", "cividis", "magma", "plasma"),
)
DIVERGING = "RdBu", "RdYlBu", "RdYlGn", "BrBG", "PiYG", "PRGn", "PuOr", "Spectral", "coolwarm"
QUALITATIVE = "Set2", "Dark2", "Set1", "Set3", "Paired", "Pastel1", "Accent", "tab10"
# Natural breaks are exact up to this many features, and beyond it for as many quantiles.
_MOST_VALUES = 1000


def field_values(layer: Layer, field: str) -> Floats | Objects | None:
    """A column in any letter case, or else the layer's "class", "name" or "id". None if there is none."""
    columns: dict[str, Floats | Objects] = {"class": layer.classes, "name": layer.names, "id": layer.ids}
    columns |= {name.casefold(): values for name, values in layer.attributes.items()}
    return layer.attributes.get(field, columns.get(field.casefold()))


def as_texts(values: Floats | Objects) -> Objects:
    if values.dtype.kind != "f":
        return np.asarray(values, object)
    return np.array(["" if math.isnan(value) else number_text(value) for value in values.tolist()], object)


def as_numbers(values: Floats | Objects) -> Floats:
    """NaN for a text that is no number."""
    if values.dtype.kind == "f":
        return np.asarray(values, float)

    def number(text: str) -> float:
        try:
            return float(text) if math.isfinite(float(text)) else math.nan
        except ValueError:
            return math.nan

    numbers = {text: number(text) for text in set(values)}
    return np.array([numbers[text] for text in values], float)


def class_of(layer: Layer, classes: Classification) -> Ints:
    """For each feature, the index of its class."""
    values, rest = field_values(layer, classes.field), len(classes.labels) - 1
    if values is None:
        return np.full(len(layer), rest)
    if classes.categories:
        index = {category: number for number, category in enumerate(classes.categories)}
        return np.array([index.get(text, rest) for text in as_texts(values)], np.int64)
    numbers = as_numbers(values)
    return np.where(np.isnan(numbers), rest, np.searchsorted(classes.breaks, numbers, side="right"))


def class_breaks(values: Floats, count: int, method: ClassMethod) -> list[float]:
    """The numbers at which the second and later classes begin. Ties can leave fewer than `count` classes."""
    values = np.sort(values)
    if values[0] == values[-1]:
        return []
    if method == "equal":
        return _equal_breaks(float(values[0]), float(values[-1]), count)
    if len(distinct := np.unique(values)) <= count:
        return [_roundest(low, high, high) for low, high in pairwise(distinct.tolist())]
    if method == "quantile":
        cuts = values[np.arange(1, count) * len(values) // count]
    else:
        cuts = _natural_cuts(
            values[np.linspace(0, len(values) - 1, min(len(values), _MOST_VALUES), dtype=int)], count
        )
    # A class cannot begin at the least value, however many features have it.
    firsts = np.unique(np.searchsorted(values, np.maximum(cuts, distinct[1])))
    sizes = np.diff([0, *firsts, len(values)])
    # For the sake of a round figure, a tenth of a class may go to its neighbour.
    slack = np.minimum(sizes[:-1], sizes[1:]) // 10
    lows, highs = values[firsts - 1 - slack].tolist(), values[firsts + slack].tolist()
    return sorted(set(map(_roundest, lows, highs, ((values[firsts - 1] + values[firsts]) / 2).tolist())))


def _natural_cuts(values: Floats, count: int) -> Floats:
    """The first values of the classes with the least squared deviation within them (Fisher and Jenks)."""
    centred = values - values.mean()
    sums, squares = np.append(0, centred.cumsum()), np.append(0, (centred**2).cumsum())
    sizes = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    cost = squares - squares[:, None] - (sums - sums[:, None]) ** 2 / np.maximum(sizes, 1)
    cost[sizes <= 0] = np.inf
    best, starts = cost[0], []
    for _ in range(count - 1):
        starts.append((best[:, None] + cost).argmin(axis=0))
        best = (best[:, None] + cost).min(axis=0)
    cuts = [len(values)]
    for start in reversed(starts):
        cuts.append(start[cuts[-1]])
    return values[cuts[:0:-1]]


def _equal_breaks(low: float, high: float, count: int) -> list[float]:
    """Equal steps, as round as leaves the first and the last class about their share."""
    exact = (high - low) / count
    for unit in _units(exact):
        if step := round(exact / unit) * unit:
            first = round(((low + high) - step * (count - 2)) / 2 / unit) * unit
            outer = first - low, high - first - step * (count - 2)
            if all(0.55 * step <= width <= 1.1 * step for width in outer):
                return [_tidy(first + step * index) for index in range(count - 1)]
    return [_tidy(low + exact * index) for index in range(1, count)]


def _roundest(low: float, high: float, near: float) -> float:
    """The roundest number above `low` and up to `high`."""
    for unit in _units(max(abs(low), abs(high))):
        middle = round(near / unit)
        for multiple in sorted((middle - 1, middle, middle + 1), key=lambda each: abs(each * unit - near)):
            if low < _tidy(multiple * unit) <= high:
                return _tidy(multiple * unit)
    return high


def _units(size: float) -> list[float]:
    """Such as 1000, 500, 100, 50, 10 and on, from just above a size."""
    top = math.ceil(math.log10(size))
    return [share * 10.0**power for power in range(top, top - 12, -1) for share in (1, 0.5)]


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")


def range_labels(breaks: Sequence[float], *, whole: bool, decimal_mark: str = ".") -> list[str]:
    """Name each class so that a value on a break has one home. `whole` says that all values are integers."""
    whole = whole and all(float(each).is_integer() for each in breaks)
    decimals = max(len(np.format_float_positional(each, trim="-").partition(".")[2]) for each in breaks)
    # Years and the like stay as they are.
    grouping = "," * (max(map(abs, breaks)) >= 10_000)

    def written(number: float) -> str:
        text = f"{number:{grouping}.{decimals}f}".replace(",", "\N{NARROW NO-BREAK SPACE}")
        return text.replace(".", decimal_mark).replace("-", "\N{MINUS SIGN}")

    def between(low: float, high: float) -> str:
        if not whole:
            return f"{written(low)} – < {written(high)}"
        return written(low) if high - low == 1 else f"{written(low)} – {written(high - 1)}"

    middle = [between(low, high) for low, high in pairwise(breaks)]
    return [f"< {written(breaks[0])}", *middle, f"≥ {written(breaks[-1])}"]


def scheme_colors(scheme: str, count: int, *, strong: bool = False) -> list[str]:
    """Take `count` colours from one of Matplotlib's schemes. `strong` spares thin symbols the palest."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    names = {name.casefold(): name for name in colormaps}
    if scheme.casefold() not in names:
        known = (*SEQUENTIAL, *DIVERGING, *QUALITATIVE)
        raise GazewayError(f'There is no colour scheme "{scheme}". {suggest(scheme, known)}')
    colors = colormaps[names[scheme.casefold()]]
    if colors.N <= 20:
        if count > colors.N:
            raise GazewayError(
                f'The scheme "{scheme}" has {colors.N} colours, and there are {count} classes. '
                'Choose another, such as "Paired", or fewer classes.'
            )
        return [to_hex(colors(index)) for index in range(count)]
    first, middle, last = (np.dot(colors(at)[:3], (0.3, 0.59, 0.11)) for at in (0.0, 0.5, 1.0))
    ends = [0.08, 0.92]
    if strong and min(first, last) < middle < max(first, last):
        ends = [0.3, 1.0] if first > last else [0.0, 0.8]
    return [
        to_hex(colors(float(at))) for at in (np.linspace(ends[0], ends[1], count) if count > 1 else [0.6])
    ]
