"""Monitors in physical pixels, and the sizes and printed markers that are remembered for them."""

import math
from urllib.parse import quote

from pydantic import TypeAdapter
from PySide6.QtCore import QSettings
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.gui import memory

_USUAL_MM_PER_PX = 25.4 / 96
_USUAL_DISTANCE_MM = 650.0
_LAYOUT = TypeAdapter(MarkerLayout)


def physical_side_px(logical_px: int, scale: float) -> int:
    """A monitor's side in physical pixels.

    Qt rounds a scaled monitor's size. Of the sizes that round to it, real monitors have the roundest.
    """
    lowest, highest = math.ceil((logical_px - 0.5) * scale), math.floor((logical_px + 0.5) * scale)
    return max(range(lowest, max(lowest, highest) + 1), key=lambda px: px & -px)


def size_px(monitor: QScreen) -> tuple[int, int]:
    size, scale = monitor.size(), monitor.devicePixelRatio()
    return physical_side_px(size.width(), scale), physical_side_px(size.height(), scale)


def describe(monitor: QScreen) -> str:
    width_px, height_px = size_px(monitor)
    number = QGuiApplication.screens().index(monitor) + 1
    return f"{number}: {monitor.model() or monitor.name() or 'Monitor'}, {width_px} × {height_px} px"


def is_alone() -> bool:
    """Whether operator and participant share one monitor."""
    return len(QGuiApplication.screens()) == 1


def monitor_of(window: QWidget) -> QScreen | None:
    # Not QWidget.screen(): PySide then takes the monitor for the widget's child, and deletes it with it.
    return QGuiApplication.screenAt(window.geometry().center())


def default_monitor() -> QScreen:
    """The one used last or else, as the operator tends to sit at the primary one, the last of the others."""
    monitors = QGuiApplication.screens()
    return next((each for each in monitors if _key(each) == settings().value("monitor")), monitors[-1])


def confirmed_screen(monitor: QScreen) -> Screen | None:
    stored = settings().value(f"monitors/{_key(monitor)}")
    return Screen(*size_px(monitor), *map(float, str(stored).split())) if stored else None


def likely_screen(monitor: QScreen) -> Screen:
    return confirmed_screen(monitor) or guessed_screen(monitor)


def guessed_screen(monitor: QScreen) -> Screen:
    """What the monitor says of itself, which is often wrong."""
    width_px, height_px = size_px(monitor)
    width_mm = monitor.physicalSize().width()
    mm_per_px = width_mm / width_px if width_mm >= 50 else _USUAL_MM_PER_PX
    return Screen(
        width_px, height_px, round(width_px * mm_per_px), round(height_px * mm_per_px), _USUAL_DISTANCE_MM
    )


def remember(monitor: QScreen, screen: Screen) -> None:
    stored = settings()
    stored.setValue(f"monitors/{_key(monitor)}", f"{screen.width_mm} {screen.height_mm} {screen.distance_mm}")
    stored.setValue("monitor", _key(monitor))


def printed_markers(monitor: QScreen) -> MarkerLayout | None:
    return _printed(_key(monitor))


def last_printed_markers(screen_px: tuple[int, int]) -> MarkerLayout | None:
    """The printed markers of the monitor used last, if it has this resolution. It needs no display."""
    key = str(settings().value("monitor"))
    return _printed(key) if key.endswith("-{}-{}".format(*screen_px)) else None


def _printed(key: str) -> MarkerLayout | None:
    stored = settings().value(f"printed/{key}")
    return _LAYOUT.validate_json(str(stored)) if stored else None


def remember_printed(monitor: QScreen, layout: MarkerLayout) -> None:
    settings().setValue(f"printed/{_key(monitor)}", _LAYOUT.dump_json(layout).decode())


def settings() -> QSettings:
    return memory.settings("record")


def _key(monitor: QScreen) -> str:
    parts = (monitor.name(), monitor.model(), monitor.serialNumber(), *size_px(monitor))
    return quote("-".join(map(str, parts)), safe="")
