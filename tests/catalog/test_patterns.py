from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gazeway.catalog.baselines import SPEED_CLASSES, SPEED_EDGES_DEG_S
from gazeway.catalog.graph import Level, build_graph
from gazeway.catalog.labels import label_intervals
from gazeway.catalog.patterns import PatternParameters, find_patterns
from gazeway.catalog.triplets import WORDS, Word, describe_word, find_triplets
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Gaze
from tests.support.browsing import (
    CATALOG,
    SCREEN,
    gaze_on,
    gaze_through,
    grid_catalog,
    patterns_of,
    place_px,
    triplet_distance,
    wander,
    with_noise,
)
from tests.support.labelled_gaze import LUND_SCREEN, read_trials, saccade_agreement

REGION, ITEM, CATEGORY, CATALOG_LEVEL, NOWHERE = Level
# Saccades of 1.8, 6.3, 14.4 and 1.8 degrees at 1000, 1200, 2400 and 2600 ms. Peaks merge once they are
# two widths apart, and the larger lives on: the close pairs at 160 ms, and the two large ones at 640 ms.
WORKED = gaze_on("AaBNn", [1000, 200, 1200, 200, 900])
WORKED_SCALES = {"second_scale_ms": 160, "scales": 4}


def names(graph, intervals):
    return [graph.nodes[node].name for node in intervals.node]


def finest(patterns):
    return names(patterns.graph, patterns.levels[0])


def merged(regions, *coarse_edges, catalog=CATALOG):
    """The graph and the levels over looks of 1 ms each."""
    graph = build_graph(catalog)
    edges_ms = [np.arange(len(regions) + 1.0), *(np.array(edges, float) for edges in coarse_edges)]
    return graph, label_intervals(edges_ms, np.array(regions), graph)


def test_worked_example_gives_its_intervals_and_labels():
    patterns = patterns_of(WORKED, 3500, **WORKED_SCALES)
    assert patterns.scales_ms == (10, 160, 320, 640)
    assert [names(patterns.graph, level) for level in patterns.levels] == [
        ["A, picture", "A, caption", "B, picture", "N, picture", "N, caption"],
        ["A", "B, picture", "N"],
        ["A", "B, picture", "N"],
        ["Toys", "N"],
    ]
    starts_ms = [[0, 1000, 1200, 2400, 2600], [0, 1200, 2400], [0, 1200, 2400], [0, 2400]]
    for level, expected_ms in zip(patterns.levels, starts_ms, strict=True):
        assert level.start_ms == pytest.approx(expected_ms, abs=3)


def test_worked_example_gives_its_triplets_in_their_windows():
    windows_ms = [(0, 1100), (1100, 2000), (2000, 2500), (0, 3500)]
    counts = patterns_of(WORKED, 3500, **WORKED_SCALES).features("triplets", windows_ms)
    inspecting, comparing = Word(REGION, REGION, ITEM, ITEM), Word(ITEM, REGION, CATEGORY, CATEGORY)
    assert [{WORDS[word]: row[word] for word in np.flatnonzero(row)} for row in counts] == [
        {inspecting: 1},
        {comparing: 1},
        {},
        {inspecting: 2, comparing: 1},
    ]
    assert describe_word(WORDS.index(inspecting)) == "inspecting an item's picture and caption"
    assert describe_word(WORDS.index(comparing)) == "comparing within a category"


def test_bigrams_follow_places_on_the_page_and_pass_over_stray_looks():
    regions = tuple(replace(region, item=15 - region.item) for region in CATALOG.regions)
    listed_backwards = replace(CATALOG, items=CATALOG.items[::-1], regions=regions)
    for catalog in (CATALOG, listed_backwards):
        patterns = find_patterns(gaze_on("Aa-B-bAB", 300), catalog, SCREEN, 0, 2400, PatternParameters())
        counts = patterns.features("bigrams", [(0, 2400)]).reshape(16, 16)
        assert (counts[0, 1], counts[1, 0], counts.sum()) == (2, 1, 3)


