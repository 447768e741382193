"""A session in real time through an emulated head-mounted device, compared with what the person looked at."""

import time
from contextlib import closing

import numpy as np

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.core.clock import host_time_s
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting, parse_spec
from gazeway.sessions.reader import read_session
from tests.support.devices.neon import NeonEmulator
from tests.support.devices.pupil import PupilEmulator

EMULATORS = {"pupil": PupilEmulator, "neon": NeonEmulator}


def record_through(device, glasses, screen, experiment, folder):
    """The saved session. The recorder knows the glasses only by what comes over the wire."""
    study = prepare_study(experiment, screen, glasses.markers)
    setting = Setting(screen, host_time_s, markers=study.markers)

    def present(display):
        glasses.show(display, onset_s := host_time_s())
        return onset_s

    with (
        EMULATORS[device](glasses) as emulator,
        closing(Connection(parse_spec(emulator.spec).build(setting), setting).start()) as connection,
    ):
        connection.wait_for_gaze(30)
        recording = Recording.new(study, folder, device, 1, connection)
        try:
            recording.start(present, accepting=True)
            while recording.runner.active:
                time.sleep(0.004)
                if response := glasses.response():
                    recording.runner.respond(response)
                recording.tick()
                if not recording.alarm:
                    recording.runner.resume()
        finally:
            recording.runner.stop()
            path = recording.finish()
    assert not recording.failure, recording.failure
    return read_session(path)


def compare(session, glasses):
    """Over the completed trials: each sample's error, each look's error, and the share lost to markers."""
    screen, gaze = session.header.screen, screen_gaze(session)
    times_s = session.samples.rows["host_time_s"][gaze.rows]
    in_trial = np.zeros(len(gaze), bool)
    for trial in session.trials:
        if trial.outcome == "completed":
            in_trial |= (gaze.t_ms >= trial.start_ms) & (gaze.t_ms < trial.end_ms)
    used = in_trial & gaze.valid
    times_s, xy_px = times_s[used], gaze.xy_px[used]
    sample_deg = screen.angle_deg(xy_px, glasses.participant.gaze(times_s).xy_px)
    look_deg = []
    for look in glasses.participant.looks(times_s[0], times_s[-1]):
        first, past = np.searchsorted(times_s, (look.start_s, look.end_s))
        if past - first >= 5:
            look_deg.append(screen.angle_deg(xy_px[first:past].mean(axis=0), np.array(look.xy_px)))
    return sample_deg[np.isfinite(sample_deg)], np.array(look_deg), gaze.lost_to_markers[in_trial].mean()
