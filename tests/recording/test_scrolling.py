"""The wheel, the keys and the scroll bar on a tall page."""

import math

import pytest

from gazeway.core.errors import GazewayError
from gazeway.recording.scrolling import Scrolling
from gazeway.stimuli.pictures import PictureStimulus

PAGE = PictureStimulus("page", (0, 0, 1020, 1000), size_px=(500, 2000), scroll=True)


def rest_px(scrolling):
    return PAGE.down_px(scrolling.step(100.0))


def test_a_page_fills_the_width_beside_its_bar_and_a_short_one_is_shown_whole():
    assert (PAGE.reach_px, PAGE.hidden_px) == ((0, 0, 1000, 4000), 3000)
    assert PAGE.screen_from_own(500).tolist() == [1000, 1000]
    assert PictureStimulus("short", PAGE.viewport_px, size_px=(500, 400), scroll=True).pan_zoom is None
    with pytest.raises(GazewayError, match="Cut it into shorter ones"):
        PictureStimulus("long", PAGE.viewport_px, size_px=(10, 400), scroll=True).check_page()


@pytest.mark.parametrize(
    ("act", "down_px"),
    [
        (lambda it: it.wheel(-2, (0, 0)), 220),
        (lambda it: it.wheel(2, (0, 0)), 0),
        (lambda it: it.look_towards(0, 1), 60),
        (lambda it: it.turn_pages(math.inf), 3000),
        (lambda it: it.press((1010, 900)), 875),
        (lambda it: (it.press((1010, 100)), it.drag((700, 475))), 1500),
        (lambda it: (it.press((500, 900)), it.drag((500, 100))), 0),
    ],
)
def test_input_moves_the_page_within_its_ends(act, down_px):
    act(scrolling := Scrolling(PAGE, 0.0))
    assert rest_px(scrolling) == down_px


def test_the_page_glides_on_whole_pixels_and_only_a_press_on_it_is_a_click():
    scrolling = Scrolling(PAGE, 0.0)
    scrolling.turn_pages(1)
    on_the_way_px = PAGE.down_px(scrolling.step(0.03))
    assert 0 < on_the_way_px == round(on_the_way_px) < 875
    scrolling.press((500, 500))
    assert scrolling.release((503, 500)) and rest_px(scrolling) == on_the_way_px
    scrolling.press((1010, 900))
    assert not scrolling.release((1010, 900))
