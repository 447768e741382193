import pytest

import gazeway
from gazeway.core.clock import ManualClock
from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial, PlannedValidation, Question
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment
from gazeway.recording.runner import Runner
from gazeway.recording.simulate import simulate_sessions
from gazeway.recording.steps.procedure import unroll
from gazeway.sessions.events import Answered, Responded
from gazeway.stimuli.questions import QuestionDisplay
from tests.support.sessions import tiny_map
from tests.support.studies import write_study

VIEWPORT = (0, 0, 800, 600)
EFFORT = Question("effort", "How hard?", ("Easy", "Hard"))


def at_question(events):
    trial = PlannedTrial("a", "tiny", (PlannedPhase("view", "view", None, "key"),), questions=(EFFORT,))
    plan = Plan("Asking", (trial,), validation=PlannedValidation(False, False))
    clock = ManualClock()
    runner = Runner(unroll(plan, {"tiny": tiny_map()}, VIEWPORT), clock, lambda _: clock(), events.append)
    runner.start()
    for _ in range(2):
        assert not runner.respond(Responded(0, "key", "1"))
        assert runner.respond(Responded(0, "key", "space"))
    assert runner.step.kind == "question"
    return runner


def test_only_a_choice_answers_a_question():
    runner = at_question(events := [])
    for stray in (
        Responded(1, "key", "space"),
        Responded(1, "key", "3"),
        Responded(1, "click", "left", (1, 1)),
    ):
        assert not runner.respond(stray)
    assert runner.respond(Responded(1.5, "key", "2"))
    assert Answered(1.5, "effort", "Hard", 2, 1.5) in events
    assert runner.outcomes == {0: "completed"}


def test_a_trial_counts_with_its_question_skipped():
    runner = at_question([])
    runner.skip()
    assert runner.outcomes == {0: "completed"}


@pytest.mark.parametrize(
    ("choices", "key", "index"),
    [("0 1 2", "0", 0), ("0 1 2", "2", 2), ("-1 0 1", "1", None), ("1 5 10", "1", None), ("a b", "2", 1)],
)
def test_a_number_key_never_means_another_number(choices, key, index):
    assert (
        QuestionDisplay(Question("q", "?", tuple(choices.split())), VIEWPORT).choice_for(key, None) == index
    )


def asking_study(folder, questions):
    path = write_study(folder)
    path.write_text(f"questions = {questions}\n{path.read_text(encoding='utf-8')}", encoding="utf-8")
    return path


def test_answers_go_from_the_experiment_file_to_the_table(tmp_path):
    path = asking_study(tmp_path, '[{ name = "effort", text = "How hard?", choices = [0, 1, 2] }]')
    (session,) = simulate_sessions(path, tmp_path / "out", participants=1, seed=1, screen=Screen(320, 256))
    answers = gazeway.table(gazeway.analyze(session), "answers")
    assert answers[["trial", "question"]].to_numpy().tolist() == [[1, "effort"], [2, "effort"]]
    assert (answers["answer"].astype(int) == answers["choice"] - 1).all()
    assert (answers["response_time_ms"] > 500).all()


def test_a_choice_listed_twice_is_a_mistake(tmp_path):
    with pytest.raises(gazeway.GazewayError, match="listed twice"):
        load_experiment(asking_study(tmp_path, '[{ text = "?", choices = ["a", "a"] }]'))
