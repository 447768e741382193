import os
import subprocess
import sys
import uuid

import numpy as np
import pylsl
import pytest

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.recording.listening import listen
from gazeway.recording.specs import Setting, parse_spec
from gazeway.trackers.lsl.driver import LslTracker
from gazeway.trackers.lsl.options import LslOptions
from tests.support.devices.lsl import LslEmulator
from tests.support.devices.lsl_loopback import SESSION_ID, SETTINGS, confine_to_loopback
from tests.support.drivers import SCREEN, build, listening, remote_source


@pytest.mark.parametrize("sender", ["eyelink", "gazepoint"])
def test_each_sender_is_recognised_and_its_lost_gaze_is_lost(sender):
    emulator = LslEmulator(remote_source(), SCREEN, sender=sender, name=f"Anna's {uuid.uuid4()}")
    emulator.fix_gaze((100, 50))
    with emulator, listening(build(emulator.spec)) as heard:
        seen = heard.fresh(30)
        assert np.allclose([seen["x_px"], seen["y_px"]], [[100], [50]])
        if sender == "eyelink":
            assert np.diff(seen["device_time_s"]) == pytest.approx(1 / 120)
            assert np.isnan(seen["left_x_px"]).all()
        assert np.isfinite(heard.offsets[0].round_trip_s)
        emulator.fix_gaze((np.nan, np.nan))
        assert np.isnan(heard.fresh()["x_px"]).all()


def test_the_lsl_clock_is_tied_to_the_host_clock_through_a_restart():
    def clock():
        return pylsl.local_clock() + 500

    emulator = LslEmulator(remote_source(), SCREEN)
    with emulator, listening(LslTracker(emulator.name, LslOptions(), SCREEN, clock)) as heard:
        heard.until(lambda: len(heard.samples))
        emulator.restart()
        restarted_s = clock()
        heard.until(lambda: heard.samples["host_time_s"][-1] > restarted_s)
    doubt_s = 0.001 + max(offset.round_trip_s for offset in heard.offsets)
    assert heard.samples["host_time_s"] - heard.samples["device_time_s"] == pytest.approx(500, abs=doubt_s)
    assert len(heard.offsets) >= 2
    assert not heard.jumps


def test_a_sender_with_a_clock_of_its_own_is_timed_by_arrival():
    emulator = LslEmulator(remote_source(), SCREEN, own_clock=True)
    with emulator, listening(build(emulator.spec)) as heard:
        samples = heard.fresh(30)
        assert np.min(samples["arrival_time_s"] - samples["host_time_s"]) < 0.1
        assert not heard.jumps
        assert np.isnan([offset.round_trip_s for offset in heard.offsets]).all()


def test_tobiis_sender_is_heard_at_once_and_at_its_true_rate(tmp_path):
    with LslEmulator(remote_source(60), SCREEN) as emulator:
        setting = Setting(SCREEN, host_time_s)
        heard = listen(parse_spec(emulator.spec), setting, 1, tmp_path, knows_px=True, confirmed=True)
    assert heard.rate_hz == pytest.approx(60, abs=2)
    assert [check.status for check in heard.checks if check.name == "rate"] == ["ok"]


def test_a_stream_without_labels_is_not_guessed():
    emulator = LslEmulator(remote_source(), SCREEN, labelled=False)
    with emulator, pytest.raises(GazewayError, match="does not say what it holds"):
        build(emulator.spec).open()


def test_namesakes_are_refused():
    first = LslEmulator(remote_source(), SCREEN)
    second = LslEmulator(remote_source(), SCREEN, name=first.name)
    with first, second, pytest.raises(GazewayError, match="There are 2 LSL streams"):
        build(first.spec).open()


def test_liblsl_has_taken_the_loopback_settings():
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(f"probe-{uuid.uuid4()}", source_id="probe"))
    assert outlet.get_info().session_id() == SESSION_ID


def test_children_inherit_the_loopback_settings():
    script = "from tests.support.devices.lsl_loopback import require_loopback; require_loopback()"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_emulator_refuses_other_settings(tmp_path, monkeypatch):
    # liblsl reads the real settings now, and never again.
    pylsl.StreamOutlet(pylsl.StreamInfo(f"probe-{uuid.uuid4()}", source_id="probe"))
    other = tmp_path / "other.cfg"
    other.write_text(SETTINGS.replace(SESSION_ID, "other"))
    monkeypatch.setenv("LSLAPICFG", os.fspath(other))
    with pytest.raises(GazewayError, match="on the network"):
        LslEmulator(remote_source(), SCREEN)
    with pytest.raises(GazewayError, match="only once"):
        confine_to_loopback(tmp_path)
