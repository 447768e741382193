"""The keys of a map in an experiment file."""

from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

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
    fault,
    one_or_more,
    short_for,
)
from gazeway.stimuli.maps import Style


class LayerConfig(Table):
    path: FilePath
    layer: Name | None = None
    crs: str | None = None
    style: Style | None = None
    id_field: Name | None = None
    name_field: Name | None = None
    class_field: Name | None = None
    attributes: Annotated[list[Name], one_or_more, Field(max_length=250)] | None = None
    visible: bool = True
    matched: bool | None = None
    color: Color | None = None
    width_px: Width | None = None


class RasterConfig(Table):
    path: FilePath
    crs: str | None = None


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


class MapConfig(StimulusConfig):
    layers: Annotated[
        list[Annotated[LayerConfig, short_for("path")]], one_or_more, Field(min_length=1, max_length=50)
    ]
    raster: Annotated[RasterConfig, short_for("path")] | None = None
    route: Annotated[RouteConfig, short_for("path")] | None = None
    crs: str | None = None
    bounds: Bounds | None = None
    center: Point | None = None
    scale: Annotated[Number, Field(ge=1, le=1e9)] | None = None
    credit: Annotated[str, Field(max_length=300)] | None = None
    scale_bar: bool = True
    pan_zoom: Annotated[PanZoomConfig | None, BeforeValidator(_switch)] = None

    @model_validator(mode="after")
    def _one_extent(self) -> Self:
        if self.bounds and (self.center or self.scale):
            raise fault('Give either "bounds", or "center" and "scale", but not both.')
        if self.center and not self.scale:
            raise fault('"center" needs a "scale". Add one, such as scale = 25000 for 1:25,000.')
        _enclosing(self.bounds)
        return self


Maps = Annotated[dict[Name, MapConfig], Field(max_length=500)]
# By the key that each stands under.
MAP_TABLES: dict[str, type[Table]] = {
    "maps": MapConfig,
    "layers": LayerConfig,
    "raster": RasterConfig,
    "route": RouteConfig,
    "pan_zoom": PanZoomConfig,
}
