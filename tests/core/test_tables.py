import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway.core import tables
from gazeway.core.errors import GazewayError
from gazeway.core.table_files import sheet_names
from gazeway.core.tables import read_table, write_csv

CLEAN = "trial,x_px,y_px\nGenève,1012.5,-3\nb,7,0.25\n"
NUMBERS = [[1012.5, -3], [7, 0.25]]


def read(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, ["x_px", "y_px"])


def written(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_a_header_that_is_alike_by_chance_is_not_suggested(tmp_path):
    (tmp_path / "a.csv").write_text("name,battery\nAlto,10\n")
    with pytest.raises(GazewayError, match='Choose from "name", "battery"'):
        read_table(tmp_path / "a.csv", ["name", "category"]).text("category")


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ";", "\t", "|", ", ", "   ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=:\n" + CLEAN.replace(",", ":"),
        'Study 2; "pilot, with x_px and y_px in pixels\n\n' + CLEAN,
        CLEAN.replace("trial,x_px,y_px", " Trial ,X (px),Y PX"),
        'trial,x_px,y_px\nGenève,"1.012,5",−3\nb,+7,"0,25"',
        "trial;x_px;y_px\nGenève;1\u202f012,5;-3\nb;7E+00;,25",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    table = read(tmp_path, content)
    assert table.cells.shape == (2, 3)
    assert list(table.text("trial")) == ["Genève", "b"]
    assert table.numbers("x_px", "y_px").tolist() == NUMBERS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(
    "word", ["café", "Straße", "España", "Søren", "5 €", "£5", "µm", "Genève", "“Zürich”"]
)
def test_short_western_european_text_keeps_its_accents(tmp_path, word, encoding):
    assert read(tmp_path, f"x_px,y_px,note\n1,2,{word}".encode(encoding)).text("note")[0] == word


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    path = tmp_path / "table.xlsx"
    frame = pd.DataFrame({"trial": ["007", "NA"], "x_px": [1.234, 7], "y_px": [-3, None]})
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["pilot"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    table = read_table(path, ["x_px", "y_px"])
    assert table.cells.to_numpy().tolist() == [["007", "1.234", "-3"], ["NA", "7", ""]]
    assert list(table.cells.index) == [4, 5]
    assert table.numbers("x_px")[0] == 1.234

    with pd.ExcelWriter(path, "openpyxl", mode="a") as book:
        frame.to_excel(book, sheet_name="More")
    with pytest.raises(GazewayError, match='"Data", "More"'):
        read_table(path, ["x_px", "y_px"])


@pytest.mark.parametrize(
    ("rows", "x_px"),
    [
        ("1,234;0,5", 1.234),
        ("1,234;0.5", 1234),
        ("1.234;0,5", 1234),
        ("1.234;1024.125", 1.234),
        ("1,234;1\n1,234,567;1", 1234),
        ("NA;1", np.nan),
        (";", np.nan),
    ],
)
def test_other_numbers_settle_what_a_mark_means(tmp_path, rows, x_px):
    np.testing.assert_equal(read(tmp_path, f"x_px;y_px\n{rows}").numbers("x_px", "y_px")[0, 0], x_px)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\nx_px;y_px\n\n1;2\n1,234;5\n", 'line 5, column x_px: "1,234" is ambiguous'),
        ("x_px;y_px\n1.234;5\n", "1.234 or 1234"),
        ('x_px,y_px\n512.345,1\n"512,25",1\n', '"512.345" is ambiguous'),
        ('note,x_px,y_px\n"two\nlines",1,2\n,3,12 mm\n', 'line 4, column y_px: "12 mm" is not a number'),
        ("x_px,y_px\n1,inf\n", "not a number"),
        ("x_px,y_px\n1,5,2,5\n", "line 2 has more cells than the header's 2"),
        ('x_px,y_px\n1,2\n"3,4\n5,6\n', "line 3 .* quotation marks"),
        ("x_px,y_pix\n1,2\n", 'no column "y_px".*Did you mean "y_pix"'),
        ("x_px,y_px,X_PX\n1,2,3\n", '2 columns "x_px"'),
        ("trial,x_px,y_px\na,1,2\nTotal,1,2\n", 'line 3: "Total" looks like a summary'),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"PK\x03\x04 cut off", "no readable .xlsx"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, content, message):
    with pytest.raises(GazewayError, match=message):
        read(tmp_path, content).numbers("x_px", "y_px")


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(GazewayError, match="Split it"):
        read(tmp_path, CLEAN)


@given(
    values=st.lists(st.floats(-1e7, 1e7), min_size=1, max_size=5),
    style=st.sampled_from([".0f", ".2f", ".3f", ",.2f", ",.3f", ".4e"]),
    marks=st.sampled_from([".,", ",."]),
)
def test_numbers_are_read_right_or_refused_as_ambiguous(tmp_path_factory, values, style, marks):
    texts = [format(value, style) for value in values]
    rows = "".join(f"{text.translate(str.maketrans('.,', marks))};1\n" for text in texts)
    try:
        numbers = read(tmp_path_factory.getbasetemp(), "x_px;y_px\n" + rows).numbers("x_px")
    except GazewayError as error:
        assert "ambiguous" in str(error) and style.endswith("3f")
    else:
        assert numbers[:, 0].tolist() == [float(text.replace(",", "")) for text in texts]


@given(st.one_of(st.binary(), st.text(',;"\n\r\t\0 .-1e').map("x_px,y_px\n".__add__)))
def test_any_content_gives_numbers_or_a_message(tmp_path_factory, content):
    try:
        assert read(tmp_path_factory.getbasetemp(), content).numbers("x_px", "y_px").shape[1] == 2
    except GazewayError as error:
        assert "table.csv" in str(error)


def test_written_text_cannot_become_a_formula_but_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"]
    harmless = ["-3", "-1,5", "+2.5e-3", "Zürich", "a=b"]
    texts = formulas + harmless
    frame = pd.DataFrame({"=name": texts, "kind": pd.Categorical(texts), "x": [-1.5, np.nan] * 5})
    write_csv(frame, tmp_path / "out.csv")
    header, *rows = written(tmp_path / "out.csv")
    assert header == ["'=name", "kind", "x"]
    assert [row[:2] for row in rows] == [[text] * 2 for text in [f"'{text}" for text in formulas] + harmless]
    assert [row[2] for row in rows[:2]] == ["-1.5", ""]
    assert frame["=name"].tolist() == texts


def test_text_cannot_become_a_formula_where_a_spreadsheet_splits_at_other_signs(tmp_path):
    write_csv(pd.DataFrame({"name": ["a;=1+1;", "\t=1", "a\n @b", "A1;E4"]}), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["name"].tolist() == ["a;'=1+1;", "\t'=1", "a\n' @b", "A1;E4"]


def test_a_failed_write_keeps_the_earlier_file(tmp_path, monkeypatch):
    def fill_disk(_frame, path, **_options):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    write_csv(pd.DataFrame({"a": [1]}), tmp_path / "out.csv")
    monkeypatch.setattr(tables, "append_csv", fill_disk)
    with pytest.raises(GazewayError, match="No space"):
        write_csv(pd.DataFrame({"a": [2]}), tmp_path / "out.csv")
    assert [written(path) for path in tmp_path.glob("*out*")] == [[["a"], ["1"]]]


def test_a_merged_cell_holds_for_its_rows_and_a_formula_with_no_value_is_not_empty(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x_px", "y_px", "trial"], [1, 2, "a"], [3, "=A3*2"], [5, 6]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", ["x_px", "y_px"])
    assert list(table.text("trial")) == ["a", "a", ""]
    with pytest.raises(GazewayError, match=r"line 3, column y_px: .#UNCALCULATED"):
        table.numbers("y_px")


def test_ragged_rows_a_repeated_header_and_gzip_keep_every_row_on_its_line(tmp_path):
    text = "x_px,y_px,note\n1,2,a\n3,4\n\nx_px,y_px,note\n5,6,b,,\n7,8,c\n9,10,d\n"
    table = read(tmp_path, gzip.compress(text.encode()))
    assert list(table.cells.index) == [2, 3, 6, 7, 8]
    assert table.numbers("y_px").ravel().tolist() == [2, 4, 6, 8, 10]
    assert (list(table.text("note")), table.header_lines) == (["a", "", "b", "c", "d"], [5])


def test_a_packed_table_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(GazewayError, match="Split it"):
        read(tmp_path, gzip.compress(b"x_px,y_px\n" + b"1,2\n" * 1000))


@given(
    st.lists(
        st.lists(st.text('a1,"\n é', max_size=3).map("k{}k".format), min_size=2, max_size=3), max_size=6
    ),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["x_px", "y_px", "note"], *rows])
    table = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert table.cells.to_numpy().tolist() == [[*row, ""][:3] for row in rows]


def test_written_text_is_that_of_pandas(tmp_path):
    frame = pd.DataFrame(
        {
            "a, b": ['say "hi"', None, "two\nlines", ""],
            "float": [1.0, np.nan, 0.1 + 0.2, 12345678901.0],
            "single": np.array([0.1, 2, np.inf, -3], "f4"),
            "nullable": pd.array([1.5, None, 2, 3], "Float64"),
            "count": pd.array([1, None, -3, 2**60], "Int64"),
            "flag": pd.array([True, False, None, True], "boolean"),
            "kind": pd.Categorical(["é", None, "é", "b"]),
        }
    )
    write_csv(frame, tmp_path / "out.csv")
    expected = frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
    assert (tmp_path / "out.csv").read_bytes() == expected


def test_a_workbook_s_sheet_can_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for x_px, name in enumerate(("Full price", "Discount")):
            pd.DataFrame({"x_px": [x_px]}).to_excel(book, sheet_name=name, index=False)
    assert sheet_names(path) == ["Full price", "Discount"]
    assert read_table(path, ["x_px"], sheet="discount").numbers("x_px").tolist() == [[1]]
    with pytest.raises(GazewayError, match='Did you mean "Discount"'):
        read_table(path, ["x_px"], sheet="Discounts")
