from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, Point, affinity

from gazeway.core.screen import Screen
from gazeway.stimuli.crowding import find_crowding
from tests.support.pictures import VIEW, layer, route, stimulus

X, Y = VIEW.middle_px
MAIN = LineString([(X - 90, Y), (X + 90, Y)])


def crowding(*geometries, on=None, style="roads", **options):
    """With 25 px of accuracy, so that features need 50 px between them."""
    shown = stimulus(layer(style, *geometries, **options), route=route(on) if on else None)
    return find_crowding(shown, Screen(), 25 / Screen().px_per_deg)


@given(st.floats(0, 180), st.one_of(st.floats(2, 49), st.floats(51, 90)))
def test_parallel_streets_are_crowded_within_twice_the_accuracy_in_any_direction(angle, gap_px):
    lines = [affinity.rotate(each, angle, (X, Y)) for each in (MAIN, affinity.translate(MAIN, 0, gap_px))]
    found = crowding(*lines, on=lines[0])
    assert found.share == found.route_share == (gap_px < 50)


def test_junctions_and_the_next_stretch_of_a_street_are_not_crowded():
    halves = LineString([(X - 90, Y), (X, Y)]), LineString([(X, Y), (X + 90, Y)])
    others = LineString([(X, Y - 90), (X, Y + 90)]), LineString([(X, Y), (X + 60, Y + 60)])
    found = crowding(*halves, *others, halves[0].reverse(), on=MAIN)
    assert found.share == 0
    assert found.sentence == "None of the route has another road beside it within 1.0°."


def test_a_hairpin_is_one_feature():
    assert crowding(LineString([(X - 90, Y), (X + 90, Y), (X + 90, Y + 9), (X - 90, Y + 9)])).share == 0


def test_the_sentence_gives_the_share_of_the_route():
    found = crowding(MAIN, LineString([(X - 90, Y + 20), (X - 30, Y + 20)]), on=MAIN)
    assert found.route_share == pytest.approx(1 / 3)
    assert found.sentence.startswith("33% of the route")
    assert found.route_pieces_px[..., 0].max() == pytest.approx(X - 30)


def test_a_streets_own_sidewalk_does_not_crowd_it():
    sidewalk = replace(layer("roads", affinity.translate(MAIN, 0, 9), kind="footway"), name="paths")
    shown = stimulus(layer("roads", MAIN, name="High Street"), sidewalk, route=route(MAIN))
    assert find_crowding(shown, Screen(), 1).route_share == 0


def test_layers_that_are_not_matched_do_not_crowd():
    assert crowding(MAIN, affinity.translate(MAIN, 0, 9), matched=False).share == 0


def test_without_lines_the_features_middles_are_compared():
    found = crowding(Point(X, Y), Point(X + 30, Y), Point(X - 80, Y), style="places")
    assert found.sentence.startswith("67% of the features")
