import numpy as np
import pytest
import rasterio
import shapely
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QColorDialog

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.design.maps.editor import MapEditor
from gazeway.gui.design.maps.extent import scale_in
from gazeway.stimuli import sources
from gazeway.stimuli.projections import project_points
from tests.support.studies import GRID_CRS, X0, Y0, corner, write_experiment, write_grid, write_layer

LEFT, RIGHT, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier
SCREEN = Screen(800, 600, 400, 300, 650)
ISLAND = shapely.LineString([corner(0.3, 0.5), corner(0.7, 0.5)])
PARK = shapely.box(*corner(1.1, 1.1), *corner(1.9, 1.9))


class Hand:
    def __init__(self, qtbot, folder, keys=""):
        text = f"[maps.town]  # ours\n{keys if 'layers' in keys else TOWN + keys}\n"
        self.qtbot, self.draft = qtbot, Draft.open(write_experiment(folder, text))
        self.editor = MapEditor(self.draft)
        self.canvas = self.editor.canvas
        qtbot.addWidget(self.editor)
        self.editor.resize(1100, 640)
        self.editor.show()
        self.editor.set_screen(SCREEN, False, 0.5)
        self.editor.edit("town")
        self.settle()

    def settle(self):
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: not self.editor.busy, timeout=30_000)

    def keys(self, *place):
        return self.draft.get("maps", "town", *place)

    @property
    def shown(self):
        self.settle()
        assert not self.editor.preview.problem.text()
        return self.canvas.drawing.stimulus

    def at(self, *place):
        return QPointF(*self.canvas.place_of(np.array(corner(*place)))).toPoint()

    def click(self, *places, button=LEFT):
        for place in places:
            QTest.mouseClick(self.canvas, button, pos=self.at(*place) + QPoint(2, 1))

    def drag(self, start, end):
        QTest.mousePress(self.canvas, LEFT, pos=start)
        for share in (0.3, 0.6, 1):
            QTest.mouseMove(self.canvas, start + (end - start) * share)
            self.canvas.repaint()
        QTest.mouseRelease(self.canvas, LEFT, pos=end)
        self.settle()

    def wheel(self, at, notches):
        for _ in range(notches):
            event = QWheelEvent(
                at,
                at,
                QPoint(),
                QPoint(0, 120),
                Qt.MouseButton.NoButton,
                PLAIN,
                Qt.ScrollPhase.NoScrollPhase,
                False,
            )
            QApplication.sendEvent(self.canvas, event)
        self.settle()

    def type(self, line, text):
        line.selectAll()
        QTest.keyClicks(line, text)
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.settle()

    def drop(self, *paths):
        data, before = QMimeData(), self.draft.text
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(
                self.editor, kind(QPoint(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
            )
        self.qtbot.waitUntil(lambda: self.draft.text != before, timeout=30_000)
        self.settle()

    def steps(self):
        count = 0
        while self.draft.can_undo:
            self.draft.undo()
            count += 1
        self.settle()
        return count


TOWN = 'layers = "grid.gpkg"\n'


def test_a_drag_and_a_turn_of_the_wheel_are_one_step_each_and_read_no_file(qtbot, tmp_path, monkeypatch):
    hand = Hand(qtbot, tmp_path)
    monkeypatch.setattr(sources.fiona, "open", None)
    start = hand.at(2, 1)
    end = start + QPoint(60, -40)
    hand.drag(start, end)
    assert (hand.at(2, 1) - end).manhattanLength() <= 2
    first = hand.shown.view
    hand.wheel(end, 3)
    assert hand.shown and (hand.at(2, 1) - end).manhattanLength() <= 4
    assert hand.shown.view.relative_to(first)[0] == pytest.approx(2, rel=0.01)
    assert all(round(each, 2) == each for each in hand.keys("bounds")) and "# ours" in hand.draft.text
    assert hand.steps() == 2 and hand.at(2, 1) == start


def test_a_typed_scale_is_true_on_the_screen_and_outlasts_a_drag(qtbot, tmp_path):
    hand = Hand(qtbot, tmp_path)
    line = hand.editor.extent.scale.lineEdit()
    hand.type(line, "1:25,000")
    hand.drag(QPoint(300, 200), QPoint(340, 230))
    west, east = hand.shown.view.screen_from_map(np.array([corner(0, 0), corner(4, 0)]))
    assert (east - west)[0] * SCREEN.mm_per_px == pytest.approx(800_000 / 25_000, rel=1e-3)
    hand.type(line, "large")
    assert "not a scale" in hand.editor.hint.text() and line.text() == "1:25,000"
    assert hand.keys("scale") == 25000 and hand.steps() == 2


def test_scales_as_people_write_them():
    assert {scale_in(text) for text in ("25000", "1:25.000", "1 : 25 000", "1/25'000")} == {25000}
    for text in ("2.5", "1:0", "", "25,00", "1:25"):
        with pytest.raises(GazewayError):
            scale_in(text)


def test_bounds_stay_bounds_and_a_view_of_nothing_is_refused(qtbot, tmp_path):
    hand = Hand(qtbot, tmp_path, f"bounds = {[*corner(0, 0), *corner(4, 3)]}")
    hand.drag(QPoint(300, 200), QPoint(340, 200))
    assert hand.keys().keys() == {"layers", "bounds"} and hand.keys("bounds")[0] < X0
    qtbot.waitUntil(lambda: hand.canvas.overview.stimulus is not None, timeout=30_000)
    before = hand.draft.text
    hand.drag(QPoint(100, 200), QPoint(3000, 200))
    assert hand.draft.text == before and hand.canvas.view == hand.shown.view
    assert "None of the map" in hand.editor.hint.text()


def test_a_route_is_clicked_moved_bent_and_shortened(qtbot, tmp_path):
    hand = Hand(qtbot, tmp_path)
    start = hand.at(0, 0)
    hand.editor.marking.trigger()
    hand.click((0, 0), (2, 0), (2, 2))
    assert hand.keys("route") == {"waypoints": [list(corner(*each)) for each in ((0, 0), (2, 0), (2, 2))]}
    assert hand.shown.route.lines[0].length == 800 and "800 m" in hand.editor.route.summary.text()
    assert (hand.at(0, 0) - start).manhattanLength() <= 2
    hand.drag(hand.at(2, 2), hand.at(2, 3))
    assert hand.shown.route.lines[0].length == 1000 and "twice" not in hand.editor.route.summary.text()
    hand.drag(hand.at(2, 1.5), hand.at(3, 2))
    assert hand.keys("route", "waypoints", 2) == list(corner(3, 2))
    assert hand.shown.route.lines[0].length == 1400
    hand.click((3, 2), button=RIGHT)
    QTest.mouseClick(hand.editor.route.reverse, LEFT)
    assert hand.shown.route.lines[0].coords[0] == corner(2, 3)
    hand.click((2, 3))
    QTest.keyClick(hand.canvas, Qt.Key.Key_Delete)
    assert hand.shown.route.lines[0].length == 400
    assert hand.steps() == 7 and hand.shown.route is None and not hand.canvas.waypoints


def test_a_route_that_doubles_back_says_so(qtbot, tmp_path):
    hand = Hand(qtbot, tmp_path, f"route.waypoints = {[list(corner(column, 1)) for column in (0, 3, 2)]}")
    assert "one stretch twice" in hand.editor.route.summary.text()


def test_a_click_that_no_road_connects_says_so_and_costs_nothing(qtbot, tmp_path):
    write_layer(tmp_path / "lane.gpkg", [ISLAND], layer="streets")
    hand = Hand(qtbot, tmp_path, 'layers = ["grid.gpkg", "lane.gpkg"]')
    hand.editor.marking.trigger()
    hand.click((1, 1), (2, 1))
    before = hand.draft.text
    for place, words in (((0.5, 0.5), "No road in view connects"), ((2.5, 2.5), "no road here")):
        hand.click(place)
        hand.settle()
        assert words in hand.editor.hint.text() and hand.draft.text == before
    hand.click((3, 1))
    assert hand.shown.route.lines[0].length == 400 and hand.steps() == 2


def test_a_route_off_the_screen_leaves_a_map_to_mend_it_on(qtbot, tmp_path):
    hand = Hand(qtbot, tmp_path, f"route.waypoints = {[list(corner(0, 1)), list(corner(4, 1))]}")
    hand.wheel(hand.at(2, 1), 3)
    assert "runs off the screen" in hand.editor.preview.problem.text() and hand.canvas.ground
    box = hand.editor.options_panel.form.fields["pan_zoom"]
    QTest.keyClick(box, Qt.Key.Key_Space)
    QTest.keyClick(hand.editor.options_panel.limits.fields["zoom_in"], Qt.Key.Key_Up)
    assert hand.shown.pan_zoom.max_zoom == 4.5 and hand.keys("pan_zoom") == {"zoom_in": 4.5}
    QTest.keyClick(box, Qt.Key.Key_Space)
    hand.editor.extent.whole.trigger()
    hand.settle()
    assert hand.shown.route.lines[0].length == 800 and len(hand.shown.layers[0]) == 31


def test_the_layers_of_one_file_are_styled_hidden_and_ordered(qtbot, tmp_path):
    write_layer(write_grid(tmp_path), [PARK], layer="parks")
    hand = Hand(qtbot, tmp_path)
    panel = hand.editor.layers
    fields = panel.form.fields
    assert [panel.list.item(row).text() for row in range(2)] == ["roads", "parks"]
    QTest.keyClicks(fields["id_field"], "n")
    hand.type(fields["width_px"], "6")
    QTest.mouseClick(fields["color"], LEFT)
    dialog = hand.editor.findChild(QColorDialog)
    dialog.setCurrentColor(QColor("#336699"))
    dialog.accept()
    panel.down.trigger()
    QTest.keyClick(panel.list, Qt.Key.Key_Up)
    QTest.keyClick(panel.list, Qt.Key.Key_Space)
    hand.settle()
    assert not fields["matched"].isChecked()
    QTest.keyClick(fields["matched"], Qt.Key.Key_Space)
    assert hand.keys("layers") == [
        {"path": "grid.gpkg", "layer": "roads", "id_field": "name", "width_px": 6, "color": "#336699"},
        {"path": "grid.gpkg", "layer": "parks", "visible": False, "matched": True},
    ]
    assert hand.shown.layers[0].ids[0] == "Street 0"
    hand.type(hand.editor.options_panel.form.fields["credit"], "Our own survey")
    assert hand.shown.credit == "Our own survey" and hand.steps() == 7


def test_dropped_files_in_another_crs_leave_the_view_and_the_route_in_place(qtbot, tmp_path):
    park = shapely.transform(PARK, lambda xy: project_points(xy, GRID_CRS, "EPSG:4326"))
    write_layer(tmp_path / "parks.shp", [park], crs="EPSG:4326")
    place = {"crs": GRID_CRS, "transform": rasterio.Affine(100, 0, X0, 0, -100, Y0 + 600)}
    with rasterio.open(tmp_path / "sheet.tif", "w", "GTiff", 8, 6, 3, dtype="uint8", **place) as sheet:
        sheet.write(np.full((3, 6, 8), 90, np.uint8))
    hand = Hand(qtbot, tmp_path)
    hand.editor.marking.trigger()
    hand.click((0, 0), (2, 0))
    view = hand.shown.view
    hand.drop(*tmp_path.glob("parks.*"), tmp_path / "sheet.tif")
    assert [each["path"] for each in hand.keys("layers")] == ["parks.shp", "grid.gpkg"]
    assert (
        hand.shown.view.apart_px(view) < 0.01
        and hand.shown.raster
        and hand.shown.route.lines[0].length == 400
    )


def test_a_shapefile_without_a_crs_asks_for_one_and_a_changed_file_is_read_again(qtbot, tmp_path):
    write_layer(tmp_path / "mine.shp", [ISLAND], crs=None)
    hand = Hand(qtbot, tmp_path, 'layers = "mine.shp"')
    assert "mine.shp does not say where" in hand.editor.preview.problem.text()
    hand.type(hand.editor.layers.form.fields["crs"], "Swiss")
    assert "not a known coordinate system" in hand.editor.preview.problem.text()
    hand.type(hand.editor.layers.form.fields["crs"], GRID_CRS)
    assert len(hand.shown.layers[0]) == 1
    write_layer(tmp_path / "mine.shp", [ISLAND, ISLAND.reverse()], crs=None)
    hand.editor.preview.reload()
    assert len(hand.shown.layers[0]) == 2


@pytest.mark.parametrize(
    "keys",
    ["route = 3", "route.waypoints = [1, 2]", 'scale = "x"', "pan_zoom = 7", "layers = 5", "layers = [5]"],
)
def test_a_mistyped_file_gives_a_plain_message(qtbot, tmp_path, keys):
    hand = Hand(qtbot, tmp_path, keys)
    assert hand.editor.preview.problem.text() and "went wrong" not in hand.editor.preview.problem.text()


def test_a_route_is_marked_on_a_file_in_degrees(qtbot, tmp_path):
    street = shapely.LineString(
        project_points(np.array([corner(0, 0), corner(4, 0), corner(4, 3)]), GRID_CRS, "EPSG:4326")
    )
    write_layer(tmp_path / "streets.geojson", [street], crs="EPSG:4326")
    hand = Hand(qtbot, tmp_path, 'layers = "streets.geojson"')
    hand.editor.marking.trigger()
    hand.click((1, 0), (4, 2))
    assert hand.shown.route.lines[0].length == pytest.approx(1000, abs=10)
    assert hand.keys("route", "waypoints", 0) == pytest.approx([9.003, 46.954], abs=0.002)
