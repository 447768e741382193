"""The state machine, judged by the session file that it leads to."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.clock import ManualClock
from gazeway.core.errors import GazewayError
from gazeway.core.plan import Interlude, Plan, PlannedPhase, PlannedTrial, PlannedValidation
from gazeway.core.screen import Screen
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.runner import Runner
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting
from gazeway.recording.steps.procedure import unroll
from gazeway.recording.steps.validation import nine_targets
from gazeway.sessions.events import (
    PhaseEnded,
    PhaseStarted,
    Responded,
    StepFinished,
    TargetShown,
    TrialEnded,
    TrialResumed,
    TrialSetAside,
    TrialStarted,
    ValidationEnded,
    ValidationStarted,
)
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_incomplete
from gazeway.stimuli.displays import StimulusDisplay, TargetDisplay
from gazeway.trackers.mouse import MouseTracker
from tests.support.sessions import tiny_map
from tests.support.studies import write_study

DRAWING_S = 0.01


@pytest.fixture(scope="module")
def study(qapp, tmp_path_factory):
    # It asks for every validation, and the mouse gets none.
    path = write_study(tmp_path_factory.mktemp("study"), overview_s=2, validation="between = true")
    return prepare_study(path, Screen(320, 256))


class Sitting:
    def __init__(self, study, folder, tracker=MouseTracker, earlier=None):
        self.clock = clock = ManualClock(50)
        connection = Connection(tracker(clock), Setting(study.screen, clock))
        if earlier:
            self.recording = Recording.resumed(earlier, connection)
        else:
            self.recording = Recording.new(study, folder, "P", 1, connection, separate_process=False)
        self.runner = self.recording.runner
        self.recording.start(self.present)

    def present(self, display):
        self.clock.advance(DRAWING_S)
        return self.clock()

    def wait(self, duration_s):
        self.clock.advance(duration_s)
        self.recording.connection.poll()
        self.recording.tick()

    def space(self):
        self.wait(1)
        return self.runner.respond(Responded(self.clock(), "key", "space"))

    def do_trial(self):
        while self.runner.step.kind != "stimulus":
            self.space()
        self.wait(2)
        assert self.space()

    def finish(self):
        self.runner.stop()
        return read_session(self.recording.finish())


def outcomes(session):
    return [(trial.name, trial.outcome) for trial in session.trials]


@pytest.fixture
def sitting(study, tmp_path):
    return Sitting(study, tmp_path)


def test_phases_have_the_times_of_the_screen_and_responses_their_own(sitting):
    sitting.do_trial()
    sitting.do_trial()
    sitting.space()
    assert sitting.runner.state == "ended"
    session = sitting.finish()
    assert session.complete and session.header.tracker.simulated
    first = session.trials[0]
    edges_ms = [edge for phase in first.phases for edge in (phase.start_ms, phase.end_ms)]
    assert edges_ms == pytest.approx([1020, 3030, 3030, 4040])
    assert [response.t_ms for response in first.responses] == pytest.approx([4030])


def test_a_pause_in_the_first_phase_interrupts_the_trial_which_starts_over(sitting):
    sitting.space()
    sitting.runner.pause()
    assert not sitting.space()
    sitting.wait(10)
    sitting.runner.resume()
    assert sitting.runner.step.kind == "ready"
    sitting.do_trial()
    session = sitting.finish()
    assert outcomes(session)[:2] == [("east", "interrupted"), ("east", "completed")]
    (gap,) = session.gaps
    assert (gap.reason, gap.end_ms - gap.start_ms) == ("paused", pytest.approx(11_000))


def test_repeat_sets_aside_the_trial_under_way(sitting):
    sitting.space()
    sitting.runner.repeat()
    sitting.do_trial()
    assert outcomes(sitting.finish())[:2] == [("east", "repeated"), ("east", "completed")]


def test_repeat_between_trials_redoes_the_one_just_finished(sitting):
    sitting.do_trial()
    sitting.do_trial()
    sitting.wait(5)
    sitting.runner.repeat()
    sitting.do_trial()
    session = sitting.finish()
    assert outcomes(session) == [("east", "completed"), ("north", "repeated"), ("north", "completed")]
    assert session.trials[1].end_ms - session.trials[1].start_ms == pytest.approx(3020, abs=0.01)
    assert len(session.trials[1].responses) == 1


def test_repeat_reaches_the_trial_before_one_that_was_cut_short(sitting):
    sitting.do_trial()
    sitting.runner.pause()
    sitting.runner.repeat()
    sitting.runner.resume()
    sitting.do_trial()
    assert outcomes(sitting.finish())[:3] == [
        ("east", "repeated"),
        ("north", "interrupted"),
        ("east", "completed"),
    ]


def test_skip_takes_back_a_repeat_that_has_not_begun(sitting):
    sitting.do_trial()
    sitting.do_trial()
    sitting.runner.repeat()
    sitting.runner.skip()
    assert outcomes(sitting.finish()) == [("east", "completed"), ("north", "completed")]


def test_a_repeat_that_was_asked_for_survives_a_stop(sitting, tmp_path):
    sitting.do_trial()
    sitting.do_trial()
    sitting.runner.repeat()
    assert not sitting.finish().complete
    assert find_incomplete(tmp_path)[0].next_plan_index == 1


def test_skipped_trials_are_listed_whether_or_not_they_began(sitting):
    sitting.space()
    sitting.runner.skip()
    sitting.runner.skip()
    sitting.runner.note("  too tired ")
    session = sitting.finish()
    assert outcomes(session) == [("east", "skipped"), ("north", "skipped")]
    assert [len(trial.phases) for trial in session.trials] == [1, 0]
    assert session.complete and session.notes[0].text == "too tired"


def test_a_stopped_session_resumes_at_its_trial(sitting, study, tmp_path):
    sitting.do_trial()
    sitting.finish()
    again = Sitting(study, tmp_path, earlier=find_incomplete(tmp_path)[0])
    assert (again.runner.step.kind, again.runner.step.plan_index) == ("ready", 1)
    again.do_trial()
    assert outcomes(again.finish()) == [
        ("east", "completed"),
        ("north", "interrupted"),
        ("north", "completed"),
    ]


def test_only_a_due_response_to_the_present_screen_counts(sitting):
    sitting.space()
    assert not sitting.space()  # the overview ends by time
    pressed_early_s = sitting.clock()
    sitting.wait(1.1)
    assert not sitting.runner.respond(Responded(pressed_early_s, "key", "space"))
    assert not sitting.runner.respond(Responded(sitting.clock(), "click", "left", (1, 1)))
    assert sitting.finish().trials[0].responses == ()


def test_a_tracker_that_gives_up_ends_the_session_with_all_that_was_recorded(study, tmp_path):
    class Failing(MouseTracker):
        def read(self):
            if self._clock() > 55:
                raise GazewayError("cable")
            return super().read()

    sitting = Sitting(study, tmp_path, Failing)
    sitting.do_trial()
    sitting.wait(1)
    assert sitting.runner.state == "ended"
    session = sitting.finish()
    assert outcomes(session) == [("east", "completed"), ("north", "interrupted")]
    assert np.ptp(session.samples.t_ms) > 4000 and "cable" in session.notes[0].text


def test_a_fault_in_a_driver_pauses_the_session_and_names_the_log(study, tmp_path):
    class Faulty(MouseTracker):
        def read(self):
            return 1 / 0 if self._clock() > 55 else super().read()

    sitting = Sitting(study, tmp_path, Faulty)
    sitting.do_trial()
    for _ in range(20):
        sitting.wait(0.1)
    assert sitting.runner.state == "paused" and "gazeway.log" in sitting.recording.alarm


def test_a_tracker_that_does_not_open_leaves_no_file(study, tmp_path):
    class Absent(MouseTracker):
        def open(self):
            raise GazewayError("no answer")

    with pytest.raises(GazewayError, match="no answer"):
        Sitting(study, tmp_path, Absent)
    assert not list(tmp_path.iterdir())


def test_a_second_recording_of_one_id_is_refused_while_the_first_runs_and_after(sitting, study, tmp_path):
    sitting.do_trial()
    with pytest.raises(GazewayError):
        Sitting(study, tmp_path)
    saved = sitting.finish().path.read_bytes()
    with pytest.raises(GazewayError, match="already has a session"):
        Sitting(study, tmp_path)
    assert (tmp_path / "P.h5").read_bytes() == saved


PHASES = (PlannedPhase("look", "view", 1, "time"), PlannedPhase("go", "follow", None, "key", "Now go"))
PLAN = Plan(
    "t",
    (
        PlannedTrial("a", "map", PHASES),
        PlannedTrial("b", "map", PHASES[1:], before=(Interlude("Rest", 30), Interlude("Next"))),
        PlannedTrial("c", "map", PHASES[:1]),
    ),
    welcome="Hello",
    validation=PlannedValidation(before=False, between=True),
)
VIEWPORT_PX = (0, 0, 100, 100)
ACTIONS = ["advance"] * 4 + ["pause", "resume", "repeat", "skip", "validate", "leave_step"]


def test_a_break_takes_no_key_until_its_time_is_up():
    clock = ManualClock()
    runner = Runner(
        unroll(PLAN, {"map": tiny_map()}, VIEWPORT_PX, [1]), clock, lambda _: clock(), lambda _: None
    )
    runner.start()
    clock.advance(29)
    runner.tick()
    assert not runner.step.display.hint and not runner.respond(Responded(clock(), "key"))
    clock.advance(1)
    runner.tick()
    assert runner.step.display.hint and runner.respond(Responded(clock(), "key"))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(ACTIONS), min_size=10, max_size=60))
def test_whatever_the_operator_does_each_trial_ends_once_whole_or_skipped(actions):
    clock, events, shown = ManualClock(), [], []

    def present(display):
        clock.advance(1)
        shown.append((clock(), display))
        return clock()

    runner = Runner(unroll(PLAN, {"map": tiny_map()}, VIEWPORT_PX), clock, present, events.append)
    runner.start()
    for action in actions:
        getattr(runner, action)(*[nine_targets(VIEWPORT_PX, 1)] * (action == "validate"))
    runner.resume()
    while runner.active:
        runner.advance()

    onsets_s = [time_s for time_s, display in shown if isinstance(display, StimulusDisplay)]
    assert [event.host_time_s for event in events if isinstance(event, PhaseStarted)] == onsets_s
    ends_s = [event.host_time_s for event in events if isinstance(event, PhaseEnded)]
    assert ends_s == [onset_s + 1 for onset_s in onsets_s]
    targets = [(time_s, display.xy_px) for time_s, display in shown if isinstance(display, TargetDisplay)]
    assert {(e.host_time_s, e.xy_px) for e in events if isinstance(e, TargetShown)} <= set(targets)
    brackets = {TrialStarted: "(", TrialResumed: "(", TrialEnded: ")"}
    brackets |= {ValidationStarted: "[", ValidationEnded: "]"}
    order = "".join(brackets.get(type(event), "") for event in events)
    assert not order.replace("()", "").replace("[]", "") and "([" not in order and "[(" not in order
    attempts = []
    for event in events:
        if isinstance(event, TrialStarted):
            attempts.append({"index": event.plan_index, "phases": []})
        elif isinstance(event, TrialResumed):
            assert (attempts[-1]["index"], attempts[-1]["outcome"]) == (event.plan_index, "interrupted")
        elif isinstance(event, PhaseStarted):
            phase_index = event.phase_index
        elif isinstance(event, StepFinished):
            attempts[-1]["phases"].append(phase_index)
        elif isinstance(event, TrialEnded):
            attempts[-1].update(outcome=event.outcome, end_s=event.host_time_s)
        elif isinstance(event, TrialSetAside):
            meant = max((a for a in attempts if a["end_s"] <= event.host_time_s), key=lambda a: a["end_s"])
            meant["outcome"] = "repeated"
    for index, trial in enumerate(PLAN.trials):
        *earlier, last = [attempt for attempt in attempts if attempt["index"] == index]
        assert all(attempt["outcome"] != "completed" for attempt in earlier)
        whole = last["outcome"] == "completed" and last["phases"] == list(range(len(trial.phases)))
        assert whole or last["outcome"] == "skipped"
