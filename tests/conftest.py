import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from tests.support.devices.lsl_loopback import confine_to_loopback

# First of all, so that no test or child process can use LSL on the network.
_lsl_settings = TemporaryDirectory(prefix="gazeway-lsl-")
confine_to_loopback(Path(_lsl_settings.name))

# Windows never open on the desktop of whoever runs the tests.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if os.name == "nt":
    # Offscreen, Qt would have only the icons' fonts.
    os.environ["QT_QPA_FONTDIR"] = str(Path(os.environ["WINDIR"], "Fonts"))
# Their screen saver is not held off.
os.environ["WAKEPY_FAKE_SUCCESS"] = "1"
# Nor is their log written to.
_logs = TemporaryDirectory(prefix="gazeway-log-")
os.environ["GAZEWAY_LOG_DIR"] = _logs.name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """Real maps and gaze, whose licences keep them outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def qapp(tmp_path_factory):
    """Before any test paints, as painting alone would start a Qt that cannot open windows."""
    from PySide6.QtCore import QSettings

    from gazeway.gui.application import application

    settings_folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings_folder)
    return application()
