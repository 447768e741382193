"""The keys of an experiment file. docs/experiments.md says what each means."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from gazeway.core.errors import suggest
from gazeway.core.plan import Task
from gazeway.stimuli.aois import MAX_AOIS, MAX_POINTS, Shape
from gazeway.stimuli.maps import Style

MAX_TRIALS = 2000
STIMULUS_KINDS = "maps", "catalogs", "pictures"

Order = Literal["fixed", "shuffled", "latin-square"]

# In "maps\roads.shp", TOML takes the \r for a carriage return.
_SLASHES = str.maketrans(
    {"\\": "/", "\b": "/b", "\x1b": "/e", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"}
)


def with_slashes(path: str) -> str:
    return path.translate(_SLASHES)


def _fault(message: str) -> PydanticCustomError:
    return PydanticCustomError("gazeway", "{message}", {"message": message})


def _color(text: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", text):
        raise _fault(f'"{text}" is not a colour. Write it as "#rrggbb", such as "#e60000" for red.')
    return text.lower()


def _unquoted(value: object) -> object:
    """A number in quotes, unless its point might group thousands."""
    is_plain = isinstance(value, str) and re.fullmatch(r"\s*-?\d+(\.(\d\d?|\d{4,}))?\s*", value)
    return float(str(value)) if is_plain else value


def _attribute(value: object) -> float | str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _fault("An attribute is a number, or text in quotes.")
    return value if isinstance(value, str) else float(value)


def _numbers(*names: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list | tuple) or len(value) != len(names):
            raise _fault(f"Give {len(names)} numbers, as [{', '.join(names)}], with points for decimals.")
        return value

    return BeforeValidator(check)


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


_one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)

Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], _one_or_more, Field(max_length=100)]
Text = Annotated[str, Field(max_length=5000), AfterValidator(str.strip)]
FilePath = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(with_slashes)]
Color = Annotated[str, AfterValidator(_color)]
Number = Annotated[float, Field(strict=True), BeforeValidator(_unquoted)]
Width = Annotated[Number, Field(gt=0, le=100)]
Point = Annotated[tuple[Number, Number], _numbers("x", "y")]
Bounds = Annotated[tuple[Number, Number, Number, Number], _numbers("xmin", "ymin", "xmax", "ymax")]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator(
        "order", "task", "until", "fixations", "style", "shape", "frame", mode="before", check_fields=False
    )
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word


class AOIConfig(Table):
    name: Name
    box: (
        Annotated[tuple[Number, Number, Number, Number], _numbers("left", "top", "right", "bottom")] | None
    ) = None
    points: Annotated[list[Point], Field(min_length=3, max_length=MAX_POINTS)] | None = None
    shape: Shape | None = None
    group: Annotated[str, Field(max_length=200)] = ""
    frame: Literal["screen", "picture"] | None = None
    crs: str | None = None
    screen_px: Annotated[tuple[PositiveInt, PositiveInt], _numbers("width", "height")] | None = None
    attributes: Annotated[dict[str, Annotated[Any, AfterValidator(_attribute)]], Field(max_length=200)] = {}

    @model_validator(mode="after")
    def _one_outline(self) -> Self:
        if (self.box is None) == (self.points is None):
            raise _fault('Give an AOI either a "box", or the "points" of a polygon.')
        if self.shape and (self.shape == "polygon") != bool(self.points):
            raise _fault('A polygon takes "points", and a rectangle or an ellipse takes a "box".')
        if self.crs and self.frame:
            raise _fault('"crs" fixes an AOI to the ground. Remove either it or "frame".')
        return self


def _file_or_list(value: Any, as_list: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, str) and value:
        return with_slashes(value)
    return as_list([value] if isinstance(value, dict) else value)


class StimulusConfig(Table):
    # A table's path, or the AOIs themselves. A union would add its members to the place of a mistake.
    if TYPE_CHECKING:
        aois: str | list[AOIConfig] = []
    else:
        aois: Annotated[list[AOIConfig], Field(max_length=MAX_AOIS), WrapValidator(_file_or_list)] = []


class LayerConfig(Table):
    path: FilePath
    layer: Name | None = None
    crs: str | None = None
    style: Style | None = None
    id_field: Name | None = None
    name_field: Name | None = None
    class_field: Name | None = None
    attributes: Annotated[list[Name], _one_or_more, Field(max_length=250)] | None = None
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
            raise _fault('Give the route in exactly one way: by "path", "features" or "waypoints".')
        for key in ("layer", "also_right_layer", "crs"):
            if getattr(self, key) and not self.path:
                raise _fault(f'"{key}" describes the file of a route. Give its "path", or remove "{key}".')
        return self


def _enclosing(bounds: Bounds | None) -> None:
    if bounds and not (bounds[0] < bounds[2] and bounds[1] < bounds[3]):
        raise _fault(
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
        raise _fault("Write true, false, or limits such as { zoom_in = 2 }, without quotes.")
    return value


class MapConfig(StimulusConfig):
    layers: Annotated[
        list[Annotated[LayerConfig, _short_for("path")]], _one_or_more, Field(min_length=1, max_length=50)
    ]
    raster: Annotated[RasterConfig, _short_for("path")] | None = None
    route: Annotated[RouteConfig, _short_for("path")] | None = None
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
            raise _fault('Give either "bounds", or "center" and "scale", but not both.')
        if self.center and not self.scale:
            raise _fault('"center" needs a "scale". Add one, such as scale = 25000 for 1:25,000.')
        _enclosing(self.bounds)
        return self


class CatalogConfig(StimulusConfig):
    products: FilePath
    pictures: FilePath | None = None
    title: Annotated[str, Field(max_length=200)] = ""


class PictureConfig(StimulusConfig):
    path: FilePath


class PhaseConfig(Table):
    name: Name | None = None
    task: Task | None = None
    duration_s: Annotated[Number, Field(gt=0, le=3600)] | None = None
    until: Literal["time", "key", "click"] | None = None
    pan_zoom: bool | None = None
    instructions: Text = ""

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.until == "time" and self.duration_s is None:
            raise _fault('This phase would never end. Give it a "duration_s", or until = "key".')
        return self


Phases = Annotated[list[PhaseConfig], _one_or_more, Field(min_length=1, max_length=20)]


def _label(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


class QuestionConfig(Table):
    text: Annotated[str, Field(min_length=1, max_length=2000)]
    choices: Annotated[list[Annotated[Name, BeforeValidator(_label)]], Field(min_length=2, max_length=11)]
    name: Name | None = None

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.choices)) < len(self.choices):
            raise _fault("A choice is listed twice. Name each one once.")
        return self


Questions = Annotated[list[QuestionConfig], _one_or_more, Field(max_length=20)]


class TrialConfig(Table):
    stimulus: Name
    name: Name | None = None
    instructions: Text = ""
    conditions: Names = []
    phases: Phases | None = None
    questions: Questions | None = None


Trials = Annotated[
    list[Annotated[TrialConfig, _short_for("stimulus")]],
    _one_or_more,
    Field(min_length=1, max_length=MAX_TRIALS),
]


class BlockConfig(Table):
    trials: Trials
    name: Annotated[str, Field(max_length=200)] = ""
    practice: bool = False
    order: Order | None = None
    instructions: Text = ""
    break_s: Annotated[Number, Field(ge=0, le=3600)] | None = None
    conditions: Names = []
    phases: Phases | None = None
    questions: Questions | None = None


class ValidationConfig(Table):
    before: bool = True
    after: bool = True
    between: bool = False


class ExperimentConfig(Table):
    maps: Annotated[dict[Name, MapConfig], Field(max_length=500)] = {}
    catalogs: Annotated[dict[Name, CatalogConfig], Field(max_length=500)] = {}
    pictures: Annotated[dict[Name, Annotated[PictureConfig, _short_for("path")]], Field(max_length=500)] = {}
    title: Name | None = None
    welcome: Text = ""
    closing: Text = "That was the last one. Thank you for taking part."
    seed: Annotated[int, Field(strict=True)] = 1
    conditions: Names = []
    fixations: Literal["adaptive", "box"] = "adaptive"
    order: Order = "fixed"
    validation: ValidationConfig = ValidationConfig()
    phases: Phases | None = None
    questions: Questions | None = None
    trials: Trials | None = None
    blocks: Annotated[list[BlockConfig], _one_or_more, Field(min_length=1, max_length=200)] | None = None

    @property
    def stimuli(self) -> dict[str, MapConfig | CatalogConfig | PictureConfig]:
        return {**self.maps, **self.catalogs, **self.pictures}

    def place_of(self, stimulus: str) -> tuple[str, str]:
        return next(kind for kind in STIMULUS_KINDS if stimulus in getattr(self, kind)), stimulus

    @property
    def all_blocks(self) -> list[BlockConfig]:
        """Without blocks the trials are one block, and without trials each stimulus is shown once."""
        trials = self.trials or [TrialConfig(stimulus=name) for name in self.stimuli]
        return self.blocks or [BlockConfig(trials=trials)]


_TABLES: dict[Any, type[Table]] = {
    "maps": MapConfig,
    "catalogs": CatalogConfig,
    "pictures": PictureConfig,
    "aois": AOIConfig,
    "layers": LayerConfig,
    "raster": RasterConfig,
    "route": RouteConfig,
    "pan_zoom": PanZoomConfig,
    "phases": PhaseConfig,
    "questions": QuestionConfig,
    "trials": TrialConfig,
    "blocks": BlockConfig,
    "validation": ValidationConfig,
}


def unknown_key(place: tuple[str | int, ...]) -> str:
    """What to tell a user about the key at `place`, which its table does not have."""
    *parents, key = (part for part in place if isinstance(part, str))
    table: type[Table] = ExperimentConfig
    if parents:
        table = _TABLES[parents[0] if parents[0] in STIMULUS_KINDS and len(parents) == 2 else parents[-1]]
    if key == "phases" and table in (MapConfig, CatalogConfig, PictureConfig):
        return '"phases" do not belong here. Give them to a trial or a block, or at the top of the file.'
    if key == "aois":
        return '"aois" do not belong here. Give them to a stimulus, such as under its [pictures.NAME].'
    if key == "pan_zoom":
        return '"pan_zoom" does not belong here. Give it to a map, under its [maps.NAME].'
    if key in ExperimentConfig.model_fields:
        return f'"{key}" does not belong here. Move it to the top of the file, above the first [heading].'
    return f'There is no key "{key}". {suggest(key, table.model_fields)}'
