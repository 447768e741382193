"""From a study with planted differences to its files."""

import json
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import gazeway
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import save_study
from gazeway.analysis.study.findings import Findings
from gazeway.analysis.study.heat import heat_pairs, overlaid
from gazeway.analysis.study.run import run_study
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.analysis.study.tables import study_table
from gazeway.analysis.tables.columns import Column
from gazeway.exports import workbook
from gazeway.exports.figures import study_figure
from gazeway.importers.responses import read_responses
from gazeway.markers.layout import drawn_layout
from gazeway.rendering.canvas import png_bytes
from gazeway.rendering.displays import render_stimulus
from tests.support.planted import FORMULA, PRICED, Played, play, write_planted_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """P1's first trial has poor gaze, and P2's is excluded by hand."""
    folder = write_planted_study(tmp_path_factory.mktemp("planted"))
    by_hand = Selection((Decision("P2", "page-1", False, "the phone rang"),))
    save_study(folder, Settings(selection=by_hand, factors=("Hand", "mood")))
    return gazeway.analyze_study(folder, folder / "out", workers=1)


def read(study, name):
    return pd.read_csv(study.folder / "out" / f"{name}.csv")


def test_planted_differences_have_the_intervals_that_scipy_gives_from_the_exported_table(study):
    trials, found = read(study, "trial_summary"), read(study, "contrasts").set_index(["factor", "measure"])
    assert len(trials) == 24 and trials[["included", "response_included"]].sum().tolist() == [22, 23]
    trials = trials[trials["response_included"]]
    for factor, measure, planted in (
        ("design", "response_time_ms", -600),
        ("design", "mean_fixation_ms", -100),
        ("condition", "chosen_price", -2),
    ):
        means = trials.pivot_table(measure, "participant", factor)
        one, other = (means[level].dropna() for level in means)
        wanted = (
            stats.ttest_rel(one, other)
            if factor == "design"
            else stats.ttest_ind(one, other, equal_var=False)
        )
        row = found.loc[factor, measure]
        assert row[["low", "high", "p_value"]].tolist() == pytest.approx(
            [*wanted.confidence_interval(), wanted.pvalue]
        )
        assert row["low"] < planted < row["high"] < 0
    assert set(found["tests"]) == {found["p_value"].count()}


def test_two_kinds_of_region_are_compared_within_participants(study):
    trials, found = read(study, "trial_summary"), read(study, "dwell_contrasts")
    means = trials.groupby("participant")[["dwell_caption_ms", "dwell_picture_ms"]].mean()
    wanted = stats.ttest_rel(means["dwell_caption_ms"], means["dwell_picture_ms"])
    assert found[["factor", "level_1", "level_2"]].to_numpy().tolist() == [
        ["attribute", "caption", "picture"]
    ]
    assert found.loc[0, ["low", "high", "p_value"]].tolist() == pytest.approx(
        [*wanted.confidence_interval(), wanted.pvalue]
    )
    assert "Regions compared" in (study.folder / "out" / "report.html").read_text("utf-8")


def test_a_named_answer_is_a_factor_and_a_misspelt_one_is_reported(study):
    assert list(read(study, "contrasts")["factor"].unique()) == ["design", "hand", "condition"]
    assert [note[:20] for note in study.notes] == ['No trial has "mood",']
    assert read(study, "answers")["question"].value_counts()["hand"] == 6


def test_choices_are_counted_by_group_with_poor_gaze_and_without_exclusions_by_hand(study):
    rows = read(study, "study_choices").query("factor == 'condition' and by == 'price'")
    dear = rows[rows["value"].astype(float) > 3].groupby("factor_level")[["choices", "share", "chance"]].sum()
    assert dear.to_numpy() == pytest.approx(np.array([[0, 0, 0.5], [12, 1, 0.5]]))
    assert rows.groupby("factor_level")["offered"].max().tolist() == [11, 12]
    last = read(study, "study_cascade").query("factor == 'condition' and before_choice_ms == 0")
    assert last[["participants", "trials", "mean_share"]].to_numpy().tolist() == [[3, 11, 1], [3, 11, 1]]


def test_the_report_opens_with_the_answer(study):
    page = (study.folder / "out" / "report.html").read_text("utf-8")
    opening = page[page.index("<main>") : page.index('class="tiles"')]
    assert "design: A against B" in opening and "Paired, 6 participants" in opening
    assert "Response time:" in opening and "last in 100.0 %" in opening
    assert "The responses of the 1 trial excluded for poor gaze were kept." in page


def test_the_workbook_and_the_index_have_every_table_and_none_is_empty(study):
    out = study.folder / "out"
    tables = {path.stem for path in out.glob("*.parquet")}
    book = openpyxl.load_workbook(out / "results.xlsx", read_only=True)
    assert book.sheetnames[:2] == ["trial_summary", "contrasts"]
    assert set(book.sheetnames) == {*tables, "index", "columns"}
    head, *rows = book["trial_summary"].values
    pd.testing.assert_frame_equal(
        pd.DataFrame(rows, columns=head).select_dtypes("number"),
        read(study, "trial_summary").select_dtypes("number").dropna(axis=1, how="all"),
        check_dtype=False,
    )
    assert [row[1] for row in book["columns"].values if row[0] == "trial_summary"] == list(head)
    assert rows[0][head.index("remark")] == FORMULA
    book.close()
    listed = [line.split()[:2] for line in (out / "index.txt").read_text("utf-8").splitlines() if line]
    assert all([name, f"{len(read(study, name)):,}"] in listed and len(read(study, name)) for name in tables)
    assert "results.xlsx" in json.loads((out / "analysis.json").read_text("utf-8"))["files"]


