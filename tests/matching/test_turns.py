import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gazeway.matching.route.turns import _add_ways


@pytest.mark.parametrize("seed", range(8))
def test_a_turn_carries_the_length_of_every_line_whose_way_takes_it(seed):
    rng = np.random.default_rng(seed)
    graph = csr_array(rng.uniform(1, 2, (40, 40)) * (rng.random((40, 40)) < 0.07))
    lengths, first, entered = rng.uniform(1, 9, 20).repeat(2), graph.indptr, graph.indices
    distance, before = dijkstra(graph, indices=np.diff(first).argmax(), return_predecessors=True)
    expected = np.zeros((40, 40))
    for goal in np.flatnonzero(distance <= distance[np.arange(40) ^ 1]):
        run = goal
        while before[run] >= 0:
            expected[before[run], run] += lengths[goal]
            run = before[run]

    flow = np.zeros(len(entered))
    _add_ways(
        flow, first.astype(int), entered.astype(int), lengths, distance.clip(0, 1e3), before.astype(int)
    )
    assert flow.any() and flow == pytest.approx(expected[graph.nonzero()])
