from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import matplotlib
import numpy as np
import pandas as pd
import pytest
import shapely
from PySide6.QtSvg import QSvgRenderer

from gazeway.analysis.settings import Settings
from gazeway.analysis.study.run import run_study
from gazeway.core.navigation import PanZoom
from gazeway.core.screen import Screen
from gazeway.exports.figure_charts import COLORS, scarf_plot, transition_matrix
from gazeway.exports.figure_comparisons import Means, means_chart
from gazeway.exports.figure_sheet import HEAD, MARGIN, WIDTH, Figure
from gazeway.exports.figures import FIGURES, study_figure
from gazeway.exports.painting import painted
from gazeway.rendering.attention import density, ramp
from gazeway.stimuli.maps import Layer
from tests.support.sessions import ROADS_PX, build_session, gaze_along_route, objects, tiny_map

WIDE, TALL = Screen(1920, 1080, 531, 299, 650), Screen(1080, 1920, 299, 531, 650)


def attention_to(folder, *people_xy_px, **options):
    for number, xy_px in enumerate(people_xy_px):
        build_session(folder, [xy_px], participant=f"P{number}", **options)
    (attention,) = run_study(folder, Settings(matcher="closest"), workers=1).attention
    return attention


def looks(*places_px, samples_each=40):
    return np.repeat(np.array(places_px, float), samples_each, axis=0)


def rgb(figure):
    """A pixel for each of the figure's units."""
    png = figure.png(WIDTH + 2 * MARGIN)
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)


def panel(figure, screen):
    """The stimulus's part of the picture, and the screen's pixels to one of its own."""
    step = max(screen.size_px) / WIDTH
    width, height = (round(side / step) for side in screen.size_px)
    left = MARGIN + (WIDTH - width) // 2
    return rgb(figure)[HEAD : HEAD + height, left : left + width], step


def texts(figure):
    return [text.strip() for text in ElementTree.fromstring(figure.svg()).itertext() if text.strip()]


@pytest.mark.parametrize(("screen", "at_px"), [(WIDE, (1790, 110)), (TALL, (100, 1750))])
def test_heat_lies_where_the_gaze_was_on_a_screen_that_is_not_square(tmp_path, screen, at_px):
    attention = attention_to(tmp_path, looks(at_px), screen=screen)
    picture, step = panel(study_figure("heat", attention, simulated=True), screen)
    coloured = np.argwhere(np.ptp(picture, axis=2) > 40)[:, ::-1] + 0.5
    assert coloured.mean(axis=0) * step == pytest.approx(at_px, abs=5)
    width, height = np.ptp(coloured, axis=0)
    assert width == pytest.approx(height, abs=3)


@pytest.mark.parametrize("screen", [WIDE, replace(WIDE, distance_mm=1000), Screen(1024, 768, 531, 299, 650)])
def test_smoothing_is_in_degrees_and_keeps_the_total(screen):
    sums = np.zeros((180, 320))
    sums[90, 160] = 1000
    smooth = density(sums, (0, 0, *screen.size_px), screen, 1.5)
    cell_deg = np.degrees(np.array([screen.height_mm, screen.width_mm]) / sums.shape / screen.distance_mm)
    assert smooth.sum() * cell_deg.prod() == pytest.approx(1000, rel=0.002)
    for axis in (0, 1):
        offsets = np.arange(sums.shape[axis]) - sums.shape[axis] // 2
        spread = np.sqrt(np.average(offsets**2, weights=smooth.sum(axis=1 - axis)))
        assert spread * cell_deg[axis] == pytest.approx(1.5, rel=0.01)


def test_heat_maps_beside_each_other_share_their_scale(tmp_path):
    short = attention_to(tmp_path, looks((400, 400)))
    long = replace(short, heat_ms=short.heat_ms * 4)
    alone, shared = (study_figure("heat", short, simulated=True, beside=each) for each in ([], [long]))
    assert texts(shared) == texts(study_figure("heat", long, simulated=True)) != texts(alone)
    assert panel(shared, Screen())[0].sum(axis=2).min() > panel(alone, Screen())[0].sum(axis=2).min() + 100


