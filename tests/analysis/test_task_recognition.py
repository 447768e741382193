"""States on any stimulus, and the order of an attribute in the content graph."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.catalog.attention import AttentionModel, ScanPath
from gazeway.catalog.evaluation import Examples, evaluate
from gazeway.catalog.patterns import PatternParameters, find_patterns
from gazeway.catalog.states import StateParameters, cut_windows
from gazeway.catalog.triplets import ORDERED_WORDS
from gazeway.cli import main
from gazeway.core.errors import GazewayError
from tests.support.browsing import CATALOG, SCREEN, gaze_through, place_px

SCREEN_OPTIONS = "--screen-px", "1920x1080", "--screen-mm", "531x299", "--distance-mm", "650"


def states_of(table, folder, **states):
    table.to_csv(folder / "fixations.csv", index=False)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["import", str(folder / "fixations.csv"), "--out", str(folder / "study"), *SCREEN_OPTIONS])
    return gazeway.analyze_states(folder / "study", states=states)


def test_tasks_are_told_apart_by_place_on_each_stimulus_alone(tmp_path):
    """Each task has its own place, which is another on each chart."""
    random, parts = np.random.default_rng(1), []
    for person in range(6):
        for chart in range(3):
            task = (person + chart) % 3
            xy_px = random.normal((400 + 400 * ((task + chart) % 3), 500), 60, (41, 2))
            columns = {"participant": f"P{person}", "trial": f"chart{chart}", "phase": "abc"[task]}
            times = {"start_ms": 60_000 * chart + 250 * np.arange(41), "duration_ms": 220}
            parts.append(pd.DataFrame(columns | times | {"x_px": xy_px[:, 0], "y_px": xy_px[:, 1]}))
    study = states_of(pd.concat(parts), tmp_path, permutations=99)
    (whole, *pairs) = study.compare()
    assert (study.methods, whole.evaluation.accuracy, whole.evaluation.confusion.sum()) == (
        ["attention"],
        1,
        36,
    )
    assert [each.evaluation.accuracy for each in pairs] == [1, 1, 1] and whole.evaluation.p_value < 0.05
    study.export(tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out" / "states-accuracy.csv")) == 4
    with pytest.raises(GazewayError, match="is of triplets"):
        study.table("mixtures")


@pytest.mark.parametrize(("memory_ms", "estimates"), [(0, [0, 1]), (10_000, [0, 0])])
def test_a_window_is_judged_by_the_past_and_never_by_the_future_or_its_own_person(memory_ms, estimates):
    def path(*x_deg):
        xy_deg = np.column_stack([x_deg, np.zeros(len(x_deg))])
        return ScanPath(
            "s", xy_deg, 1000 * np.arange(len(x_deg)) + 500.0, np.array([(0, 5000), (5000, 6000.0)])
        )

    paths = [path(*[0] * 6), path(*[9] * 6), path(0, 0, 0, 0, 0, 9, 9, 9, 9, 9, 9, 9, 9), path(*[0] * 30)]
    found = AttentionModel(paths, memory_ms).estimate(np.array([[0, 1, 1, 1]]), np.array([0, 1, 2, 2]), 2)
    assert found[0, 4:6].tolist() == estimates


def test_real_tasks_on_charts_are_recognised_and_shuffled_labels_are_not(reference_data):
    table = pd.read_csv(reference_data / "studies" / "chart-tasks" / "fixations.csv")
    paths, keys = [], []
    for (who, chart, task), rows in table.groupby(["participant", "trial", "phase"]):
        start_ms, duration_ms = rows["start_ms"].to_numpy(), rows["duration_ms"].to_numpy()
        windows_ms = cut_windows(start_ms[0], start_ms[-1] + duration_ms[-1], 5000)
        paths.append(
            ScanPath(chart, rows[["x_px", "y_px"]].to_numpy() / 41, start_ms + duration_ms / 2, windows_ms)
        )
        keys.append((who, task))
    phase = np.repeat(np.arange(len(paths)), [len(path.windows_ms) for path in paths])
    examples = Examples(
        np.zeros((len(phase), 0)),
        phase,
        *(pd.factorize(np.array(each))[0] for each in zip(*keys, strict=True)),
    )
    model = AttentionModel(paths, StateParameters().memory_s * 1000)
    evaluation = evaluate(examples, permutations=19, estimate=lambda *given: model.estimate(*given, 3))
    assert evaluation.accuracy >= 0.70
    assert evaluation.permuted.mean() == pytest.approx(1 / 3, abs=0.02)


def test_an_attribute_orders_the_content_graph():
    prices = {"A": 1.0, "B": 2.0, "C": 2.0, "D": 9.0}
    items = tuple(
        replace(item, attributes={"Price": prices[item.name]} if item.name in prices else {})
        for item in CATALOG.items
    )
    catalog, gaze = (
        replace(CATALOG, items=items),
        gaze_through([place_px(each) for each in "ABCDAEA"], [250] * 7),
    )
    parameters = PatternParameters(scales=2, second_scale_ms=2000, order_by="price")
    events = find_patterns(gaze, catalog, SCREEN, 0, 1750, parameters).events["triplets"]
    orders = [ORDERED_WORDS[word].order for word in events.feature]
    # The wide scale keeps one of the six saccades as its own, and that one is in no triplet.
    expected = ["next higher", "", "next higher", "far lower", "", ""]
    assert orders == [expected[round(t_ms / 250) - 1] for t_ms in events.t_ms] and len(orders) >= 5
    with pytest.raises(GazewayError, match=r'no numbers under "prize".*Did you mean "Price"'):
        find_patterns(gaze, catalog, SCREEN, 0, 1750, PatternParameters(order_by="prize"))
