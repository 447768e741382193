import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does Qt need libraries of the system")
@pytest.mark.parametrize(
    ("library", "package"), [("libxcb-icccm.so.4", "libxcb-icccm4"), ("libEGL.so.1", "libegl1")]
)
def test_a_library_that_does_not_load_is_named_with_its_package(tmp_path, library, package):
    # Found before the system's own, and no library.
    (tmp_path / library).touch()
    lacking = {"LD_LIBRARY_PATH": str(tmp_path), "DISPLAY": str(tmp_path / "none"), "QT_QPA_PLATFORM": "xcb"}
    ran = subprocess.run(
        [sys.executable, "-m", "gazeway", "open"],
        env=os.environ | lacking,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ran.returncode == 1
    assert library in ran.stderr
    assert package in ran.stderr.partition("sudo apt-get install")[2].split()
    assert "no display" not in ran.stderr
    assert "xcb-cursor0 is needed" not in ran.stderr
