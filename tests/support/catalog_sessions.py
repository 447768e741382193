"""Sessions on the grid catalog, from constructed gaze."""

import numpy as np

from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial
from gazeway.core.samples import TrackerInfo
from gazeway.sessions.events import PhaseEnded, PhaseStarted, Responded, TrialEnded, TrialStarted
from gazeway.sessions.model import Header
from gazeway.sessions.writing.writer import start_session
from tests.support.browsing import CATALOG, SCREEN, gaze_through
from tests.support.sessions import gaze_along_route, record_trial, samples_at, tiny_stimuli

PHASES = (
    PlannedPhase("input", "view", 30, "time"),
    PlannedPhase("decision", "choose", None, "click"),
    PlannedPhase("free", "view", 60, "time"),
)


def catalog_session(folder, trials, *, participant="P01", simulated=True, with_map=False, catalog=CATALOG):
    """`trials` holds for each trial the Gaze of each phase. The decision ends with a click on item B."""
    planned = [PlannedTrial(f"page-{n}", catalog.name, PHASES[: len(each)]) for n, each in enumerate(trials)]
    stimuli = tiny_stimuli(catalog)
    if with_map:
        planned.append(PlannedTrial("map", "tiny", (PlannedPhase("follow", "follow", None, "key"),)))
        stimuli |= tiny_stimuli()
    tracker = TrackerInfo("test", simulated=simulated)
    header = Header(participant, SCREEN, tracker, Plan("Catalogs", tuple(planned)), "")
    writer, now_s = start_session(folder, header, stimuli, separate_process=False), 1000.0
    for plan_index, phases in enumerate(trials):
        writer.add(TrialStarted(now_s, plan_index))
        for index, gaze in enumerate(phases):
            writer.add(PhaseStarted(now_s, index))
            writer.add_samples(samples_at(now_s + gaze.t_ms / 1000, gaze.xy_px))
            now_s += (gaze.t_ms[-1] + gaze.t_ms[1]) / 1000
            if PHASES[index].task == "choose":
                writer.add(Responded(now_s, "click", "B", (490.0, 120.0)))
            writer.add(PhaseEnded(now_s))
        writer.add(TrialEnded(now_s, "completed"))
    if with_map:
        record_trial(writer, len(trials), now_s + 1, gaze_along_route())
    return writer.finish()


def browsing(random, duration_s, reach, catalog=CATALOG):
    """Each look stays within the same `reach` regions, mostly: 2 are an item, and 8 a category."""
    regions, count = [0], len(catalog.regions)
    for wide in random.random(round(duration_s * 4) - 1) < 0.15:
        within = count if wide else min(reach, count)
        regions.append(regions[-1] // within * within + random.integers(within))
    boxes_px = catalog.boxes_px[regions]
    return gaze_through(random.uniform(boxes_px[:, :2], boxes_px[:, 2:]), [250] * len(regions), rate_hz=60)


def browsing_session(folder, number, *, durations_s=(10, 6, 15), trials=2, **options):
    """A participant whose three phases differ plainly."""
    random, catalog = np.random.default_rng(number), options.get("catalog", CATALOG)
    gaze = [
        [browsing(random, *each, catalog) for each in zip(durations_s, (2, 8, 32), strict=False)]
        for _ in range(trials)
    ]
    return catalog_session(folder, gaze, **{"participant": f"P{number:02}"} | options)
