"""What a user can say about a Tobii tracker."""

from typing import Literal

from pydantic import Field

from gazeway.core.parameters import Parameters


class TobiiOptions(Parameters):
    sdk: Literal["1", "2"] | None = Field(
        None,
        title="SDK",
        json_schema_extra={"if_empty": "try both"},
        description="2 for today's models, 1 for discontinued ones. Left out, both are tried.",
    )
    python: str = Field(
        "",
        title="Python",
        json_schema_extra={"if_empty": "fetched by uv"},
        description="A Python 3.10 that has tobii-research. Left out, uv provides one.",
    )
    rate_hz: float | None = Field(
        None,
        gt=0,
        le=2000,
        title="Rate (Hz)",
        json_schema_extra={"if_empty": "the tracker's own"},
        description="Samples a second. Left out, the tracker keeps its own.",
    )
