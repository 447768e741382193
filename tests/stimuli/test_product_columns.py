"""Catalogs that show a table's columns, each as its own region."""

import numpy as np
import openpyxl
import pytest
import shapely
from PySide6.QtCore import QRectF

from gazeway.catalog.graph import build_graph
from gazeway.core.errors import GazewayError
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.rendering.catalog_cells import Cell
from gazeway.rendering.catalogs import check_catalog
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.product_table import ProductSelection
from gazeway.stimuli.products import read_products
from tests.support.pictures import pixels
from tests.support.shop import CATALOG, PRODUCTS, SCREEN, write_shop

PLAIN = '[catalogs.shelf]\nproducts = "products.csv"\n'
LONG = "Donaudampfschifffahrtsgesellschaftskapitänsmütze" * 3


@pytest.fixture
def build(qapp, tmp_path):
    def build(text=CATALOG, products=PRODUCTS):
        experiment = load_experiment(write_shop(tmp_path, text, products))
        return prepare_stimuli(experiment, SCREEN, None, check_catalog)["shelf"]

    return build


def test_each_column_is_a_region_and_namesakes_stay_two_items(build):
    catalog = build()
    assert [item.name for item in catalog.items] == ["Cola (Alpquell)", "Cola (Brisa)", "Tea", "Juice"]
    assert catalog.columns[1].texts == ("Cola", "Cola", "Tea", "Juice")
    assert [each.kind for each in catalog.regions] == ["picture", "name", "brand", "price", "stars"] * 4
    boxes = shapely.box(*catalog.boxes_px.T)
    assert shapely.union_all(boxes).area == shapely.area(boxes).sum()
    graph = build_graph(catalog)
    assert graph.nodes[graph.parents[8]].name == "Cola (Brisa)"


def test_a_condition_sees_another_column_under_the_same_name_in_the_same_place(build):
    usual = build()
    discount = usual.by_condition["discount"]
    assert discount.columns[3].texts == ("$1.50", "$3.00", "$2.50", "$5.00")
    assert [item.attributes["price"] for item in discount.items] == [1.5, 3, 2.5, 5]
    for page in (usual, discount):
        assert [item.attributes["usual_price"] for item in page.items] == [2, 3, 4, 5]
    assert discount.regions == usual.regions


@pytest.mark.parametrize(
    ("products", "kinds"),
    [
        ("name\nTea\nJuice", ["name"]),
        ("Produkt;Bild;Preis\nTee;0;1,50\nSaft;1;2,50", ["picture", "name"]),
        ("name,caption\nTea,Green\nJuice,", ["name", "caption"]),
        (PRODUCTS, ["picture", "name", "brand"]),
    ],
)
def test_only_the_name_is_needed_and_no_hidden_price_shows(build, products, kinds):
    catalog = build(PLAIN, products)
    assert [each.kind for each in catalog.regions if each.item == 0] == kinds
    assert not catalog.panels_px


def test_the_grid_has_no_colour_of_its_own(build):
    table = "name,category,price\nTea,Drinks,$4\nKite,Toys,$9"
    for style, is_coloured in (("grid", False), ("panels", True)):
        catalog = build(f'{PLAIN}show = ["name", "price"]\nstyle = "{style}"', table)
        rgb = pixels(render_stimulus(catalog, SCREEN))[..., :3].astype(int)
        assert ((rgb.max(axis=-1) - rgb.min(axis=-1)).max() > 20) == is_coloured


def test_stars_are_filled_as_far_as_their_number(build):
    catalog = build()
    rgb = pixels(render_stimulus(catalog, SCREEN)).astype(int)
    gold = abs(rgb[..., 0] - rgb[..., 2]) > 100
    boxes_px = [map(int, each.box_px) for each in catalog.regions if each.kind == "stars"]
    areas = [gold[top:bottom, left:right].sum() for left, top, right, bottom in boxes_px]
    assert [5 * area / areas[2] for area in areas] == pytest.approx([4.5, 3, 5, 2.5], abs=0.1)


@pytest.mark.parametrize("keys", ["", 'show = ["picture", "name", "caption"]'])
def test_a_long_word_is_no_fault_and_is_shown_whole(build, keys):
    table = "name,category,caption,picture\n" + "".join(f"P{n},Hats,Fine,0\n" for n in range(16))
    pages = [build(PLAIN + keys, table.replace("P3,", f"{LONG}{last},")) for last in "xo"]
    first, second = (pixels(render_stimulus(page, SCREEN)) for page in pages)
    rows, columns = np.nonzero((first != second).any(axis=-1))
    assert set(pages[0].region_at(np.column_stack([columns, rows]))) == {10 if keys else 7}


def test_a_word_fits_once_it_may_break(qapp):
    make = lambda breaking: Cell(LONG[:30], "text", QRectF(0, 0, 150, 80), 5, 14, breaking)  # noqa: E731
    assert make(True).fits and not make(False).fits


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"brand", "price"', '"brand", "prise"', 'no column "prise". Did you mean "price"?'),
        ('stars = "stars"', 'stars = "brand"', "cannot be shown as stars"),
        ('"brand"', '"Price"', "is shown twice"),
        ("{ discount =", "{ discont =", 'no condition "discont". Did you mean "discount"?'),
        ("shuffle = true", 'shuffle = "within categories"', "have no categories"),
        ("shuffle = true", 'shuffle = true\nstyle = "panels"', "cannot leave its category's panel"),
        ("shuffle = true", 'condition_sheets = { control = "A" }', '"discount" has no sheet'),
    ],
)
def test_a_mistake_is_named(build, old, new, words):
    with pytest.raises(GazewayError) as raised:
        build(CATALOG.replace(old, new))
    assert words in str(raised.value)


def test_each_condition_can_have_a_sheet_with_the_language_s_decimal_mark(build, tmp_path):
    book = openpyxl.Workbook()
    for title, price in (("Regular", 1089.9), ("Sale", 79.5)):
        sheet = book.create_sheet(title)
        sheet.append(["Name", "Price", "Stars"])
        sheet.append(["Kite", price, 4.5])
        sheet["B2"].number_format = '#,##0.00\\ "€"'
    book.save(tmp_path / "book.xlsx")
    text = 'conditions = ["a", "b"]\n[catalogs.shelf]\nproducts = "book.xlsx"\nshow = ["price", "stars"]\n'
    with pytest.raises(GazewayError, match='"Regular", "Sale" all fit'):
        build(text)
    catalog = build('language = "de"\n' + text + 'condition_sheets = { a = "Regular", b = "Sale" }')
    pages = catalog.by_condition.values()
    assert [[each.texts for each in page.columns] for page in pages] == [
        [("1.089,90 €",), ("4,5",)],
        [("79,50 €",), ("4,5",)],
    ]
    assert [page.items[0].attributes["price"] for page in pages] == [1089.9, 79.5]


@pytest.mark.parametrize(
    ("cell", "value"), [("1.85E+01", 18.5), ("１８.５", 18.5), ("n/a", None), ("NA", None)]
)
def test_one_odd_cell_does_not_turn_prices_into_text(tmp_path, cell, value):
    (tmp_path / "p.csv").write_text(f"name,price\nTea,2.5\nKite,{cell}", "utf-8")
    items = read_products(tmp_path / "p.csv", tmp_path, ProductSelection()).items
    assert [item.attributes.get("price") for item in items] == [2.5, value]


def test_a_row_with_a_price_and_no_name_is_not_passed_over(build):
    with pytest.raises(GazewayError, match="line 4: the product has no name"):
        build(PLAIN, "name,price\nTea,2\n,\n,3")
