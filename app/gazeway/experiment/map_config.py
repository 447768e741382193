"""The keys of a map in an experiment file."""

# ruff: noqa: RUF012  (pydantic copies a default)

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from gazeway.core.errors import GazewayError
from gazeway.core.text import number_text
from gazeway.experiment.fields import (
    Bounds,
    Color,
    FilePath,
    Name,
    Number,
    Point,
    StimulusConfig,
    Table,
    Width,
    as_list,
    fault,
    numbers,
    one_or_more,
    short_for,
)
from gazeway.experiment.restyling import in_effect
from gazeway.stimuli.classes import MAX_CLASSES, ClassMethod
from gazeway.stimuli.maps import Corner, Style, Theme, Variable

MAX_MAPS = 500


def _in_any_spelling(word: object) -> object:
    return (
        word.strip().lower().replace(" ", "-").replace("gray", "grey").replace("colour", "color")
        if isinstance(word, str)
        else word
    )


def _as_text(value: object) -> object:
    return number_text(value) if type(value) is float else str(value) if type(value) is int else value


_any_spelling = BeforeValidator(_in_any_spelling)
# So that a map which is like another can take away what that one has.
_false_is_none = BeforeValidator(lambda value: None if value is False else value)
Caption = Annotated[str, Field(max_length=200), AfterValidator(str.strip)]
AttributeValues = Annotated[
    list[Annotated[str, BeforeValidator(_as_text)]],
    as_list,
    Field(min_length=1, max_length=1000),
]
PageBox = Annotated[tuple[Number, Number, Number, Number], numbers("left", "top", "right", "bottom")]


class FilterConfig(Table):
    field: Name
    only: AttributeValues | None = None
    without: AttributeValues | None = None
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.only, self.without, self.min, self.max) == (None,) * 4:
            raise fault('Say which features to keep, by "only", "without", "min" or "max".')
        return self


Filters = Annotated[
    list[FilterConfig], BeforeValidator(lambda value: value or []), one_or_more, Field(max_length=20)
]


class ClassesConfig(Table):
    field: Name
    method: Annotated[ClassMethod, _any_spelling] | None = None
    classes: Annotated[int, Field(strict=True, ge=2, le=MAX_CLASSES)] | None = None
    breaks: Annotated[list[Number], Field(min_length=1, max_length=MAX_CLASSES - 1)] | None = None
    categories: Annotated[AttributeValues, Field(max_length=2 * MAX_CLASSES)] | None = None
    scheme: Name | None = None
    colors: list[Color] | None = None
    reverse: bool = False
    range_px: Annotated[tuple[Width, Width], numbers("least", "most")] | None = None
    title: Caption | None = None
    labels: list[Caption] | None = None
    other: Caption | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.breaks and any(low >= high for low, high in pairwise(self.breaks)):
            raise fault('Give the "breaks" from the lowest up, each once.')
        if self.breaks and (self.method or self.classes or self.categories):
            raise fault(
                '"breaks" settle the classes. Remove "method", "classes" and "categories", or the breaks.'
            )
        if (self.categories or self.method == "categories") and (
            self.classes or self.method not in (None, "categories")
        ):
            raise fault(
                'Categories are not sorted into ranges. Remove "classes" and "method", or the "categories".'
            )
        if self.categories and len(set(self.categories)) < len(self.categories):
            raise fault("A category is listed twice. Name each one once.")
        if self.labels and len(set(self.labels)) < len(self.labels):
            raise fault(
                "Two classes have one label, so the legend could not tell them apart. Give each its own."
            )
        return self


Classes = Annotated[Annotated[ClassesConfig, short_for("field")] | None, _false_is_none]


class LabelsConfig(Table):
    field: Name = "name"
    filter: Filters = []
    size_px: Annotated[Number, Field(ge=6, le=100)] | None = None
    color: Color | None = None


def _labels(value: Any, as_table: ValidatorFunctionWrapHandler) -> Any:
    """True, false, a field or a table. A union would add its members to the place of a mistake."""
    if value is False:
        return False
    return as_table({} if value is True else {"field": value} if isinstance(value, str) else value)


class SymbologyConfig(Table):
    """How a layer is drawn, which `restyle` can change."""

    visible: bool | None = None
    color: Annotated[Color | None, _false_is_none] = None
    width_px: Annotated[Width | None, _false_is_none] = None
    filter: Filters = []
    color_by: Classes = None
    width_by: Classes = None
    size_by: Classes = None
    legend: Caption = ""
    if TYPE_CHECKING:
        labels: LabelsConfig | Literal[False] | None = None
    else:
        labels: Annotated[LabelsConfig | None, WrapValidator(_labels)] = None

    def by(self, variable: Variable) -> ClassesConfig | None:
        return {"color": self.color_by, "width": self.width_by, "size": self.size_by}[variable]

    @model_validator(mode="after")
    def _keys_suit(self) -> Self:
        if self.color_by and self.color_by.range_px:
            raise fault('"range_px" belongs to "width_by" or "size_by". Move it there.')
        if any(by and (by.scheme or by.colors) for by in (self.width_by, self.size_by)):
            raise fault('"scheme" and "colors" belong to "color_by". Move them there.')
        return self


class RestyleConfig(SymbologyConfig):
    layer: Name


