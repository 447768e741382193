from threading import Event

import numpy as np
import pytest

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.trackers.protocol import SpoiledCalibrationError
from tests.support.devices.eyelink import TARGETS, EyeLinkEmulator
from tests.support.drivers import build, listening, remote_source

CENTRE_PX = 960, 540


@pytest.fixture
def host():
    with EyeLinkEmulator(remote_source(500)) as emulator:
        yield emulator


def calibrate(heard, show_target=lambda _: None, cancelled=None):
    return heard.tracker.calibrate(show_target, cancelled or Event())


def test_the_host_is_told_the_screen(host):
    with listening(build(f"{host.spec}&targets=HV13&rate_hz=500")) as heard:
        assert (heard.info.rate_hz, heard.info.pupil_unit) == (500, "arbitrary")
    assert host.settings == {
        "screen_pixel_coords": "0 0 1919 1079",
        "screen_phys_coords": "-265.5 149.5 265.5 -149.5",
        "screen_distance": "650",
        "calibration_type": "HV13",
        "sample_rate": "500",
    }
    assert host.mode == "idle"


def test_an_eye_that_is_not_tracked_or_has_no_pupil_is_lost(host):
    host.fix_gaze((100, 50))
    with listening(build(host.spec)) as heard:
        for host.eyes, host.shut_eye in ((("right",), None), (("left", "right"), "left")):
            sample = heard.fresh()[-1]
            assert sample[["x_px", "y_px", "right_x_px", "right_pupil"]].tolist() == (100, 50, 100, 1225)
            assert np.isnan(sample[["left_x_px", "left_pupil"]].tolist()).all()


def test_at_2000_hz_no_sample_is_dropped_and_each_has_its_own_time():
    with EyeLinkEmulator(remote_source(2000)) as host, listening(build(host.spec)) as heard:
        samples = heard.fresh(2000)
        doubt_s = 0.002 + max(offset.round_trip_s for offset in heard.offsets)
        ahead_s = host.device_time_s() - host_time_s()
    assert np.diff(samples["device_time_s"]) == pytest.approx(0.0005, abs=1e-6)
    assert samples["device_time_s"] - samples["host_time_s"] == pytest.approx(ahead_s, abs=doubt_s)


def test_the_hosts_targets_are_shown_and_gaze_goes_on_afterwards(host):
    shown, host.target_s = [], 0.15
    with listening(build(host.spec)) as heard:
        assert calibrate(heard, shown.append) == "The Host PC reports a good calibration."
        heard.fresh()
        host.result, host.target_s = 1, 0.01
        assert calibrate(heard) == "The Host PC reports a poor calibration."
        assert len(host.pids) == 1 and not heard.jumps
    assert [tuple(xy_px) for xy_px in shown[:10]] == [
        CENTRE_PX,
        *((round(x * 1919), round(y * 1079)) for x, y in TARGETS),
    ]


def test_the_last_participants_result_is_not_taken_for_a_calibration(host):
    host.result = None
    with listening(build(host.spec)) as heard, pytest.raises(GazewayError, match="keeps the one") as refusal:
        calibrate(heard)
    assert not isinstance(refusal.value, SpoiledCalibrationError)


@pytest.mark.parametrize("ending", ["failed", "cancelled", "unplugged"])
def test_a_calibration_that_goes_wrong_needs_another(host, ending):
    cancelled, shown = Event(), []
    host.result, host.stalls = -1, ending != "failed"

    def show_target(xy_px):
        shown.append(xy_px)
        if len(shown) == 2:
            {"cancelled": cancelled.set, "unplugged": host.restart}.get(ending, lambda: None)()

    with listening(build(host.spec)) as heard:
        with pytest.raises(SpoiledCalibrationError):
            calibrate(heard, show_target, cancelled)
        heard.fresh()


def test_cancelling_after_the_last_target_keeps_the_new_calibration(host):
    cancelled, shown, host.stays = Event(), [], True

    def show_target(xy_px):
        shown.append(tuple(xy_px))
        if len(shown) > 2 and shown[-1] == CENTRE_PX:
            cancelled.set()

    with listening(build(host.spec)) as heard:
        assert "good" in calibrate(heard, show_target, cancelled)


def test_the_operator_is_left_alone_in_a_menu_and_recording_resumes_after(host):
    with listening(build(host.spec)) as heard:
        heard.tracker.silence_s = 1.0
        heard.fresh()
        host.mode, entered_s = "menu", host_time_s()
        heard.until(lambda: host_time_s() > entered_s + 1.5 and "in a menu" in heard.tracker.why_no_gaze())
        assert host.mode == "menu"
        host.mode = "idle"
        heard.fresh()
    assert len(host.files) == 1


def test_messages_carry_the_time_of_their_event(host):
    with listening(build(host.spec)) as heard:
        heard.fresh()
        event_ms = (host.device_time_s() - 0.3) * 1000
        heard.tracker.send("trial_start/Köln\nSüd", host_time_s() - 0.3)
        heard.tracker.send(f"phase_start/{'long' * 50}", host_time_s())
        heard.tracker.send("trial_end/Köln/interrupted", host_time_s())
    (lines,) = host.files.values()
    _, trial_id, start, _, _, result = (
        line.split(maxsplit=2)[1:] for line in lines if line.startswith("MSG")
    )
    assert (trial_id[1], result[1]) == (r"TRIALID K\xf6ln S\xfcd", "TRIAL_RESULT -1")
    delay_ms, text = start[1].split(maxsplit=1)
    assert text == r"trial_start/K\xf6ln S\xfcd"
    # The emulator stamps a message only at its next turn.
    assert -5 < int(start[0]) - int(delay_ms) - event_ms < 200


def test_each_connection_has_a_file_and_all_are_fetched_over_nothing(host, tmp_path):
    folder = tmp_path / "Zoë's study"
    folder.mkdir()
    (folder / "P01.edf").write_text("the user's own")
    with listening(build(host.spec)) as heard:
        heard.fresh()
        host.restart()
        heard.until(lambda: len(heard.tracker.own_files) == 2)
    heard.tracker.fetch_files(folder / "P01.h5")
    first, second = ("\n".join(host.files[name]) for name in heard.tracker.own_files)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "P01.edf": "the user's own",
        "P01-part2.edf": first,
        "P01-part3.edf": second,
    }


@pytest.mark.parametrize("fault", ["cut short", "Could not connect"])
def test_a_file_that_cannot_be_fetched_is_named_and_leaves_no_half(host, tmp_path, fault):
    with listening(build(host.spec)) as heard:
        heard.fresh(50)
    host.cuts_transfers = True
    if fault != "cut short":
        host.stop()
    with pytest.raises(GazewayError, match=rf"{fault}.*Copy {next(iter(host.files))} from the Host PC"):
        heard.tracker.fetch_files(tmp_path / "P01.h5")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_and_a_rate_that_the_host_lacks_are_refused(host):
    with pytest.raises(GazewayError, match="runs at 500 Hz and not at 2000"):
        build(f"{host.spec}&rate_hz=2000").open()
    host.disk_full = True
    with pytest.raises(GazewayError, match="full disk"):
        build(host.spec).open()


@pytest.mark.parametrize("address", ["255.255.255.255", "0.0.0.0", "host-pc", "100.1.1.1:589"])
def test_only_one_computers_address_is_taken(address):
    """Building connects to nothing."""
    with pytest.raises(GazewayError, match="not the address of a Host PC"):
        build(f"eyelink://{address}")
