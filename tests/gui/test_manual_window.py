"""The manual as the Help menu shows it."""

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl

from gazeway.core.bundled import manual_folder
from gazeway.gui.manual import ManualReader


@pytest.fixture
def reader(qtbot):
    qtbot.addWidget(reader := ManualReader(manual_folder()))
    qtbot.addWidget(reader.contents)
    reader.resize(870, 300)
    reader.show()
    return reader


def top_line(reader):
    return reader.cursorForPosition(QPoint(30, 10)).block().text()


def test_it_opens_on_the_tutorial_whose_pictures_fit(reader):
    assert reader.contents.currentItem().text().startswith("Tutorial")
    assert "\N{OBJECT REPLACEMENT CHARACTER}" in reader.toPlainText()
    assert reader.document().size().width() <= reader.viewport().width()


@pytest.mark.parametrize(
    ("start", "link", "page", "heading"),
    [
        ("matching.md", "corrected gaze", "Data quality", "Error that remains"),
        ("maps.md", "a layer's look", "Maps", "A layer's look"),
        ("trackers/README.md", "the rule for imported files", "Importing", "Plain tables of samples"),
    ],
)
def test_a_link_leads_to_its_section_and_the_list_follows(qtbot, reader, start, link, page, heading):
    reader.setSource(QUrl.fromLocalFile(manual_folder() / start))
    assert reader.find(link)
    cursor = reader.textCursor()
    cursor.setPosition(cursor.selectionEnd() - 2)
    reader.setTextCursor(cursor)
    qtbot.mouseClick(reader.viewport(), Qt.MouseButton.LeftButton, pos=reader.cursorRect().center())
    assert (reader.contents.currentItem().text(), top_line(reader)) == (page, heading)