class LayerConfig(SymbologyConfig):
    path: FilePath
    layer: Name | None = None
    crs: str | None = None
    style: Style | None = None
    id_field: Name | None = None
    name_field: Name | None = None
    class_field: Name | None = None
    attributes: Annotated[list[Name], one_or_more, Field(max_length=250)] | None = None
    matched: bool | None = None


class RasterConfig(Table):
    path: FilePath
    crs: str | None = None
    whole: bool = False


class PrintLayoutConfig(Table):
    path: FilePath
    page: Annotated[int, Field(strict=True, ge=1, le=10_000)] = 1
    fit: Annotated[Literal["whole", "pixels"], _any_spelling] = "whole"
    crs: str | None = None
    map_box: PageBox | None = None
    legend_box: PageBox | None = None
    title_box: PageBox | None = None


class RouteConfig(Table):
    path: FilePath | None = None
    layer: Name | None = None
    also_right_layer: Name | None = None
    crs: str | None = None
    features: Annotated[list[Name], Field(min_length=1, max_length=2000)] | None = None
    waypoints: Annotated[list[Point], Field(min_length=2, max_length=200)] | None = None
    reverse: bool = False
    clip: bool = False
    color: Color = "#e60000"
    width_px: Width = 2.0
    visible: bool = True
    start_dot: bool = True

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.features, self.waypoints)) != 1:
            raise fault('Give the route in exactly one way: by "path", "features" or "waypoints".')
        for key in ("layer", "also_right_layer", "crs"):
            if getattr(self, key) and not self.path:
                raise fault(f'"{key}" describes the file of a route. Give its "path", or remove "{key}".')
        return self


def _enclosing(bounds: Bounds | None) -> None:
    if bounds and not (bounds[0] < bounds[2] and bounds[1] < bounds[3]):
        raise fault(
            '"bounds" enclose nothing. Give them as [xmin, ymin, xmax, ymax]. Past 180°, count on: 181.'
        )


class PanZoomConfig(Table):
    bounds: Bounds | None = None
    zoom_in: Annotated[Number, Field(ge=1, le=64)] = 4.0
    zoom_out: Annotated[Number, Field(ge=1, le=64)] = 2.0

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        _enclosing(self.bounds)
        return self


def _switch(value: object) -> object:
    if isinstance(value, bool):
        return {} if value else None
    if not isinstance(value, dict | Table | None):
        raise fault("Write true, false, or limits such as { zoom_in = 2 }, without quotes.")
    return value


def _corner(value: object) -> object:
    return "bottom-right" if value is True else None if value is False else _in_any_spelling(value)


class MapConfig(StimulusConfig):
    # Never set here: `Maps` puts the other map's keys in its place.
    like: Name | None = None
    layers: Annotated[list[Annotated[LayerConfig, short_for("path")]], one_or_more, Field(max_length=50)] = []
    restyle: Annotated[list[RestyleConfig], one_or_more, Field(max_length=200)] = []
    raster: Annotated[RasterConfig, short_for("path")] | None = None
    print_layout: Annotated[PrintLayoutConfig, short_for("path")] | None = None
    route: Annotated[RouteConfig, short_for("path")] | None = None
    crs: str | None = None
    bounds: Bounds | None = None
    center: Point | None = None
    scale: Annotated[Number, Field(ge=1, le=1e9)] | None = None
    theme: Annotated[Theme, _any_spelling] = "color"
    title: Caption = ""
    legend: Annotated[Corner | None, BeforeValidator(_corner)] = "bottom-right"
    north_arrow: bool = False
    credit: Annotated[str, Field(max_length=300)] | None = None
    scale_bar: bool | None = None
    pan_zoom: Annotated[PanZoomConfig | None, BeforeValidator(_switch)] = None

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if not (self.layers or self.raster or self.print_layout):
            raise fault('This map shows nothing. Give it "layers", a "raster" or a "print_layout".')
        if self.route and not self.layers:
            raise fault('Gaze on the route would be matched to nothing. Add the roads under "layers".')
        placed = (
            self.raster
            or self.bounds
            or self.center
            or self.scale
            or (self.pan_zoom and self.pan_zoom.bounds)
        )
        if self.print_layout and placed:
            raise fault(
                'A print layout is shown as it was made. Remove "raster", "bounds", "center" and "scale".'
            )
        return self

    @model_validator(mode="after")
    def _one_extent(self) -> Self:
        if self.bounds and (self.center or self.scale):
            raise fault('Give either "bounds", or "center" and "scale", but not both.')
        if self.center and not self.scale:
            raise fault('"center" needs a "scale". Add one, such as scale = 25000 for 1:25,000.')
        _enclosing(self.bounds)
        return self


def _with_likes(maps: object) -> object:
    if not isinstance(maps, dict) or len(maps) > MAX_MAPS:
        return maps
    try:
        return {name: in_effect(maps, name) for name in maps}
    except GazewayError as error:
        raise fault(str(error)) from None


Maps = Annotated[dict[Name, MapConfig], Field(max_length=MAX_MAPS), BeforeValidator(_with_likes)]
# By the key that each stands under.
MAP_TABLES: dict[str, type[Table]] = {
    "maps": MapConfig,
    "layers": LayerConfig,
    "restyle": RestyleConfig,
    "filter": FilterConfig,
    "labels": LabelsConfig,
    **dict.fromkeys(("color_by", "width_by", "size_by"), ClassesConfig),
    "raster": RasterConfig,
    "print_layout": PrintLayoutConfig,
    "route": RouteConfig,
    "pan_zoom": PanZoomConfig,
}
