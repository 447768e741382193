"""Pictures are decoded in the background while the window loads its icons."""

import subprocess
import sys

RACE = """
import sys, threading
from PySide6.QtGui import QIcon, QImage
from gazeway.rendering.canvas import ensure_qt, png_bytes, png_image
from gazeway.rendering.product_pictures import fitted_picture

ensure_qt()
sys.setswitchinterval(1e-5)
(image := QImage(8, 8, QImage.Format.Format_RGB32)).fill(0)
image.save("icon.png")
png, widths = png_bytes(image), []

def decode():
    for _ in range(1000):
        widths.extend([png_image(png).width(), fitted_picture.__wrapped__(png, 4, 4).width()])

(thread := threading.Thread(target=decode)).start()
while thread.is_alive():
    QIcon("icon.png")
assert widths == [8, 4] * 1000
"""


def test_neither_waits_for_the_other_for_ever(tmp_path):
    # In a process of its own: a deadlock holds Python's lock, so that not even the time limit would strike.
    subprocess.run([sys.executable, "-c", RACE], cwd=tmp_path, check=True, timeout=120)
