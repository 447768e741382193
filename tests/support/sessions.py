"""Small sessions for tests: gaze arrays and a tiny map in, a finished file out."""

import struct
import zlib

import numpy as np
import pyproj
import shapely

from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial
from gazeway.core.samples import TrackerInfo, blank_samples
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.sessions.events import PhaseEnded, PhaseStarted, TrialEnded, TrialStarted, ViewChanged
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.maps import Layer, MapStimulus, Route

SCREEN = Screen()
TRACKER = TrackerInfo("test", rate_hz=100.0, simulated=True)
# In screen pixels. The route is the first road.
ROADS_PX = {
    "north": [(100, 300), (600, 300), (1100, 300)],
    "south": [(100, 700), (600, 700), (1100, 700)],
    "link": [(600, 300), (600, 700)],
}


def objects(items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


def tiny_map(name="tiny", screen=SCREEN):
    """Three roads in Finland, at a metre to the pixel."""
    width, height = screen.size_px
    view = View((385_000.0, 6_672_000.0, 385_000.0 + width, 6_672_000.0 + height), (0, 0, width, height))
    lines = [shapely.LineString(view.map_from_screen(np.array(road))) for road in ROADS_PX.values()]
    names = objects([f"{road.title()} Street" for road in ROADS_PX])
    roads = Layer("roads", "roads", objects(lines), objects(list(ROADS_PX)), names, objects(["primary"] * 3))
    route = Route(objects(lines[:1]), objects([]))
    return MapStimulus(name, pyproj.CRS("EPSG:3067").to_wkt(), view, (roads,), route=route)


def white_png(screen=SCREEN):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    pixels = zlib.compress((b"\0" + b"\xff" * screen.width_px) * screen.height_px)
    head = struct.pack(">IIBBBBB", *screen.size_px, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + head) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def tiny_stimuli(stimulus=None, screen=SCREEN):
    stimulus = stimulus or tiny_map(screen=screen)
    return {stimulus.name: ShownStimulus(stimulus, white_png(screen))}


def tiny_header(participant="P01", *, trials=3, stimulus="tiny", screen=SCREEN, tracker=TRACKER, **plan):
    phases = (PlannedPhase("follow", "follow", None, "key"),)
    planned = tuple(PlannedTrial(f"trial-{n}", stimulus, phases) for n in range(1, trials + 1))
    return Header(participant, screen, tracker, Plan(**{"title": "Tiny", "trials": planned, **plan}), "")


def samples_at(host_time_s, xy_px=(640.0, 512.0)):
    rows = blank_samples(len(host_time_s))
    rows["host_time_s"] = rows["device_time_s"] = rows["arrival_time_s"] = host_time_s
    rows["x_px"], rows["y_px"] = np.asarray(xy_px, float).T
    return rows


def gaze_along_route(fixations=8, samples_each=30):
    """(n, 2) pixels: steady fixations 5 px beside the tiny map's route."""
    x_px = np.repeat(np.linspace(150, 1050, fixations), samples_each)
    return np.column_stack([x_px, np.full_like(x_px, 305.0)])


def record_trial(writer, plan_index, start_s, xy_px, *, rate_hz=100.0, outcome="completed", views=()):
    """One trial of one phase. With no outcome it is left open. Returns the time of its end.

    `views` are (seconds from the start, view).
    """
    xy_px = np.asarray(xy_px, float).reshape(-1, 2)
    end_s = start_s + (len(xy_px) / rate_hz or 1.0)
    writer.add(TrialStarted(start_s, plan_index))
    writer.add(PhaseStarted(start_s, 0))
    for t_s, view in views:
        writer.add(ViewChanged(start_s + t_s, view))
    writer.add_samples(samples_at(start_s + np.arange(len(xy_px)) / rate_hz, xy_px))
    if outcome:
        writer.add(PhaseEnded(end_s))
        writer.add(TrialEnded(end_s, outcome))
    return end_s


def build_session(folder, trials_xy_px=None, *, participant="P01", rate_hz=100.0, stimulus=None, **header):
    """The path of a finished session with a trial for each (n, 2) array of gaze, a second apart.

    `header` goes to `tiny_header`: screen, tracker, trials (how many are planned), or a field of the plan.
    """
    trials_xy_px = [gaze_along_route()] if trials_xy_px is None else trials_xy_px
    stimuli = tiny_stimuli(stimulus, header.get("screen", SCREEN))
    defaults = {"trials": len(trials_xy_px), "tracker": TrackerInfo("test", rate_hz=rate_hz, simulated=True)}
    head = tiny_header(participant, stimulus=next(iter(stimuli)), **defaults | header)
    writer = start_session(folder, head, stimuli, separate_process=False)
    start_s = 1000.0
    for plan_index, xy_px in enumerate(trials_xy_px):
        start_s = record_trial(writer, plan_index, start_s, xy_px, rate_hz=rate_hz) + 1
    return writer.finish()


def abandon(writer):
    """Stop a writer as a crash would, and leave its recording as an interrupted one."""
    with writer._claim:
        writer._stop_writer()


def writer_pid(writer):
    return writer._process.pid
