"""Print the requirements of the installer (`shipped`), or those that its tests add (`test`)."""

import sys
import tomllib
from pathlib import Path

# Never "eyelink": SR Research's licence does not allow passing pylink on.
SHIPPED_EXTRAS = ("pupil", "neon", "lsl")
# On Linux, pip leaves out what a package asks for only on Windows. `pip check` tells if one is missing here.
WINDOWS_ONLY = ("colorama", "tzdata")

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
if sys.argv[1] == "shipped":
    trackers = [each for extra in SHIPPED_EXTRAS for each in extras[extra]]
    # With pip, a lab can add pylink itself.
    print(*project["dependencies"], *trackers, *WINDOWS_ONLY, "pip", sep="\n")
else:
    print(*(each for each in extras["test"] if not each.startswith("gazeway")), sep="\n")
