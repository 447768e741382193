import base64
import hashlib
import re
from dataclasses import replace
from html.parser import HTMLParser
from threading import Event
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage

from gazeway.analysis.settings import Settings
from gazeway.analysis.study.run import run_study
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.analysis.study.workers import CancelledError, Workers
from gazeway.core.samples import TrackerInfo
from gazeway.exports.report import write_report
from gazeway.exports.report_methods import METHOD_TEXTS, methods_text
from gazeway.exports.report_tables import summary
from gazeway.exports.study import export_study
from gazeway.fixations.methods import DETECTORS
from gazeway.matching.methods import MATCHERS
from tests.support.catalog_sessions import browsing_session
from tests.support.sessions import build_session, gaze_along_route, objects, tiny_map

MARKUP = '<b id="x">&amp; {{ 7*7 }} $a_$</style><script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.rows, self._in_cell = [], "", [], False
        self.source = path.read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")
        self._in_cell = tag == "td"

    def handle_endtag(self, tag):
        self._in_cell = False

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data


def report_of(folder, settings=None):
    write_report(
        run_study(folder, settings or Settings(matcher="closest"), workers=1), folder / "report.html"
    )
    return Page(folder / "report.html")


def half_lost():
    xy_px = gaze_along_route()
    xy_px[120:] = np.nan
    return xy_px


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """Markup in every text that a user can give."""
    folder, stimulus = tmp_path_factory.mktemp("marked_up"), tiny_map()
    roads = replace(stimulus.layers[0], names=objects([f"street {MARKUP}", "b", "c"]))
    stimulus = replace(stimulus, name="..<i>map", layers=(roads,), credit=f"credit {MARKUP}")
    for shift, who in enumerate([f"id {MARKUP}", "P2", "P3"]):
        gaze = [gaze_along_route() + shift]
        build_session(folder, gaze, participant=who, stimulus=stimulus, title=f"title {MARKUP}")
    selection = Selection(
        (Decision("P3", "", False, f"reason {MARKUP}"),), {f"id {MARKUP}": "a/../b", "P2": MARKUP}
    )
    results = run_study(folder, Settings(matcher="closest", selection=selection), workers=1)
    results.notes.append(f"note {MARKUP}")
    write_report(results, folder / "report.html", folder / "figures")
    return folder


def test_users_text_stays_text(marked_up):
    page = Page(marked_up / "report.html")
    for what in ("street", "credit", "id", "title", "reason", "note"):
        assert f"{what} {MARKUP}" in page.text
    assert not {"b", "i", "script"} & {tag for tag, _ in page.tags}
    scarf = next((marked_up / "figures").glob("*scarf.svg"))
    assert any('street <b id="x">&amp;' in text for text in ElementTree.parse(scarf).getroot().itertext())


