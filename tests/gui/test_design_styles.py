import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from gazeway.experiment.draft import Draft
from gazeway.gui.design.adding import stimuli_in
from gazeway.gui.design.aois import DraftLibrary
from tests.gui.test_design_maps import LEFT, Hand
from tests.support.themed_town import write_page, write_town


@pytest.fixture
def hand_on(qtbot, tmp_path):
    write_town(tmp_path)
    write_page(tmp_path)
    return lambda keys: Hand(qtbot, tmp_path, keys)


def choose(hand, box, text):
    assert box.findText(text) >= 0
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())
    hand.settle()


def test_a_map_is_labelled_filtered_classified_and_restyled(hand_on):
    hand = hand_on('layers = "town.gpkg"')
    look, options = hand.editor.look, hand.editor.options_panel
    hand.editor.tabs.setCurrentWidget(look)
    choose(hand, look.layer, "roads")
    choose(hand, look.labels.fields["field"], "name")
    choose(hand, look.filter.field, "class")
    look.filter.values.findItems("footway", Qt.MatchFlag.MatchExactly)[0].setCheckState(
        Qt.CheckState.Unchecked
    )
    hand.settle()
    choose(hand, look.layer, "districts")
    colors = look.classes["color"].fields
    choose(hand, colors["field"], "income")
    hand.type(colors["breaks"], "50000; 30 000")
    choose(hand, colors["scheme"], "Greens")
    first = {layer.name: layer for layer in hand.shown.layers}
    assert first["districts"].classifications[0].breaks == (30_000, 50_000)
    assert "footway" not in first["roads"].classes and "Street 1" in hand.shown.labels.texts

    before = hand.keys()
    options.added.connect(lambda place: hand.editor.edit(place[1]))
    options.copy.click()
    hand.settle()
    choose(hand, look.layer, "districts")
    choose(hand, colors["scheme"], "Reds")
    choose(hand, options.form.fields["theme"], "Night")
    change = {
        "layer": "districts",
        "color_by": {"field": "income", "breaks": [30_000, 50_000], "scheme": "Reds"},
    }
    assert hand.draft.get("maps", "town restyled") == {"like": "town", "restyle": [change], "theme": "night"}
    assert hand.shown.theme == "night" and hand.keys() == before
    choose(hand, colors["scheme"], "Greens")
    assert hand.draft.get("maps", "town restyled") == {"like": "town", "theme": "night"}


def test_a_dropped_page_asks_for_its_map_and_takes_a_dragged_box(hand_on, tmp_path):
    hand = hand_on('layers = { path = "town.gpkg", layer = "roads" }')
    hand.drop(tmp_path / "sheet.png")
    assert "Say where this page shows the map" in hand.editor.preview.problem.text()
    QTest.mouseClick(hand.editor.layers.picture.parts.fields["map_box"], LEFT)
    xmin, _, _, ymax = hand.canvas.ground.stimulus.raster.bounds_map
    corners = hand.canvas.place_of(np.array([(xmin + 40, ymax - 40), (xmin + 800, ymax - 960)]))
    hand.drag(*(QPointF(*each).toPoint() for each in corners))
    assert hand.keys("print_layout", "map_box") == pytest.approx([20, 20, 400, 480], abs=1)
    assert [(layer.visible, layer.matched) for layer in hand.shown.layers] == [(False, True)]


def test_the_whole_map_is_all_of_its_raster(hand_on):
    hand = hand_on('layers = "town.gpkg"\nraster = "sheet.png"')
    assert np.ptp(hand.shown.view.bounds_map[::2]) < 1000
    hand.editor.extent.whole.trigger()
    assert np.ptp(hand.shown.view.bounds_map[::2]) == pytest.approx(1600)


def test_a_georeferenced_picture_alone_becomes_a_map(tmp_path):
    write_page(tmp_path)
    for names in (["sheet.png"], ["sheet.png", "sheet.wld", "sheet.prj"]):
        (found,) = stimuli_in(Draft.new(), [tmp_path / name for name in names])
        assert (found.kind, found.name, "print_layout" in found.keys) == ("maps", "sheet", True)


def test_a_restyled_map_has_the_first_ones_aois_until_it_gets_its_own(hand_on):
    hand = hand_on(
        'layers = "town.gpkg"\naois = [{ name = "A", box = [0, 0, 9, 9] }]\n[maps.b]\nlike = "town"'
    )
    library = DraftLibrary(hand.draft, hand.canvas.setup)
    surface = library.load("b")
    assert [aoi.name for aoi in surface.stimulus.drawn] == ["A"]
    library.keep({"b": ()}, {"b": surface})
    assert [len(hand.draft.stimulus(name, surface.screen).drawn) for name in ("town", "b")] == [1, 0]


def test_the_map_editor_leaves_a_small_screen_room_and_drops_its_route_tool_on_another_map(hand_on):
    hand = hand_on('layers = "town.gpkg"')
    editor = hand.editor
    assert editor.minimumSizeHint().height() < 500
    editor.marking.trigger()
    assert editor.canvas.marking
    editor.options_panel.added.connect(lambda place: editor.edit(place[1]))
    editor.options_panel.copy.click()
    hand.settle()
    assert editor.moving.isChecked() and not editor.canvas.marking
