"""The trial state machine. It has no widgets and never sleeps: its owner calls `tick`."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Literal

from gazeway.core.clock import Clock
from gazeway.core.view import View
from gazeway.core.wording import Wording
from gazeway.quality.validation import TargetSpan
from gazeway.recording.steps.procedure import going_on
from gazeway.recording.steps.step import Ready, Step, pause_page
from gazeway.recording.steps.trial import PhaseStep
from gazeway.recording.steps.validation import Round, TargetStep, round_of, round_steps
from gazeway.sessions.events import (
    Event,
    GapEnded,
    GapStarted,
    Noted,
    Outcome,
    Responded,
    StepFinished,
    TrialEnded,
    TrialResumed,
    TrialSetAside,
    TrialStarted,
    ValidationEnded,
    ValidationStarted,
    ViewChanged,
)
from gazeway.stimuli.displays import Display, StimulusDisplay, TextDisplay

# Puts a display on the participant's screen and returns its onset on the host clock.
Present = Callable[[Display], float]

PAUSED = "paused"


class Runner:
    """Walks through the steps and says what happened through `emit`.

    A trial runs from the onset of its first stimulus to the onset of whatever follows its last step, so
    its times are those of the screen. If it is interrupted, its finished steps stand and it is resumed;
    with none, it gets a new attempt. An action that makes no sense at the moment does nothing.
    """

    def __init__(
        self,
        steps: Iterable[Step],
        clock: Clock,
        present: Present,
        emit: Callable[[Event], None],
        finished: Iterable[str] = (),
        wording: Wording = Wording(),  # noqa: B008 (it is frozen)
    ) -> None:
        """`finished` are the keys of the steps that stand from an earlier part of the session."""
        self._clock, self._present, self._emit = clock, present, emit
        self._wording, self.pause_page = wording, pause_page(wording)
        finished = set(finished)
        # Those of a trial are kept, as the operator may repeat it.
        self._steps = [step for step in steps if step.key not in finished or step.plan_index is not None]
        self._ahead = deque(self._steps)
        # The keys of the finished steps, in the trial that is open or half done.
        self._finished = {step.key for step in self._steps if step.key in finished}
        self._open_trial: int | None = None
        # The trial that was interrupted after a finished step, until it goes on.
        self.half_done = next((step.plan_index for step in self._steps if step.key in finished), None)
        if (index := self.half_done) is not None:
            first = next(place for place, step in enumerate(self._steps) if step.plan_index == index)
            self._ahead = deque([*self._steps[:first], *going_on(self._steps, index, self._finished)])
        self._on_screen: Step | None = None
        # Its display, once a response or a move has changed that.
        self.changed: Display | None = None
        self._ended_s: dict[int, float] = {}
        # A validation that was called for, and whether a calibration comes first.
        self._wanted: tuple[Round, bool] | None = None
        self.pause_reason = PAUSED
        # The latest validation's targets as they were shown, in milliseconds of the host clock.
        self.spans: list[TargetSpan] = []
        self.state: Literal["waiting", "running", "paused", "ended"] = "waiting"
        self.onset_s = clock()
        # Of the map on screen, if there is one.
        self.view: View | None = None
        # The latest outcome of each trial, by plan index.
        self.outcomes: dict[int, Outcome] = {}
        # The product last chosen in each trial's latest attempt.
        self.choices: dict[int, str] = {}

    @property
    def step(self) -> Step:
        """What is on screen or, in a pause, what comes after it."""
        return self._ahead[0]

    @property
    def active(self) -> bool:
        return self.state in ("running", "paused")

    @property
    def trial_to_repeat(self) -> int | None:
        """The trial under way or, between trials, the one just finished."""
        if not self.active:
            return None
        under_way = self.half_done if self._open_trial is None else self._open_trial
        if under_way is not None:
            return under_way
        return max(self.outcomes.keys() - self._trials_ahead(), default=None)

    @property
    def trial_to_skip(self) -> int | None:
        """The trial that `skip` would pass over.

        None where only the step is skipped, as in a break, a question or a validation.
        """
        return self.step.plan_index if self.active and self.step.skips == "trial" else None

    @property
    def validation_waits(self) -> bool:
        """Whether one was called for, and will come when the trial under way is over."""
        return self._wanted is not None

    @property
    def last_trial_ended_s(self) -> float:
        return max(self._ended_s.values(), default=-math.inf)

    def upcoming(self, count: int) -> list[Step]:
        return list(islice(self._ahead, count))

    def start(self) -> None:
        if self.state == "waiting":
            self.state = "running"
            self._warn_of_viewing()
            self._show()

    def tick(self) -> None:
        duration_s = self.step.duration_s
        if duration_s is not None and self._clock() >= self.onset_s + duration_s:
            self.advance()

    def respond(self, response: Responded) -> bool:
        """Take a response if the step on screen does, and it was given to that step."""
        if self.state != "running" or response.host_time_s < self.onset_s:
            return False
        step = self.step
        shown = self.changed or step.display
        if change := step.change(response, shown):
            self.changed, stored_now = change
            for event in stored_now:
                self._emit(event)
            self._present(self.changed)
            return True
        if (stored := step.take(response, self.onset_s, shown)) is None:
            return False
        for event in stored:
            self._emit(event)
            if isinstance(event, Responded) and isinstance(step, PhaseStep) and step.display.choice_from:
                assert step.plan_index is not None
                self.choices[step.plan_index] = event.value
        if (rest := step.instead_of_rest(stored)) is not None:
            self._ahead, self._steps, self._wanted = deque([step, *rest]), [step, *rest], None
            self.outcomes.clear()
        self.advance()
        return True

    def move(self, view: View) -> None:
        """Show another view of a map that may be moved. It is stored with its frame's onset."""
        step = self._on_screen
        if isinstance(step, PhaseStep) and step.display.pan_zoom and view != self.view:
            shown = self.changed if isinstance(self.changed, StimulusDisplay) else step.display
            self.view, self.changed = view, replace(shown, view=view)
            self._emit(ViewChanged(self._present(self.changed), view))

    def advance(self) -> None:
        """Finish the step on screen."""
        if self.state != "running":
            return
        if len(self._ahead) == 1:
            self.stop()
            return
        if (round := round_of(self._finish_step())) and not round.is_check:
            self._warn_of_viewing()
        self._show(None if self._trial_goes_on() else "completed")

    def pause(self, reason: str = PAUSED) -> None:
        """Interrupt the trial. It goes on at the step that was cut, and a validation starts over."""
        if self.state != "running":
            return
        self.state, self.pause_reason = "paused", reason
        if self._open_trial is not None and self.step.is_viewing:
            self._rewind(self._open_trial)
        elif isinstance(self.step, TargetStep) and (round := self._drop_round()):
            self._ahead.extendleft(reversed(round_steps(round, self._wording)))
        self._show("interrupted")
        self._emit(GapStarted(self.onset_s, reason))

    def resume(self) -> None:
        if self.state == "paused":
            self.state = "running"
            self._emit(GapEnded(self._clock(), self.pause_reason))
            self._show()

    def repeat(self) -> None:
        """Run a trial again. A finished attempt is set aside only then, so `skip` takes a slip back."""
        if (plan_index := self.trial_to_repeat) is None:
            return
        if self.half_done is not None:
            self.half_done, self.outcomes[plan_index] = None, "repeated"
            self._emit(TrialSetAside(self._clock()))
        self._finished.clear()
        self._rewind(plan_index)
        self._show("repeated")

    def skip(self) -> None:
        """Pass over a trial, or over a step that can be skipped by itself."""
        if not self.active or len(self._ahead) == 1:
            return
        step, plan_index = self.step, self.trial_to_skip
        outcome: Outcome | None = None
        if plan_index is not None:
            if self.outcomes.get(plan_index) != "completed":
                self._open(plan_index, self._clock())
            while self.step.plan_index == plan_index:
                self._ahead.popleft()
            outcome = "skipped"
        elif step.key:
            # The gaze is recorded, so the trial counts even without this step.
            self._open(step.plan_index, self._clock())
            self._finish_step()
            if not self._trial_goes_on():
                outcome = "completed"
            elif self.state == "paused":
                outcome = "interrupted"
        elif not self._drop_round():
            while (type(self.step), self.step.plan_index) == (type(step), step.plan_index):
                self._ahead.popleft()
        self._warn_of_viewing()
        self._show(outcome)

    def validate(self, round: Round, *, calibrate: bool = False) -> None:
        """Run a validation now, in place of any under way, or else when the open trial is over or paused."""
        if self.active:
            self._wanted = round, calibrate or bool(self._wanted and self._wanted[1])
            if self._open_trial is None:
                self._show()

    def leave_step(self) -> None:
        """End a calibration or a verdict, which may also happen in a pause."""
        if self.state == "running" and self.step.until == "operator":
            self.advance()
        elif self.state == "paused" and self.step.until == "operator":
            self._ahead.popleft()
            self._warn_of_viewing()

    def note(self, text: str, host_time_s: float | None = None) -> None:
        if text.strip():
            self._emit(Noted(self._clock() if host_time_s is None else host_time_s, text.strip()))

    def stop(self) -> None:
        was, self.state = self.state, "ended"
        if was in ("running", "paused"):
            self._show("interrupted")
            for plan_index in self.outcomes.keys() & self._trials_ahead():
                self._set_aside(plan_index)
        if was == "paused":
            self._emit(GapEnded(self.onset_s, self.pause_reason))

    def _trials_ahead(self) -> set[int]:
        return {step.plan_index for step in self._ahead if step.plan_index is not None}

    def _trial_goes_on(self) -> bool:
        return self._open_trial is not None and self.step.plan_index == self._open_trial

    def _finish_step(self) -> Step:
        """Take the step off the list, and store that it is finished.

        That comes before the next screen is drawn, so that a crash cannot part it from its response.
        """
        step = self._ahead.popleft()
        if step.key:
            in_trial = self._open_trial is not None
            self._emit(StepFinished(self._clock(), step.key, in_trial and not self._trial_goes_on()))
            if in_trial:
                self._finished.add(step.key)
            else:
                self._steps.remove(step)
        return step

    def _set_aside(self, plan_index: int) -> None:
        if self.outcomes.get(plan_index) == "completed":
            self.outcomes[plan_index] = "repeated"
            # Its time says which attempt is meant, as later trials may have ended since.
            self._emit(TrialSetAside(self._ended_s[plan_index]))

    def _drop_round(self) -> Round | None:
        round = round_of(self.step)
        while round and round_of(self.step) is round:
            self._ahead.popleft()
        return round

    def _insert_round(self, round: Round, calibrate: bool) -> None:
        due = self._drop_round()
        steps = round_steps(due if due and not due.is_check else round, self._wording, calibrate=calibrate)
        self._ahead.extendleft(reversed(steps))

    def _rewind(self, plan_index: int) -> None:
        """Go back to the first step of a trial that is not finished."""
        self._ahead = deque(going_on(self._steps, plan_index, self._finished))
        self._warn_of_viewing()

    def _warn_of_viewing(self) -> None:
        if self.step.is_viewing:
            self._ahead.appendleft(Ready.before(self.step, self._wording))

    def _show(self, outcome: Outcome | None = None) -> None:
        """Change the screen. That ends the step on it and, given an outcome, the open trial."""
        if self._wanted and (outcome or self._open_trial is None):
            self._insert_round(*self._wanted)
            self._wanted = None
        left, step = self._on_screen, self.step if self.state == "running" else None
        self._on_screen, self.changed = step, None
        blank = self.pause_page if self.state == "paused" else TextDisplay()
        self.onset_s = self._present(step.display if step else blank)
        self.view = step.first_view if isinstance(step, PhaseStep) else None
        for event in left.end(self.onset_s) if left else ():
            self._emit(event)
        if outcome and self._open_trial is not None:
            self._end_trial(self._open_trial, outcome)
        self._follow_targets(left, step)
        if step:
            if step.key:
                self._open(step.plan_index, self.onset_s)
            for event in step.begin(self.onset_s):
                self._emit(event)

    def _follow_targets(self, left: Step | None, step: Step | None) -> None:
        onset_ms = self.onset_s * 1000
        goes_on = isinstance(step, TargetStep) and step.number > 1
        if isinstance(left, TargetStep):
            self.spans[-1] = replace(self.spans[-1], end_ms=onset_ms)
            if not goes_on:
                self._emit(ValidationEnded(self.onset_s))
        if isinstance(step, TargetStep):
            if not goes_on:
                self.spans = []
                self._emit(ValidationStarted(self.onset_s, step.round.kind))
            self.spans.append(TargetSpan(step.display.xy_px, onset_ms, onset_ms))

    def _open(self, plan_index: int | None, host_time_s: float) -> None:
        """Start or resume a trial, unless one is open."""
        if plan_index is None or self._open_trial is not None:
            return
        if plan_index == self.half_done:
            self._emit(TrialResumed(host_time_s, plan_index))
        else:
            self._set_aside(plan_index)
            self.choices.pop(plan_index, None)
            self._emit(TrialStarted(host_time_s, plan_index))
        self._open_trial, self.half_done = plan_index, None

    def _end_trial(self, plan_index: int, outcome: Outcome) -> None:
        self._open_trial = None
        if outcome == "interrupted" and self._finished:
            self.half_done = plan_index
        else:
            self._finished.clear()
        self.outcomes[plan_index], self._ended_s[plan_index] = outcome, self.onset_s
        self._emit(TrialEnded(self.onset_s, outcome))
