"""What a participant has finished stands, whatever cuts the session, and the rest goes on from there."""

import json
import time
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gazeway
from gazeway.analysis.summary import summarize
from gazeway.core.clock import ManualClock
from gazeway.core.screen import Screen
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.runner import Runner
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting
from gazeway.recording.steps.step import Closing, Step
from gazeway.sessions import events
from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.events import Responded
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import describe, recover
from gazeway.sessions.writing.writer import resume_session
from gazeway.stimuli.displays import TextDisplay
from gazeway.trackers.mouse import MouseTracker
from tests.support.catalogs import write_products
from tests.support.sessions import abandon
from tests.support.sitting import Calibratable, Sitting, outcomes
from tests.support.studies import write_experiment

STUDY = """
welcome = "Hello"
phases = [
    { name = "input", duration_s = 1 },
    { name = "decision", task = "choose", instructions = "Choose" },
    { name = "free", duration_s = 2 },
]
questions = [
    { name = "liking", text = "Like it?", choices = [1, 2, 3] },
    { name = "sure", text = "Sure?", choices = [1, 2] },
]
trials = [
    { name = "a", stimulus = "gifts", instructions = "For a friend" },
    { name = "b", stimulus = "gifts" },
]
validation = { before = false, after = false }
[catalogs.gifts]
products = "products.csv"
"""
PHASES = ["input", "decision", "free"]


