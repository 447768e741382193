import numpy as np
import pytest

from gazeway.core.lost_gaze import is_lost, lost_as_nan


@pytest.mark.parametrize(
    "xy",
    [
        (0, 0),
        (-1, -1),
        (-99, -99),
        (-999, -999),
        (-9999, -9999),
        (9999, 9999),
        (5, -32768),
        (1e8, 5),
        (np.nan, 5),
    ],
)
def test_a_code_loses_the_whole_point(xy):
    assert is_lost(xy)
    np.testing.assert_equal(lost_as_nan([xy, (3, 4)]), [(np.nan, np.nan), (3, 4)])


@pytest.mark.parametrize("xy", [(0, 5), (-1, 0), (-99, 300), (512, 512), (0.5, 0.5), (-40, -40)])
def test_gaze_on_an_edge_or_beside_the_screen_is_a_position(xy):
    assert not is_lost(xy)


def test_a_source_may_have_codes_of_its_own():
    assert is_lost([(0, 0), (7, 7), (np.inf, 1)], codes=[7]).tolist() == [False, True, True]
