"""The parameters of drawn AOIs."""

from pydantic import Field

from gazeway.core.parameters import Parameters


class AOIParameters(Parameters):
    margin_deg: float = Field(
        default=0.0,
        ge=0,
        le=10,
        title="Margin",
        description="How far beside every drawn AOI a fixation may lie and still count for the nearest.",
    )
