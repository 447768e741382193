"""A small price study: a shuffled catalog with a discount, and a tall page of coloured bands."""

import cv2
import numpy as np

from gazeway.core.screen import Screen
from tests.support.catalogs import picture_rgb, plain_picture

SCREEN = Screen(1024, 768, 400, 300, 650)
PRODUCTS = """name,brand,price,stars,picture,sale
Cola,Alpquell,$2.00,4.5,0.png,$1.50
Cola,Brisa,$3.00,3,1.png,
Tea,Alpquell,$4.00,5,2.png,$2.50
Juice,Brisa,$5.00,2.5,3.png,
"""
CATALOG = """
conditions = ["control", "discount"]
phases = [{ task = "choose" }]
validation = { before = false, after = false }
[catalogs.shelf]
products = "products.csv"
show = ["picture", "name", "brand", "price", "stars"]
stars = "stars"
shuffle = true
condition_columns = { discount = { price = "sale" } }
"""
PAGE = """
phases = [{ name = "read", until = "click" }]
validation = { before = false, after = false }
[pictures.page]
path = "page.png"
scroll = true
aois = "page.csv"
"""
BANDS, BAND_PX, WIDTH_PX = 6, 200, 400


def write_shop(folder, text, products=PRODUCTS):
    """Band n of the page is the AOI "band n", and has the colour `picture_rgb(n)`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "products.csv").write_text(products, "utf-8")
    for index in range(4):
        (folder / f"{index}.png").write_bytes(plain_picture(picture_rgb(index)))
    bands = [np.full((BAND_PX, WIDTH_PX, 3), picture_rgb(n)[::-1], np.uint8) for n in range(BANDS)]
    (folder / "page.png").write_bytes(cv2.imencode(".png", np.vstack(bands))[1].tobytes())
    rows = (f"band {n},0,{n * BAND_PX},{WIDTH_PX},{(n + 1) * BAND_PX}\n" for n in range(BANDS))
    (folder / "page.csv").write_text("name,left_px,top_px,right_px,bottom_px\n" + "".join(rows))
    (folder / "study.toml").write_text(text, "utf-8")
    return folder / "study.toml"


def rgb_at(image, x_px, y_px):
    return image.pixelColor(int(x_px), int(y_px)).getRgb()[:3]
