"""What a user can say about an EyeLink."""

from typing import Literal

from pydantic import Field

from gazeway.core.parameters import Parameters


class EyeLinkOptions(Parameters):
    targets: Literal["HV9", "HV13", "HV5", "HV3"] = Field(
        "HV9", title="Calibration", description="EyeLink's name for the targets. HV9 is nine of them."
    )
    rate_hz: int | None = Field(
        None,
        gt=0,
        le=2000,
        title="Rate (Hz)",
        json_schema_extra={"if_empty": "the Host PC's own"},
        description="Samples a second. Left out, the Host PC keeps its own.",
    )
    python: str = Field(
        "",
        title="Python",
        json_schema_extra={"if_empty": "Gazeway's own"},
        description="A Python that has SR Research's pylink. Left out, Gazeway's own.",
    )
