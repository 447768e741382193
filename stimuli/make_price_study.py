"""Draw the price study's shop page from its workbook, and write the page's AOIs.

Run `python stimuli/make_price_study.py` with Gazeway installed.
"""

import csv
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.rendering.canvas import SMOOTH, ensure_qt, font, png_bytes
from gazeway.rendering.catalog_cells import Cell
from gazeway.rendering.product_pictures import fitted_picture
from gazeway.stimuli.product_table import ProductSelection
from gazeway.stimuli.products import Products, read_products

FOLDER = Path(__file__).parent / "price-study"
PICTURES = Path(__file__).parent / "catalog-browsing" / "pictures"
WIDTH, HEIGHT, MARGIN = 1600, 2860, 120
INK, SOFT, SHOP, PALE = "#22262c", "#5b626c", "#1f4e5f", "#f2f4f5"
SHOWN = 12


class Page:
    """The picture, and the AOIs of what has been drawn on it."""

    def __init__(self, painter: QPainter) -> None:
        self.painter = painter
        self.aois: list[tuple[str, str, QRectF]] = []

    def block(self, name: str, top: float, height: float, color: str, inset: float = 0) -> QRectF:
        box = QRectF(inset, top, WIDTH - 2 * inset, height)
        self.painter.fillRect(box, QColor(color))
        self.aois.append((name, "Rahmen", box))
        return box

    def write(
        self, text: str, x: float, y: float, size_px: int, color: str = INK, bold: bool = False
    ) -> None:
        self.painter.setFont(font(size_px, bold=bold))
        self.painter.setPen(QColor(color))
        self.painter.drawText(QPointF(x, y), text)

    def picture(self, data: bytes, box: QRectF) -> None:
        image = fitted_picture(data, round(box.width()), round(box.height()))
        self.painter.drawImage(box.center() - QRectF(image.rect()).center(), image)

    def head(self, products: Products) -> None:
        self.block("Kopfzeile", 0, 100, SHOP)
        self.write("Musterladen", MARGIN, 64, 38, "white", bold=True)
        self.painter.fillRect(QRectF(520, 28, 560, 46), QColor("white"))
        self.write("Wonach suchen Sie?", 538, 58, 20, SOFT)
        self.write("Konto      Warenkorb (0)", 1230, 58, 20, "white")
        banner = self.block("Werbung", 130, 270, "#f6ead3", MARGIN)
        self.write("Geschenke, die bleiben", MARGIN + 60, 250, 50, bold=True)
        self.write("Versandkostenfrei ab 30 €, schön verpackt.", MARGIN + 60, 310, 27, SOFT)
        for place, data in enumerate(products.pictures[SHOWN : SHOWN + 2]):
            self.picture(data, QRectF(banner.right() - 480 + 220 * place, 165, 200, 200))
        self.write("Beliebte Geschenke", MARGIN, 470, 32, bold=True)

    def product(self, products: Products, index: int) -> None:
        item, texts = products.items[index], products.texts[index]
        left, top = MARGIN + index % 3 * 465, 500 + index // 3 * 500
        self.painter.fillRect(QRectF(left, top, 430, 280), QColor(PALE))
        self.picture(products.pictures[index], QRectF(left, top + 25, 430, 230))
        self.write(item.name, left, top + 320, 26, bold=True)
        self.write(texts["brand"], left, top + 353, 21, SOFT)
        stars = QRectF(left, top + 385, 190, 70)
        Cell(texts["stars"], "stars", stars, 0, 22).paint(self.painter, float(item.attributes["stars"]))
        price = QRectF(left + 190, top + 385, 240, 70)
        self.painter.setFont(font(32, bold=True))
        self.painter.drawText(
            price, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, texts["price"]
        )
        parts = {"Bild": QRectF(left, top, 430, 280), "Name": QRectF(left, top + 280, 430, 105)}
        for group, box in (parts | {"Sterne": stars, "Preis": price}).items():
            self.aois.append((f"{item.name}: {group}", group, box))

    def foot(self) -> None:
        self.block("Versprechen", 2520, 160, PALE, MARGIN)
        promises = {
            "Schnell da": "in zwei Werktagen",
            "30 Tage Rückgabe": "ohne Kosten",
            "Fragen?": "Wir helfen gern",
        }
        for place, (title, text) in enumerate(promises.items()):
            self.write(title, MARGIN + 50 + 465 * place, 2592, 26, bold=True)
            self.write(text, MARGIN + 50 + 465 * place, 2628, 21, SOFT)
        self.block("Fußzeile", 2730, HEIGHT - 2730, SHOP)
        self.write("Über uns      Versand      Datenschutz      Kontakt", MARGIN, 2785, 20, "white")
        self.write("Laden, Marken und Preise sind erfunden.", MARGIN, 2822, 17, "#c5d6dc")


def main() -> None:
    ensure_qt()
    products = read_products(FOLDER / "produkte.xlsx", PICTURES, ProductSelection(decimal_comma=True))
    image = QImage(WIDTH, HEIGHT, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH)
        page = Page(painter)
        page.head(products)
        for index in range(SHOWN):
            page.product(products, index)
        page.foot()
    (FOLDER / "shop.png").write_bytes(png_bytes(image))
    with (FOLDER / "shop-aois.csv").open("w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["name", "group", "left_px", "top_px", "right_px", "bottom_px"])
        for name, group, box in page.aois:
            table.writerow([name, group, *map(round, (box.left(), box.top(), box.right(), box.bottom()))])


if __name__ == "__main__":
    main()
