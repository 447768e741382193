"""The steps of a validation: a calibration if one was asked for, a page, the targets, the decision."""

from dataclasses import dataclass, field

import numpy as np

from gazeway.core.view import Box, Point
from gazeway.core.wording import Wording
from gazeway.quality.targets import nine_targets_px
from gazeway.recording.steps.step import Step, pause_page, text_page
from gazeway.sessions.events import Event, TargetShown, ValidationKind
from gazeway.stimuli.displays import TargetDisplay

TARGET_S = 1.5


@dataclass(frozen=True, eq=False)
class Round:
    """One validation's targets, in the order shown."""

    kind: ValidationKind
    targets_px: tuple[Point, ...]
    # The trial that a one-target check leads up to.
    plan_index: int | None = None

    @property
    def is_check(self) -> bool:
        return len(self.targets_px) == 1


@dataclass(frozen=True, eq=False)
class ValidationStep(Step):
    """Any step of a round. As it stands, it is the page before the targets."""

    kind, title, skips = "validation", "Validation, waiting for the space bar", "validation"

    round: Round = field(kw_only=True)


class CalibrationStep(ValidationStep):
    kind, title, needs_tracker = "calibration", "Calibration", False


@dataclass(frozen=True, eq=False)
class TargetStep(ValidationStep):
    kind = "target"

    display: TargetDisplay
    number: int = field(kw_only=True)

    def describe(self) -> str:
        return f"Validation, target {self.number} of {len(self.round.targets_px)}"

    def begin(self, onset_s: float) -> list[Event]:
        return [TargetShown(onset_s, self.display.xy_px)]


class DecisionStep(ValidationStep):
    kind, title, needs_tracker = "verdict", "Validation, waiting for your decision", False


def round_of(step: Step) -> Round | None:
    return step.round if isinstance(step, ValidationStep) else None


def nine_targets(viewport_px: Box, seed: int) -> Round:
    """A full round. It is shuffled, or the eyes would leave for the next target before it appears."""
    shuffled_px = np.random.default_rng(seed).permutation(nine_targets_px(viewport_px)).tolist()
    return Round("between", tuple((x_px, y_px) for x_px, y_px in shuffled_px))


def round_steps(round: Round, wording: Wording, *, calibrate: bool = False) -> list[Step]:
    index = round.plan_index
    steps: list[Step] = []
    if calibrate:
        steps.append(CalibrationStep(pause_page(wording), "operator", plan_index=index, round=round))
    if not round.is_check:
        steps.append(ValidationStep(text_page(wording["validation"], wording), plan_index=index, round=round))
    for number, xy_px in enumerate(round.targets_px, 1):
        steps.append(TargetStep(TargetDisplay(xy_px), "time", TARGET_S, index, round=round, number=number))
    # A check's target stays, so that a good one leads straight on to the trial.
    display = steps[-1].display if round.is_check else pause_page(wording)
    return [*steps, DecisionStep(display, "operator", plan_index=index, round=round)]
