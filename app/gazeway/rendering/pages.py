"""Draws a page of instructions, a question, or a fixation cross."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QTextLayout, QTextOption

from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.rendering.canvas import SMOOTH, font, rect, restoring
from gazeway.stimuli.displays import TextDisplay
from gazeway.stimuli.questions import QuestionDisplay, TypingDisplay

# As bright as a map, so that the pupil, and with it the tracker's offset, stays as it is.
PAPER = "#ebe9e3"
INK = "#26292e"
_HINT_INK = "#5c6068"
_CHOICE_PAPER = "#f6f5f1"
FIELD_PAPER = "#ffffff"
_COMPLAINT_INK = "#b3261e"
_CROSS_DEG = 0.9
# Windows, macOS, then Linux. Left to itself, a system may write Japanese with Chinese forms of the letters.
_HAN_FAMILIES = {
    "zh": ("Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC"),
    "ja": ("Yu Gothic UI", "Hiragino Sans", "Noto Sans CJK JP"),
}
_LINE_SPACING = 1.3
# A blank line between paragraphs, as a share of a line.
_BLANK_LINE = 0.6
# About 65 letters.
_COLUMN_EM = 33


def paint_page(painter: QPainter, page: TextDisplay, screen: Screen, viewport_px: Box) -> None:
    left, top, right, bottom = viewport_px
    width, height = right - left, bottom - top
    size_px, write = letter_size_px(screen), partial(_paint_text, painter, page.language)
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.translate(left, top)
        column = min(_COLUMN_EM * size_px, 0.86 * width)
        painter.setPen(QColor(INK))
        write(page.text, QRectF((width - column) / 2, 0.07 * height, column, 0.8 * height), size_px)
        painter.setPen(QColor(_HINT_INK))
        write(page.hint, QRectF((width - column) / 2, 0.88 * height, column, 0.08 * height), 0.72 * size_px)


def paint_question(painter: QPainter, page: QuestionDisplay, screen: Screen) -> None:
    keys, language = page.keys, page.wording.language
    size_px, write = letter_size_px(screen), partial(_paint_text, painter, language)
    left, top, right, bottom = page.viewport_px
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        if page.complaint:
            painter.setPen(QColor(_COMPLAINT_INK))
            write(
                page.complaint,
                rect((left, top + 0.88 * (bottom - top), right, bottom - size_px)),
                0.9 * size_px,
            )
        else:
            paint_page(painter, TextDisplay("", page.hint, language), screen, page.viewport_px)
        painter.setPen(QColor(INK))
        write(page.question.text, rect(page.text_box_px), size_px)
        for label, box_px in (
            zip(page.question.ends, page.end_boxes_px, strict=True) if page.question.ends else ()
        ):
            write(label, rect(box_px), 0.8 * size_px, centred=True)
        painter.setPen(QColor(_HINT_INK))
        if isinstance(page, TypingDisplay):
            painter.setBrush(QColor(FIELD_PAPER))
            painter.drawRoundedRect(rect(page.field_px), 4, 4)
        for index, (choice, box_px) in enumerate(zip(page.buttons, page.choice_boxes_px, strict=True)):
            box = rect(box_px)
            painter.setPen(QColor(_HINT_INK))
            painter.setBrush(QColor(_CHOICE_PAPER))
            painter.drawRoundedRect(box, 8, 8)
            if keys and keys[index] != choice:
                height_px = min(box.height(), 1.2 * size_px) if page.in_a_row else box.height()
                write(keys[index], QRectF(box.left(), box.top(), 1.6 * size_px, height_px), 0.65 * size_px)
            painter.setPen(QColor(INK))
            margin_px = 2 if page.in_a_row else 1.6 * size_px
            write(choice, box.adjusted(margin_px, 2, -margin_px, -2), 0.9 * size_px, centred=page.in_a_row)


def paint_cross(painter: QPainter, xy_px: tuple[float, float], screen: Screen) -> None:
    arm_px, (x, y) = _CROSS_DEG / 2 * screen.px_per_deg, xy_px
    half_px = max(1.0, arm_px / 9)
    painter.fillRect(rect((x - arm_px, y - half_px, x + arm_px, y + half_px)), QColor(INK))
    painter.fillRect(rect((x - half_px, y - arm_px, x + half_px, y + arm_px)), QColor(INK))


def paint_caption(painter: QPainter, text: str, language: str, screen: Screen, viewport_px: Box) -> None:
    """One line on a strip of paper, at the top of a stimulus."""
    if not text:
        return
    left, top, right, _ = viewport_px
    size_px = 0.72 * letter_size_px(screen)
    width_px = QFontMetricsF(page_font(size_px, language)).horizontalAdvance(text) + 2 * size_px
    strip = QRectF(0, 0, min(width_px, 0.9 * (right - left)), 2.1 * size_px)
    strip.moveCenter(QPointF((left + right) / 2, top + 1.5 * size_px))
    with restoring(painter):
        painter.setPen(QColor(_HINT_INK))
        painter.setBrush(QColor(_CHOICE_PAPER))
        painter.drawRoundedRect(strip, 6, 6)
        painter.setPen(QColor(INK))
        _paint_text(painter, language, text, strip, size_px)


def page_font(size_px: float, language: str) -> QFont:
    lettering = font(size_px)
    lettering.setFamilies([*lettering.families(), *_HAN_FAMILIES.get(language, ())])
    return lettering


def letter_size_px(screen: Screen) -> float:
    return min(screen.height_px / 36, screen.width_px / 40)


def _paint_text(
    painter: QPainter, language: str, text: str, room: QRectF, size_px: float, *, centred: bool = False
) -> None:
    """In the middle of `room`, as large as fits. Where nothing wraps, each line is centred anyway."""
    paragraphs = text.strip().splitlines()
    while True:
        laid_out = [
            _lay_out(paragraph, page_font(size_px, language), room.width(), centred)
            for paragraph in paragraphs
        ]
        height_px = sum(height_px for _, height_px in laid_out)
        if height_px <= room.height() or size_px <= 1:
            break
        size_px *= min(0.95, (room.height() / height_px) ** 0.5)
    is_short = all(layout.lineCount() <= 1 for layout, _ in laid_out) and len(paragraphs) <= 3
    origin = room.topLeft()
    origin.setY(room.center().y() - height_px / 2)
    for layout, paragraph_px in laid_out:
        if is_short:
            origin.setX(room.center().x() - layout.lineAt(0).naturalTextRect().center().x())
        layout.draw(painter, origin)
        origin.setY(origin.y() + paragraph_px)


def _lay_out(paragraph: str, lettering: QFont, width_px: float, centred: bool) -> tuple[QTextLayout, float]:
    """The wrapped paragraph and its height. A layout knows no markup, so text stays text."""
    layout = QTextLayout(paragraph, lettering)
    option = QTextOption(Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeading)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    step_px = QFontMetricsF(lettering).height() * _LINE_SPACING
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width_px)
        line.setPosition(QPointF(0, line.lineNumber() * step_px))
    layout.endLayout()
    return layout, step_px * (layout.lineCount() if paragraph.strip() else _BLANK_LINE)
