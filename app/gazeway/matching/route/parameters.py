"""What a user may set for `route`."""

from pydantic import Field

from gazeway.core.parameters import Parameters


class RouteParameters(Parameters):
    offset_deg: float = Field(
        default=0.8,
        ge=0.01,
        le=3,
        title="Offset",
        description="The tracker's likely offset on each axis, where no validation measured it.",
    )
    scatter_deg: float = Field(
        default=0.3,
        ge=0.08,
        le=1,
        title="Scatter",
        description="A first guess at how far fixations stray from a line. The session then refines it.",
    )
    drift_deg: float = Field(
        default=0.15,
        ge=0,
        le=3,
        title="Drift",
        description="How far the offset is likely to creep in a minute.",
    )
    away_share: float = Field(
        default=0.02,
        ge=0.0001,
        le=0.5,
        title="Glances away",
        description="The share of eye movements that leave the lines.",
    )
    jump_share: float = Field(
        default=0.04,
        ge=0.0001,
        le=0.9,
        title="Jumps",
        description="The share of eye movements that go to another line without following one.",
    )
