from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from gazeway.core.errors import GazewayError
from gazeway.stimuli import products
from gazeway.stimuli.catalogs import Item
from gazeway.stimuli.product_table import ProductSelection
from gazeway.stimuli.products import read_products

HEADER = "name,category,caption,picture\n"


@pytest.fixture
def read(tmp_path):
    """Each picture file holds its own name."""

    def read(text, files=("a.png",), encoding="utf-8"):
        for name in files:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(name.encode())
        (tmp_path / "gifts.csv").write_bytes(text.encode(encoding))
        return read_products(tmp_path / "gifts.csv", tmp_path)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADER + 'Café set,Toys,"Red, small",a.png', "utf-8"),
        ("Gifts\r\n\r\nProduct;Group;Description;Image\r\nCafé set;Toys;Red, small;a.png\r\n;;;", "cp1252"),
        ("PHOTO\tItem name\tSKU\tText\tCategory\na.png\t Café  set\x7f \t7\tRed, small\tToys", "utf-16"),
        ("title;name;type;category;caption;picture\nx;Café set;y;Toys;Red, small;a.png", "utf-8-sig"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, encoding):
    found = read(text, encoding=encoding)
    assert [replace(item, attributes={}) for item in found.items] == [
        Item("Café set", ("Toys",), "Red, small")
    ]
    assert found.pictures == (b"a.png",)


def test_a_workbook_keeps_a_caption_s_lines_and_a_numbered_picture(tmp_path):
    (tmp_path / "7.jpg").write_bytes(b"seven")
    row = {"Product": "Kite", "Category": "Toys", "Description": "Flies\n$9", "Photo": 7}
    pd.DataFrame([row]).to_excel(tmp_path / "gifts.xlsx", index=False)
    found = read_products(tmp_path / "gifts.xlsx", tmp_path)
    assert (found.items[0].caption, found.pictures) == ("Flies\n$9", (b"seven",))


def test_pictures_that_are_all_elsewhere_are_one_mistake(read):
    table = HEADER + "".join(f"Kite {n},Toys,,{n}.png\n" for n in range(4))
    with pytest.raises(GazewayError, match=r'^None of the 4 pictures, such as "0.png", is in .*pictures\.$'):
        read(table)
    with pytest.raises(GazewayError, match='line 5: there is no picture "3'):
        read(table, ["0.png"])


def test_two_synonyms_are_not_chosen_between(read):
    with pytest.raises(GazewayError, match='2 columns "picture": "image", "photo"'):
        read("name,category,caption,image,photo\nKite,Toys,,a.png,a.png")


def test_categories_that_differ_in_case_or_spaces_are_one(read):
    cells = ["Home goods > Tea", "home  Goods>TEA", "Ｈomegoods.", "Toys > tea"]
    found = read(HEADER + "\n".join(f"{index},{cell},,a.png" for index, cell in enumerate(cells)))
    expected = [("Home goods", "Tea"), ("Home goods", "Tea"), ("Home goods",), ("Toys", "tea")]
    assert [item.category for item in found.items] == expected


@pytest.mark.parametrize(
    ("cell", "file"),
    [("KITE.jpg", "Kite.JPG"), ("kite", "Kite.JPG"), ("v1.2", "v1.2.png"), ("Toys\\top", "toys/top.png")],
)
def test_a_picture_is_found_in_another_case_or_without_its_ending(read, cell, file):
    found = read(HEADER + f"Kite,Toys,,{cell}", [file, "kite.txt", "kites.png"])
    assert found.pictures == (file.encode(),)


