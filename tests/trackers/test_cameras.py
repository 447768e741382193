import json

import msgpack
import pytest

from gazeway.core.errors import GazewayError
from gazeway.trackers.cameras import default_camera, read_camera_file

LENS = {"camera_matrix": [[800, 0, 630], [0, 790, 370], [0, 0, 1]], "dist_coefs": [[-0.3, 0.1, 0, 0, 0]]}


def test_a_default_is_never_scaled_to_another_size():
    assert default_camera("core", 1920, 1080).model == "fisheye"
    guess = default_camera("core", 800, 600)
    assert (guess.source, guess.distortion, guess.cx_px, guess.cy_px) == ("unknown", (), 400, 300)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Cam.intrinsics", msgpack.packb({"version": 1, "(1280, 720)": {**LENS, "cam_type": "radial"}})),
        ("scene.JSON", json.dumps(LENS).encode("utf-8-sig")),
        ("neon.json", json.dumps(LENS).replace("dist_coefs", "distortion_coefficients").encode()),
    ],
)
def test_a_file_gives_its_model_for_its_size_alone(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    file = read_camera_file(tmp_path / name)
    camera = file.camera(1280, 720)
    assert (camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px) == (800, 790, 630, 370)
    assert (camera.distortion, camera.source) == ((-0.3, 0.1, 0, 0, 0), "file")
    with pytest.raises(GazewayError, match="1920x1080"):
        file.camera(1920, 1080)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[1, 2]",
        json.dumps({**LENS, "dist_coefs": [1, 2, 3]}),
        json.dumps({**LENS, "cam_type": "fisheye"}),
        json.dumps(LENS).replace("800", "NaN"),
        json.dumps(LENS).replace("800", "0"),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.intrinsics"])
def test_a_file_with_no_model_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(GazewayError, match="no usable camera model"):
        read_camera_file(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GazewayError, match=r"gone\.json cannot be read"):
        read_camera_file(tmp_path / "gone.json")


def test_captures_dummy_model_is_a_guess_without_distortion(tmp_path):
    dummy = {
        "camera_matrix": [[1000, 0, 400], [0, 1000, 300], [0, 0, 1]],
        "dist_coefs": [[0] * 5],
        "cam_type": "dummy",
    }
    path = tmp_path / "world.intrinsics"
    path.write_bytes(msgpack.packb({"version": 1, "(800, 600)": dummy, "(1280, 720)": LENS}))
    file = read_camera_file(path)
    guess = file.camera(800, 600)
    assert (guess.fx_px, guess.distortion, guess.source) == (1000, (), "unknown")
    assert file.camera(1280, 720).source == "file"
