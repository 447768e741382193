"""The AOI editor in Design, worked with the mouse and the keyboard."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment import draft
from gazeway.experiment.loading import prepare_stimuli
from gazeway.gui.aois.dialogs import CopyDialog, GridDialog
from gazeway.gui.aois.editor import AOIEditor
from gazeway.gui.aois.library import write_aoi_table
from gazeway.gui.design.workspace import DesignWorkspace
from tests.support.analyze import MARKUP, WAIT_MS, marked_up, pick, shown
from tests.support.aoi_editor import RIGHT, Hand
from tests.support.catalogs import write_products
from tests.support.studies import corner, write_experiment

SCREEN = Screen(1600, 900)
# The poster is shown at half its size, 200 px from the left.
STUDY = """
[pictures]
poster = "poster.png"
twin = "poster.png"

[maps.town]
layers = "grid.gpkg"
scale = 1500
pan_zoom = true

[maps.wide]
layers = "grid.gpkg"

[catalogs.gifts]
products = "products.csv"
"""


def near(*values):
    """Within what one of the editor's pixels covers."""
    return pytest.approx(values, abs=2)


@pytest.fixture
def design(qtbot, tmp_path):
    Image.new("RGB", (2400, 1800), "white").save(tmp_path / "poster.png")
    write_products(tmp_path)
    made = DesignWorkspace()
    qtbot.addWidget(made)
    made.resize(1366, 700)
    made.show()
    made.open_experiment(write_experiment(tmp_path, STUDY))
    made.editor.set_screen(SCREEN, False, 0.5)
    return made


def start(qtbot, design):
    design.editor.outline.select(("pictures", "poster"))
    design.commands["aois"].trigger()
    return Hand(qtbot, design)


@pytest.fixture
def hand(qtbot, design):
    return start(qtbot, design)


def kept(design, stimulus):
    return prepare_stimuli(design.draft.experiment(), SCREEN, names=[stimulus])[stimulus].drawn


def test_shapes_reach_the_study_in_the_pictures_own_pixels_as_one_step(design, hand):
    assert hand.editor.minimumSizeHint().width() <= 1100 and hand.editor.minimumSizeHint().height() <= 500
    hand.draw("title", (400, 50), (1000, 150))
    hand.press("E")
    hand.draw("seal", (300, 300), (500, 400))
    hand.press("P")
    for xy_px in ((700, 400), (900, 400), (800, 700), (700, 400)):
        hand.click(xy_px)
    hand.type(MARKUP)
    hand.fill("group", "land")
    hand.fill("attributes", "rent = 4,5; code = 007")
    assert marked_up(hand.editor) == []
    hand.done()
    title, seal, wedge = kept(design, "poster")
    assert np.ravel(title.points) == pytest.approx([400, 100, 1600, 300], abs=3)
    assert [(each.shape, each.frame) for each in (title, seal)] == [
        ("rectangle", "picture"),
        ("ellipse", "picture"),
    ]
    assert np.ravel(wedge.points) == pytest.approx([1000, 800, 1400, 800, 1200, 1400], abs=3)
    assert (wedge.name, wedge.group, wedge.attributes) == (MARKUP, "land", {"rent": 4.5, "code": "007"})
    design.draft.undo()
    assert design.draft.text == STUDY


def test_a_shape_is_moved_and_reshaped_and_each_step_is_undone(hand):
    hand.draw("a", (400, 200), (600, 300))
    steps = [hand.document.aois]
    for start_px, end_px, box_px in (
        ((500, 250), (600, 400), (500, 350, 700, 450)),
        ((700, 450), (900, 600), (500, 350, 900, 600)),
        # The left side, across the right one.
        ((500, 475), (1000, 100), (900, 350, 1000, 600)),
    ):
        hand.drag(start_px, end_px)
        assert tuple(hand.box_px("a")) == pytest.approx(box_px, abs=3)
        steps.append(hand.document.aois)
    before_px = hand.box_px("a")
    hand.press("Right", "Shift+Down", "Ctrl+Left")
    assert list(hand.box_px("a") - before_px) == [1, 10, 0, 10]
    hand.press("Ctrl+Z")
    for aois in [*reversed(steps), ()]:
        hand.press("Ctrl+Z")
        assert hand.document.aois == aois
    hand.press("Ctrl+Y")
    assert hand.names == ["a"]


