"""Which of Tobii's SDKs to run, and under which Python."""

import platform
import shutil
import sys
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.trackers.bridged.process import Program, find_python
from gazeway.trackers.tobii.options import TobiiOptions

# 2.x dropped the X60 and every other discontinued model. Both install on Python 3.10 alone.
PACKAGES = {"1": "tobii-research==1.11.0", "2": "tobii-research==2.1.0"}
NEEDS = f"Python 3.10 with {PACKAGES['2']} or, for a discontinued model, {PACKAGES['1']}"


def programs_to_try(options: TobiiOptions) -> list[Program]:
    """The named Python with whatever SDK it has, or else each SDK that suits this computer, from uv."""
    if options.python:
        pythons = [[find_python(options.python)]]
    elif sys.platform == "darwin" and platform.machine() == "arm64":
        if options.sdk == "1":
            raise GazewayError(
                'Tobii has no SDK 1 for Apple silicon. Leave out "sdk", or use another computer.'
            )
        pythons = [uv_python("2")]
    else:
        pythons = [uv_python(sdk) for sdk in ([options.sdk] if options.sdk else PACKAGES)]
    bridge, remedy = Path(__file__).with_name("bridge.py"), f"With ?python=PATH, name a {NEEDS}."
    return [Program(python, bridge, "Tobii's SDK", remedy) for python in pythons]


def uv_python(sdk: str) -> list[str]:
    if uv := shutil.which("uv"):
        return [uv, "run", "--no-project", "--python", "3.10", "--with", PACKAGES[sdk]]
    raise GazewayError(
        "Tobii's SDK runs only on Python 3.10. Install the program uv, with which Gazeway fetches both. "
        f"Or install {NEEDS}, and add ?python=PATH to the tracker."
    )
