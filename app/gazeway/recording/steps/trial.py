"""A phase of a trial: the stimulus on screen, and the response that ends it."""

from dataclasses import dataclass, field, replace

import numpy as np

from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.recording.steps.step import Step
from gazeway.sessions.events import Event, PhaseEnded, PhaseStarted, Responded, ViewChanged
from gazeway.stimuli.clicks import Hit, hits_at
from gazeway.stimuli.displays import Display, StimulusDisplay
from gazeway.stimuli.maps import MapStimulus


@dataclass(frozen=True, eq=False)
class PhaseStep(Step):
    """The stimulus, for one phase."""

    kind, is_viewing = "stimulus", True

    display: StimulusDisplay
    phase_index: int = 0
    screen: Screen = field(default_factory=Screen)

    @property
    def first_view(self) -> View:
        return self.display.stimulus.view

    def describe(self) -> str:
        click = "a click on a product" if self.display.choice_from else "a click"
        awaited = click if self.until == "click" else "the space bar"
        return f"Phase “{self.display.phase.name}”{'' if self.duration_s else f', until {awaited}'}"

    def begin(self, onset_s: float) -> list[Event]:
        stimulus = self.display.stimulus
        if stimulus.pan_zoom:
            return [PhaseStarted(onset_s, self.phase_index), ViewChanged(onset_s, stimulus.view)]
        return [PhaseStarted(onset_s, self.phase_index)]

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        if super().take(response, onset_s, shown) is None:
            return None
        assert isinstance(shown, StimulusDisplay)
        response = self._located(response, shown)
        if catalog := self.display.choice_from:
            item = catalog.item_at(response.xy_px) if response.xy_px else None
            return [replace(response, value=item.name)] if item else None
        return [response]

    def end(self, end_s: float) -> list[Event]:
        return [PhaseEnded(end_s)]

    def _located(self, response: Responded, shown: StimulusDisplay) -> Responded:
        """A click with its place on the map and what it hit. Of several things there, the target counts."""
        if response.xy_px is None:
            return response
        stimulus, target, xy_px = shown.stimulus, shown.target, np.array(response.xy_px)
        hits = hits_at(stimulus, xy_px, self.screen, shown.view)
        if shown.choice_from:
            hits = hits[::-1]  # the product, before an AOI that was drawn on it
        hit = next((each for each in hits if each.is_target(target)), hits[0] if hits else Hit(""))
        if isinstance(stimulus, MapStimulus):
            x_map, y_map = (shown.view or stimulus.view).map_from_screen(xy_px).tolist()
            response = replace(response, xy_map=(x_map, y_map))
        correct = hit.is_target(target) if target else None
        return replace(response, hit=hit.name, hit_id=hit.feature_id, correct=correct)
