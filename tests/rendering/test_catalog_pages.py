import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.markers.layout import clear_viewport_px, drawn_layout
from gazeway.rendering import canvas, product_pictures
from gazeway.rendering.catalogs import check_catalog, paint_catalog, text_size_px
from gazeway.rendering.product_pictures import fitted_picture
from tests.support.catalogs import picture_rgb, plain_picture, tiny_catalog, write_products

STUDY = Path(__file__).parents[2] / "experiments" / "catalog-browsing.toml"


def painted(catalog, screen):
    image = QImage(*screen.size_px, QImage.Format.Format_RGBX8888)
    image.fill(0)
    with QPainter(image) as painter:
        paint_catalog(painter, catalog, screen)
    return np.array(image.constBits()).reshape(screen.height_px, screen.width_px, 4)[..., :3]


def extent(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def with_caption(catalog, caption):
    return replace(catalog, items=(replace(catalog.items[0], caption=caption), *catalog.items[1:]))


@pytest.mark.parametrize(
    ("screen", "viewport_px", "counts"),
    [(Screen(), (150, 0, 1130, 1024), (4, 4, 4, 4)), (Screen(1920, 1080), (0, 0, 1920, 1080), (5, 1, 3))],
)
def test_regions_are_exactly_where_pictures_and_captions_are_painted(screen, viewport_px, counts):
    catalog = tiny_catalog(counts=counts, viewport_px=viewport_px)
    page = painted(catalog, screen)
    assert extent(page.any(axis=2)).tolist() == list(viewport_px)
    for region in catalog.regions:
        others = tuple(other for other in catalog.regions if other.item != region.item or other == region)
        without = tuple(other for other in catalog.regions if other.item != region.item)
        if region.item in (0, len(catalog.items) - 1):
            alone, bare = (painted(replace(catalog, regions=kept), screen) for kept in (others, without))
            assert extent((alone != bare).any(axis=2)).tolist() == list(region.box_px)
    for item in range(len(catalog.items)):
        left, top, right, bottom = catalog.boxes_px[2 * item].astype(int)
        shown = extent((page[top:bottom, left:right] == picture_rgb(item)).all(axis=2))
        assert shown[:2] + shown[2:] == pytest.approx((right - left, bottom - top), abs=1)
        assert shown[2:] - shown[:2] == pytest.approx([0.94 * min(right - left, bottom - top)] * 2, abs=2)


def test_the_longest_caption_that_passes_the_check_is_not_cut_off():
    caption = "$5"
    with pytest.raises(GazewayError, match='"Item 1" do not fit'):
        for _ in range(100):
            check_catalog(
                with_caption(tiny_catalog(counts=(9, 9)), longer := f"Jolly gift. {caption}"), Screen()
            )
            caption = longer
    catalog = with_caption(tiny_catalog(counts=(9, 9)), caption)
    left, top, right, bottom = catalog.boxes_px[1].astype(int)
    ink = extent(painted(catalog, Screen())[top:bottom, left:right].min(axis=2) < 150)
    assert (ink[:2] > 2).all() and (ink[2:] < (right - left - 2, bottom - top - 2)).all()
    assert ink[3] - ink[1] > 0.75 * (bottom - top)


def test_markup_in_a_caption_stays_text():
    plain, marked = (painted(with_caption(tiny_catalog(), text), Screen()) for text in ("Hi", "<p>Hi</p>"))
    assert (plain != marked).any()


def test_a_photograph_is_turned_as_the_camera_was_held_and_keeps_its_shape():
    stored = np.zeros((100, 400, 3), np.uint8)
    stored[:, :200] = 255
    jpeg = cv2.imencode(".jpg", stored)[1].tobytes()
    # Orientation 6: the stored picture's left is the top.
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    image = fitted_picture(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:], 300, 80
    )
    assert image.size().toTuple() == (20, 80)
    assert (image.pixelColor(10, 10).red() > 240, image.pixelColor(10, 70).red() < 15) == (True, True)


def test_all_faults_of_a_table_come_in_one_report(tmp_path, monkeypatch):
    monkeypatch.setattr(product_pictures, "MAX_PICTURE_PX", 5000)
    table = write_products(tmp_path)
    text = table.read_text().replace("A fine gift. $11", "Very long. " * 80).replace("$14", "W" * 40)
    table.write_text(text.replace("Toys", "Toys and more " * 20))
    (tmp_path / "item-1.png").unlink()
    (tmp_path / "item-3.png").write_text("no picture")
    (tmp_path / "item-4.png").write_bytes(plain_picture((0, 0, 0), (100, 51)))
    (tmp_path / "study.toml").write_text('[catalogs.gifts]\nproducts = "products.csv"')
    with pytest.raises(GazewayError) as raised:
        prepare_stimuli(load_experiment(tmp_path / "study.toml"), Screen(), None, check_catalog)
    for words in (
        'line 2: there is no picture "item-1.png"',
        'line 3: the name and caption of "Item 2" do not fit',
        'line 4: the picture of "Item 3" cannot be read',
        'line 5: the picture of "Item 4" has 100x51 px',
        "is too long for its place",
    ):
        assert words in str(raised.value)
    assert '"Item 1"' not in str(raised.value) and '"Item 5"' not in str(raised.value)


@pytest.mark.parametrize("screen", [Screen(), Screen(1366, 768)])
def test_the_bundled_pages_fit_between_markers_in_the_widest_font(screen, monkeypatch):
    monkeypatch.setattr(canvas, "_FONT_FAMILIES", ["DejaVu Sans", "Verdana"])
    viewport_px = clear_viewport_px(screen, drawn_layout(screen))
    catalogs = prepare_stimuli(load_experiment(STUDY), screen, viewport_px, check_catalog).values()
    assert len({text_size_px(catalog, screen) for catalog in catalogs}) == 1


def test_the_bundled_pages_differ_and_move_their_categories():
    catalogs = prepare_stimuli(load_experiment(STUDY), Screen()).values()
    assert len({frozenset(item.name for item in catalog.items) for catalog in catalogs}) == 10
    assert len({item.caption for catalog in catalogs for item in catalog.items}) == 160
    assert all(set(Counter(item.category for item in page.items).values()) == {4} for page in catalogs)
    places = Counter(place for catalog in catalogs for place in catalog.panels_px.items())
    assert len(places) == 16 and set(places.values()) == {2, 3}
