"""The choices on which gaze on the screen and its quality rest."""

from dataclasses import dataclass

from gazeway.quality.limits import QualityLimits
from gazeway.trackers.cameras import CameraFile


@dataclass(frozen=True, kw_only=True)
class GazeSettings:
    """The part of an analysis's `Settings` that needs none of its methods, and so loads quickly."""

    # Whether the corrections that were fitted to validations are applied.
    correction: bool = True
    # In place of the scene camera's model that a session has stored.
    camera: CameraFile | None = None

    @property
    def limits(self) -> QualityLimits:
        return QualityLimits()


AS_RECORDED = GazeSettings()
