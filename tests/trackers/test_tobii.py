import ast
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from gazeway.core.errors import GazewayError
from gazeway.trackers.tobii.process import bridge_command
from tests.support.drivers import SCREEN, build, listening, remote_source
from tests.support.tobii import FAILURE, SUCCESS, TobiiEmulator


@pytest.fixture
def device():
    with TobiiEmulator(remote_source(60), SCREEN) as emulator:
        yield emulator


def calibrate(heard, show_target=lambda _: None, cancelled=None):
    heard.tracker.settle_s = 0
    return heard.tracker.calibrate(show_target, cancelled or Event())


def test_an_eye_counts_only_while_its_flag_is_set(device):
    device.fix_gaze((100, 50))
    device.shut_eye = "left"
    with listening(build(device.spec.replace("tet-tcp://", ""))) as heard:
        sample = heard.fresh()[-1]
    assert (heard.info.name, heard.info.rate_hz, heard.info.pupil_unit) == ("tobii X60", 60, "mm")
    assert sample[["x_px", "y_px", "right_pupil"]].tolist() == pytest.approx((100, 50, 3.5))
    assert np.isnan(sample[["left_x_px", "left_pupil"]].tolist()).all()


def test_calibration_collects_where_the_targets_are_shown(device):
    shown = []
    device.blind_targets = [(0.9, 0.1)]
    with listening(build(device.spec)) as heard:
        assert calibrate(heard, shown.append) == "Both eyes are calibrated. 1 of 5 targets gave no data."
        heard.until(lambda: not device.calibrating)
    collected = [request[1:] for request in device.requests if request[0] == "collect"]
    assert collected.count((0.9, 0.1)) == 2
    assert np.allclose(np.multiply(list(dict.fromkeys(collected)), SCREEN.size_px), shown)


def test_calibration_mode_is_left_after_a_failure_and_a_cancel(device):
    with listening(build(device.spec)) as heard:
        device.verdict = FAILURE
        with pytest.raises(GazewayError, match="calibration failed"):
            calibrate(heard)
        cancelled = Event()
        with pytest.raises(GazewayError, match="cancelled"):
            calibrate(heard, lambda _: cancelled.set(), cancelled)
        device.verdict = SUCCESS
        assert calibrate(heard) == "Both eyes are calibrated."


def test_each_eye_is_judged_by_the_calibrations_points(device):
    with listening(build(device.spec)) as heard:
        device.shut_eye = "right"
        assert calibrate(heard) == "Only the left eye is calibrated, at 5 of 5 targets."
        verdict = calibrate(
            heard, lambda xy_px: setattr(device, "shut_eye", "left" if xy_px[0] < 500 else None)
        )
        assert verdict == "The left eye is calibrated at 3 of 5 targets, and the right eye at 5."


def test_a_loss_during_calibration_ends_it(device):
    with listening(build(device.spec)) as heard, pytest.raises(GazewayError, match="cable"):
        calibrate(heard, lambda _: device.stop())


def test_the_calibration_survives_a_power_cut(device):
    with listening(build(device.spec)) as heard:
        calibrate(heard)
        heard.until(lambda: heard.tracker._calibration)
        device.stop()
        heard.until(lambda: "cable and power" in heard.tracker.why_no_gaze())
        device.start()
        heard.fresh()
        assert device.calibration == "this participant's"


def test_a_process_that_dies_is_restarted(device):
    with listening(build(device.spec)) as heard:
        os.kill(device.pids[0], signal.SIGTERM)
        heard.until(lambda: len(device.pids) == 2)
        heard.fresh()
        assert not heard.jumps


def test_the_process_ends_when_its_parent_is_killed(device):
    script = (
        "import sys; from tests.support.drivers import build;"
        "tracker = build(sys.argv[1]); tracker.open(); print(flush=True); input()"
    )
    command, root = [sys.executable, "-c", script, device.spec], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert device.clients
        parent.kill()
    deadline_s = time.monotonic() + 20
    while device.clients:
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


def test_with_no_address_only_a_lone_tracker_is_taken(device):
    with pytest.raises(GazewayError, match="No Tobii tracker was found"):
        build(device.discoverable()).open()
    with pytest.raises(GazewayError, match=f"several Tobii trackers: {device.address}"):
        build(device.discoverable(device.address, device.address)).open()
    with listening(build(device.discoverable(device.address))) as heard:
        assert heard.info.simulated


def test_a_rate_that_the_tracker_lacks(device):
    with pytest.raises(GazewayError, match=r"cannot run at 300 Hz\. Choose from 60"):
        build(device.spec + "&rate_hz=300").open()


def test_a_python_without_the_sdk(device):
    device.sdk.unlink()
    with pytest.raises(GazewayError, match=r"No module named.*tobii-research==1\.11\.0"):
        build(device.spec).open()


def test_which_python_runs_the_sdk(monkeypatch, tmp_path):
    with pytest.raises(GazewayError, match="There is no program"):
        bridge_command(str(tmp_path / "python"))
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(GazewayError, match="Install the program uv"):
        bridge_command("")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    assert (
        " ".join(bridge_command("")[:-1]) == "uv run --no-project --python 3.10 --with tobii-research==1.11.0"
    )


def test_the_bridge_is_python_3_10_and_stands_alone():
    tree = ast.parse(Path(bridge_command(sys.executable)[-1]).read_text("utf-8"), feature_version=(3, 10))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names}
    assert modules <= sys.stdlib_module_names
