"""The CPU time that labels take on real towns: to place, to draw a sheet, and in each frame of a drag.

It also counts the labels that collide, at every step of the wheel.

    python tests/benchmarks/bench_labels.py
"""

import time
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import shapely

from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.experiment.map_config import MapConfig
from gazeway.experiment.maps import MapBuilder
from gazeway.gui.record.moving_picture import MovingPicture, sheet_view
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.sheets import draw_sheet
from gazeway.stimuli.labels import shown_outlines_px

NETWORKS = Path(__file__).resolve().parents[3] / "shared" / "data" / "maps" / "networks"
SCREEN = Screen(1920, 1080)
CENTRES = {"monaco": (373000, 4843700), "lausanne": (2538200, 1152500), "heidelberg": (477500, 5473000)}


class IdlePress:
    def draw(self, stimulus, view):
        return Future()


def timed(work):
    start_s = time.process_time()
    return work(), time.process_time() - start_s


def collisions(stimulus):
    count = 0
    for step in range(-3, 7):
        size_px = np.ptp(np.reshape(stimulus.reach_px, (2, 2)), axis=0) * 2 ** (step / 3)
        shapes_px = shown_outlines_px(stimulus, View(stimulus.reach_map, (0, 0, *size_px)))[1]
        count += np.less(*shapely.STRtree(shapes_px).query(shapes_px, "intersects")).sum()
    return count


def measure(builder, keys):
    stimulus, build_s = timed(lambda: builder.build("town", MapConfig.model_validate(keys)))
    first, drawn = render_stimulus(stimulus, SCREEN), Future()
    sheet, sheet_s = timed(lambda: draw_sheet(stimulus, SCREEN, sheet_view(stimulus.view)))
    drawn.set_result(sheet)
    picture = MovingPicture(stimulus, SCREEN, first, drawn, IdlePress())
    views = [stimulus.pan_zoom.moved(stimulus.view, stimulus.view, np.array([x, 0.0])) for x in range(60)]
    frames_s = timed(lambda: [picture.frame(view).width() for view in views])[1]
    print(
        f"  {len(stimulus.labels or ()):6} labels, {collisions(stimulus)} collide; build {build_s:.2f} s, "
        f"sheet {sheet_s * 1000:.0f} ms, frame {frames_s / len(views) * 1000:.1f} ms"
    )


def main():
    builder = MapBuilder(NETWORKS, SCREEN)
    for town, centre in CENTRES.items():
        layer = {"path": f"{town}.gpkg", "layer": "roads"}
        plain = {"layers": layer, "center": centre, "scale": 6000, "pan_zoom": True}
        builder.build(town, MapConfig.model_validate(plain))  # reads the file
        print(f"{town}: plain, then with labels, title, legend and north arrow")
        measure(builder, plain)
        named = layer | {"labels": True, "legend": "Road"}
        measure(builder, plain | {"layers": named, "title": town, "north_arrow": True})


if __name__ == "__main__":
    main()
