import re
from pathlib import Path

import h5py
import pytest

import gazeway
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.maps import MapResult
from gazeway.analysis.tables.registry import TABLES
from gazeway.cli import main
from tests.support.browsing import gaze_on
from tests.support.catalog_sessions import catalog_session


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A catalog on which B is chosen, then a map. A capital is a picture, and "-" is on no region."""
    trial = [gaze_on("Aa-E", 500), gaze_on("ABAB", 500)]
    return gazeway.analyze(catalog_session(tmp_path_factory.mktemp("mixed"), [trial], with_map=True))


def rows(results, what, phase):
    return gazeway.table(results, what).query("phase == @phase")


def test_each_kind_of_trial_has_its_own_result(results):
    catalog, on_map = results.trials
    assert (type(catalog), type(on_map)) == (CatalogResult, MapResult)
    assert catalog.fixation_columns()["item"].tolist() == ["A", "A", "", "E", "A", "B", "A", "B"]
    assert (catalog.choice.item, catalog.choice.t_ms) == (1, pytest.approx(4000))
    assert gazeway.table(results, "scores")["trial_name"].tolist() == ["map"]


def test_fixations_and_matches_name_the_item(results):
    fixations = rows(results, "fixations", "input")
    assert fixations[["category", "item", "region"]].fillna("").to_numpy().tolist() == [
        ["Toys", "A", "picture"],
        ["Toys", "A", "caption"],
        ["", "", ""],
        ["Home", "E", "picture"],
    ]
    assert fixations["x_map"].isna().all()
    matches = gazeway.table(results, "matches", methods=["closest", "hmm"])
    assert matches["feature_id"].fillna("-").tolist() == [*"AA-EABAB", *["north"] * 16]


def test_dwell_adds_up_from_regions_to_categories(results):
    regions, items, categories = (rows(results, what, "input") for what in ("regions", "items", "categories"))
    assert (len(regions), len(items), len(categories)) == (32, 16, 4)
    for each in (regions, items, categories):
        assert each.query("category == 'Toys'")["dwell_ms"].sum() == pytest.approx(1000, abs=80)
    assert items.query("chosen")["item"].tolist() == ["B"]
    assert categories.query("chosen")["category"].tolist() == ["Toys"]
    assert regions.iloc[1][["left_px", "top_px", "right_px", "bottom_px"]].tolist() == [90, 180, 290, 240]


def test_transitions_comparisons_and_the_share_on_the_choice(results):
    moves = rows(results, "transitions", "decision").query("level == 'item'")
    assert moves[["from_item", "to_item", "transitions"]].to_numpy().tolist() == [
        ["A", "B", 2],
        ["B", "A", 1],
    ]
    assert rows(results, "comparisons", "decision")["x_item"].tolist() == ["A", "B"]
    assert rows(results, "choice_share", "decision")["share"].tolist() == pytest.approx(
        [0, 1, 0, 1], abs=0.02
    )


def test_intervals_fill_their_parents_and_triplets_add_up(results):
    intervals = rows(results, "intervals", "input")
    finest, second, *_ = (scale for _, scale in intervals.groupby("scale_ms"))
    assert finest["label"].tolist() == ["A, picture", "A, caption", "No region", "E, picture"]
    filled_ms = finest.groupby("parent_interval")["duration_ms"].sum()
    assert filled_ms.to_dict() == pytest.approx(second.set_index("interval")["duration_ms"].to_dict())
    triplets = rows(results, "triplets", "decision")
    assert triplets["share"].sum() == pytest.approx(1)
    assert triplets.loc[triplets["count"].idxmax(), "activity"] == "comparing within a category"


def test_every_table_of_a_mixed_session_is_written_and_documented(results, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    for what in TABLES:
        gazeway.export(results, what, tmp_path / f"{what}.csv")
        # These are named after the study's own AOIs and attributes.
        own = [name for name in gazeway.table(results, what) if not re.fullmatch(r"class|dwell_.+_ms", name)]
        assert {what, *own} <= set(re.findall(r"`(\w+)`", manual))
    gazeway.export(results, "session", tmp_path / "copy.h5")
    with h5py.File(tmp_path / "copy.h5") as file:
        assert len(file["results/items"]) == 32


@pytest.mark.parametrize(
    ("what", "value"),
    [("items", "hmm.sigma_px=9"), ("items", "states.window_s=9"), ("trials", "patterns.scales=3")],
)
def test_a_parameter_that_changes_nothing_is_refused(results, tmp_path, what, value):
    with pytest.raises(SystemExit, match="has no effect"):
        main(["export", str(results.session.path), what, "--out", str(tmp_path / "a.csv"), "--set", value])
