import io

import pytest
from PIL import Image

from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.versions import fingerprint_of, seen_otherwise
from tests.support.sessions import SCREEN, build_session, tiny_map


@pytest.mark.parametrize(("shade", "seen"), [(254, {}), (200, {"tiny": ["P01"]})])
def test_a_pixel_that_is_only_rounded_otherwise_is_no_other_version(tmp_path, shade, seen):
    build_session(tmp_path)
    picture = Image.new("RGB", SCREEN.size_px, "white")
    picture.putpixel((5, 5), (shade,) * 3)
    picture.save(file := io.BytesIO(), "PNG")
    now = fingerprint_of(ShownStimulus(tiny_map(), file.getvalue()))
    assert seen_otherwise(tmp_path, {"tiny": {"": now}}) == seen
