import json
import shlex

import fiona
import pandas as pd
import pytest

from gazeway.cli import main
from gazeway.cli.options import confirm

EAST, NORTH = 2_600_000, 1_200_000
BOUNDS = (EAST, NORTH - 500, EAST + 1000, NORTH)
ONE_FIXATION = "x_px,y_px\n500,100\n"
HMM = "--method", "hmm"
MEASURED = "--screen-mm", "280x140", "--distance-mm", "800"


def add_layer(path, name, y_px_by_id, field="code"):
    """Level lines across a screen of 1000x500 px, at a metre to the pixel."""
    schema = {"geometry": "LineString", "properties": {field: "str"}}
    with fiona.open(path, "w", "GPKG", schema, "EPSG:2056", layer=name) as layer:
        for code, y_px in y_px_by_id.items():
            line = {"type": "LineString", "coordinates": [(EAST + x, NORTH - y_px) for x in (0, 1000)]}
            layer.write({"geometry": line, "properties": {field: code}})


def read_cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def match(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_layer("map.gpkg", "rivers", {"Aare": 101})
    add_layer("map.gpkg", "roads", {"007": 100, "B": 140})

    def run(table, *options, bounds=BOUNDS):
        """The written table, or the message."""
        (tmp_path / "in.csv").write_text(table, encoding="utf-8")
        command = "match in.csv --map map.gpkg --id-field code --screen-px 1000x500 --out out.csv"
        with pytest.raises(SystemExit) as ended:
            main([*command.split(), *["--bounds"] * bool(bounds), *map(str, bounds), *options])
        assert (tmp_path / "in.csv").read_text(encoding="utf-8") == table
        return ended.value.code or read_cells("out.csv")

    return run


def test_rows_and_columns_come_out_unchanged_before_the_result(match):
    out = match(
        "Note;X_px;y_px;distance_px\n007;500,50;103;a\nNA;;;b\nZürich;-5;400;c\n", "--method", "closest"
    )
    assert list(out)[:5] == ["Note", "X_px", "y_px", "distance_px", "feature_id"]
    assert out.iloc[:, :5].to_numpy().tolist() == [
        ["007", "500,50", "103", "a", "007"],
        ["NA", "", "", "b", ""],
        ["Zürich", "-5", "400", "c", ""],
    ]
    assert out.loc[0, ["match_distance_px", "x_map", "y_map"]].tolist() == ["3.0", "2600500.5", "1199897.0"]


@pytest.mark.parametrize("column", ["trial", "participant"])
def test_each_trial_is_matched_by_itself_in_order_of_time(match, column):
    rows = ["a,1000,140", "b,950,140", "a,0,100", ",960,140", "a,1100,100", "a,900,100", "a,1200,100"]
    table = "\n".join([f"{column},start_ms,y_px,x_px", *(f"{row},500" for row in rows)])
    assert list(match(table, "--method", "window").feature_id) == [
        "007",
        "B",
        "007",
        "B",
        "007",
        "007",
        "007",
    ]


def test_a_table_with_no_rows_gives_a_header(match):
    out = match("trial,x_px,y_px\n")
    assert out.empty and "feature_id" in out


def test_the_roads_are_chosen_unless_another_layer_is_named(match):
    assert match("x_px,y_px\n500,101\n", *HMM).feature_id[0] == "007"
    assert match(ONE_FIXATION, "--layer", "rivers", *HMM).feature_id[0] == "Aare"
    add_layer("map.gpkg", "streets", {"S": 100})
    assert "Choose one with --layer" in match(ONE_FIXATION, *HMM)


def test_the_default_method_is_route(match, capsys):
    out = match("x_px,y_px\n" + "".join(f"{x},143\n" for x in range(100, 900, 50)))
    assert set(out.feature_id) == {"B"} and "corrected_x_px" in out
    assert "with route" in capsys.readouterr().out


def test_nearest_matches_across_layers_unless_they_are_narrowed(match):
    add_layer("map.gpkg", "canals", {"C": 300}, field="id")
    table = "x_px,y_px\n500,300\n500,139\n500,480\n"
    out = match(table, "--method", "nearest")
    assert out[["feature_id", "layer"]].to_numpy().tolist() == [["C", "canals"], ["B", "roads"], ["", ""]]
    assert float(out.confidence[0]) > 0.9 and out.confidence[2] == ""
    assert "corrected_x_px" not in out
    out = match(table, "--method", "nearest", "--layer", "canals", "--layer", "rivers", "--layer", "Rivers")
    assert list(out.feature_id) == ["C", "Aare", ""]
    out = match("x_px,y_px\n500,125\n", "--method", "nearest", "--layer", "roads")
    assert (out.feature_id[0], out.runner_up_id[0]) == ("B", "007")
    assert 'no field "nr"' in match(table, "--layer", "canals", "--layer", "rivers", "--id-field", "nr")


def test_an_id_field_of_another_layer_is_refused(match):
    add_layer("map.gpkg", "canals", {"C": 300}, field="canal")
    assert 'no field "canal"' in match(ONE_FIXATION, "--id-field", "canal", *HMM)


def test_bounds_in_another_crs_and_a_changed_parameter(match):
    old_grid = (600_000, 199_500, 601_000, 200_000)
    assert match("x_px,y_px\n500,135\n", "--crs", "EPSG:21781", bounds=old_grid).feature_id[0] == "B"
    assert match("x_px,y_px\n500,60\n", "--set", "hmm.radius_px=45", *HMM).feature_id[0] == "007"


def test_an_earlier_result_is_neither_overwritten_nor_passed_off_as_new(match):
    table = "x_px,y_px,feature_id\n500,100,old\n"
    assert "--prefix new_" in match(table)
    assert match(table, "--prefix", "new_", *HMM).loc[0, ["feature_id", "new_feature_id"]].tolist() == [
        "old",
        "007",
    ]


@pytest.mark.parametrize(
    ("options", "bounds", "message"),
    [
        ([], (0, 0, 1000, 500), "lies within 2600000 1199860 2601000 1199900"),
        ([], (NORTH - 500, EAST, NORTH, EAST + 1000), "swapped"),
        ([], (EAST, EAST + 1000, NORTH - 500, NORTH), "The order is"),
        ([], (7.43, 46.94, 7.45, 46.96), "--crs EPSG:4326"),
        (["--out", "./in.csv"], BOUNDS, "also an input"),
        (["--out", "map.gpkg"], BOUNDS, "also an input"),
        (["--out", "out.xlsx"], BOUNDS, "End its name in .csv"),
        (["--method", "hhm"], BOUNDS, 'Did you mean "hmm"'),
        (["--set", "closest.radius_px=9"], BOUNDS, "no effect"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(match, tmp_path, options, bounds, message):
    assert message in match(ONE_FIXATION, *options, bounds=bounds)
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(
    ("row", "screen_px", "warning"),
    [
        ("0.5,0.2", "1000x500", "fractions"),
        ("-90,-40", "1000x500", "off the screen"),
        ("9,9", "500x500", "stretch"),
        ("9,9", "1000x400", "a pixel's sides differ by 25%"),
    ],
)
def test_a_doubtful_result_says_so(match, capsys, row, screen_px, warning):
    match(ONE_FIXATION, *MEASURED)
    assert not capsys.readouterr().err
    match(f"x_px,y_px\n{row}\n", "--screen-px", screen_px, *MEASURED)
    assert warning in capsys.readouterr().err


def test_a_screen_that_was_assumed_is_named_where_angles_matter(match, capsys):
    match(ONE_FIXATION, *HMM)
    assert not capsys.readouterr().err
    match(ONE_FIXATION, "--screen-mm", "400x200")
    said = capsys.readouterr().err
    assert "400x200 mm at 800 mm" in said and said.endswith("give --distance-mm.\n")


@pytest.mark.parametrize("answer", [False, True])
def test_a_person_at_a_terminal_confirms_a_doubtful_screen(match, tmp_path, monkeypatch, answer):
    asked = []
    monkeypatch.setattr("typer.confirm", lambda question, **_: asked.append(question) or answer)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    confirm.cache_clear()
    match(ONE_FIXATION, "--method", "nearest")
    (tmp_path / "gaze.csv").write_text("t_ms,x,y\n0,100,80\n4,102,81\n")
    with pytest.raises(SystemExit):
        main(
            shlex.split(
                "import gaze.csv --out a.h5 --screen-px 1024x768 --screen-mm 528x297 --distance-mm 650"
            )
        )
    assert "was taken to be" in asked[0] and "far from square" in asked[1]
    assert (tmp_path / "out.csv").exists() == (tmp_path / "a.h5").exists() == answer


VIEWS = "xmin_map,ymin_map,xmax_map,ymax_map"


def view(down_m=0, zoom=1):
    return f"{EAST},{NORTH - down_m - 500 / zoom},{EAST + 1000 / zoom},{NORTH - down_m}"


@pytest.mark.parametrize("method", ["closest", "hmm", "nearest", "route"])
def test_each_row_is_matched_through_its_own_view(match, method):
    rows = [
        f"a,500,100,{view()}",
        f"b,500,100,{view(40)}",
        f"b,520,200,{view(40, 2)}",
        f"b,520,80,{view(100, 2)}",
    ]
    out = match(
        "\n".join([f"trial,x_px,y_px,{VIEWS}", *rows]), "--method", method, "--layer", "roads", bounds=()
    )
    assert list(out.feature_id) == ["007", "B", "B", "B"]
    assert list(out.y_map.astype(float)) == [NORTH - 100, *[NORTH - 140] * 3]
    assert list(out.x_map.astype(float) - EAST) == [500, 500, 260, 260]


def test_bounds_stand_in_for_the_rows_without_a_view(match):
    out = match(f"x_px,y_px,{VIEWS}\n500,100,{view(40)}\n500,100,,,,\n", "--method", "closest")
    assert list(out.feature_id) == ["B", "007"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ONE_FIXATION, "Give --bounds"),
        (f"x_px,y_px,{VIEWS}\n1,1,{view()}\n1,1,,,,\n", "line 3, has no view"),
        (f"x_px,y_px,{VIEWS}\n1,1,1,2,,4\n", "line 2, has only some of xmin_map"),
        (f"x_px,y_px,{VIEWS}\n1,1,3,2,1,4\n", "line 2, has a view that encloses nothing"),
        (f"x_px,y_px,{VIEWS}\n1,1,7,46,8,47\n", "--crs EPSG:4326"),
        (f"x_px,y_px,{VIEWS},target_x_px\n1,1,{view()},5\n", "target_y_px"),
        ("x_px,y_px,xmin_map\n1,1,2\n", "ymin_map"),
    ],
)
def test_views_and_targets_that_lack_something_are_refused(match, table, message):
    assert message in match(table, bounds=())


def session(person, error_px):
    """Nine targets, and then looks at y = 120, midway between the two roads."""
    targets = [(x, y) for x in (100, 500, 900) for y in (50, 250, 450)]
    rows = [f"{person},check,{x},{y + error_px},{x},{y}" for x, y in targets]
    return rows + [f"{person},t1,{x},120,," for x in range(200, 800, 60)]


@pytest.mark.parametrize("method", ["route", "nearest", "closest"])
def test_known_targets_correct_their_own_participant_and_get_no_feature(match, method):
    rows = ["participant,trial,x_px,y_px,target_x_px,target_y_px", *session("P1", 35), *session("P2", -35)]
    out = match("\n".join(rows), "--method", method, "--layer", "roads")
    assert list(out.feature_id) == [""] * 9 + ["007"] * 10 + [""] * 9 + ["B"] * 10
    assert (out.x_map == "").sum() == 18


def test_without_participants_each_trial_stands_alone(match):
    header, rows = "who,trial,x_px,y_px,target_x_px,target_y_px", session("P1", 35)
    whole, alone = (match("\n".join([header, *part]), "--layer", "roads") for part in (rows, rows[9:]))
    assert list(whole.confidence[9:]) == list(alone.confidence)


@pytest.mark.parametrize("method", ["closest", "window", "hmm"])
@pytest.mark.parametrize("kind", ["routes", "lines"])
def test_matches_equal_the_dense_reference(reference_data, tmp_path, kind, method):
    folders = sorted((reference_data / kind).iterdir())
    assert folders
    for folder in folders:
        view = json.loads((folder / "view.json").read_text())
        command = ["match", folder / "fixations.csv", "--map", folder / "roads.gpkg", "--id-field", "id"]
        command += ["--bounds", *view["bounds"], "--screen-px", "{}x{}".format(*view["screen_px"])]
        with pytest.raises(SystemExit, match=r"^0$"):
            main([str(word) for word in (*command, "--method", method, "--out", tmp_path / "out.csv")])
        same = read_cells(tmp_path / "out.csv").feature_id == read_cells(folder / "expected.csv")[method]
        assert same.mean() >= 0.99, folder.name


def test_a_map_with_no_crs_names_the_option_that_gives_one(match):
    schema = {"geometry": "LineString", "properties": {"code": "str"}}
    with fiona.open("bare.shp", "w", "ESRI Shapefile", schema) as layer:
        line = {"type": "LineString", "coordinates": [(EAST + x, NORTH - 100) for x in (0, 1000)]}
        layer.write({"geometry": line, "properties": {"code": "A"}})
    assert "--map-crs EPSG:2056" in match(ONE_FIXATION, "--map", "bare.shp")
    assert match(ONE_FIXATION, "--map", "bare.shp", "--map-crs", "EPSG:2056").feature_id[0] == "A"
