"""Apply what a map's keys say about its layers' look: filters, classes of an attribute, and labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import shapely

from gazeway.core.arrays import Bools, Floats, Objects
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.wording import Wording
from gazeway.experiment.map_config import ClassesConfig, FilterConfig, SymbologyConfig
from gazeway.experiment.mistakes import at
from gazeway.stimuli import classes
from gazeway.stimuli.classes import MAX_CLASSES, as_numbers, as_texts, field_values
from gazeway.stimuli.label_placing import Wanted
from gazeway.stimuli.maps import Classification, Layer, Variable
from gazeway.stimuli.vectors import subset_layer

_USUAL_CLASSES = 5
# On a screen of 1080 lines: the thinnest and boldest line, and the smallest and largest mark.
_USUAL_PX = {"width": (1.5, 9.0), "size": (8.0, 30.0)}
_REST_COLOR = "#c4c4c4"
# Categories of lines and marks. Standard schemes of this many have a pale yellow, a grey or a route's red.
_STRONG = [
    "#1f78b4",
    "#e58606",
    "#1b9e77",
    "#c2418f",
    "#6a4c9c",
    "#8c6d31",
    "#7fb800",
    "#17becf",
    "#24306e",
    "#f29ec4",
    "#d9b500",
    "#0b5d3b",
]
# What a legend calls features with another value and with none. The translations are model-made.
_WORDS = {
    "en": ("Other", "No data"),
    "de": ("Sonstige", "Keine Daten"),
    "fr": ("Autres", "Pas de données"),
    "es": ("Otros", "Sin datos"),
    "zh": ("其他", "无数据"),
    "ja": ("その他", "データなし"),
}


def fields_named(look: SymbologyConfig) -> list[tuple[str, str]]:
    """Each attribute that a look goes by, with the key that names it."""
    named = [("filter", each.field) for each in look.filter]
    named += [(f"{variable}_by", by.field) for variable in get_args(Variable) if (by := look.by(variable))]
    if look.labels:
        named += [
            ("labels", field) for field in (look.labels.field, *(each.field for each in look.labels.filter))
        ]
    return named


def check_fields(look: SymbologyConfig, layers: Sequence[Layer]) -> None:
    """A look applies to those of its layers that have the attribute, and one of them must."""
    for key, field in fields_named(look):
        if all(_filled(layer, field) is None for layer in layers) and not (
            key == "labels" and field == "name"
        ):
            known = ["class", "name", *(name for layer in layers for name in layer.attributes)]
            with at(key):
                raise GazewayError(
                    f'No feature has a value for "{field}". {suggest(field, set(known) - {field})}'
                )
    for key, filters in (("filter", look.filter), ("labels", look.labels.filter if look.labels else [])):
        for each in filters:
            columns = [values for layer in layers if (values := _filled(layer, each.field)) is not None]
            present = {text for values in columns for text in as_texts(values)}
            # Other towns have other classes, so a list may name more than this one has.
            for listed in filter(None, (each.only, each.without)):
                if not {text.casefold() for text in present} & {text.casefold() for text in listed}:
                    with at(key):
                        raise GazewayError(
                            f'No feature has the {each.field} "{listed[0]}". '
                            f"{suggest(listed[0], present - {''})}"
                        )


def styled(layer: Layer, look: SymbologyConfig, scale: float, language: str) -> Layer:
    """The layer's features that pass the filter, classified as a whole, so that every view has one legend."""
    with at("filter"):
        layer = subset_layer(layer, _passing(layer, look.filter)) if look.filter else layer
    found = []
    for variable in get_args(Variable):
        if (by := look.by(variable)) and (values := _filled(layer, by.field)) is not None:
            with at(f"{variable}_by"):
                found.append(_classify(layer, values, by, variable, scale, language))
    return replace(
        layer,
        color=look.color,
        width_px=look.width_px,
        classifications=tuple(found),
        legend=look.legend,
        label_color=look.labels.color if look.labels else None,
        labels_in_view=look.labels is None,
    )


def wanted_labels(layer: Layer, look: SymbologyConfig) -> Wanted | None:
    """Places are named unless the look says not to, and other features only if it says so."""
    if look.labels is None:
        return Wanted(layer.names) if layer.style == "places" and layer.visible else None
    # A hidden layer can still give its names, as to a raster that has none.
    if not look.labels or (values := _filled(layer, look.labels.field)) is None:
        return None
    return Wanted(np.where(_passing(layer, look.labels.filter), as_texts(values), ""), look.labels.size_px)


def _filled(layer: Layer, field: str) -> Floats | Objects | None:
    if (values := field_values(layer, field)) is None:
        return None
    return values if (~np.isnan(values) if values.dtype.kind == "f" else values != "").any() else None


