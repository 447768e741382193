"""Keeps other programs' settings from the installed Python, whose libraries bring their own data."""

import os

# PostGIS and others set these for the whole computer, to versions that these wheels cannot read.
for name in (
    "PROJ_LIB",
    "PROJ_DATA",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "QT_PLUGIN_PATH",
    "QT_QPA_PLATFORM_PLUGIN_PATH",
):
    os.environ.pop(name, None)
