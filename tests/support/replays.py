"""Small sessions with clicks, a drawn way or a scene video, and the frames of a video file."""

import av
import cv2
import numpy as np

from gazeway.core.markers import MARKER_FRAME
from gazeway.core.screen import Screen
from gazeway.markers.layout import drawn_layout
from gazeway.sessions import events
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import record_trial, samples_at, tiny_header, tiny_map, tiny_stimuli
from tests.support.validations import CAMERA, GLASSES, SCREEN, in_scene, new_writer, steady

SMALL = Screen(640, 400, 180.0, 112.0, 600.0)
CLICK_PX = (500, 100)


def clicking_session(folder):
    """One second on a small screen, with a look at (150, 305) and then one at (450, 305).

    A way from (100, 200) reaches (300, 200) at 0.5 s. At 0.8 s the map is panned 50 px to the left, at 0.9 s
    back, and at 0.95 s again. The trial ends with a click on the target, at CLICK_PX.
    """
    stimulus = tiny_map(screen=SMALL)
    view, header = stimulus.view, tiny_header(trials=1, screen=SMALL)
    writer = start_session(folder, header, tiny_stimuli(stimulus, SMALL), separate_process=False)
    a, way, b = map(tuple, view.map_from_screen(np.array([(100, 200), (300, 200), (400, 200)])).tolist())
    panned = type(view)(tuple(np.add(view.bounds_map, (50, 0, 50, 0)).tolist()), view.viewport_px)
    for event in (
        events.TrialStarted(100.0, 0),
        events.PhaseStarted(100.0, 0),
        events.WayDrawn(100.0, (a,), b, 0, 300, False),
        events.WayDrawn(100.5, (a, way), b, 200, 300, False),
        events.ViewChanged(100.8, panned),
        events.ViewChanged(100.9, view),
        events.ViewChanged(100.95, panned),
        events.Responded(101.0, "click", "left", CLICK_PX, correct=True),
        events.PhaseEnded(101.0),
        events.TrialEnded(101.0, "completed"),
    ):
        writer.add(event)
    xy_px = np.repeat([(150, 305), (450, 305)], 50, axis=0)
    writer.add_samples(samples_at(100 + np.arange(100) / 100, xy_px))
    return writer.finish()


def filmed_session(folder):
    """Two seconds of a look at (400, 300). Only the first has video: ten frames, each 20 lighter."""
    layout = drawn_layout(SCREEN)
    writer = new_writer(folder, tracker=GLASSES, markers=layout)
    frames = np.zeros(20, MARKER_FRAME)
    frames["host_time_s"], frames["corners_scene_px"] = 100 + np.arange(20) / 10, in_scene(layout.squares_px)
    writer.add(events.CameraSeen(100.0, CAMERA))
    writer.add_rows("marker_frames", frames)
    for number, t_s in enumerate(frames["host_time_s"][:10]):
        gray = np.full((CAMERA.height_px, CAMERA.width_px), 40 + 20 * number, np.uint8)
        writer.add_video_frame(t_s, cv2.imencode(".jpg", gray)[1].tobytes())
    record_trial(writer, 0, 100.0, in_scene(np.concatenate([steady((400, 300))] * 2)))
    return writer.finish()


def video_frames(path):
    """Each as (height, width, 3) of red, green and blue."""
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def shows(frame, xy_px, color, within_px=2):
    """Whether a pixel near a point has about this colour."""
    x, y = np.round(xy_px).astype(int)
    near = frame[y - within_px : y + within_px + 1, x - within_px : x + within_px + 1].astype(int)
    return bool((np.abs(near - list(bytes.fromhex(color[1:]))).max(axis=2) < 45).any())
