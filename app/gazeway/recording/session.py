"""One recording: a connected tracker, the state machine and the writer, wired together."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, runtime_checkable

from gazeway.core.clock import slept_s
from gazeway.core.errors import GazewayError
from gazeway.core.files import without_folders
from gazeway.core.log import log_path
from gazeway.core.plan import PlannedValidation
from gazeway.core.view import View
from gazeway.markers.layout import clear_viewport_px
from gazeway.quality.correction import ErrorLeft, left_after
from gazeway.recording.announcing import Announcer, Outlet
from gazeway.recording.calibration import Calibration
from gazeway.recording.checks import gaze_lost, markers_lost
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import PreparedStudy
from gazeway.recording.review import Review, review_when_complete
from gazeway.recording.runner import Present, Runner
from gazeway.recording.steps.procedure import unroll
from gazeway.recording.steps.step import Closing, Step
from gazeway.recording.steps.validation import CalibrationStep, DecisionStep, TargetStep, nine_targets
from gazeway.recording.tracker_file import TrackerFiles
from gazeway.sessions.events import (
    STOPPED_BY_ITSELF,
    ConsentDeclined,
    Decision,
    Event,
    GapEnded,
    GapStarted,
    Noted,
    Responded,
    StepFinished,
    ValidationJudged,
)
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.recovering.recovery import Interrupted
from gazeway.sessions.writing.writer import SessionWriter, resume_session, start_session
from gazeway.stimuli.displays import Display
from gazeway.trackers.protocol import SelfRecording

if TYPE_CHECKING:
    from gazeway.simulation.aims import Script

# Reasons for which a recording pauses by itself. See `Runner.pause_reason`.
TRACKER_LOST = "paused for the tracker"
CALIBRATING = "paused for calibration"
# Also the reason of the gap for a time in which the program stood still.
SUSPENDED = "program suspended"
# No screen takes this long to draw.
_LONGEST_TURN_S = 1.0
_INCIDENT_SHOWN_S = 60.0
_GAZE_TURN_S = 0.015
# An unattended session ends if the tracker stays away for this long.
GIVE_UP_S = 30.0
# With nobody there, a page stays just long enough to be seen, and a stimulus for a few fixations.
_UNATTENDED_PAGE_S = 0.5
_UNATTENDED_RESPONSE_S = 3.0


@runtime_checkable
class Person(Protocol):
    """A tracker that brings its own participant, who sees the screen and responds."""

    def show(self, display: Display, onset_s: float, script: "Script | None" = None) -> None: ...

    def response(self) -> Responded | None: ...

    def moved_view(self) -> View | None: ...


class Recording:
    """One part of a session, while it is recorded.

    Open it with `new` or `resumed`, `start` it, `tick` until its runner has ended, and `finish`.

    Opening and finishing block. All the rest returns at once, and belongs to one thread. Opening is refused,
    with no file left, while the connection has no gaze. The connection then stays open; `finish` closes it.
    """

    def __init__(
        self,
        header: Header,
        stimuli: Mapping[str, ShownStimulus],
        connection: Connection,
        writer: SessionWriter,
        earlier: Interrupted | None = None,
        *,
        keep_video: bool = False,
    ) -> None:
        self.header, self.stimuli = header, stimuli
        # The trials that this part of the session runs.
        self.plan_indices = (earlier.redo or earlier.left) if earlier else range(len(header.plan.trials))
        finished = (header.plan.page_keys if earlier.redo else earlier.finished) if earlier else frozenset()
        self.connection, self.writer = connection, writer
        self.tracker, self.tracker_info, self.clock = connection.tracker, connection.info, connection.clock
        self._person = self.tracker if isinstance(self.tracker, Person) else None
        self._present: Present = lambda _: self.clock()
        self._unattended = self._accepting = False
        self._announcers: list[Announcer] = []
        self._files = TrackerFiles(self.tracker, writer) if isinstance(self.tracker, SelfRecording) else None
        viewport_px = clear_viewport_px(header.screen, header.markers)
        self._nine = nine_targets(viewport_px, header.plan.participant_number)
        shown = {name: each.stimulus for name, each in stimuli.items()}
        steps = unroll(header.plan, shown, viewport_px, self.plan_indices, finished, header.screen)
        self.runner = Runner(steps, self.clock, self._show, self._emit, finished, header.plan.wording)
        self.declined = False
        # No gaze is written until consent has been given on these pages.
        self._awaited = {page.keys[0] for page in header.plan.first_pages if page.consent} - finished
        self._begin_writing = partial(connection.record_into, writer, keep_video=keep_video)
        # Each with the step that it belongs to.
        self._review: tuple[Step, Review] | None = None
        self._calibration: tuple[Step, Calibration] | None = None
        self._heard_s = self._turn_s = self._gaze_asked_s = self.clock()
        self._slept_s = slept_s()
        # What has befallen the recording without ending it: when, and in words for the operator.
        self.incidents: list[tuple[float, str]] = []
        self._writer_notice: str | None = None
        # The validations accepted so far.
        self.accepted: list[Review] = []
        # Why the recording stopped by itself, or the tracker's own file was not fetched.
        self.failure: str | None = None
        if not self._awaited:
            self._begin_writing()

    @classmethod
    def new(
        cls,
        study: PreparedStudy,
        folder: Path,
        participant: str,
        participant_number: int,
        connection: Connection,
        *,
        keep_video: bool = False,
        separate_process: bool = True,
    ) -> Self:
        """Open a new session.

        `keep_video` stores a head-mounted tracker's scene video, which shows faces and rooms.
        """
        plan = study.plan(participant_number)
        if connection.is_mouse:
            plan = replace(plan, validation=PlannedValidation(before=False, after=False))
        stimuli = study.stimuli_for(plan)
        header = Header(
            participant, study.screen, connection.info, plan, study.experiment.text, study.markers
        )
        _require_ready(connection, header)
        writer = start_session(folder, header, stimuli, separate_process=separate_process)
        return cls(header, stimuli, connection, writer, keep_video=keep_video)

    @classmethod
    def resumed(cls, interrupted: Interrupted, connection: Connection, *, keep_video: bool = False) -> Self:
        """Open a further part of a session.

        The connection must have been given the screen and the markers of `interrupted.header`.
        """
        header, stimuli = interrupted.header, interrupted.stimuli
        if interrupted.declined:
            raise GazewayError(f"{header.participant} declined consent, so this session cannot go on.")
        _require_ready(connection, header)
        writer = resume_session(interrupted, connection.info)
        return cls(header, stimuli, connection, writer, interrupted, keep_video=keep_video)

    @property
    def alarm(self) -> str:
        """Set while the tracker is silent. The session has then paused, and the operator resumes it after."""
        if not self.connection.acquisition.silent:
            return ""
        return f"The tracker has fallen silent. {self.connection.why_silent()}"

    def warnings(self) -> list[str]:
        """What the operator should know at the moment, though it does not stop the session."""
        found = [announcer.failure for announcer in self._announcers]
        found += [text for time_s, text in self.incidents if self.clock() - time_s < _INCIDENT_SHOWN_S]
        if not self.alarm and not self.calibration:
            live = self.connection.live()
            found += [markers_lost(self.connection, live), gaze_lost(self.connection, live)]
            found.append(self.connection.why_wrong_stamps())
        return list(filter(None, found))

    @property
    def review(self) -> Review | None:
        """The validation that waits for `judge`. It comes a moment after the step "verdict" begins."""
        is_due = self._review and self.runner.active and self._review[0] is self.runner.step
        return self._review[1] if self._review and is_due else None

    @property
    def calibration(self) -> Calibration | None:
        """The one under way. The latest verdict is in `connection.calibration`."""
        return self._calibration[1] if self._calibration else None

    def error_left(self) -> ErrorLeft:
        """The error to expect, by the last nine targets that were accepted."""
        last = next((each for each in reversed(self.accepted) if not each.round.is_check), None)
        return left_after(last.validation, last.correction, self.header.screen) if last else ErrorLeft()

    def start(
        self,
        present: Present | None = None,
        *,
        unattended: bool = False,
        accepting: bool = False,
        outlet: Outlet | None = None,
    ) -> None:
        """Show the first step.

        `accepting` accepts every validation. `unattended` also turns pages, and resumes by itself.

        Trial events also go to `outlet`. Its owner makes it early, so that receivers can join, and closes it.
        """
        self._present, self._unattended = present or self._present, unattended
        self._accepting = accepting or unattended
        self._announcers = [Announcer(each, self.header.plan) for each in (outlet, self._files) if each]
        self._heard_s = self._turn_s = self.clock()
        self._slept_s = slept_s()
        self.runner.start()

    def note_turn(self) -> None:
        """Store a long wait since the last call as a gap.

        In real time, call it before each `tick`. Nothing could end the screen during such a wait, so a
        phase that holds one is not the one that was planned.
        """
        since_s, self._turn_s = self._turn_s, self.clock()
        slept_before_s, self._slept_s = self._slept_s, slept_s()
        if not self.runner.active:
            return
        if self._slept_s - slept_before_s > _LONGEST_TURN_S:
            # No gap can hold a time that the host clock did not count, so the step is cut instead.
            self.runner.pause(SUSPENDED)
            self._tell("The computer was asleep, so the session has paused.")
        elif self._turn_s - since_s > _LONGEST_TURN_S:
            self._emit(GapStarted(since_s, SUSPENDED))
            self._emit(GapEnded(self._turn_s, SUSPENDED))
            stood_s = self._turn_s - since_s
            text = f"Gazeway stood still for {stood_s:.1f} s: it was suspended, or the computer was too busy."
            step = self.runner.step
            if step.is_viewing and step.key and step.plan_index is not None:
                text += f" Trial {step.plan_index + 1} has a gap, which makes its gaze unusable."
            self._tell(text)

    def tick(self) -> None:
        if not self.runner.active:
            return
        if failure := self.writer.failure or self.connection.acquisition.failure:
            self.abort(failure)
            return
        if (notice := self.writer.notice) and notice != self._writer_notice:
            self._writer_notice = notice
            self.runner.note("The recording's file was lost, and Gazeway saved all of it again.")
            self._tell(notice)
        self._calibrate()
        self._insist_on_calibration()
        self._watch_tracker()
        if self._person and (view := self._person.moved_view()):
            self.runner.move(view)
        if self._person and (response := self._person.response()):
            self.runner.respond(response)
        self._watch_gaze()
        self.runner.tick()
        self._review_validation()
        if self._unattended:
            self._stand_in()

    def judge(self, decision: Decision) -> None:
        """Decide on `review`, also in a pause. Does nothing if there is none."""
        if (review := self.review) is None:
            return
        accepted = decision == "accepted"
        self._emit(ValidationJudged(self.clock(), decision, review.correction if accepted else None))
        if accepted:
            self.accepted.append(review)
            if not review.round.is_check:
                self.connection.correction = review.correction
            self.runner.leave_step()
        elif decision == "repeated":
            self.runner.validate(review.round)
        else:
            self.connection.correction = None
            self.call_calibration()

    def call_validation(self) -> None:
        """Nine targets: now, or when the trial under way is over."""
        self.runner.validate(self._nine)

    def call_calibration(self) -> None:
        """A calibration and then nine targets: now, or when the trial under way is over.

        If it fails, or the tracker has none that Gazeway can run, the session pauses for CALIBRATING.
        """
        self.runner.validate(self._nine, calibrate=True)

    def abort(self, failure: str) -> None:
        self.failure = failure
        cause = without_folders(failure, self.writer.path.parent, log_path().parent)
        self.writer.add(Noted(self.clock(), f"{STOPPED_BY_ITSELF} {cause}"))
        self.runner.stop()

    def finish(self) -> Path:
        self.connection.wait_for_late(self.runner.last_trial_ended_s)
        self.connection.close()
        path = self.writer.finish()
        # Last, so that nothing which goes wrong with the tracker's own files can cost the session.
        if self._files and self.declined:
            self.failure = self.failure or self._files.left_behind()
        elif self._files and (trouble := self._files.fetch(path)):
            self.failure = " ".join(filter(None, [self.failure, trouble]))
        return path

    def _tell(self, incident: str) -> None:
        self.incidents.append((self.clock(), incident))

    def _emit(self, event: Event) -> None:
        self.writer.add(event)
        for announcer in self._announcers:
            announcer.tell(event)
        if isinstance(event, ConsentDeclined):
            self.declined = True
        elif isinstance(event, StepFinished) and event.key in self._awaited and not self.declined:
            self._awaited -= {event.key}
            if not self._awaited:
                self._begin_writing()

    def _show(self, display: Display) -> float:
        onset_s = self._present(display)
        if self._person and display is not self.runner.changed:
            step = self.runner.step
            self._person.show(display, onset_s, step.script if display is step.display else None)
        return onset_s

    def _watch_gaze(self) -> None:
        """End a step that waits for gaze: when it has come, or with a note when the time is up."""
        runner, step, now_s = self.runner, self.runner.step, self.clock()
        if runner.state != "running" or not step.waits_for_gaze:
            return
        if step.duration_s and now_s >= runner.onset_s + step.duration_s:
            text = f"The gaze did not come to the cross before trial {(step.plan_index or 0) + 1}."
            runner.note(text)
            self._tell(f"{text} If the participant looked at it, validate.")
            runner.advance()
        elif now_s >= self._gaze_asked_s + _GAZE_TURN_S:
            self._gaze_asked_s = now_s
            if step.is_met(self.connection.recent_gaze(), runner.onset_s, self.header.screen):
                runner.advance()

    def _watch_tracker(self) -> None:
        runner = self.runner
        if not self.connection.acquisition.silent:
            self._heard_s = self.clock()
            if self._unattended and runner.pause_reason in (TRACKER_LOST, SUSPENDED):
                runner.resume()
        elif self._unattended and self.clock() - self._heard_s > GIVE_UP_S:
            self.abort(f"The tracker was silent for {GIVE_UP_S:.0f} s. {self.connection.why_silent()}")
        elif runner.step.needs_tracker:
            runner.pause(TRACKER_LOST)

    def _calibrate(self) -> None:
        runner = self.runner
        due = runner.step if runner.state == "running" and isinstance(runner.step, CalibrationStep) else None
        if self._calibration:
            step, calibration = self._calibration
            if step is not due:
                calibration.cancel()
                self.connection.acquisition.watching = True
            calibration.tick(self._show)
            if calibration.done:
                self._calibration = None
                if step is due:
                    if not calibration.ok:
                        runner.pause(CALIBRATING)
                    runner.leave_step()
        elif due and self.connection.can_calibrate:
            self._calibration = due, self.connection.calibrate()
        elif due:
            runner.pause(CALIBRATING)
            runner.leave_step()
            self.connection.note_calibration(True, "Left to the operator, in the tracker's own software.")

    def _insist_on_calibration(self) -> None:
        """No trial runs on a spoiled calibration: the session pauses, and goes on with a new one."""
        runner = self.runner
        is_due = runner.validation_waits or isinstance(runner.step, CalibrationStep | Closing)
        if self.connection.spoiled_calibration and not self.calibration and not is_due:
            runner.pause(CALIBRATING)
            self.call_calibration()

    def _review_validation(self) -> None:
        step = self.runner.step
        if not self.runner.active or not isinstance(step, DecisionStep) or self.review:
            return
        if review := review_when_complete(step.round, self.runner.spans, self.connection):
            self._review = step, review
            if self._accepting or (step.round.is_check and review.validation.verdict == "good"):
                self.judge("accepted")

    def _stand_in(self) -> None:
        """End the steps that would wait for someone. No response is made up for them."""
        step, shown_s = self.runner.step, self.clock() - self.runner.onset_s
        ends_by_itself = isinstance(step, TargetStep) or step.is_viewing or step.until == "operator"
        if step.key or step.waits_for_gaze:
            waits = step.waits_for_gaze or step.until != "time"
            if waits and not self._person and shown_s >= _UNATTENDED_RESPONSE_S:
                self.runner.advance()
        elif not ends_by_itself and shown_s >= _UNATTENDED_PAGE_S:
            self.runner.advance()


def _require_ready(connection: Connection, header: Header) -> None:
    if (connection.screen, connection.markers) != (header.screen, header.markers):
        raise GazewayError(
            "The tracker was connected for another screen or other markers than this session has. "
            "Connect it again, and resume a session with the kind of tracker that it began with."
        )
    if trouble := connection.why_no_gaze():
        raise GazewayError(f"The session was not started. {trouble}")
