"""Each fake has only names and signatures that its maker's package has. The packages are read, never run."""

import os
import re
from pathlib import Path

import pytest

from gazeway.trackers.eyelink import bridge as eyelink_bridge
from gazeway.trackers.tobii import bridge as tobii_bridge
from gazeway.trackers.tobii.sdk import PACKAGES
from tests.support.devices.faked import FAKES
from tests.support.devices.tobii import VERSIONS
from tests.support.maker_api import ATTRIBUTE, c_methods, python_api, wheel_api, wheel_files

PYLINK = "sr-research-pylink==2.2.596.0"


def wheel_of(package):
    name, version = package.split("==")
    folder = os.environ.get("GAZEWAY_MAKER_WHEELS")
    if not folder:
        pytest.skip(f"{package} is proprietary, and GAZEWAY_MAKER_WHEELS names no folder with its wheel")
    found = sorted(Path(folder).glob(f"{name.replace('-', '_')}-{version}-*.whl"))
    assert found, f".ci/maker-wheels has not fetched {package} into {folder}"
    return found[0]


def fake_api(module):
    api = python_api((FAKES / f"{module}.py").read_bytes())
    return {name: each for name, each in api.items() if not re.search(r"(^|\.)_(?!_init__)", name)}


def test_the_fakes_are_of_the_versions_that_gazeway_installs():
    assert {sdk: package.split("==")[1] for sdk, package in PACKAGES.items()} == VERSIONS


@pytest.mark.parametrize("sdk", PACKAGES)
def test_tobii(sdk):
    wheel = wheel_of(PACKAGES[sdk])
    real, fake = wheel_api(wheel, r"implementation/\w+\.py$"), fake_api("tobii_research")
    if sdk == "1":
        fake["EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW"] = None
    assert len(fake) > 25
    assert fake == {name: real.get(name) for name in fake}
    assert b"__version__ =" in wheel_files(wheel, r"tobii_research\.py$")[0]
    results = {
        "CalibrationResult": ("status", "calibration_points"),
        "CalibrationPoint": ("position_on_display_area", "calibration_samples"),
        "CalibrationSample": ("left_eye", "right_eye"),
        "CalibrationEyeData": ("validity",),
    }
    assert {real.get(f"{kind}.{name}") for kind, names in results.items() for name in names} == {ATTRIBUTE}
    source, keys = Path(tobii_bridge.__file__).read_text("utf-8"), b"".join(wheel_files(wheel, "GazeData"))
    used = re.findall(r'gaze\[f?"(.+?)"\]', source)
    assert used and all(f'"{key}"'.replace("{eye}", "left").encode() in keys for key in used)


def test_pylink():
    wheel = wheel_of(PYLINK)
    real, fake = wheel_api(wheel, r"pylink/(constants|eyelink|tracker)\.py$"), fake_api("pylink")
    # EyeLink inherits from EyeLinkListener, and that from the C class.
    inherited = c_methods(wheel_files(wheel, r"pylink/pylink_c\.")[0])
    inherited |= {name.partition(".")[2]: each for name, each in real.items() if "EyeLinkListener." in name}
    real = {f"EyeLink.{name}": each for name, each in inherited.items()} | real
    assert len(fake) > 40
    assert fake == {name: real.get(name) for name in fake}

    # The bridge answers every call-back, apart from the one that the base class completes.
    callbacks = {name.partition(".")[2] for name in real if re.match(r"EyeLinkCustomDisplay\.[a-z]", name)}
    stub = type("pylink", (), {"EyeLink": None, "EyeLinkCustomDisplay": object})
    display = eyelink_bridge.Bridge(stub, None)._display
    assert {name for name in dir(display) if not name.startswith("_")} == callbacks - {"draw_cross_hair"}
