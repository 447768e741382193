"""Save the windows' icon as the .ico file that the argument names."""

import io
import os
import sys

from PIL import Image

from gazeway.gui.application import application
from gazeway.rendering.canvas import png_bytes

os.environ["QT_QPA_PLATFORM"] = "offscreen"
picture = application().windowIcon().pixmap(256).toImage()
Image.open(io.BytesIO(png_bytes(picture))).save(sys.argv[1])
