"""What is on the participant's screen at one moment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gazeway.core.navigation import PanZoom
from gazeway.core.plan import PlannedPhase
from gazeway.core.view import View
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus
from gazeway.stimuli.questions import QuestionDisplay

if TYPE_CHECKING:
    from gazeway.stimuli.ways import ClickedWay

Stimulus = MapStimulus | CatalogStimulus | PictureStimulus


@dataclass(frozen=True)
class TextDisplay:
    """A page of plain text, blank if there is none. `hint` names the key that goes on, if one does."""

    text: str = ""
    hint: str = ""
    # It chooses the font, as Chinese and Japanese write many letters differently.
    language: str = "en"


@dataclass(frozen=True, eq=False)
class StimulusDisplay:
    stimulus: Stimulus
    phase: PlannedPhase
    # Set once the participant has moved the map.
    view: View | None = None
    # What is to be found on it. It is not marked.
    target: str = ""
    # In a phase with the task "plan".
    way: "ClickedWay | None" = None

    @property
    def pan_zoom(self) -> PanZoom | None:
        """The limits, if this is a map or a tall page that the participant may move now."""
        return self.stimulus.pan_zoom if self.phase.pan_zoom else None

    @property
    def choice_from(self) -> CatalogStimulus | None:
        """The catalog, if only a click on one of its products counts as a click."""
        is_choice = self.phase.task == "choose" and self.phase.until == "click"
        return self.stimulus if is_choice and isinstance(self.stimulus, CatalogStimulus) else None


@dataclass(frozen=True)
class TargetDisplay:
    """One target to look at, for calibration or validation."""

    xy_px: tuple[float, float]


@dataclass(frozen=True)
class CrossDisplay:
    """A fixation cross."""

    xy_px: tuple[float, float]


Display = TextDisplay | StimulusDisplay | TargetDisplay | CrossDisplay | QuestionDisplay
