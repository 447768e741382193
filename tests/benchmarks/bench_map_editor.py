"""How long the map editor takes to answer. Usage: python tests/benchmarks/bench_map_editor.py MAP [SCALE]"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.application import application
from gazeway.gui.design.adding import add_stimuli, stimuli_in
from gazeway.gui.design.maps.editor import MapEditor

LEFT = Qt.MouseButton.LeftButton


def main() -> None:
    application()
    draft = Draft.new()
    place = add_stimuli(draft, stimuli_in(draft, [Path(sys.argv[1]).absolute()]), ())
    editor = MapEditor(draft)
    editor.resize(1100, 650)
    editor.show()
    editor.set_screen(Screen(1920, 1080, 531, 299, 650), False, 0.5)
    canvas = editor.canvas

    def measure(what: str, act: Callable[[], object]) -> None:
        start_s = time.process_time()
        act()
        canvas.repaint()
        answer_ms = (time.process_time() - start_s) * 1000
        while editor.busy:
            loop = QEventLoop()
            QTimer.singleShot(5, loop.quit)
            loop.exec()
        done_s = time.process_time()
        print(f"{what}: answers after {answer_ms:.0f} ms, exact after {done_s - start_s:.2f} s of CPU")

    def click_road(index: int) -> None:
        road = next(layer for layer in canvas.drawing.stimulus.layers if layer.followed).geometries
        middle = canvas.view.map_from_screen(canvas.view.middle_px + 150 * index)
        nearest = min(road[::10], key=lambda line: abs(complex(*line.bounds[:2]) - complex(*middle)))
        at = QPointF(*canvas.place_of(nearest.representative_point().coords[0])).toPoint()
        measure(f"route point {index + 2}", lambda: QTest.mouseClick(canvas, LEFT, pos=at))

    measure("open", lambda: editor.edit(place[1]))
    measure("scale", lambda: draft.set((*place, "scale"), int((sys.argv[2:] or [25_000])[0])))
    QTest.mousePress(canvas, LEFT, pos=QPoint(400, 250))
    start_s = time.process_time()
    for step in range(50):
        QTest.mouseMove(canvas, QPoint(400 + step, 250))
        canvas.repaint()
    print(f"drag: {(time.process_time() - start_s) * 20:.1f} ms of CPU a frame")
    measure("let go", lambda: QTest.mouseRelease(canvas, LEFT, pos=QPoint(449, 250)))
    editor.marking.trigger()
    for index in (-1, 0, 1):
        click_road(index)
    measure("crowding", editor.preview.crowding.click)
    print(editor.route.summary.text(), editor.preview.note.text())


if __name__ == "__main__":
    main()
