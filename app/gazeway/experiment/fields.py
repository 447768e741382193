"""The kinds of value in an experiment file, and the keys that every stimulus has."""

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

from gazeway.stimuli.aois import MAX_AOIS, MAX_POINTS, Shape

# In "maps\roads.shp", TOML takes the \r for a carriage return.
_SLASHES = str.maketrans(
    {"\\": "/", "\b": "/b", "\x1b": "/e", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"}
)


def with_slashes(path: str) -> str:
    return path.translate(_SLASHES)


def fault(message: str) -> PydanticCustomError:
    return PydanticCustomError("gazeway", "{message}", {"message": message})


def _color(text: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", text):
        raise fault(f'"{text}" is not a colour. Write it as "#rrggbb", such as "#e60000" for red.')
    return text.lower()


def _unquoted(value: object) -> object:
    """A number in quotes, unless its point might group thousands."""
    is_plain = isinstance(value, str) and re.fullmatch(r"\s*-?\d+(\.(\d\d?|\d{4,}))?\s*", value)
    return float(str(value)) if is_plain else value


def _attribute(value: object) -> float | str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise fault("An attribute is a number, or text in quotes.")
    return value if isinstance(value, str) else float(value)


def numbers(*names: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list | tuple) or len(value) != len(names):
            raise fault(f"Give {len(names)} numbers, as [{', '.join(names)}], with points for decimals.")
        return value

    return BeforeValidator(check)


def short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def lower_case(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


as_list = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
in_any_case = BeforeValidator(lower_case)
one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)

Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], one_or_more, Field(max_length=100)]
Text = Annotated[str, Field(max_length=5000), AfterValidator(str.strip)]
FilePath = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(with_slashes)]
Color = Annotated[str, AfterValidator(_color)]
Number = Annotated[float, Field(strict=True), BeforeValidator(_unquoted)]
Width = Annotated[Number, Field(gt=0, le=100)]
Point = Annotated[tuple[Number, Number], numbers("x", "y")]
Bounds = Annotated[tuple[Number, Number, Number, Number], numbers("xmin", "ymin", "xmax", "ymax")]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator(
        "order", "task", "until", "fixations", "style", "shape", "frame", mode="before", check_fields=False
    )
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return lower_case(word)


class AOIConfig(Table):
    name: Name
    box: (
        Annotated[tuple[Number, Number, Number, Number], numbers("left", "top", "right", "bottom")] | None
    ) = None
    points: Annotated[list[Point], Field(min_length=3, max_length=MAX_POINTS)] | None = None
    shape: Shape | None = None
    group: Annotated[str, Field(max_length=200)] = ""
    frame: Literal["screen", "picture"] | None = None
    crs: str | None = None
    screen_px: Annotated[tuple[PositiveInt, PositiveInt], numbers("width", "height")] | None = None
    attributes: Annotated[dict[str, Annotated[Any, AfterValidator(_attribute)]], Field(max_length=200)] = {}

    @model_validator(mode="after")
    def _one_outline(self) -> Self:
        if (self.box is None) == (self.points is None):
            raise fault('Give an AOI either a "box", or the "points" of a polygon.')
        if self.shape and (self.shape == "polygon") != bool(self.points):
            raise fault('A polygon takes "points", and a rectangle or an ellipse takes a "box".')
        if self.crs and self.frame:
            raise fault('"crs" fixes an AOI to the ground. Remove either it or "frame".')
        return self


def _file_or_list(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, str) and value:
        return with_slashes(value)
    return validate([value] if isinstance(value, dict) else value)


class StimulusConfig(Table):
    # A table's path, or the AOIs themselves. A union would add its members to the place of a mistake.
    if TYPE_CHECKING:
        aois: str | list[AOIConfig] = []
    else:
        aois: Annotated[list[AOIConfig], Field(max_length=MAX_AOIS), WrapValidator(_file_or_list)] = []