def test_a_lone_saccade_has_the_speed_of_its_size_under_each_gaussian():
    patterns = patterns_of(gaze_on("FG", 1000), 2000)
    counts = patterns.features("saccades", [(0, 2000)]).reshape(-1, SPEED_CLASSES)
    speeds_deg_s = 6000 / (np.sqrt(2 * np.pi) * np.array(patterns.scales_ms[1:]))
    assert counts.sum(axis=1).tolist() == [1] * 6
    assert counts.argmax(axis=1)[1:].tolist() == np.digitize(speeds_deg_s, SPEED_EDGES_DEG_S).tolist()


def test_an_unknown_method_is_named():
    with pytest.raises(GazewayError, match='Did you mean "bigrams"'):
        patterns_of(WORKED, 3500).features("bigram", [(0, 1)])


def test_deeper_trees_join_at_the_narrowest_shared_category():
    paths = [("Toys", "Small"), ("Toys", "Small"), ("Toys",), ("Bags", "Small")]
    graph, levels = merged([0, 2, 0, 4, 0, 6], [0, 2, 4, 6], catalog=grid_catalog(paths))
    assert names(graph, levels[1]) == ["Toys / Small", "Toys", "Whole catalog"]
    assert [len(graph.nodes[node].regions) for node in levels[1].node] == [4, 6, 8]


def test_a_stray_look_has_its_own_words_and_leaves_the_coarse_label_alone():
    graph, levels = merged([0, -1, 1, -1, -1], [0, 3, 5])
    assert names(graph, levels[1]) == ["A", "No region"]
    assert [WORDS[word][:4] for word in find_triplets(levels, graph)[1]] == [
        (REGION, NOWHERE, NOWHERE, ITEM),
        (NOWHERE, REGION, NOWHERE, ITEM),
        (NOWHERE, NOWHERE, NOWHERE, NOWHERE),
    ]


def test_the_words_are_exactly_those_that_can_occur():
    looks = [(0, 0), (1, 1), (2, 2), (8, 8), (-1, -1), (0, 1), (2, 3), (8, 9), (0, 2), (8, 10), (0, 8)]
    found = set()
    for first, second, third in ((a, b, c) for a in looks for b in looks for c in looks[:5]):
        graph, levels = merged([*first, *second, *third], [0, 2, 4, 6], [0, 6])
        found.update(find_triplets(levels, graph)[1])
    assert found == set(range(len(WORDS)))
    assert len(found) == 75


@pytest.mark.parametrize(("outside_deg", "label"), [(0.4, "A, picture"), (0.6, "No region")])
def test_gaze_within_the_margin_counts_for_the_region(outside_deg, label):
    assert finest(patterns_of(gaze_through([(90 - 50 * outside_deg, 100)], [500]), 500)) == [label]


@pytest.mark.parametrize("rate_hz", [30, 60, 500])
@pytest.mark.parametrize("left_out", [False, True])
def test_a_blink_or_a_hole_is_no_saccade(rate_hz, left_out):
    gaze = gaze_on("FG", [2000, 500], rate_hz)
    lid_px = np.interp(gaze.t_ms, [930, 1000, 1150, 1330], [0, 300, 300, 0])
    xy_px = gaze.xy_px + lid_px[:, None] * (0, 1)
    lost = (gaze.t_ms > 1000) & (gaze.t_ms < 1150)
    xy_px[lost] = np.nan
    kept = ~(lost & left_out)
    assert finest(patterns_of(Gaze(gaze.t_ms[kept], xy_px[kept]), 2500)) == ["F, picture", "G, picture"]


def test_the_longer_look_labels_an_interval_whose_move_was_not_seen():
    gaze = gaze_on("AP", [500, 1000])
    gaze.xy_px[np.abs(gaze.t_ms - 500) < 100] = np.nan
    assert finest(patterns_of(gaze, 1500)) == ["P, picture"]


