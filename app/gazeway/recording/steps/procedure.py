"""A plan, unrolled into steps, and the place in them from which a trial goes on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from gazeway.core.plan import Interlude, Plan, PlannedTrial
from gazeway.core.view import Box
from gazeway.quality.targets import centre_target_px
from gazeway.recording.steps.step import CONTINUE_HINT, Break, Closing, Step, TrialInstructions, Welcome
from gazeway.recording.steps.trial import PhaseStep, QuestionStep
from gazeway.recording.steps.validation import Round, nine_targets, round_steps
from gazeway.stimuli.displays import Stimulus, StimulusDisplay, TextDisplay
from gazeway.stimuli.questions import QuestionDisplay

FINISH_HINT = "Press the space bar to finish"


def unroll(
    plan: Plan,
    stimuli: Mapping[str, Stimulus],
    viewport_px: Box,
    plan_indices: Sequence[int] | None = None,
    finished: Collection[str] = (),
) -> list[Step]:
    """Every step of these trials, or of all. Targets are spread over `viewport_px`.

    `finished` are the keys of the steps that an earlier part of the session went through.
    """
    plan_indices = range(len(plan.trials)) if plan_indices is None else plan_indices
    trials: list[Step] = []
    for plan_index in plan_indices:
        trial = plan.trials[plan_index]
        for interlude in trial.before:
            trials += _interlude_steps(interlude, plan_index)
        if plan.validation.between and plan_index != plan_indices[0]:
            trials += round_steps(Round("between", (centre_target_px(viewport_px),), plan_index))
        trials += _trial_steps(trial, plan_index, stimuli[trial.stimulus], viewport_px)
    steps: list[Step] = []
    if plan.welcome and len(plan_indices) == len(plan.trials) and not finished:
        steps.append(Welcome(TextDisplay(plan.welcome, CONTINUE_HINT)))
    nine = nine_targets(viewport_px, plan.participant_number)
    # A validation in this part would say nothing of the gaze in an earlier one.
    records_gaze = any(step.is_viewing and step.key not in finished for step in trials)
    if plan.validation.before and records_gaze:
        steps += round_steps(replace(nine, kind="before"))
    steps += trials
    if plan.validation.after and records_gaze:
        steps += round_steps(replace(nine, kind="after"))
    return [*steps, Closing(TextDisplay(plan.closing or "Thank you.", FINISH_HINT))]


def going_on(steps: Sequence[Step], plan_index: int, finished: Collection[str]) -> list[Step]:
    """The steps from this trial on, without its break, which has been taken, and without what is finished.

    A half-done trial's instructions are shown again only if a phase with none of its own comes next.
    """
    own = [place for place, step in enumerate(steps) if step.plan_index == plan_index]
    trial = [steps[place] for place in own if not isinstance(steps[place], Break)]
    if done := [place for place, step in enumerate(trial) if step.key in finished]:
        opening, trial = trial[: done[0]], trial[done[-1] + 1 :]
        if trial and trial[0].is_viewing:
            trial = [step for step in opening if step.reminds] + trial
    return [*trial, *steps[own[-1] + 1 :]]


def _interlude_steps(interlude: Interlude, plan_index: int) -> Iterator[Step]:
    page = TextDisplay(interlude.text, CONTINUE_HINT)
    if interlude.min_duration_s > 0:
        yield Break(TextDisplay(interlude.text), "time", interlude.min_duration_s, plan_index)
        yield Break(page, plan_index=plan_index)
    else:
        yield TrialInstructions(page, plan_index=plan_index)


def _trial_steps(
    trial: PlannedTrial, plan_index: int, stimulus: Stimulus, viewport_px: Box
) -> Iterator[Step]:
    """The keys are stored in sessions, so their wording stays."""
    name = f"trial {plan_index + 1}"
    for index, phase in enumerate(trial.phases):
        if phase.instructions:
            yield Step(TextDisplay(phase.instructions, CONTINUE_HINT), plan_index=plan_index)
        display, key = StimulusDisplay(stimulus, phase), f"{name}, phase {index + 1}"
        yield PhaseStep(display, phase.until, phase.duration_s, plan_index, key, index)
    for number, question in enumerate(trial.questions, 1):
        key = f"{name}, question {number}"
        yield QuestionStep(QuestionDisplay(question, viewport_px), plan_index=plan_index, key=key)
