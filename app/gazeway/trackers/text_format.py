"""What the cells of a line of text mean, as the user has described them."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.lost_gaze import LOST_CODES, is_lost
from gazeway.core.numerals import clock_time_s, readings
from gazeway.core.parameters import Parameters
from gazeway.core.samples import GAZE_PREFIXES, PupilUnit, blank_samples
from gazeway.core.screen import Screen
from gazeway.core.text import printable
from gazeway.core.timing import SECONDS_PER

_PUPILS = {
    "pupil": ("left_pupil", "right_pupil"),
    "left_pupil": ("left_pupil",),
    "right_pupil": ("right_pupil",),
}
_ROLES = (
    "time",
    *(f"{eye}{axis}" for eye in GAZE_PREFIXES for axis in "xy"),
    *_PUPILS,
    "valid",
    "confidence",
)
_IGNORED, _MORE = "skip", "..."
_SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": None}
_FLAGS = {"1": True, "true": True, "valid": True, "0": False, "false": False, "invalid": False}


class TextOptions(Parameters):
    """Whatever would give wrong gaze if it were guessed wrongly must be given."""

    columns: str = Field("", title="Columns", description="What each cell holds, such as time,x,y.")
    units: Literal["px", "fraction", "percent", "mm"] | None = Field(
        None, title="Units", description="Of x and y. A fraction is of the screen's width and height."
    )
    origin: Literal["top-left", "bottom-left", "centre"] = Field(
        "top-left", title="Origin", description="Where on the screen x and y are 0."
    )
    y: Literal["down", "up"] | None = Field(
        None, title="Direction of y", description="From a corner, y grows into the screen."
    )
    time_unit: Literal["s", "ms", "us", "ns", "hms"] | None = Field(
        None, title="Unit of time", description="hms reads times such as 00:01:02.345."
    )
    separator: Literal["auto", "tab", "semicolon", "bar", "comma", "space"] = Field(
        "auto", title="Separator", description="auto takes the first of these that the line holds."
    )
    decimal: Literal["point", "comma"] = Field("point", title="Decimal mark", description="As in 0.5 or 0,5.")
    lost: str = Field(
        ",".join(map(str, LOST_CODES)),
        title="Lost values",
        description="A point is lost if x and y are both one of these.",
    )
    pupil_unit: PupilUnit = Field("arbitrary", title="Pupil unit", description="Stored with the session.")

    @field_validator("units", "origin", "y", "time_unit", "separator", "decimal", mode="before")
    @classmethod
    def _any_spelling(cls, value: object) -> object:
        return value.strip().lower().replace("center", "centre") if isinstance(value, str) else value

    @property
    def roles(self) -> list[str]:
        return _listed(self.columns)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        roles = self.roles
        for role in roles[:-1] if roles[-1:] == [_MORE] else roles:
            if role not in (*_ROLES, _IGNORED):
                raise GazewayError(f'There is no column "{role}". {suggest(role, (*_ROLES, _IGNORED))}')
            if role != _IGNORED and roles.count(role) > 1:
                raise GazewayError(f'The column "{role}" is named twice. Write "{_IGNORED}" for one of them.')
        if (
            max(halves := [(f"{eye}x" in roles) + (f"{eye}y" in roles) for eye in GAZE_PREFIXES]) < 2
            or 1 in halves
        ):
            raise GazewayError('Name the cells of a line, with a y for each x, as in "columns=time,x,y".')
        if self.units is None:
            raise GazewayError('Give the units of x and y: "units=px", or fraction, percent or mm.')
        if "time" in roles and self.time_unit is None:
            raise GazewayError('Give the unit of the time column: "time_unit=s", or ms, us, ns or hms.')
        if self.origin == "centre" and self.y is None:
            raise GazewayError('Say which way y grows from the centre: "y=up" or "y=down".')
        if self.separator == self.decimal:
            raise GazewayError("A comma cannot be both the separator and the decimal mark.")
        return self


class TextFormat:
    def __init__(self, options: TextOptions, screen: Screen) -> None:
        self._options = options
        self._open_ended = options.roles[-1] == _MORE
        self._roles = [role for role in options.roles if role != _MORE]
        self._mark, self._other_mark = ".," if options.decimal == "point" else ",."
        self._lost_words = set(_listed(options.lost))
        self._lost_numbers = {
            number for word in self._lost_words if (number := readings(word).get(".")) is not None
        }
        width_px, height_px = screen.size_px
        x_scale, y_scale = {
            "fraction": (width_px, height_px),
            "percent": (width_px / 100, height_px / 100),
            "mm": (width_px / screen.width_mm, height_px / screen.height_mm),
        }.get(options.units or "", (1, 1))
        upward = options.y == "up" if options.y else options.origin == "bottom-left"
        self._px_per_unit = x_scale, -y_scale if upward else y_scale
        self._origin_px = {
            "top-left": (0, 0),
            "bottom-left": (0, height_px),
            "centre": (width_px / 2, height_px / 2),
        }[options.origin]

    def parse(self, line: str) -> Rows:
        """One sample, or a GazewayError that says what does not fit."""
        cells = dict(zip(self._roles, self._split(line), strict=False))
        sample = blank_samples(1)
        if "time" in cells:
            sample["device_time_s"] = self._seconds(cells["time"])
        if "confidence" in cells and 0 <= (confidence := self._number(cells["confidence"])) <= 1:
            sample["confidence"] = confidence
        if "valid" in cells and not self._flag(cells["valid"]):
            return sample
        for eye in GAZE_PREFIXES:
            if f"{eye}x" in cells:
                x, y = self._number(cells[f"{eye}x"]), self._number(cells[f"{eye}y"])
                if not is_lost((x, y), self._lost_numbers):
                    sample[f"{eye}x_px"] = self._origin_px[0] + x * self._px_per_unit[0]
                    sample[f"{eye}y_px"] = self._origin_px[1] + y * self._px_per_unit[1]
        for role, columns in _PUPILS.items():
            if (
                role in cells
                and (size := self._number(cells[role])) > 0
                and not is_lost((size, size), self._lost_numbers)
            ):
                for column in columns:
                    sample[column] = size
        return sample

    def _split(self, line: str) -> list[str]:
        if self._options.separator == "auto":
            held = (sign for sign in _SEPARATORS.values() if sign and sign != self._mark and sign in line)
            separator = next(held, None)
        else:
            separator = _SEPARATORS[self._options.separator]
        cells = [cell.strip().strip('"').lower() for cell in line.split(separator)]
        count = len(self._roles)
        # Some senders end each line with a separator.
        if len(cells) < count or (any(cells[count:]) and not self._open_ended):
            raise GazewayError(
                f'The line "{printable(line[:60])}" has {len(cells)} cells, but {count} columns are named. '
                'Check the options "columns", "separator" and "decimal".'
            )
        return cells

    def _number(self, cell: str) -> float:
        # A device does not group thousands, so the other mark is a sign of a wrong option.
        value = readings(cell).get(self._mark)
        if value is not None and (self._other_mark not in cell or math.isnan(value)):
            return value
        if cell in self._lost_words:
            return math.nan
        raise GazewayError(
            f'"{printable(cell[:60])}" is not a number with a decimal {self._options.decimal}. '
            'Check the options "columns", "decimal" and "lost".'
        )

    def _flag(self, cell: str) -> bool:
        return _FLAGS[cell] if cell in _FLAGS else self._number(cell) > 0

    def _seconds(self, cell: str) -> float:
        if (unit := self._options.time_unit) and unit != "hms":
            return self._number(cell) * SECONDS_PER[unit]
        if (time_s := clock_time_s(cell)) is not None:
            return time_s
        raise GazewayError(f'"{printable(cell[:60])}" is not a time like 00:01:02.345. Check "time_unit".')


def _listed(text: str) -> list[str]:
    return [word.strip().lower() for word in text.split(",")] if text.strip() else []
