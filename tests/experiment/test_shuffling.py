"""Positions that are shuffled for each participant."""

import numpy as np
import pytest

from gazeway.core.errors import GazewayError
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.ordering import plan_session
from gazeway.experiment.shuffling import balanced_order, page_for
from tests.support.catalogs import write_products
from tests.support.shop import SCREEN


def counts(count, numbers, conditions):
    """How often each thing is in each place."""
    orders = [balanced_order(count, number, conditions, "seed") for number in numbers]
    return sum(np.eye(count, dtype=int)[order] for order in orders)


@pytest.mark.parametrize(("count", "conditions"), [(16, 1), (16, 2), (9, 2), (5, 3), (1, 2)])
def test_each_round_puts_every_product_in_every_place_once_for_each_condition(count, conditions):
    for first in range(1, conditions + 1):
        assert (counts(count, range(first, 3 * count * conditions + 1, conditions), conditions) == 3).all()


@pytest.mark.parametrize("conditions", [1, 2])
def test_a_study_of_thirty_is_as_even_as_can_be(conditions):
    assert set(counts(16, range(1, 31), conditions).ravel()) == {1, 2}


def test_the_conditions_get_the_same_orders_and_a_new_round_gets_others():
    orders = [tuple(balanced_order(16, number, 2, "seed")) for number in range(1, 65)]
    assert set(orders[:32:2]) == set(orders[1:32:2]) and orders[0] != orders[1]
    assert not set(orders[:32]) & set(orders[32:])


def test_an_order_is_the_same_in_every_version():
    assert balanced_order(6, 3, 2, "1/shelf/0") == [1, 2, 0, 5, 4, 3]


@pytest.mark.parametrize(("shuffle", "mixes"), [("true", True), ('"within-categories"', False)])
def test_products_change_places_and_keep_their_order_in_the_table(tmp_path, shuffle, mixes):
    write_products(tmp_path, (4, 4))
    (tmp_path / "s.toml").write_text(f'[catalogs.gifts]\nproducts = "products.csv"\nshuffle = {shuffle}')
    experiment = load_experiment(tmp_path / "s.toml")
    catalog = prepare_stimuli(experiment, SCREEN)["gifts"]
    assert bool(catalog.panels_px) != mixes
    pages = [page_for(catalog, experiment.keys, plan_session(experiment, number)) for number in range(1, 9)]
    for page in pages:
        assert page.items == catalog.items
        assert sorted(page.boxes_px.tolist()) == sorted(catalog.boxes_px.tolist())
    visited = {tuple(page.item_boxes_px[0]) for page in pages}
    assert visited == set(map(tuple, catalog.item_boxes_px[: 8 if mixes else 4]))


def test_a_shape_may_hold_whole_places_of_a_shuffled_page_but_no_part_of_one_product(tmp_path):
    def page(box_px=None, shuffle="true"):
        aois = f'aois = [{{ name = "logo", box = {list(map(float, box_px))} }}]' if box_px else ""
        keys = f'[catalogs.gifts]\nproducts = "products.csv"\nstyle = "grid"\nshuffle = {shuffle}\n{aois}'
        (tmp_path / "s.toml").write_text(keys)
        return prepare_stimuli(load_experiment(tmp_path / "s.toml"), SCREEN)["gifts"]

    write_products(tmp_path, (4, 4))
    left, top, right, bottom = page().item_boxes_px[0]
    assert page((left, top, right, bottom)).drawn and page((0, top, SCREEN.width_px, top + 30)).drawn
    logo_px = left, top, left + 30, top + 30
    assert page(logo_px, "false").drawn
    with pytest.raises(GazewayError, match=r'"logo" lies on .* elsewhere for each participant'):
        page(logo_px)