def test_samples_lost_in_flight_do_not_hide_a_saccade():
    gaze = gaze_on("AP", 500, rate_hz=60)
    gaze.xy_px[30:32] = np.nan
    assert finest(patterns_of(gaze, 1000)) == ["A, picture", "P, picture"]


@pytest.mark.parametrize("rate_hz", [60, 1000])
def test_noise_alone_makes_no_saccade(rate_hz):
    gaze = with_noise(gaze_on("F", 20_000, rate_hz), np.random.default_rng(1), 0.5)
    assert finest(patterns_of(gaze, 20_000)) == ["F, picture"]


@given(
    # Each run of samples: its step in time, its number of samples, and its place, or "?" for lost.
    runs=st.lists(
        st.tuples(
            st.sampled_from([0, 0.5, 4, 16.7, 16.7, 40, 900]), st.integers(1, 40), st.sampled_from("AaBFP-?")
        ),
        max_size=30,
    ),
    noise_deg=st.sampled_from([0, 0.1, 3]),
    start_ms=st.floats(-100, 500),
    duration_ms=st.sampled_from([0, 1, 700, 5000, 60_000, 60_000]),
    parameters=st.sampled_from([{}, {"scales": 2, "max_gap_ms": 0}, {"finest_scale_ms": 40, "scales": 10}]),
)
@example([], 0, 0, 1000, {})
@example([(16.7, 40, "?")], 0, 0, 1000, {})
@example([(0, 20, "A"), (0, 20, "P")], 0, 0, 1000, {})
def test_intervals_always_nest_and_cover_the_span(runs, noise_deg, start_ms, duration_ms, parameters):
    samples = [(step_ms, letter) for step_ms, count, letter in runs for _ in range(count)]
    places_px = [(np.nan, np.nan) if letter == "?" else place_px(letter) for _, letter in samples]
    gaze = Gaze(np.cumsum([step_ms for step_ms, _ in samples], dtype=float), np.reshape(places_px, (-1, 2)))
    gaze, end_ms = with_noise(gaze, np.random.default_rng(0), noise_deg), start_ms + duration_ms
    patterns = find_patterns(gaze, CATALOG, SCREEN, start_ms, end_ms, PatternParameters(**parameters))

    assert len(patterns.levels) == len(patterns.scales_ms)
    for level in patterns.levels:
        assert [*level.start_ms, end_ms] == [start_ms, *level.end_ms]
        assert (level.end_ms > level.start_ms).all() or not duration_ms
    nodes = patterns.graph.nodes
    for finer, coarser in pairwise(patterns.levels):
        assert set(coarser.start_ms) <= set(finer.start_ms)
        for node, above in zip(finer.node, coarser.node[coarser.index_at(finer.start_ms)], strict=True):
            assert set(nodes[node].regions) <= set(nodes[above].regions)
    vanished = len(patterns.levels[0]) - len(patterns.levels[-1])
    assert patterns.features("triplets", [(start_ms, end_ms)]).sum() == vanished


@pytest.mark.parametrize(("noise_deg", "most"), [(0, 0.03), (0.1, 0.04), (0.3, 0.06)])
def test_60_and_300_hz_give_nearly_the_same_triplet_frequencies(noise_deg, most):
    rng = np.random.default_rng(1)
    walk = wander(rng, 300_000)
    slow, fast = (with_noise(gaze_through(*walk, rate_hz), rng, noise_deg) for rate_hz in (60, 300))
    assert triplet_distance(slow, fast, 300_000) < most


def test_the_finest_scale_agrees_with_experts_on_real_gaze(reference_data):
    figures = saccade_agreement(
        read_trials(reference_data, held_out=True),
        lambda gaze: patterns_of(gaze, gaze.t_ms[-1], LUND_SCREEN).levels[0].start_ms[1:],
    )
    assert figures["precision"] > 0.9
    assert figures["recall"] > 0.9
    assert figures["in blinks"] <= 2
