"""The edits that a study file keeps. Each is tied to a time, as fixations' numbers follow the detector."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StringConstraints, model_validator

from gazeway.core.text import folded

# Wider than any screen.
MOST_SHIFT_PX = 10_000
# The levels whose AOIs a fixation can be given to.
Target = Literal["feature", "street", "item", "region", "drawn", "furniture", "nothing"]
_ShiftPx = Annotated[float, Field(ge=-MOST_SHIFT_PX, le=MOST_SHIFT_PX)]


class _Edit(BaseModel):
    """Times count from the session's first sample, as in the tables."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    participant: str
    trial: str
    attempt: PositiveInt = 1
    # The start of the trial's fingerprint, which tells two recordings under one id apart. Empty for any.
    recording: str = ""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

    @property
    def subject(self) -> str:
        return (
            f'trial "{self.trial}"{f", attempt {self.attempt}," * (self.attempt > 1)} of {self.participant}'
        )

    def names(self, participant: str, trial: str, attempt: int) -> bool:
        """Whether it is about a trial of this name. Letter case does not count."""
        own = self.attempt, folded(self.participant), folded(self.trial)
        return own == (attempt, folded(participant), folded(trial))

    def is_of(self, fingerprint: bytes | None) -> bool:
        return (fingerprint or b"").hex().startswith(self.recording)


class Shift(_Edit):
    """Moves the gaze of a stretch of time on the screen, by default that of the whole trial."""

    start_ms: float | None = None
    end_ms: float | None = None
    right_px: _ShiftPx = 0
    down_px: _ShiftPx = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.span_ms[0] >= self.span_ms[1]:
            raise ValueError("end_ms must be later than start_ms")
        if not (self.right_px or self.down_px):
            raise ValueError("a shift needs right_px or down_px")
        return self

    @property
    def span_ms(self) -> tuple[float, float]:
        start_ms, end_ms = self.start_ms, self.end_ms
        return -float("inf") if start_ms is None else start_ms, float("inf") if end_ms is None else end_ms


class Reassignment(_Edit):
    """Says what the fixation at this time was on."""

    start_ms: float
    duration_ms: Annotated[float, Field(gt=0)]
    to: Target
    # A feature's id, or any other AOI's name.
    name: str = ""
    # A feature's, where two layers use its id.
    layer: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.name) == (self.to == "nothing"):
            raise ValueError('give a name, unless to = "nothing"')
        return self

    @property
    def span_ms(self) -> tuple[float, float]:
        return self.start_ms, self.start_ms + self.duration_ms


Edit = Shift | Reassignment


def in_order(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Sort edits as they are applied and stored: shifts first, and each kind as it was made."""
    return tuple(sorted(edits, key=lambda edit: isinstance(edit, Reassignment)))
