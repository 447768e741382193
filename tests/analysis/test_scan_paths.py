import numpy as np

from gazeway.analysis.study.aggregate import Order, Sequence, Visit
from gazeway.analysis.study.scan_paths import LONGEST_PATH, scan_paths


def of(*paths):
    people = (
        Sequence(f"P{n}", "", 1, tuple(Visit(each, 0, 1) for each in path)) for n, path in enumerate(paths)
    )
    return scan_paths(Order(list(people)))


def test_similarity_is_of_the_order_of_arrivals():
    found = of("abcd", "", "aabbd", "abcx", "xy")
    assert found.participants == ["P0", "P2", "P3", "P4"] and found.paths[1] == list("abd")
    np.testing.assert_allclose(found.similarity[0], [1, 0.75, 0.75, 0])
    assert found.typical == 0 and found.likeness[0] == 0.5


def test_two_paths_have_no_typical_one_and_a_long_one_is_cut():
    found = of("ab" * LONGEST_PATH, "ab" * (LONGEST_PATH // 2) + "c")
    assert found.typical is None and found.similarity[0, 1] == 1 and not of().paths
