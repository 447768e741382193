import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.design.preview import Preview
from gazeway.gui.record.pictures import Pictures, decode_picture
from gazeway.markers.layout import drawn_layout
from gazeway.recording.preparation import prepare_study
from gazeway.stimuli.displays import TextDisplay
from tests.support.catalogs import plain_picture, write_products
from tests.support.pictures import pixels
from tests.support.studies import corner, write_experiment

SCREEN = Screen(1024, 768, 400, 300, 650)
STUDY = f"""
pictures = {{ photo = "photo.png" }}
catalogs.gifts.products = "products.csv"
[maps.town]
layers = "grid.gpkg"
route = {{ waypoints = [{list(corner(0, 1))}, {list(corner(3, 1))}] }}
"""


@pytest.fixture
def draft(tmp_path):
    write_products(tmp_path, (2, 2))
    (tmp_path / "photo.png").write_bytes(plain_picture((200, 30, 90)))
    return Draft.open(write_experiment(tmp_path, STUDY))


@pytest.fixture
def preview(qtbot):
    qtbot.addWidget(made := Preview())
    made.resize(1100, 900)
    made.show()
    return made


def on_screen(qtbot, preview):
    qtbot.waitUntil(lambda: not preview.busy, timeout=30_000)
    left, top = int(preview.canvas.from_screen.dx()), int(preview.canvas.from_screen.dy())
    return pixels(preview.canvas.grab().toImage())[top : top + 768, left : left + 1024]


@pytest.mark.parametrize("markers", [False, True])
def test_the_window_shows_the_recorded_picture_pixel_for_pixel(qtbot, preview, draft, markers):
    layout = drawn_layout(SCREEN) if markers else None
    recorded = prepare_study(draft.file, SCREEN, layout).stimuli
    preview.set_screen(SCREEN, markers, 0.5)
    for name in ("town", "gifts", "photo"):
        preview.show_stimulus(draft, name)
        assert np.array_equal(on_screen(qtbot, preview), pixels(decode_picture(recorded[name]))), name
    preview.show_display("page", lambda _: TextDisplay("Follow <b>the</b> line.", "Space"))
    pictures = Pictures({}, SCREEN, layout)
    page = pictures.get(TextDisplay("Follow <b>the</b> line.", "Space"))
    pictures.close()
    assert np.array_equal(on_screen(qtbot, preview), pixels(page))


def test_a_routes_crowding_is_shown_unasked_and_the_rest_on_request(qtbot, preview, draft):
    preview.set_screen(SCREEN, False, 0.5)
    preview.show_stimulus(draft, "town")
    plain = on_screen(qtbot, preview)
    assert preview.note.text().startswith("None of the route")
    preview.set_screen(SCREEN, False, 6)
    route = on_screen(qtbot, preview)
    assert preview.note.text().startswith("100% of the route")
    qtbot.mouseClick(
        preview.crowding, Qt.MouseButton.LeftButton, pos=QPoint(8, preview.crowding.height() // 2)
    )
    assert 0 < (route != plain).sum() < (on_screen(qtbot, preview) != plain).sum()
    preview.set_screen(SCREEN, False, 0.5)
    assert np.array_equal(on_screen(qtbot, preview), plain)


def test_a_catalog_warns_of_small_regions_and_a_lost_file_is_named(qtbot, preview, draft):
    preview.set_screen(SCREEN, False, 6)
    preview.show_stimulus(draft, "gifts")
    on_screen(qtbot, preview)
    assert "has regions only" in preview.note.text()
    (draft.folder / "products.csv").unlink()
    preview.reload()
    on_screen(qtbot, preview)
    assert "products.csv" in preview.problem.text() and preview.canvas.drawing.picture.isNull()
