"""A small choice study on the grid catalog, in which every response and every look is constructed."""

from dataclasses import dataclass, field, replace

import numpy as np

from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial
from gazeway.core.samples import TrackerInfo
from gazeway.sessions.events import Answered, PhaseEnded, PhaseStarted, Responded, TrialEnded, TrialStarted
from gazeway.sessions.model import Header
from gazeway.sessions.writing.writer import start_session
from tests.support.browsing import CATALOG, SCREEN, gaze_on
from tests.support.sessions import samples_at, tiny_stimuli

PRICED = replace(
    CATALOG,
    items=tuple(replace(item, attributes={"price": 1.5 + n % 4}) for n, item in enumerate(CATALOG.items)),
)
FORMULA = "=1+<b>1"


@dataclass
class Played:
    """`looks` are letters, as `gaze_on` takes them. The trial ends with a click on `chosen`."""

    looks: str
    chosen: str
    look_ms: object = 300
    factors: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    target: str = ""
    eyes_lost: bool = False
    practice: bool = False
    task: str = "choose"


def play(folder, participant, trials, *, condition="", page_answers=(), stimulus=PRICED):
    planned = tuple(
        PlannedTrial(
            f"page-{n}",
            stimulus.name,
            (PlannedPhase("decide", each.task, None, "click"),),
            practice=each.practice,
            factors=each.factors,
            target=each.target,
        )
        for n, each in enumerate(trials, 1)
    )
    tracker = TrackerInfo("test", rate_hz=120.0, simulated=True, pupil_unit="mm")
    header = Header(participant, SCREEN, tracker, Plan("Planted", planned, condition=condition), "")
    writer, now_s = start_session(folder, header, tiny_stimuli(stimulus), separate_process=False), 1000.0
    random = np.random.default_rng(list(participant.encode()))
    for question, answer in dict(page_answers).items():
        writer.add(Answered(now_s, question, answer, 0, 1.0, "text", page="about you"))
    for index, each in enumerate(trials):
        gaze, now_s = gaze_on(each.looks, each.look_ms), now_s + 1
        samples = samples_at(now_s + gaze.t_ms / 1000, gaze.xy_px + random.normal(0, 1, gaze.xy_px.shape))
        samples["left_pupil"], samples["right_pupil"] = 3.0, 4.0
        if each.eyes_lost:
            samples["x_px"][len(samples) // 3 :] = np.nan
        writer.add(TrialStarted(now_s, index))
        writer.add(PhaseStarted(now_s, 0))
        writer.add_samples(samples)
        now_s += np.broadcast_to(each.look_ms, len(each.looks)).sum() / 1000
        correct = each.chosen == each.target if each.target else None
        writer.add(
            Responded(now_s, "click", each.chosen, tuple(gaze.xy_px[-1]), hit=each.chosen, correct=correct)
        )
        writer.add(PhaseEnded(now_s))
        for question, answer in each.answers.items():
            writer.add(Answered(now_s + 0.1, question, answer, 0, 0.1, "text"))
        writer.add(TrialEnded(now_s + 0.2, "completed"))
    return writer.finish()


def write_planted_study(folder, people=6):
    """Design B takes 600 ms longer, and the discount group chooses dearer things. P1 loses one trial."""
    random = np.random.default_rng(1)
    for number in range(1, people + 1):
        condition, pace_ms, trials = ("control", "discount")[number % 2], random.uniform(250, 400), []
        for index, design in enumerate("ABAB"):
            chosen = "ABEFCDGH"[random.integers(4) + 4 * (condition == "discount")]
            looks = "".join(random.permutation(list("IjKlMN"))[:4]) + chosen.lower() + chosen
            look_ms = pace_ms + 100 * (design == "B") + random.normal(0, 20, len(looks))
            answers = {"rating": str(random.integers(1, 8)), "remark": FORMULA}
            lost = (number, index) == (1, 0)
            trials.append(Played(looks, chosen, look_ms, {"design": design}, answers, eyes_lost=lost))
        hand = {"hand": ("left", "right")[number <= people // 2]}
        play(folder, f"P{number}", trials, condition=condition, page_answers=hand)
    return folder
