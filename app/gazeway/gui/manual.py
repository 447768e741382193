"""The manual in the window: a list of its pages, and a reader whose links lead to their sections."""

import re
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QImage, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser

_FIRST_PAGES = "tutorial", "tutorial-prices", "glossary"
# It fits beside the list on a screen of 1366 px.
_PICTURE_WIDTH_PX = 780


def anchor_of(heading: str) -> str:
    """The name by which a link finds a heading, by GitHub's rule."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _title(page: Path) -> str:
    return page.read_text("utf-8").partition("\n")[0].lstrip("# ").replace("`", "")


def _place(page: Path) -> tuple[int, int, bool, str]:
    first = _FIRST_PAGES.index(page.stem) if page.stem in _FIRST_PAGES else len(_FIRST_PAGES)
    return len(page.parts), first, page.stem != "README", _title(page)


class ManualReader(QTextBrowser):
    """Shows one page of the manual in `folder`. Its `contents` list them all, and follow the links."""

    def __init__(self, folder: Path) -> None:
        super().__init__(openExternalLinks=True)
        self.document().setDocumentMargin(18)
        self._pages = sorted(folder.rglob("*.md"), key=_place)
        self.contents = QListWidget()
        self.contents.setMaximumWidth(230)
        # The theme's padding must be known before the rows are measured.
        self.contents.ensurePolished()
        self.contents.addItems([_title(page) for page in self._pages])
        self.contents.currentRowChanged.connect(self._open)
        self.contents.setCurrentRow(0)

    def loadResource(self, kind: int, url: QUrl | str) -> object:
        """Load a page or a picture. Qt would draw a screenshot wider than the page."""
        found = super().loadResource(kind, url)
        if kind != QTextDocument.ResourceType.ImageResource.value or not found:
            return found
        picture, ratio = QImage.fromData(found), self.devicePixelRatio()
        width = round(min(picture.width(), _PICTURE_WIDTH_PX) * ratio)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _open(self, row: int) -> None:
        self.setSource(QUrl.fromLocalFile(self._pages[row]))

    def doSetSource(
        self, link: QUrl | str, kind: QTextDocument.ResourceType = QTextDocument.ResourceType.UnknownResource
    ) -> None:
        """Show the page and the section that a link names."""
        url = self.source().resolved(link)
        super().doSetSource(url, kind)
        self._mark_headings()
        if url.fragment():
            self.scrollToAnchor(url.fragment())
        if (page := Path(url.toLocalFile())) in self._pages:
            with QSignalBlocker(self.contents):
                self.contents.setCurrentRow(self._pages.index(page))

    def _mark_headings(self) -> None:
        """Give each heading an anchor and room above it, as Qt's Markdown gives it neither."""
        block = self.document().begin()
        while block.isValid():
            if (shape := block.blockFormat()).headingLevel() > 1:
                cursor, anchor = QTextCursor(block), QTextCharFormat()
                shape.setTopMargin(20)
                shape.setBottomMargin(6)
                cursor.setBlockFormat(shape)
                anchor.setAnchor(True)
                anchor.setAnchorNames([anchor_of(block.text())])
                cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            block = block.next()
