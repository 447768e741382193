"""A phase in which the participant clicks a way from A to B."""

from dataclasses import dataclass, field, replace

import numpy as np

from gazeway.core.wording import Wording
from gazeway.recording.steps.trial import PhaseStep
from gazeway.sessions.events import Event, Responded, WayDrawn
from gazeway.stimuli.clicks import reach_px
from gazeway.stimuli.displays import Display, StimulusDisplay
from gazeway.stimuli.ways import ClickedWay


@dataclass(frozen=True, eq=False)
class WayStep(PhaseStep):
    """Each click leads the way on, and is stored at once. The click that reaches B ends the phase."""

    wording: Wording = field(default_factory=Wording)

    def describe(self) -> str:
        return f"Phase “{self.display.phase.name}”{'' if self.duration_s else ', until the way reaches B'}"

    def begin(self, onset_s: float) -> list[Event]:
        assert self.display.way
        return [*super().begin(onset_s), _drawn(self.display.way, onset_s)]

    def change(self, response: Responded, shown: Display) -> tuple[Display, list[Event]] | None:
        assert isinstance(shown, StimulusDisplay) and shown.way
        if (response.kind, response.value) == ("key", "backspace"):
            way = shown.way.undone()
        elif response.kind != "click":
            return None
        elif (longer := self._after_click(response, shown)) is None:
            return replace(shown, way=replace(shown.way, hint=self.wording["way_too_far"])), []
        elif (way := longer).reached:
            return None
        return replace(shown, way=replace(way, hint=self.wording["way"])), [_drawn(way, response.host_time_s)]

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        assert isinstance(shown, StimulusDisplay)
        if response.kind != "click" or not (way := self._after_click(response, shown)):
            return None
        # The way is the answer, and not what happens to lie under B.
        click = replace(response, xy_map=self._located(response, shown).xy_map)
        return [_drawn(way, response.host_time_s), click]

    def _after_click(self, click: Responded, shown: StimulusDisplay) -> ClickedWay | None:
        assert shown.way
        view = shown.view or shown.stimulus.view
        # B's disc is a little larger than a point's reach.
        reach_map = 1.3 * reach_px(self.screen) / view.px_per_map_unit[0]
        return shown.way.towards(view.map_from_screen(np.array(click.xy_px)), reach_map)


def _drawn(way: ClickedWay, time_s: float) -> WayDrawn:
    task, xy_map = way.task, way.xy_map
    points = tuple((x, y) for x, y in xy_map.tolist())
    goal_x, goal_y = task.goal_map.tolist()
    return WayDrawn(time_s, points, (goal_x, goal_y), task.length_m(xy_map), task.shortest_m, way.reached)