@pytest.fixture(scope="module")
def study(qapp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_products(folder)
    return prepare_study(write_experiment(folder, STUDY), Screen())


class Shopper:
    """A participant who never gives the same choice twice, in a session that can be cut in any way."""

    def __init__(self, study, folder):
        self.study, self.path, self.chosen = study, folder / "P.h5", []
        self._begin(lambda link: Recording.new(study, folder, "P", 1, link, separate_process=False))

    def _begin(self, opened):
        # The host clock starts anew, as after a restart of the computer.
        self.clock = ManualClock(50)
        self.recording = opened(Connection(MouseTracker(self.clock), Setting(self.study.screen, self.clock)))
        self.runner = self.recording.runner
        self.recording.start()

    def _resumed(self, link):
        earlier = describe(self.path)
        writer = resume_session(earlier, link.info, separate_process=False)
        return Recording(earlier.header, earlier.stimuli, link, writer, earlier)

    def wait(self, duration_s):
        self.clock.advance(duration_s)
        self.recording.connection.poll()
        self.recording.tick()

    @property
    def place(self):
        step = self.runner.step
        if step.kind == "stimulus":
            return step.display.phase.name
        return step.display.question.name if step.kind == "question" else step.kind

    def act(self):
        place, step = self.place, self.runner.step
        self.wait(step.duration_s or 0.5)
        if place == "decision":
            catalog = step.display.stimulus
            region = catalog.regions[2 * len(self.chosen) % len(catalog.regions)]
            self.chosen.append(catalog.items[region.item].name)
            xy_px = region.box_px[0] + 5, region.box_px[1] + 5
            assert self.runner.respond(Responded(self.clock(), "click", "left", xy_px))
        elif not step.duration_s:
            self.runner.respond(Responded(self.clock(), "key", "2" if step.kind == "question" else "space"))

    def go_to(self, place, plan_index=None):
        for _ in range(100):
            if self.place == place and plan_index in (None, self.runner.step.plan_index):
                return self.wait(0.25)
            self.act()
        raise AssertionError(f"{place} never came")

    def cut(self, how):
        if how == "pause":
            self.runner.pause()
            self.wait(5)
            self.runner.resume()
            return
        if how == "stop":
            self.finish()
        else:
            abandon(self.recording.writer)
        self._begin(self._resumed)

    def finish(self):
        self.runner.stop()
        return read_session(self.recording.finish())

    def complete(self):
        self.go_to("closing")
        return self.finish()


@pytest.fixture
def shopper(study, tmp_path):
    return Shopper(study, tmp_path)


def held(trial):
    return (
        [phase.name for phase in trial.phases],
        [response.value for response in trial.responses],
        [answer.question for answer in trial.answers],
    )


@pytest.mark.parametrize("how", ["pause", "stop", "kill"])
@pytest.mark.parametrize("place", ["decision", "free", "liking", "sure"])
def test_a_cut_trial_goes_on_where_it_was_cut_and_keeps_the_first_choice(shopper, how, place):
    shopper.go_to(place)
    shopper.cut(how)
    session = shopper.complete()
    assert outcomes(session) == [("a", "completed"), ("b", "completed")] and session.complete
    assert list(map(held, session.trials)) == [
        (PHASES, [name], ["liking", "sure"]) for name in shopper.chosen
    ]
    first = session.trials[0]
    assert [phase.showing for phase in first.phases] == [1 + (name == place) for name in PHASES]
    assert [(phase.name, phase.showing) for phase in first.cut_phases] == [(place, 1)] * (place in PHASES)
    assert [answer.asked_again for answer in first.answers] == [place == "liking", place == "sure"]
    assert first.phases[2].end_ms - first.phases[2].start_ms == pytest.approx(2000)


def test_a_trial_with_no_page_before_its_next_phase_repeats_its_instructions(shopper):
    shopper.go_to("free")
    shopper.cut("kill")
    assert shopper.runner.step.display.text == "For a friend"
    shopper.act()
    assert shopper.place == "free"
    shopper.finish()


def test_a_trial_that_is_never_resumed_counts_once_its_phases_are_whole(shopper, tmp_path):
    shopper.go_to("sure", 1)
    abandon(shopper.recording.writer)
    session = read_session(recover(describe(shopper.path)))
    assert outcomes(session) == [("a", "completed"), ("b", "completed")]
    assert held(session.trials[1]) == (PHASES, shopper.chosen[1:], ["liking"])
    assert not session.complete and describe(shopper.path).left == (1,)


def test_a_cut_in_the_first_phase_gives_a_new_attempt_that_is_no_repeat(shopper):
    shopper.go_to("input")
    shopper.cut("pause")
    _, again, _ = shopper.complete().trials
    assert again.attempt == 2
    assert [phase.showing for phase in again.phases] == [2, 1, 1]


@pytest.mark.parametrize("how", ["pause", "kill"])
def test_a_deliberate_repeat_of_a_half_done_trial_is_marked_and_keeps_both_choices(shopper, how):
    shopper.go_to("liking")
    shopper.cut(how)
    shopper.runner.pause()
    shopper.runner.repeat()
    shopper.runner.resume()
    session = shopper.complete()
    assert outcomes(session) == [("a", "repeated"), ("a", "completed"), ("b", "completed")]
    assert [trial.responses[0].value for trial in session.trials] == shopper.chosen


def test_a_skipped_question_is_not_asked_again(shopper):
    shopper.go_to("liking")
    shopper.runner.pause()
    shopper.runner.skip()
    shopper.cut("kill")
    assert held(shopper.complete().trials[0]) == (PHASES, shopper.chosen[:1], ["sure"])


def test_a_trial_that_an_earlier_release_restarted_keeps_its_two_attempts(shopper):
    for event in (
        events.TrialStarted(51, 0),
        *(events.PhaseStarted(51 + index, index) for index in range(3)),
        events.PhaseEnded(54),
        events.TrialEnded(54, "interrupted"),
        events.TrialStarted(60, 0),
        *(events.PhaseStarted(60 + index, index) for index in range(3)),
        events.TrialEnded(63, "completed"),
    ):
        shopper.recording.writer.add(event)
    session = shopper.finish()
    assert outcomes(session) == [("a", "interrupted"), ("a", "completed")]
    assert [[phase.showing for phase in trial.phases] for trial in session.trials] == [[1, 1, 1], [2, 2, 2]]
    assert not any(trial.cut_phases for trial in session.trials)


def test_an_anonymous_copy_has_the_same_trials(shopper, tmp_path):
    shopper.go_to("free")
    shopper.cut("kill")
    session = shopper.complete()
    copy_anonymously(session.path, tmp_path / "copy.h5", "X")
    copy = read_session(tmp_path / "copy.h5")
    assert list(map(held, copy.trials)) == list(map(held, session.trials)) and copy.complete
    assert len(copy.trials[0].cut_phases) == 1
    assert json.dumps(summarize(copy))


def test_a_lost_link_in_free_viewing_allows_a_calibration_and_keeps_the_choice(study, tmp_path):
    sitting = Sitting(study, tmp_path, Calibratable)
    recording = sitting.start(accepting=True)
    sitting.until(lambda: sitting.runner.step.kind == "stimulus" and sitting.runner.step.phase_index == 2)
    chosen = sitting.runner.choices[0]
    sitting.tracker.unplugged = True
    sitting.until(lambda: sitting.runner.state == "paused")
    recording.call_calibration()
    sitting.runner.resume()
    deadline_s = time.monotonic() + 60
    while sitting.runner.step.kind == "calibration":  # It runs on a thread, in real time.
        assert time.monotonic() < deadline_s
        sitting.step()
        time.sleep(0.005)
    session = sitting.finish()
    first, (validation,) = session.trials[0], session.validations
    assert outcomes(session) == [("a", "completed"), ("b", "completed")]
    assert first.responses[0].value == chosen
    assert first.cut_phases[0].end_ms < validation.start_ms < first.phases[2].start_ms
    quality = gazeway.table(gazeway.analyze(session.path), "quality")
    assert quality["usable"].all()


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["act"] * 4 + ["pause", "stop", "kill"]), min_size=8, max_size=22))
def test_however_often_it_is_cut_each_choice_and_answer_is_given_once(study, tmp_path_factory, actions):
    shopper = Shopper(study, tmp_path_factory.mktemp("out"))
    for action in actions:
        if shopper.place != "closing":
            shopper.wait(0.1)
            shopper.act() if action == "act" else shopper.cut(action)
    session = shopper.complete()
    whole = [trial for trial in session.trials if trial.outcome == "completed"]
    assert list(map(held, whole)) == [(PHASES, [name], ["liking", "sure"]) for name in shopper.chosen]
    assert len(whole) == 2 and session.complete


def test_a_new_kind_of_step_needs_only_its_class_to_run_store_and_resume():
    @dataclass(frozen=True, eq=False)
    class Consent(Step):
        def take(self, response, onset_s, shown):
            return [events.Noted(response.host_time_s, "agreed")] if response.value == "1" else None

    clock, stored = ManualClock(), []
    steps = [Consent(TextDisplay(), key="consent"), Closing(TextDisplay())]
    runner = Runner(steps, clock, lambda _: clock(), stored.append)
    runner.start()
    assert not runner.respond(Responded(0, "key", "space")) and runner.respond(Responded(0, "key", "1"))
    assert stored == [events.Noted(0, "agreed"), events.StepFinished(0, "consent")]
    assert Runner(steps, clock, lambda _: clock(), stored.append, ["consent"]).step is steps[1]