def test_an_edge_clings_to_its_neighbour_and_stays_on_the_picture(hand):
    hand.draw("a", (400, 200), (600, 300))
    hand.draw("b", (604, 500), (1550, 700))
    first, second = hand.document.aois
    assert (second.points[0][0], second.points[1][0]) == (first.points[1][0], 2400)


def test_a_polygon_gains_and_loses_corners(hand):
    hand.press("P")
    for xy_px in ((400, 200), (800, 200), (300, 300)):
        hand.click(xy_px)
    hand.press("Backspace")
    hand.click((600, 600))
    hand.press("Return")
    hand.type("a")
    hand.drag((600, 200), (600, 100))
    hand.click((400, 200), RIGHT)
    outline_px = hand.document.surface.outline_px(*hand.document.aois)
    assert tuple(outline_px.ravel()) == near(600, 100, 800, 200, 600, 600)


def test_a_small_shape_is_drawn_and_picked_inside_a_large_one(hand):
    hand.draw("card", (400, 200), (1000, 700))
    hand.press("Esc")
    hand.draw("price", (500, 300), (600, 400))
    hand.click((1200, 800))
    hand.click((550, 350))
    assert [aoi.name for aoi in hand.document.chosen] == ["price"]
    hand.press("V")
    hand.drag((300, 100), (1100, 800))
    hand.fill("group", "offer")
    assert [aoi.group for aoi in hand.document.aois] == ["offer"] * 2
    hand.press("Del")
    assert hand.names == []


def test_the_keyboard_alone_makes_names_and_duplicates_a_shape(hand):
    hand.press("N")
    hand.type("pre")  # each letter is also a tool's key
    hand.press("Ctrl+D", "Ctrl+D", "F2")
    hand.type("pre")
    assert hand.names == ["pre", "pre 2", "pre"]
    assert hand.canvas.tool == "rectangle"
    hand.press("N", "Ctrl+Z")
    assert len(hand.names) == 3


def test_a_shape_is_divided_into_a_grid(hand):
    hand.draw("shelf", (400, 200), (1000, 600))
    left, top, right, bottom = hand.box_px("shelf")
    for last_key in ("Esc", "Return"):
        hand.press("G")
        hand.dialog(GridDialog)
        hand.press("2")
        assert (len(hand.document.shown[0]), hand.names) == (6, ["shelf"])
        hand.press(last_key)
        hand.wait()
    assert hand.names == [f"shelf {row}{column}" for row in "AB" for column in "123"]
    assert {aoi.group for aoi in hand.document.aois} == {"shelf"}
    assert tuple(hand.box_px("shelf B3")) == near(left + 400, top + 200, right, bottom)


def test_on_a_map_a_shape_is_fixed_to_the_ground_or_the_screen_and_copied_so(design, hand):
    hand.open("town")
    town = hand.document.surface.stimulus
    # The south-west block lies beyond the first view.
    QTest.wheelEvent(hand.editor.windowHandle(), QPointF(hand.point((800, 450))), QPoint(0, -480))
    hand.draw("block", *town.screen_from_own(np.array([corner(0, 0), corner(1, 1)])))
    hand.press("0")
    hand.draw("legend", (1200, 600), (1500, 800))
    pick(hand.editor.panel.form.fields["frame"], "The screen")
    hand.wait()
    hand.click((100, 100))
    hand.press("Ctrl+Shift+C")
    dialog = hand.dialog(CopyDialog)
    hand.click_on(dialog.all)
    hand.click_on(dialog.confirm)
    hand.wait()
    hand.done()
    block, legend = kept(design, "town")
    assert np.ravel(block.points) == pytest.approx([*corner(0, 0), *corner(1, 1)], abs=2)
    assert (tuple(np.ravel(legend.points)), legend.screen_px) == (near(1200, 600, 1500, 800), (1600, 900))
    assert kept(design, "wide") == (block, legend)
    assert kept(design, "gifts")[-1] == legend