def _passing(layer: Layer, filters: Sequence[FilterConfig]) -> Bools:
    passes = np.ones(len(layer), bool)
    for each in filters:
        if (values := _filled(layer, each.field)) is None:
            continue
        texts = [text.casefold() for text in as_texts(values)]
        for listed, is_kept in ((each.only, True), (each.without, False)):
            if listed is not None:
                named = {text.casefold() for text in listed}
                passes &= [(text in named) == is_kept for text in texts]
        if each.min is not None:
            passes &= _numbers(values, each.field) >= each.min
        if each.max is not None:
            passes &= _numbers(values, each.field) <= each.max
    return passes


def _numbers(values: Floats | Objects, field: str) -> Floats:
    """Words among numbers, such as "unknown", count as missing. Many unreadable figures are refused."""
    numbers = as_numbers(values)
    odd = [text for text in as_texts(values)[np.isnan(numbers)] if text]
    figures = [text for text in odd if any(letter.isdigit() for letter in text)]
    if np.isnan(numbers).all() or len(figures) > 0.05 * np.isfinite(numbers).sum():
        raise GazewayError(
            f'"{field}" holds texts such as "{(figures or odd)[0][:40]}", and not numbers. Make it a column '
            "of numbers in a GIS, or go by its categories."
        )
    return numbers


def _classify(
    layer: Layer, values: Floats | Objects, by: ClassesConfig, variable: Variable, scale: float, language: str
) -> Classification:
    (other, no_data), decimal_mark = _WORDS.get(language, _WORDS["en"]), Wording(language).decimal_mark
    is_ranged = by.breaks or by.classes or (values.dtype.kind == "f" and not by.categories)
    method = by.method or ("natural" if is_ranged else "categories")
    breaks: Sequence[float] = ()
    categories: Sequence[str] = ()
    if method != "categories":
        numbers = _numbers(values, by.field)
        numbers = numbers[np.isfinite(numbers)]
        count = by.classes or (len(by.colors or by.labels or ()) or _USUAL_CLASSES)
        if by.breaks or len(np.unique(numbers)) > count:
            breaks = by.breaks or classes.class_breaks(numbers, count, method)
    if breaks:
        labels = classes.range_labels(breaks, whole=bool((numbers % 1 == 0).all()), decimal_mark=decimal_mark)
    else:
        labels = list(categories := _categories(values, by))
    for key, given in (("labels", by.labels), ("colors", by.colors)):
        if given and len(given) != len(labels):
            with at(key):
                raise GazewayError(
                    f"There are {len(labels)} classes, from {labels[0]} to {labels[-1]}. Give one for each."
                )
    rest = by.other or (other if categories and set(as_texts(values)) - {"", *categories} else no_data)
    made = Classification(
        variable,
        by.field,
        by.field if by.title is None else by.title,
        (*(by.labels or labels), rest),
        tuple(breaks),
        tuple(categories),
    )
    step = -1 if by.reverse else 1
    if variable == "color":
        of_areas = (shapely.get_dimensions(layer.geometries) == 2).mean() > 0.5
        qualitative = "Paired" if len(labels) > 7 else "Set2"
        scheme = by.scheme or (qualitative if method == "categories" else "YlGnBu")
        with at("scheme"):
            is_thin = not (by.scheme or of_areas) and method == "categories" and len(labels) <= MAX_CLASSES
            colors = by.colors or (
                _STRONG[: len(labels)]
                if is_thin
                else classes.scheme_colors(scheme, len(labels), strong=not of_areas)
            )
        return replace(made, colors=(*colors[::step], _REST_COLOR))
    least_px, most_px = np.multiply(by.range_px or _USUAL_PX[variable], scale)
    sizes_px = np.linspace(least_px, most_px, len(labels)).round(2).tolist()
    return replace(made, sizes_px=(*sizes_px[::step], round(0.55 * min(sizes_px), 2)))


def _categories(values: Floats | Objects, by: ClassesConfig) -> list[str]:
    """Those named, spelt as the layer has them. Or else the commonest, by number or alphabet."""
    counts = Counter(text for text in as_texts(values) if text)
    if by.categories:
        spelt = {text.casefold(): text for text in counts}
        if not spelt.keys() & {text.casefold() for text in by.categories}:
            raise GazewayError(
                f'No feature has the {by.field} "{by.categories[0]}". {suggest(by.categories[0], counts)}'
            )
        return [text if text in counts else spelt.get(text.casefold(), text) for text in by.categories]
    commonest = [text for text, _ in counts.most_common(MAX_CLASSES)]
    is_numbers = np.isfinite(as_numbers(np.array(commonest, object))).all()
    return sorted(commonest, key=float) if is_numbers else sorted(commonest, key=str.casefold)
