"""The mistakes in trials' targets and ways, which only the stimuli can tell."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import shapely

from gazeway.core.errors import GazewayError
from gazeway.core.plan import Spot
from gazeway.core.screen import Screen
from gazeway.experiment.definition import ExperimentConfig
from gazeway.experiment.mistakes import Mistake
from gazeway.experiment.trials import list_trials
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.clicks import names_on, target_shapes_px
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.ways import WayTask


def task_mistakes(
    keys: ExperimentConfig, stimuli: Mapping[str, Stimulus], screen: Screen
) -> Iterator[Mistake]:
    """Each is reported at the first trial that has it."""
    seen: set[tuple[Stimulus, str | tuple[Spot, Spot]]] = set()
    for listed in list_trials(keys):
        trial = listed.trial
        if (stimulus := stimuli.get(trial.stimulus)) is None:
            continue
        own = stimulus.by_condition if isinstance(stimulus, CatalogStimulus) else {}
        for shown in dict.fromkeys(own.get(condition, stimulus) for condition in sorted(listed.conditions)):
            if trial.target and (shown, trial.target) not in seen:
                seen.add((shown, trial.target))
                if problem := _target_problem(shown, trial.target, screen):
                    yield Mistake((*listed.place, "target"), problem)
        if trial.way and isinstance(stimulus, MapStimulus) and (stimulus, trial.way) not in seen:
            seen.add((stimulus, trial.way))
            try:
                WayTask(stimulus, trial.way)
            except GazewayError as error:
                yield Mistake((*listed.place, "way"), str(error))


def _target_problem(stimulus: Stimulus, target: str, screen: Screen) -> str:
    shapes_px = target_shapes_px(stimulus, target, screen)
    if not len(shapes_px):
        close = get_close_matches(target, names_on(stimulus), n=1)
        remedy = (
            f'Did you mean "{close[0]}"?'
            if close
            else "Pick the target in Design, or draw an AOI of this name."
        )
        return f'"{stimulus.name}" has no AOI, item or feature "{target}". {remedy}'
    if not shapely.intersects(shapes_px, shapely.box(*stimulus.reach_px)).any():
        return f'The target "{target}" never comes into view on this screen. Show more of the map.'
    return ""