def test_heat_outside_the_first_view_of_a_map_that_pans_is_shown(tmp_path):
    stimulus = tiny_map()
    xmin, ymin, xmax, ymax = stimulus.view.bounds_map
    limits = PanZoom((xmin, ymin, xmax + 1280, ymax), 0.5, 2)
    attention = attention_to(tmp_path, looks((640, 512)), stimulus=replace(stimulus, pan_zoom=limits))
    # The same look, a screen further east.
    attention.heat_ms[:] = np.roll(attention.heat_ms, attention.heat_ms.shape[1] // 2, axis=1)
    picture, step = panel(study_figure("heat", attention, simulated=True), Screen())
    hottest = np.argwhere((picture[..., 2] - picture[..., 1] > 30) & (picture[..., 0] < 150))
    assert hottest.mean(axis=0)[::-1] * step == pytest.approx((1280 * 1920 / 1970, 512), abs=6)


def test_only_the_road_that_was_looked_at_is_coloured(tmp_path):
    figure = study_figure("attention", attention_to(tmp_path, gaze_along_route()), simulated=True)
    picture, step = panel(figure, Screen())
    assert tuple(picture[round(300 / step), round(400 / step)]) == ramp(1).getRgb()[:3]
    assert np.argwhere(np.ptp(picture, axis=2) > 20)[:, 0] * step == pytest.approx(300, abs=10)


def test_a_park_does_not_outweigh_the_roads(tmp_path):
    stimulus = tiny_map()
    park = shapely.transform(shapely.box(900, 850, 1200, 1000), stimulus.view.map_from_screen)
    green = Layer("green", "landuse", objects([park]), *(objects([text]) for text in ("1", "Park", "park")))
    gaze = looks(*[(1050, 930)] * 5, (400, 302))
    build_session(tmp_path, [gaze], stimulus=replace(stimulus, layers=(green, *stimulus.layers)))
    (attention,) = run_study(tmp_path, Settings(matcher="nearest"), workers=1).attention
    (roads, step), (places, _) = (
        panel(study_figure(kind, attention, simulated=True), Screen()) for kind in ("attention", "places")
    )
    on_road, in_park = (round(300 / step), round(400 / step)), (round(930 / step), round(1050 / step))
    assert tuple(roads[on_road]) == ramp(1).getRgb()[:3] and roads[in_park].min() == 255
    assert places[in_park].max() < 150 and places[on_road].min() == 255


def test_scarfs_and_transitions_follow_the_visits(tmp_path):
    first, second = (np.mean(road[:2], axis=0) + 3 for road in list(ROADS_PX.values())[::2])
    attention = attention_to(tmp_path, looks(first, first, first, second), looks(first, second))
    scarf = rgb(study_figure("scarf", attention, simulated=True))
    for y, shares in ((HEAD + 14, (0.75, 0.25)), (HEAD + 48, (0.25, 0.25))):
        places = [np.flatnonzero((scarf[y] == list(bytes.fromhex(c[1:]))).all(axis=1)) for c in COLORS[:2]]
        assert [len(each) / (WIDTH - 45) for each in places] == pytest.approx(shares, abs=0.03)
        assert places[0].max() < places[1].min()
    matrix = rgb(study_figure("transitions", attention, simulated=True))[HEAD + 48 : HEAD + 48 + 2 * 52]
    # From the first street, so in the first row.
    assert np.argwhere((matrix == ramp(1).getRgb()[:3]).all(axis=2))[:, 0].max() < 52


@pytest.mark.parametrize("kind", FIGURES)
def test_a_figure_is_marked_only_if_its_gaze_is_simulated_and_says_when_it_is_empty(tmp_path, kind):
    attention = attention_to(tmp_path, gaze_along_route())
    assert "Simulated gaze" in texts(study_figure(kind, attention, simulated=True))
    assert "Simulated gaze" not in texts(study_figure(kind, attention, simulated=False))
    unseen = replace(
        attention, heat_ms=attention.heat_ms * 0, order={}, stretch_ms={}, totals=attention.totals[:0]
    )
    figure = study_figure(kind, unseen, simulated=False)
    assert figure.empty and "There is no fixation on this stimulus." in texts(figure)


def test_the_colours_darken_steadily():
    colours = np.array([ramp(share).getRgbF()[:3] for share in np.linspace(0, 1, 20)])
    assert (np.diff(colours**2.2 @ (0.2126, 0.7152, 0.0722)) < 0).all()


NAMES = ["$5 or $x^{2$", "_first <b>&amp;", "東京駅", "long " * 60]


@pytest.mark.parametrize("chart", ["scarf", "matrix"])
def test_names_stay_text(chart):
    visits = pd.DataFrame({"row": 0, "aoi": NAMES, "start_ms": [0, 1, 2, 3], "end_ms": [1, 2, 3, 4]})
    body = {
        "scarf": scarf_plot(visits, pd.Series([5.0], ["$P_1$"]), NAMES, "item", "Nothing"),
        "matrix": transition_matrix(1 - np.eye(4, dtype=int), NAMES, "Count"),
    }[chart]
    figure = Figure("$a$", "", False, body)
    shown, pdf = "\n".join(texts(figure)), figure.pdf()
    assert all(name in shown for name in [*NAMES[:3], "$a$", "…"])
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_scarf_plots_last_key_is_whole(count):
    names, nothing = list("abc")[:count], "On no named street, or no fixation"
    visits = pd.DataFrame({"row": 0, "aoi": names, "start_ms": 0, "end_ms": 1})
    body = scarf_plot(visits, pd.Series([5.0], [NAMES[-1]]), names, "street", nothing)
    assert nothing in texts(Figure("", "", False, body))


def test_a_mean_without_an_interval_is_drawn_without_a_warning(qtlog):
    means = np.array([[300, np.nan, np.nan], [100, np.nan, np.nan]])
    rgb(Figure("", "", False, means_chart(Means("Dwell", pd.DataFrame({"A": [300], "B": [100]}), means))))
    assert not qtlog.records


def test_a_count_stands_on_its_cell():
    matrix = rgb(Figure("", "", False, transition_matrix(np.array([[0, 88], [0, 0]]), "ab", "Count")))
    rows, columns = np.nonzero((matrix[: HEAD + 48 + 52] == ramp(1).getRgb()[:3]).all(axis=2))
    assert matrix[rows.min() : rows.max(), columns.min() + 2 : columns.max() - 2][2:].min(axis=2).max() > 200


def test_a_mean_stands_at_its_number_whatever_the_users_matplotlib_settings():
    people = pd.DataFrame({"$A": [0.0, 400.0], "B": [0.0, 400.0]})
    figure = Figure(
        "", "", False, means_chart(Means("Dwell", people, np.array([[300, 290, 310], [100, 90, 110]])))
    )
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        picture, svg = rgb(figure), ElementTree.fromstring(figure.svg())
        assert matplotlib.rcParams["text.usetex"]
    baselines = {each.text: float(each.get("y")) for each in svg.iterfind(".//{*}text")}
    for color, mean in zip(COLORS, ("300", "100"), strict=False):
        rows = np.nonzero((picture == list(bytes.fromhex(color[1:]))).all(axis=2))[0]
        assert rows.mean() == pytest.approx(HEAD + baselines[mean] - 5, abs=2)
    assert "$A" in baselines
    as_svg = painted(figure.size, lambda painter: QSvgRenderer(figure.svg()).render(painter), 1)
    assert {as_svg.pixelColor(x, HEAD + 100).name() for x in range(WIDTH - 40, WIDTH + 2 * MARGIN)} == {
        "#ffffff"
    }


def test_figures_drawn_on_several_threads_are_alike(tmp_path):
    attention = attention_to(tmp_path, gaze_along_route())
    with ThreadPoolExecutor(4) as pool:
        drawn = set(pool.map(lambda _: study_figure("heat", attention, simulated=True).png(500), range(4)))
    assert len(drawn) == 1


def test_the_svg_shows_what_the_png_does(tmp_path):
    figure = study_figure("attention", attention_to(tmp_path, gaze_along_route()), simulated=True)
    image = painted(figure.size, lambda painter: QSvgRenderer(figure.svg()).render(painter), 1)
    step = Screen().width_px / WIDTH
    assert image.pixelColor(MARGIN + round(400 / step), HEAD + round(300 / step)) == ramp(1)
    assert b"/Subtype /Image" in figure.pdf()
