"""Sessions with validations and scene cameras, whose right answers are known."""

from dataclasses import replace

import numpy as np

from gazeway.core.gaze import Gaze
from gazeway.core.markers import MARKER_FRAME, Camera
from gazeway.core.samples import TrackerInfo
from gazeway.markers.layout import drawn_layout
from gazeway.quality.correction import fit_correction
from gazeway.quality.targets import nine_targets_px
from gazeway.quality.validation import TargetSpan, validate
from gazeway.sessions import events
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import SCREEN, record_trial, samples_at, tiny_header, tiny_stimuli

NINE_PX = nine_targets_px((0, 0, *SCREEN.size_px))
GLASSES = TrackerInfo("test", "scene", 100.0, simulated=True)
CAMERA = Camera(1280, 720, 800.0, 800.0, 640.0, 360.0, (0.0, 0.0, 0.0, 0.0, 0.0), source="default")


def validation_of(gaze_px, targets_px=NINE_PX):
    """A second at 100 Hz on each target, with the gaze steady at its row of `gaze_px`."""
    xy_px = np.repeat(np.asarray(gaze_px, float), 100, axis=0)
    spans = [TargetSpan(tuple(xy), 1000.0 * n, 1000.0 * (n + 1)) for n, xy in enumerate(targets_px)]
    return validate(Gaze(np.arange(len(xy_px)) * 10.0, xy_px), spans, SCREEN)


def record_validation(writer, start_s, offset_px, kind="before", decision="accepted", targets_px=NINE_PX):
    """Returns a time just after its end."""
    writer.add(events.ValidationStarted(start_s, kind))
    for n, xy_px in enumerate(targets_px):
        writer.add(events.TargetShown(start_s + n, tuple(xy_px)))
        writer.add_samples(samples_at(start_s + n + np.arange(100) / 100, xy_px + offset_px))
    end_s = start_s + len(targets_px)
    writer.add(events.ValidationEnded(end_s))
    correction = fit_correction(validation_of(targets_px + offset_px, targets_px), SCREEN)
    writer.add(events.ValidationJudged(end_s + 0.1, decision, correction))
    return end_s + 0.5


def new_writer(folder, **header):
    head = replace(tiny_header(), **header)
    return start_session(folder, head, tiny_stimuli(), separate_process=False)


def steady(xy_px, seconds=1):
    return np.tile(np.asarray(xy_px, float), (100 * seconds, 1))


def corrected_session(folder):
    """The tracker is 60 px too low throughout, and the participant looks at (400, 300)."""
    writer = new_writer(folder)
    now_s = record_validation(writer, 100.0, (0, 60))
    now_s = record_trial(writer, 0, now_s, steady((400, 360)))
    record_validation(writer, now_s, (0, 60), "after")
    return writer.finish()


def in_scene(xy_px):
    """The camera faces the screen squarely."""
    return np.asarray(xy_px, float) / 2 + (320, 100)


def glasses_session(folder):
    """One trial, with a look at (200 + 200 n, 300) in its second n.

    The seconds have 4, 3, 2, 1 and 4 markers. In the last, the eyes are lost for the first half.
    """
    layout = drawn_layout(SCREEN)
    writer = new_writer(folder, tracker=GLASSES, markers=layout)
    frames = np.zeros(150, MARKER_FRAME)
    frames["host_time_s"] = 100 + (np.arange(150) + 0.5) / 30
    frames["corners_scene_px"] = in_scene(layout.squares_px)
    for marker, first in ((3, 30), (1, 60), (2, 90)):
        frames["corners_scene_px"][first:120, marker] = np.nan
    writer.add(events.CameraSeen(100.0, CAMERA))
    writer.add_rows("marker_frames", frames)
    xy_scene_px = in_scene(np.concatenate([steady((200 + 200 * n, 300)) for n in range(5)]))
    xy_scene_px[400:450] = np.nan
    record_trial(writer, 0, 100.0, xy_scene_px)
    return writer.finish()
