"""A plan, unrolled into steps, and the place in them from which a trial goes on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gazeway.core.plan import Interlude, Page, Plan, PlannedTrial
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.core.wording import Wording
from gazeway.quality.targets import centre_target_px
from gazeway.recording.steps.cross import PATIENCE_S, CrossStep, WaitingCrossStep
from gazeway.recording.steps.questions import ConsentStep, question_step
from gazeway.recording.steps.step import Break, Closing, PageText, Step, TrialInstructions, Welcome, text_page
from gazeway.recording.steps.trial import PhaseStep
from gazeway.recording.steps.validation import Round, nine_targets, round_steps
from gazeway.stimuli.displays import CrossDisplay, Stimulus, StimulusDisplay
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.questions import consent_display


def unroll(
    plan: Plan,
    stimuli: Mapping[str, Stimulus],
    viewport_px: Box,
    plan_indices: Sequence[int] | None = None,
    finished: Collection[str] = (),
    screen: Screen = Screen(),  # noqa: B008 (it is frozen)
) -> list[Step]:
    """Every step of these trials, or of all. Targets are spread over `viewport_px`.

    `finished` are the keys of the steps that an earlier part of the session went through.
    """
    plan_indices = range(len(plan.trials)) if plan_indices is None else plan_indices
    wording = plan.wording
    make = _StepMaker(wording, screen, viewport_px)
    trials: list[Step] = []
    for plan_index in plan_indices:
        trial = plan.trials[plan_index]
        trials += make.pages(trial.pages)
        for interlude in trial.before:
            trials += make.interlude(interlude, plan_index)
        if plan.validation.between and plan_index != plan_indices[0]:
            trials += round_steps(Round("between", (centre_target_px(viewport_px),), plan_index), wording)
        trials += make.trial(trial, plan_index, stimuli[trial.stimulus])
    steps: list[Step] = []
    if plan.welcome and len(plan_indices) == len(plan.trials) and not finished:
        steps.append(Welcome(text_page(plan.welcome, wording)))
    steps += make.pages(plan.first_pages, after_gaze=False)
    nine = nine_targets(viewport_px, plan.participant_number)
    # A validation in this part would say nothing of the gaze in an earlier one.
    records_gaze = any(isinstance(step, PhaseStep) and step.key not in finished for step in trials)
    if plan.validation.before and records_gaze:
        steps += round_steps(replace(nine, kind="before"), wording)
    steps += trials
    if plan.validation.after and records_gaze:
        steps += round_steps(replace(nine, kind="after"), wording)
    return [*steps, *make.pages(plan.last_pages), Closing.saying(plan.closing or wording["thanks"], wording)]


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


@dataclass(frozen=True)
class _StepMaker:
    wording: Wording
    screen: Screen
    viewport_px: Box

    def pages(self, pages: Sequence[Page], *, after_gaze: bool = True) -> Iterator[Step]:
        for page in pages:
            keys = iter(page.keys)
            if page.consent:
                display = consent_display(page.text, self.viewport_px, self.wording)
                yield ConsentStep(display, key=next(keys), page=page.name, asks_twice=after_gaze)
            elif page.text:
                yield PageText(text_page(page.text, self.wording), key=next(keys))
            for question, key in zip(page.questions, keys, strict=True):
                yield question_step(question, self.viewport_px, self.wording, key, None, page.name)

    def interlude(self, interlude: Interlude, plan_index: int) -> Iterator[Step]:
        page = text_page(interlude.text, self.wording)
        if interlude.min_duration_s > 0:
            yield Break(replace(page, hint=""), "time", interlude.min_duration_s, plan_index)
            yield Break(page, plan_index=plan_index)
        else:
            yield TrialInstructions(page, plan_index=plan_index)

    def trial(self, trial: PlannedTrial, plan_index: int, stimulus: Stimulus) -> Iterator[Step]:
        """The keys are stored in sessions, so their wording stays."""
        name = f"trial {plan_index + 1}"
        for index, phase in enumerate(trial.phases):
            if phase.instructions:
                yield Step(text_page(phase.instructions, self.wording), plan_index=plan_index)
            if trial.cross_s and not index:
                yield self._cross(trial, plan_index)
            display = StimulusDisplay(stimulus, phase, target=trial.target)
            key = f"{name}, phase {index + 1}"
            step = PhaseStep(display, phase.until, phase.duration_s, plan_index, key, index, self.screen)
            yield self._with_way(step, trial) if phase.task == "plan" else step
        for number, question in enumerate(trial.questions, 1):
            key = f"{name}, question {number}"
            yield question_step(question, self.viewport_px, self.wording, key, plan_index)

    def _cross(self, trial: PlannedTrial, plan_index: int) -> Step:
        cross = CrossDisplay(centre_target_px(self.viewport_px))
        if trial.cross_waits:
            return WaitingCrossStep(
                cross, "time", trial.cross_s + PATIENCE_S, plan_index, hold_s=trial.cross_s
            )
        return CrossStep(cross, "time", trial.cross_s, plan_index)

    def _with_way(self, step: PhaseStep, trial: PlannedTrial) -> Step:
        from gazeway.recording.steps.way import WayStep  # loads SciPy and PROJ
        from gazeway.stimuli.ways import ClickedWay, WayTask

        stimulus = step.display.stimulus
        assert trial.way and isinstance(stimulus, MapStimulus)
        way = ClickedWay(WayTask(stimulus, trial.way), self.wording["way"], self.wording.language)
        return WayStep(**vars(replace(step, display=replace(step.display, way=way))), wording=self.wording)
