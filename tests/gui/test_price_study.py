"""Does a discount change what people look at and choose? From the Start page to the report."""

import os
import signal

import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gazeway.gui.record.ending import EndPage
from gazeway.sessions.reader import read_session
from tests.support.recording_desk import until
from tests.support.sessions import writer_pid
from tests.support.user import LEFT, WAIT_S, Key, found

PRODUCTS = """name;brand;price;sale
Wecker;Lumi;24,90;18,90
Kanne;Tess;29,90;22,90
Vase;Orve;26,90;19,90
Schal;Kave;27,90;20,90
"""


def design(user, folder):
    (folder / "regal.csv").write_text(PRODUCTS)
    user.push("New study")
    user.push("Empty study")
    user.push("Add a product table")
    user.choose(folder / "regal.csv")
    user.button("brand")
    user.select("Study")
    user.pick("Language", "German")
    user.fill("Conditions", "control, discount")
    user.select("regal")
    user.window.activateWindow()
    found(user.window.isActiveWindow)
    for column in ("brand", "price"):
        user.push(column)
        found(lambda column=column: user.button(column).isChecked() and user.button(column).hasFocus())
    user.pick("Positions", "Shuffled for each person")
    user.pick("price from", "sale", -1)

    user.select("Pages")
    user.push("Add consent")
    user.push("Add a question to page 1")
    user.pick("Answer", "A typed number")
    user.fill("Name in tables", "age")
    user.select("1.  regal")
    user.push("Change them here")
    user.push("Remove the phase")
    user.push("Remove the phase", -1)
    user.push("Add a question")
    user.pick("Answer", "A point on a scale")
    user.fill("Name in tables", "rating")
    user.save("Record", folder / "prices")
    found(lambda: user.window.record.form.preview.study)

    # Second thoughts, after Record has prepared the study.
    user.tab("Design")
    user.select("Study")
    user.push("Nine before")
    user.push("Nine after")
    user.push("Save")
    user.tab("Record")


def take_part(user, *, product="", rating=Key.Key_1, until_shelf=False):
    """Without a product, decline. Gives the product's place on the shelf, from 1."""
    record, places = user.window.record, []
    live = found(lambda: record.live and record.live.runner.state == "running" and record.live)

    def click(box_px):
        left, top, right, bottom = box_px
        QTest.mouseClick(live.window, LEFT, pos=QPointF((left + right) / 2, (top + bottom) / 2).toPoint())

    def act():
        if isinstance(record.page, EndPage):
            return True
        if not (step := live.runner.state == "running" and live.runner.step):
            return False
        if step.kind == "stimulus":
            shelf = step.display.stimulus
            prices = sorted((each for each in shelf.regions if each.kind == "price"), key=reading_order)
            places.append([shelf.items[each.item].name for each in prices].index(product))
            if not until_shelf:
                click(prices[places[-1]].box_px)
            return until_shelf
        if live.answer_field.isVisible():
            live.answer_field.selectAll()
            QTest.keyClicks(live.answer_field, "42\r")
        elif len(boxes := getattr(step.display, "choice_boxes_px", ())) == 2:
            click(boxes[not product])
        else:
            QTest.keyClick(live.window.windowHandle(), rating if step.kind == "question" else Key.Key_Space)
        return False

    def reading_order(region):
        return region.box_px[1::-1]

    until(act, WAIT_S)
    return places and places[-1] + 1


def test_the_price_study(user, tmp_path):
    design(user, tmp_path)
    record, out = user.window.record, tmp_path / "sessions"
    record.form.folder.setText(str(out))
    record.form.tracker_form.set_spec("mouse")
    user.push("I have measured these")
    user.push("Start session")
    take_part(user)

    user.push("Next participant")
    user.push("Start session")
    places = [take_part(user, product="Vase", rating=Key.Key_6)]

    user.push("Next participant")
    user.push("Start session")
    take_part(user, product="Kanne", until_shelf=True)
    os.kill(writer_pid(record.live.recording.writer), getattr(signal, "SIGKILL", signal.SIGTERM))
    record.form.experiment.clear()  # as after a restart
    user.push("Resume…")
    assert record.form.experiment.text().endswith("prices.toml")
    user.push("Resume at trial")
    places.append(take_part(user, product="Kanne", rating=Key.Key_3))

    user.push("Analyze")
    user.tab("Study")
    user.push("Open the folder as a study")
    user.push("Analyze")
    user.tab("Choices")
    user.tab("Table")
    user.push("Copy")
    assert "\tKanne\t" in QGuiApplication.clipboard().text()
    report, sheets = user.export_all()

    declined = read_session(out / "P01.h5")
    assert declined.declined and not len(declined.samples.t_ms)
    assert not read_session(out / "P02.h5").validations
    wanted = ["participant", "condition", "chosen", "chosen_price", "chosen_position", "rating", "age"]
    assert sheets["trial_summary"][wanted].to_numpy().tolist() == [
        ["P02", "control", "Vase", 26.9, places[0], 6, 42],
        ["P03", "discount", "Kanne", 22.9, places[1], 3, 42],
    ]
    shares = sheets["study_choices"].query("factor == 'condition' and by == 'chosen' and share > 0")
    assert dict(zip(shares["factor_level"], shares["value"], strict=True)) == {
        "control": "Vase",
        "discount": "Kanne",
    }
    assert "condition: control against discount" in report


