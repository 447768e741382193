import csv
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import gazeway
from gazeway.analysis.tables.column_list import DESCRIPTIONS
from gazeway.analysis.tables.columns import COLUMNS, USERS_OWN, describe
from gazeway.analysis.tables.registry import TABLES
from gazeway.exports.formats import write_parts, write_table
from gazeway.sessions.writing.writer import start_session
from tests.support.catalog_sessions import browsing_session
from tests.support.manual import with_generated_lists
from tests.support.sessions import build_session, tiny_header, tiny_stimuli
from tests.support.validations import corrected_session, glasses_session


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    def empty(folder):
        return start_session(folder, tiny_header(), tiny_stimuli(), separate_process=False).finish()

    def catalog(folder):
        return browsing_session(folder, 1, durations_s=(3, 2, 2), trials=1)

    builders = empty, corrected_session, glasses_session, catalog
    return [gazeway.analyze(build(tmp_path_factory.mktemp("session"))) for build in builders]


@pytest.mark.parametrize("what", TABLES)
def test_every_column_is_described_and_keeps_its_type_in_every_session(sessions, tmp_path, what):
    types = {}
    for results in sessions:
        gazeway.export(results, what, tmp_path / "out.parquet")
        schema = pq.read_schema(tmp_path / "out.parquet")
        described = pd.read_csv(tmp_path / "out.parquet.columns.txt", sep="\t")
        assert described["column"].tolist() == schema.names
        assert described["meaning"].tolist() == [each.metadata[b"description"].decode() for each in schema]
        assert USERS_OWN not in set(described.loc[described["column"] != "class", "meaning"])
        assert all(types.setdefault(each.name, each.type) == each.type for each in schema)


def test_no_column_is_described_twice():
    entries = [names.partition(" in ") for group in DESCRIPTIONS.values() for names, _, _ in group]
    assert len(COLUMNS) == sum(
        len(names.split()) * len(tables.split() or [""]) for names, _, tables in entries
    )


@pytest.mark.parametrize("page", ["exports.md", "studies.md"])
def test_the_manual_lists_every_table_and_column(page):
    manual = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    assert with_generated_lists(manual) == manual, "Run python -m tests.support.manual"
    assert "<!-- generated" in manual


@pytest.mark.parametrize(("ending", "read"), [(".CSV", pd.read_csv), (".parquet", pd.read_parquet)])
def test_parts_make_one_table(tmp_path, ending, read):
    first = pd.DataFrame({"participant": ["Zoë"], "trial": [float("nan")], "x_px": [1]})
    parts = [first, pd.DataFrame({"trial": [2.0], "participant": ["P2"]})]
    write_parts(describe(first), parts, tmp_path / f"out{ending}")
    rows = read(tmp_path / f"out{ending}").astype(object).fillna("")
    assert rows.to_numpy().tolist() == [["Zoë", "", 1], ["P2", 2, ""]]


def test_a_table_that_breaks_off_leaves_the_earlier_one(tmp_path):
    write_table(first := pd.DataFrame({"trial": [1]}), out := tmp_path / "out.csv")
    with pytest.raises(ValueError, match="x_px"):
        write_parts(describe(first), [pd.DataFrame({"trial": [2]}), pd.DataFrame({"x_px": [2]})], out)
    assert pd.read_csv(out)["trial"].tolist() == [1]
    assert not list(tmp_path.glob("*.draft"))


def test_users_text_is_no_formula_in_csv_and_is_unchanged_in_parquet(tmp_path):
    results = gazeway.analyze(build_session(tmp_path, participant="=1+1", condition="007"))
    for ending in (".csv", ".parquet"):
        gazeway.export(results, "matches", tmp_path / f"out{ending}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["participant"] == "'=1+1"
    assert pd.read_parquet(tmp_path / "out.parquet").iloc[0, :2].tolist() == ["=1+1", "007"]