def test_every_faulty_row_is_reported_with_its_line(read, tmp_path, monkeypatch):
    monkeypatch.setattr(products, "MAX_PICTURE_BYTES", 10)
    (tmp_path / "empty.png").touch()
    rows = {
        "A,Toys,,kit.png": 'Did you mean "kite.png"?',
        "B,Toys,,kite": 'could be "kite.jpg" or "kite.png"',
        "C,Toys,,": "has no picture",
        "a,Toys,,kite.png": "line 2 has the name",
        ",Toys,,kite.png": "has no name",
        "D,,,kite.png": "has no category",
        "E,Toys,,../kite.png": "is outside",
        "F,Toys,,C:\\kite.png": "is outside",
        "G,Toys,,far-too-large.png": "Save it smaller",
        "H,Toys,,empty.png": "is an empty file",
        f"I,Toys,{'x' * 2001},kite.png": "Shorten it",
        "J,1>2>3>4>5>6>7,,kite.png": "more than 6 levels",
    }
    with pytest.raises(GazewayError) as raised:
        read(HEADER + "\n".join(rows), ["kite.png", "kite.jpg", "far-too-large.png"])
    faults = str(raised.value).splitlines()
    for line, (fault, words) in enumerate(zip(faults, rows.values(), strict=True), 2):
        assert fault.startswith(f"gifts.csv, line {line}: ") and words in fault


@pytest.mark.parametrize("count", [0, 101])
def test_no_products_or_too_many_are_refused(read, count):
    with pytest.raises(GazewayError, match=f"has {count} products"):
        read(HEADER + "".join(f"{index},Toys,,a.png\n" for index in range(count)))


@pytest.mark.parametrize(
    ("encoding", "name", "category"),
    [
        ("cp1250", "Czapka żółta", "Odzież"),
        ("cp1251", "Шапка жёлтая", "Одежда"),
        ("cp1254", "Sarı şapka", "Giyim eşyası"),
        ("cp1252", "Crème brûlée £4", "Süßes"),
        ("cp1252", "Kite £18", "Toys"),
    ],
)
def test_a_table_in_a_windows_code_page_keeps_its_letters(read, encoding, name, category):
    english = "".join(f"Teapot {n},Household,Painted by hand,a.png\n" for n in range(12))
    item = read(f"{HEADER}{english}{name},{category},,a.png\n", encoding=encoding).items[-1]
    assert (item.name, item.category) == (name, (category,))


def test_a_workbook_s_cell_is_shown_as_formatted_and_stays_a_number(tmp_path):
    (tmp_path / "007.png").write_bytes(b"seven")
    book = openpyxl.Workbook()
    book.active.append(["name", "category", "caption", "picture", "price", "discount"])
    book.active.append(["Kite", "Toys", 89.9, 7, 1089.9, 0.25])
    for cell, code in zip(
        book.active[2][2:], ['0.00\\ "€"', "000", "#,##0.00\\ [$€-407]", "0%"], strict=True
    ):
        cell.number_format = code
    book.save(tmp_path / "gifts.xlsx")
    found = read_products(tmp_path / "gifts.xlsx", tmp_path)
    assert (found.items[0].caption, found.pictures) == ("89.90 €", (b"seven",))
    assert found.texts == ({"price": "1,089.90 €", "discount": "25%"},)
    assert found.items[0].attributes == {"price": 1089.9, "discount": 0.25}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["89,90 €", "1.200,50 €"], [89.9, 1200.5]),
        (["$18", ""], [18, None]),
        (["CHF 12.–", "CHF 4.50"], [12, 4.5]),
        (["A1", "A2"], ["A1", "A2"]),
        (["007", "12"], ["007", "12"]),
        (["500 g", "1 kg"], ["500 g", "1 kg"]),
    ],
)
def test_a_further_column_is_numbers_if_it_holds_amounts_in_one_unit(read, cells, values):
    rows = "".join(f"P{n};Toys;;a.png;{cell}\n" for n, cell in enumerate(cells))
    found = read("name;category;caption;picture;Price\n" + rows)
    assert [item.attributes.get("Price") for item in found.items] == values
    assert [texts["Price"] for texts in found.texts] == cells


def test_a_spreadsheets_error_is_never_shown_as_a_price(tmp_path):
    (tmp_path / "a.csv").write_text("name,price\nKite,4.5\nPot,#DIV/0!\n")
    with pytest.raises(GazewayError, match='line 3: "price" would be shown as #DIV/0!'):
        read_products(tmp_path / "a.csv", tmp_path, ProductSelection(show=("name", "price")))