# The middle of each shape on last year's page, and each person's group and looks. The last is at the choice.
SHAPES = {
    (product, part): (300 + 600 * column, 300 + 300 * row)
    for column, product in enumerate(("Wecker", "Vase"))
    for row, part in enumerate(("Marke", "Preis"))
}
LAST_YEAR = {
    "VP1": ("Rabatt", "Wecker Marke, Wecker Preis, Vase Preis"),
    "VP2": ("Rabatt", "Vase Preis, Wecker Preis, Vase Preis, Wecker Preis"),
    "VP3": ("Kontrolle", "Vase Marke, Vase Preis, Wecker Marke, Vase Preis"),
}
LOOK_MS = 400


def write_last_years_files(folder):
    """A page with its AOIs, a table in the form of Tobii Pro Lab's export, and the responses."""
    Image.new("RGB", (1280, 1024), "white").save(folder / "Regal.png")
    shapes = [
        (*name, x - 90, y - 90, x + 90, y + 90, {"Wecker": 24.9, "Vase": 26.9}[name[0]])
        for name, (x, y) in SHAPES.items()
    ]
    columns = ["name", "group", "left_px", "top_px", "right_px", "bottom_px", "price"]
    pd.DataFrame(shapes, columns=columns).to_csv(folder / "aois.csv", index=False)
    samples, responses = [], []
    for who, (group, looks) in LAST_YEAR.items():
        looks = [tuple(look.split()) for look in looks.split(", ")]
        shown = [("Anleitung", (640, 100)), *(("Regal", SHAPES[look]) for look in looks)]
        for index, (page, xy_px) in enumerate(shown):
            times_ms = range(index * LOOK_MS, (index + 1) * LOOK_MS, 10)
            samples += [(t_ms, who, who, 1280, 1024, *xy_px, "Valid", "Valid", page) for t_ms in times_ms]
        responses.append((who, "Regal", looks[-1][0], len(looks) * LOOK_MS, group))
    columns = [
        *("Recording timestamp [ms]", "Participant name", "Recording name"),
        *("Recording resolution width [px]", "Recording resolution height [px]"),
        *("Gaze point X [DACS px]", "Gaze point Y [DACS px]", "Validity left", "Validity right"),
        "Presented Stimulus name",
    ]
    pd.DataFrame(samples, columns=columns).to_csv(folder / "export.tsv", sep="\t", index=False)
    columns = ["participant", "trial", "chosen", "response_time_ms", "Gruppe"]
    pd.DataFrame(responses, columns=columns).to_excel(folder / "responses.xlsx", index=False)


def test_the_same_for_last_years_tobii_recordings(user, tmp_path):
    write_last_years_files(tmp_path)
    user.push("New study")
    user.push("Empty study")
    user.push("Add a picture")
    user.choose(tmp_path / "Regal.png")
    user.push("Draw AOIs")
    user.from_menu("Table", "Read a table")
    user.choose(tmp_path / "aois.csv")
    user.button("Discard changes")
    user.push("Done")
    user.save("Save", tmp_path / "last-year")

    user.tab("Start")
    user.push("Import")
    user.choose(tmp_path / "export.tsv")
    user.fill("Screen in millimetres, width", "357")
    user.fill("Screen in millimetres, height", "286")
    user.fill("Distance in millimetres", "650")
    user.push("Responses")
    user.choose(tmp_path / "responses.xlsx")
    user.push("Import")
    found(lambda: user.window.analyze.model.state.study)
    user.push("Close")
    user.push("Attach trials")
    user.push("Experiment")
    user.choose(tmp_path / "last-year.toml")
    user.push("Attach")

    page = user.window.analyze.study
    found(lambda: not QApplication.activeModalWidget())
    user.tab("Study")
    user.push("Analyze")
    assert user.field("Stimulus").currentText() == "Regal"
    user.tab("Compare")
    user.from_menu("Answers as factors", "Gruppe")
    found(lambda: page.compare.factor.currentText() == "Gruppe")
    user.tab("Region against region")
    brand_s, price_s, *_ = map(float, user.rows(page.compare)["Dwell (s)"][:2])
    assert (brand_s, price_s) == pytest.approx((3 * LOOK_MS / 3000, 8 * LOOK_MS / 3000), rel=0.12)
    user.tab("Choices")
    user.tab("Gaze cascade")
    assert user.figure(page.choices).title == "Gaze cascade, by Gruppe"
    report, sheets = user.export_all()

    choices = sheets["trial_summary"].dropna(subset="chosen")
    wanted = ["Gruppe", "chosen", "chosen_position", "chosen_price", "last_aoi", "response_time_ms"]
    assert choices[wanted].to_numpy().tolist() == [
        ["Rabatt", "Vase", 2, 26.9, "Vase", 1200],
        ["Rabatt", "Wecker", 1, 24.9, "Wecker", 1600],
        ["Kontrolle", "Vase", 2, 26.9, "Vase", 1600],
    ]
    assert choices["first_aoi"].tolist() == ["Wecker", "Vase", "Vase"]
    looks = choices[["dwell_Marke_ms", "dwell_Preis_ms"]] / LOOK_MS
    assert looks.round().to_numpy().tolist() == [[1, 2], [0, 4], [2, 2]]
    assert "Gruppe: Kontrolle against Rabatt" in report
