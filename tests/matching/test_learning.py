from dataclasses import replace

import numpy as np
import pytest
import shapely

from gazeway.core.errors import GazewayError
from gazeway.matching.hmm import HmmParameters, match_hmm
from gazeway.matching.learning import WEIGHTS, RoutePhase, learn_hmm, likeliest_hmm
from gazeway.matching.viewing import Viewing
from tests.support.networks import dense_log_emissions, dense_transitions, fixations_at, path_score, scene_of

PAPER = HmmParameters()
GRID = scene_of(
    {
        f"{x}-{y}-{dx}": [(x, y), (x + dx, y + 150 - dx)]
        for x in range(100, 1100, 150)
        for y in range(100, 800, 150)
        for dx in (0, 150)
    }
)
PLANTED = HmmParameters(sigma_px=12, same_weight=600, adjacent_weight=60, one_between_weight=8)


def following(xy_px, states, scene=GRID):
    on_route = np.isin(np.arange(len(scene.network)), states)
    return RoutePhase(fixations_at(xy_px), scene, on_route, Viewing.still(len(xy_px)))


def drawn(parameters, trials=20, steps=100):
    """From the model itself. A trial's route is the segments that it visited."""
    rng, transitions, phases = np.random.default_rng(1), dense_transitions(GRID, parameters), []
    for _ in range(trials):
        states = [rng.integers(len(transitions))]
        while len(states) < steps:
            states.append(rng.choice(len(transitions), p=transitions[states[-1]]))
        aims = shapely.line_interpolate_point(GRID.segments_px[states], rng.random(steps), normalized=True)
        xy_px = shapely.get_coordinates(aims) + rng.normal(0, parameters.sigma_px, (steps, 2))
        phases.append(following(xy_px, states))
    return phases


@pytest.mark.parametrize(
    "planted", [PLANTED, HmmParameters(sigma_px=5, same_weight=40, adjacent_weight=90, one_between_weight=20)]
)
def test_planted_parameters_are_recovered(planted):
    learned = likeliest_hmm(drawn(planted), PAPER)
    assert learned.sigma_px == pytest.approx(planted.sigma_px, rel=0.08)
    for name in WEIGHTS:
        assert getattr(learned, name) == pytest.approx(getattr(planted, name), rel=0.25)


def test_glances_away_and_lost_gaze_do_not_widen_sigma():
    phases = drawn(PLANTED, trials=6)
    for phase in phases:
        phase.fixations.xy_px[::15] = 1270, 1010
        phase.fixations.xy_px[7::30] = np.nan
    assert likeliest_hmm(phases, PAPER).sigma_px == pytest.approx(12, rel=0.12)


def test_sigma_is_in_screen_pixels_on_a_zoomed_map():
    zoom = Viewing(np.full(100, 0.5), np.tile([200.0, 100.0], (100, 1)))
    phases = [
        replace(each, fixations=fixations_at(zoom.screen_from_scene(each.fixations.xy_px)), viewing=zoom)
        for each in drawn(PLANTED, trials=6)
    ]
    assert likeliest_hmm(phases, PAPER).sigma_px == pytest.approx(6, rel=0.12)


def test_gaze_that_never_stays_keeps_weights_of_one_and_the_search_exact():
    restless = PAPER.model_copy(update={"sigma_px": 5, "same_weight": 1e-9, "adjacent_weight": 1e-9})
    phases = drawn(restless, trials=8)
    learned = likeliest_hmm(phases, HmmParameters(radius_px=1000))
    assert (learned.same_weight, learned.adjacent_weight, learned.radius_px) == (1, 1, 1000)

    emissions = dense_log_emissions(GRID, phases[0].fixations.xy_px, learned)
    transitions, best = dense_transitions(GRID, learned), emissions[0]
    for row in emissions[1:]:
        best = (best[:, None] + np.log(transitions)).max(axis=0) + row
    states = match_hmm(phases[0].fixations, GRID, learned).segment
    assert path_score(states, emissions, transitions) == pytest.approx(best.max())


def test_a_passing_offset_towards_another_street_widens_sigma():
    scene = scene_of({"route": [(100, 300), (1100, 300)], "beside": [(100, 320), (1100, 320)]})
    y_px = np.where(np.arange(40) // 5 == 4, 315.0, 300.0) + np.resize([5, -5], 40)
    phases = [following(np.column_stack([np.linspace(120, 1080, 40), y_px]), [0], scene)] * 2
    fitted, learned = likeliest_hmm(phases, PAPER), learn_hmm(phases, PAPER)
    assert phases[0].hits(fitted) < phases[0].hits(learned) == 40
    assert learned.model_copy(update={"sigma_px": fitted.sigma_px}) == fitted


@pytest.mark.parametrize(
    ("xy_px", "message"),
    [
        ([(np.nan, np.nan)] * 9, "no fixations"),
        ([(1200, 1000)] * 30 + [(100, 150)] * 5, "far from the route"),
    ],
)
def test_gaze_that_shows_no_following_is_refused(xy_px, message):
    with pytest.raises(GazewayError, match=message):
        learn_hmm([following(xy_px, [0])], PAPER)
