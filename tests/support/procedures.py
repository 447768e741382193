"""A small study with every kind of step, and a participant whom a test moves through it."""

import numpy as np
from shapely import Point

from gazeway.core.clock import ManualClock
from gazeway.recording.connection import Connection
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting
from gazeway.sessions.events import Responded
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import describe
from gazeway.sessions.writing.writer import resume_session
from gazeway.trackers.mouse import MouseTracker
from tests.support.studies import corner, write_experiment, write_layer

PROCEDURE = """
language = "de"
cross_s = 0.5
validation = { before = false, after = false }

[[pages]]
name = "intro"
text = "Machen Sie mit?"
consent = true
questions = [
    { name = "age", text = "Alter?", kind = "number", min = 18, max = 99 },
    { name = "town", text = "Wohnort?", kind = "text" },
]

[[pages]]
name = "debrief"
when = "after"
text = "Fast fertig."
questions = { name = "effort", text = "Anstrengend?", low_end = "gar nicht", high_end = "sehr" }

[[trials]]
name = "find"
stimulus = "town"
target = "Hotel Kämp"
factors = { design = "A" }
questions = { name = "side", text = "Wo?", choices = ["Ost", "West"], right = "Ost" }

[[trials]]
name = "walk"
stimulus = "town"
way = { a = "Bahnhof", b = "Hotel Kämp" }
factors = { design = "B" }
cross_waits = true
pages = { name = "midway", text = "Nun ein Weg." }

[maps.town]
layers = ["grid.gpkg", { path = "places.gpkg", style = "places" }]
bounds = [499900, 5199900, 500900, 5200700]
pan_zoom = { bounds = [499000, 5199000, 502000, 5202000] }
"""
STATION, HOTEL, INN = corner(0, 0), corner(3, 2), corner(1, 3)
# Along the blocks from the station to the hotel: 1400 m, where 1000 m would do.
DETOUR = [corner(*each) for each in ((1, 0), (2, 0), (3, 0), (4, 0), (4, 1), (4, 2), (3, 2))]


def write_procedure(folder, text=PROCEDURE):
    path = write_experiment(folder, text)
    names = ["Bahnhof", "Hotel Kämp", "Gasthof"]
    write_layer(
        folder / "places.gpkg", list(map(Point, (STATION, HOTEL, INN))), id=["s", "h", "g"], name=names
    )
    return path


class Visitor:
    """Does each step of PROCEDURE as intended, with the mouse for gaze."""

    def __init__(self, study, folder):
        self.study, self.path = study, folder / "P.h5"
        self._begin(lambda link: Recording.new(study, folder, "P", 1, link, separate_process=False))

    def _begin(self, opened):
        self.clock = ManualClock(50)
        self.recording = opened(Connection(MouseTracker(self.clock), Setting(self.study.screen, self.clock)))
        self.runner = self.recording.runner
        self.gaze_px = tuple(np.divide(self.study.screen.size_px, 2))
        self.recording.start()

    def resume(self):
        def opened(link):
            earlier = describe(self.path)
            writer = resume_session(earlier, link.info, separate_process=False)
            return Recording(earlier.header, earlier.stimuli, link, writer, earlier)

        self._begin(opened)

    @property
    def place(self):
        step = self.runner.step
        if step.kind == "question":
            return step.display.question.name
        if step.kind == "stimulus":
            return step.display.phase.task
        return "waiting cross" if step.waits_for_gaze else step.kind

    def wait(self, duration_s):
        for _ in range(round(duration_s / 0.05)):
            self.clock.advance(0.05)
            self.recording.tracker.publish(self.gaze_px)
            self.recording.connection.poll()
            self.recording.tick()

    def respond(self, kind, value="", xy_px=None):
        self.wait(0.05)
        return self.runner.respond(Responded(self.clock(), kind, value, xy_px))

    def click_choice(self, index):
        left, top, *_ = self.runner.step.display.choice_boxes_px[index]
        return self.respond("click", "left", (left + 3, top + 3))

    def click_map(self, xy_map):
        return self.respond("click", "left", tuple(self.runner.view.screen_from_map(xy_map).tolist()))

    def act(self):
        match self.place:
            case "consent" | "side":
                self.click_choice(0)
            case "age" | "town":
                self.respond("typed", {"age": "41,5", "town": "京都"}[self.place])
            case "effort":
                self.respond("key", "6")
            case "search":
                self.click_map(HOTEL)
            case "plan":
                for stop in DETOUR:
                    self.click_map(stop)
            case "cross" | "waiting cross":
                self.wait(0.1)
            case _:
                self.respond("key", "space")

    def go_to(self, place):
        for _ in range(100):
            if self.place == place:
                self.wait(0.1)
                return self
            self.act()
        raise AssertionError(f"{place} never came")

    def finish(self):
        self.runner.stop()
        return read_session(self.recording.finish())