def test_text_stays_text_in_a_workbook_and_a_large_table_is_only_listed(tmp_path, monkeypatch):
    texts = [
        "=1+1",
        "{=A1}",
        "+49 30",
        "@x",
        "007",
        "1e5",
        "TRUE",
        "#N/A",
        "http://a.invalid",
        "Kämp",
        "<r>x</r>",
    ]
    monkeypatch.setattr(workbook, "MOST_CELLS", len(texts) + 1)
    book, columns = workbook.Workbook(), [Column("=name", "text", "")]
    for name in ("small", "large", "large"):
        book.add(name, columns, pd.DataFrame({"=name": [*texts, "y" * 40_000]}, dtype="string"))
    book.save(tmp_path / "a.xlsx", {"small": "", "large": ""})
    read = openpyxl.load_workbook(tmp_path / "a.xlsx")
    cells = read["small"]["A"]
    assert [each.value for each in cells] == ["=name", *texts, "y" * 32_767]
    assert all(each.data_type == "s" and not each.hyperlink for each in cells)
    assert "large" not in read and list(read["index"].values)[2][:3] == ("large", 24, "large.csv")


def test_two_designs_are_paired_and_compared_product_by_product(tmp_path):
    boxes = [each.box_px for each in PRICED.regions]
    regions = (replace(each, box_px=boxes[(at + 2) % 32]) for at, each in enumerate(PRICED.regions))
    moved = replace(PRICED, name="moved", regions=tuple(regions))
    play(tmp_path, "P1", [Played("A", "A", factors={"layout": "old"})], condition="x")
    play(tmp_path, "P2", [Played("B", "A", factors={"layout": "new"})] * 2, condition="y", stimulus=moved)
    study = run_study(tmp_path, workers=1)
    assert study.findings.mirrored == ["condition"]
    ((new, old),) = heat_pairs(study.stimuli, study.findings.grouping)
    assert (new.factor, new.stimulus.name, new.trials, old.level) == ("layout", "moved", 2, "old")
    places = [np.argwhere(each).mean(axis=0) for each in (old.heat_ms, overlaid(new, old.stimulus))]
    assert places[0] == pytest.approx(places[1], abs=1.5)


def test_figures_keep_colours_if_asked_and_show_no_markers(tmp_path):
    play(tmp_path, "P1", [Played("F", "F")])
    (stimulus,) = run_study(tmp_path, workers=1).stimuli
    stimulus.markers = drawn_layout(stimulus.screen)
    picture = render_stimulus(PRICED, stimulus.screen, stimulus.markers)
    picture.setPixelColor(640, 1000, "#ff0000")
    stimulus.shown = replace(stimulus.shown, picture_png=png_bytes(picture))
    left, top = np.array(stimulus.markers.squares_px[0][0], int) + 3
    assert picture.pixelColor(left, top).lightness() == 0
    for color in (False, True):
        figure = study_figure("heat", next(iter(stimulus.attention.values())), simulated=True, color=color)
        ground = figure.body.panels[0].ground.image
        assert ground.pixelColor(left, top).lightness() > 200 and b"<image" in figure.svg()
        assert (ground.pixelColor(640, 1000).name() == "#ff0000") == color


def test_a_factor_over_two_tasks_is_also_compared_in_each_and_a_search_is_no_choice(tmp_path):
    times_ms = {("choose", "A"): 400, ("choose", "B"): 600, ("search", "A"): 900, ("search", "B"): 300}
    trials = [Played("B", "B", ms, {"design": design}, task=task) for (task, design), ms in times_ms.items()]
    play(tmp_path, "P1", trials)
    study = run_study(tmp_path, workers=1)
    rows = pd.concat([study_table(study, name) for name in ("contrasts", "task_contrasts")])
    rows = rows[rows["measure"] == "response_time_ms"]
    assert rows["difference"].tolist() == pytest.approx([200, -200, 600])
    assert rows["trial_task"].tolist()[1:] == ["choose", "search"]
    assert set(study_table(study, "study_choices").query("factor == '(all)'")["offered"]) == {2}


def test_conditions_that_only_deal_out_a_factor_are_compared_if_named(tmp_path):
    for condition in ("red 1", "red 2", "blue 1"):
        play(tmp_path, condition, [Played("B", "B", factors={"scheme": condition[:-2]})], condition=condition)
    tables = run_study(tmp_path, workers=1).session_tables
    assert list(Findings(tables).factors) == ["scheme"]
    assert list(Findings(tables, ["condition"]).factors) == ["scheme", "condition"]


def test_imported_answers_with_a_decimal_comma_are_numbers(tmp_path):
    (tmp_path / "r.csv").write_text("trial;liking;said\na;0,5;no, thanks\nb;2;1,5\n")
    replies = read_responses(tmp_path / "r.csv").replies[""]
    assert [replies[name][0].answers for name in "ab"] == [
        {"liking": "0.5", "said": "no, thanks"},
        {"liking": "2", "said": "1,5"},
    ]