def test_the_page_asks_for_nothing_and_its_policy_allows_only_its_own_style(marked_up):
    page = Page(marked_up / "report.html")
    links = [value for _, found in page.tags for name, value in found.items() if name in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert {link[1:] for link in links if link[0] == "#"} <= {found.get("id") for _, found in page.tags}
    (policy,) = (found["content"] for _, found in page.tags if "http-equiv" in found)
    style = re.search(r"<style>(.*?)</style>", page.source, re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; img-src data:; style-src 'sha256-{digest}';")
    assert "url(" not in style and not any("style" in found for _, found in page.tags)


def test_each_figure_is_a_file_too_and_two_groups_are_compared(marked_up):
    shown = [found for tag, found in Page(marked_up / "report.html").tags if tag == "img"]
    files = list((marked_up / "figures").glob("[!.]*"))
    # One street was looked at, so there is no transition.
    assert len(shown) == 3 + 2 and len(files) == 2 * len(shown)
    assert all(re.fullmatch(r"[\w .-]+", each.name) for each in files)
    assert all(QImage(str(each)).width() > 1280 for each in files if each.suffix == ".png")


def test_the_tables_give_quality_exclusions_scores_and_parameters(tmp_path):
    build_session(tmp_path, [gaze_along_route(), half_lost()], participant="P1")
    build_session(tmp_path, [half_lost() + 1], participant="P2", trials=2)
    selection = Selection((Decision("P2", "trial-1", True, "blinked on request"),))
    settings = Settings.parse("box", {"closest": {"radius_px": 12}})
    page = report_of(tmp_path, replace(settings, matcher="closest", selection=selection))
    assert ["P1", "0", "✕ 50"] in page.rows and ["P2", "! 50", "·"] in page.rows
    assert ["P1", "trial-2", "Excluded by the limits", "eyes lost for 50%"] in page.rows
    assert ["P2", "trial-1", "Included by hand", "blinked on request"] in page.rows
    assert ["trial-1", "2", *["100.0"] * len(MATCHERS), "–"] in page.rows
    given = {row[0]: row[1] for row in page.rows if len(row) == 3}
    assert given["closest.radius_px"] == "12"
    assert {f"box.{name}" for name in DETECTORS["box"].parameters.model_fields} <= given.keys()
    for said in (
        "Simulated gaze.",
        "2 simulated participants was recorded with the tracker “test” at 100 Hz",
        "1280 × 1024 px (357 × 286 mm) at 800 mm",
        "accuracy is not reported",
        "Of 3 trials, 1 was excluded (1 by these limits). Against the limits, 1 trial was kept by hand.",
        "a square of 60 px for 150 ms",
        "closest-line method of Kiefer and Giannopoulos (2012), with a radius of 12 px",
    ):
        assert said in page.text
    assert "hidden Markov model of" not in page.text and "Catalog states" not in page.text


def test_the_methods_count_each_tracker_and_report_accepted_validations(tmp_path):
    for number, rate_hz in enumerate((60, 120, 120)):
        tracker = TrackerInfo("Eye", rate_hz=rate_hz)
        build_session(
            tmp_path,
            [gaze_along_route() + number],
            participant=f"P{number}",
            rate_hz=rate_hz,
            tracker=tracker,
        )
    results = run_study(tmp_path, Settings(matcher="closest"), workers=1)
    row = {"kind": "before", "decision": "accepted", "rms_s2s_deg": 0.1, "correction": "none"}
    rows = [row | {"mean_deg": 0.4}, row | {"mean_deg": 0.6}, row | {"mean_deg": 5, "decision": "repeated"}]
    results.inclusion.entries[0] = replace(results.inclusion.entries[0], validations=rows)
    results.inclusion.trials["accuracy_deg"] = [0.7, 0.9, np.nan]
    text = " ".join(methods_text(results))
    assert "at 60 Hz [1 session] and the tracker “Eye” at 120 Hz [2 sessions]" in text
    assert (
        "validation error was 0.80° (SD 0.14°) over 2 participants" in text and text.count("error was") == 1
    )
    assert ("0.80°", "validation error") in summary(results)
    assert "precision was 0.10° (SD 0.00°) over 2 accepted validations" in text
    assert "simulated" not in text


@pytest.mark.parametrize("method", [*DETECTORS, *MATCHERS])
def test_every_method_can_be_described(method):
    assert "{" not in METHOD_TEXTS[method].format(**dict(Settings().parameters(method)))


def test_a_study_with_nothing_included_still_has_a_report(tmp_path):
    build_session(tmp_path, [half_lost()])
    page = report_of(tmp_path)
    assert "rests on 0 trials of 0 participants" in page.text and "eyes lost for 50%" in page.text


def test_a_damaged_file_is_named_without_its_folder(tmp_path):
    build_session(tmp_path)
    (tmp_path / "P02.h5").write_bytes(b"damaged")
    page = report_of(tmp_path)
    assert "P02.h5 is left out" in page.text and tmp_path.name not in page.text


def test_catalogs_get_their_states(tmp_path):
    for number in (1, 2):
        browsing_session(tmp_path, number, trials=1)
    page = report_of(tmp_path, Settings.parse(None, {"states": {"permutations": 0}}))
    assert "Following Ishikawa (2013)" in page.text and "Matcher scores" not in page.text
    assert ["input vs decision vs free", "triplets"] in [row[:2] for row in page.rows]


def test_a_cancelled_report_writes_nothing(tmp_path):
    build_session(tmp_path)
    results, cancel = run_study(tmp_path, Settings(matcher="closest"), workers=1), Event()
    cancel.set()
    with pytest.raises(CancelledError):
        write_report(
            results, tmp_path / "out" / "report.html", tmp_path / "out" / "figures", Workers(1, 1, cancel)
        )
    assert not (tmp_path / "out").exists()


def test_a_new_analysis_removes_the_old_figures_and_no_others(tmp_path):
    figures, settings = tmp_path / "out" / "figures", Settings(matcher="closest")
    for name in ("old", "new"):
        build_session(tmp_path / name, stimulus=tiny_map(name))
        export_study(tmp_path / name, tmp_path / "out", settings, workers=1)
        if name == "old":
            (figures / "mine.png").touch()
    assert {each.name[:6] for each in figures.glob("[!.]*")} == {"01_new", "mine.p"}
