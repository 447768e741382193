import shutil
import subprocess
from contextlib import nullcontext

import cv2
import numpy as np
import pytest

from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.markers.fitting import sides_of
from gazeway.markers.printed import learn_printed
from tests.support.glasses import (
    DESKTOP,
    PRINTED,
    detect,
    find_tags,
    glasses_on,
    helpers_on_screen,
    mapping_errors_deg,
)

T_S = np.arange(6) / 10


def learn(glasses, helpers=True):
    with helpers_on_screen(glasses) if helpers else nullcontext():
        frames = [glasses.frame_at(t_s) for t_s in T_S]
    return learn_printed(frames, DESKTOP)


def test_learnt_places_map_gaze_after_the_head_has_moved():
    glasses = glasses_on(markers=PRINTED)
    layout = learn(glasses)
    assert layout.placement == "printed"
    np.testing.assert_allclose(layout.squares_px, PRINTED.squares_px, atol=2)
    assert np.median(mapping_errors_deg(glasses, T_S + 9, detect(glasses, T_S + 9), layout=layout)) < 0.03


def test_learning_says_what_is_missing():
    glasses = glasses_on(markers=PRINTED)
    with pytest.raises(GazewayError, match="seen together in 0 of 6 frames"):
        learn(glasses, helpers=False)
    glasses.cover(2)
    with pytest.raises(GazewayError, match=r"marker 2 \(bottom right\) was found in 0 of 6"):
        learn(glasses)


def test_swapped_markers_are_refused():
    first, second, *others = PRINTED.squares_px
    with pytest.raises(GazewayError, match=r"marker 0 \(top left\) is at the top right"):
        learn(glasses_on(markers=MarkerLayout("printed", (second, first, *others))))


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler's pdftoppm")
@pytest.mark.parametrize(("side_mm", "pages"), [(15, 1), (50, 1), (130, 4)])
def test_the_pdf_has_four_markers_at_true_size(tmp_path, side_mm, pages):
    with pytest.raises(SystemExit, match="0"):
        main(["markers", "--out", str(tmp_path / "markers.pdf"), "--size-mm", str(side_mm)])
    subprocess.run(["pdftoppm", "-r", "127", "-gray", "markers.pdf", "page"], cwd=tmp_path, check=True)
    pictures = [cv2.imread(str(page), cv2.IMREAD_GRAYSCALE) for page in tmp_path.glob("page*")]
    tags = [tag for picture in pictures for tag in find_tags(picture)]
    assert len(pictures) == pages
    assert sorted(tag_id for tag_id, _ in tags) == [0, 1, 2, 3]
    assert [sides_of(corners_px) / 5 for _, corners_px in tags] == pytest.approx([side_mm] * 4, abs=0.2)


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [("a.pdf", "5", "from 15 to 130"), ("a.pdf", "nan", "from 15 to 130"), ("a.h5", "50", "ends in .pdf")],
)
def test_a_bad_request_writes_nothing(tmp_path, name, size, message):
    with pytest.raises(SystemExit, match=message):
        main(["markers", "--out", str(tmp_path / name), "--size-mm", size])
    assert not list(tmp_path.iterdir())