def test_what_is_copied_is_pasted_on_another_stimulus_and_undo_leads_back_there(hand):
    hand.draw("title", (400, 50), (1000, 150))
    drawn = hand.document.aois
    hand.press("Ctrl+C", "PgDown")
    hand.wait()
    hand.press("Ctrl+V")
    assert (hand.document.stimulus, hand.document.aois) == ("twin", drawn)
    hand.open("gifts")
    hand.press("Ctrl+Z")
    assert (hand.document.stimulus, hand.document.changes) == ("twin", {"poster": drawn})


def test_a_table_of_all_stimuli_is_written_and_read_back(qtbot, design, hand, tmp_path):
    hand.draw("-20 %", (400, 50), (1000, 150))
    hand.fill("attributes", "price = 4.99")
    hand.open("town")
    hand.press("P", "N")
    hand.type("park")
    drawn = hand.document.changes
    hand.use_file("write all", tmp_path / "all.csv")
    hand.editor.discard_button.click()
    next(each for each in shown(hand.editor, QMessageBox).buttons() if each.text() == "Discard").click()
    assert design.draft.text == STUDY
    again = start(qtbot, design)
    again.use_file("read", tmp_path / "all.csv")
    assert again.document.changes == drawn


def test_a_table_for_another_size_is_refused_and_a_users_file_is_not_replaced(hand, tmp_path):
    text = "Name;Left;Top;Right;Bottom\nnear;1;1;90,5;90\nfar;3000;0;3100;90\n"
    (table := tmp_path / "theirs.csv").write_text(text)
    hand.draw("a", (400, 50), (1000, 150))
    hand.use_file("read", table)
    assert '"far" lies off "poster"' in shown(hand.editor, QMessageBox).text()
    assert hand.names == ["a"]
    with pytest.raises(GazewayError, match="Choose another name"):
        write_aoi_table(table, hand.document.changes)
    assert table.read_text() == text


def test_closing_the_window_keeps_even_a_name_that_is_being_typed(design, hand):
    hand.press("Esc", "Return")
    hand.drag((400, 50), (1000, 150))
    QTest.keyClicks(hand.canvas.name_box, "title")
    hand.editor.close()
    assert [aoi.name for aoi in kept(design, "poster")] == ["title"]


def test_the_window_stays_open_if_the_aois_cannot_be_kept(design, hand, monkeypatch):
    monkeypatch.setattr(draft, "MAX_BYTES", len(STUDY))
    hand.draw("title", (400, 50), (1000, 150))
    hand.editor.close()
    assert "would grow past" in shown(hand.editor, QMessageBox).text()
    assert shown(design, AOIEditor) and hand.names == ["title"]


def test_an_aoi_that_lies_off_its_picture_can_be_deleted_and_its_table_stays(qtbot, design, tmp_path):
    text = "name,left_px,top_px,right_px,bottom_px\nnear,0,0,400,400\nfar,3000,0,3100,90\n"
    (tmp_path / "aois.csv").write_text(text)
    design.draft.set(("pictures", "poster", "aois"), "aois.csv")
    hand = start(qtbot, design)
    rows = hand.editor.panel.list
    hand.click_on(rows.viewport(), rows.visualItemRect(rows.topLevelItem(1)).center())
    assert "nobody can see it" in hand.editor.panel.size_note.text()
    hand.press("Del")
    hand.done()
    assert [aoi.name for aoi in kept(design, "poster")] == ["near"]
    assert (tmp_path / "aois.csv").read_text() == text

    preview = design.editor.preview
    qtbot.waitUntil(preview.aois.isVisible, timeout=WAIT_MS)
    with_aois = preview.canvas.grab().toImage()
    QTest.keyClick(preview.aois, Qt.Key.Key_Space)
    assert preview.canvas.grab().toImage() != with_aois
