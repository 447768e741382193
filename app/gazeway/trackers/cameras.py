"""Scene camera models: the makers' figures, and a user's own estimate from a file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, FiniteFloat

from gazeway.core.errors import GazewayError
from gazeway.core.markers import Camera

CameraName = Literal["core", "c930e", "invisible", "neon"]

# Pupil Capture's defaults. A model for one picture size cannot be scaled to another.
# fmt: off
DEFAULT_CAMERAS: dict[CameraName, tuple[Camera, ...]] = {
    "core": (
        Camera(1280, 720, 794.331, 793.529, 633.010, 397.369,
               (-0.375863, 0.164333, 0.000122, 0.000134, 0.033437, 0.082352, -0.082258, 0.144634),
               source="default"),
        Camera(640, 480, 395.607, 395.570, 316.722, 259.207,
               (-0.243049, 0.162350, 0.000163, 0.000083, 0.017860, 0.196928, 0.005777, 0.098923),
               source="default"),
        Camera(1920, 1080, 793.805, 792.310, 953.224, 572.504,
               (-0.136485, -0.003379, -0.002344, 0.001926),
               model="fisheye", source="default"),
    ),
    "c930e": (
        Camera(1280, 720, 773.168, 743.153, 646.711, 363.165,
               (0.101528, -0.239533, -0.002121, -0.000239, 0.109875),
               source="default"),
    ),
    "invisible": (
        Camera(1088, 1080, 766.293, 766.398, 543.627, 566.058,
               (-0.123907, 0.099830, 0.001385, -0.000365, 0.020072, 0.205217, 0.009921, 0.066319),
               source="default"),
    ),
    "neon": (
        Camera(1600, 1200, 892.175, 891.471, 829.790, 606.997,
               (-0.131991, 0.110641, 0.000104, -0.000195, -0.002838, 0.171258, 0.051676, 0.021300),
               source="default"),
    ),
}
# fmt: on

_LARGEST_FILE_BYTES = 1_000_000
_COEFFICIENT_COUNTS = {"radial": (4, 5, 8, 12, 14), "fisheye": (4,)}
# A real lens's axis meets the sensor this near its middle, as a share of the picture's side.
_FARTHEST_CENTRE = 0.1


def default_camera(name: CameraName | None, width_px: int, height_px: int) -> Camera:
    """The maker's model for pictures of this size, or else a guess whose `source` is "unknown"."""
    for camera in DEFAULT_CAMERAS[name] if name else ():
        if (camera.width_px, camera.height_px) == (width_px, height_px):
            return camera
    return Camera(width_px, height_px, 1000.0, 1000.0, width_px / 2, height_px / 2)


_Numbers = Annotated[tuple[FiniteFloat, ...], BeforeValidator(lambda nested: np.ravel(nested).tolist())]


class Lens(BaseModel):
    """OpenCV's camera matrix and distortion, under the names that Pupil Labs' files give them."""

    camera_matrix: _Numbers = Field(min_length=9, max_length=9)
    distortion: _Numbers = Field(validation_alias=AliasChoices("dist_coefs", "distortion_coefficients"))
    # "dummy" is Capture's guess for a camera that it does not know.
    cam_type: Literal["radial", "fisheye", "dummy"] = "radial"

    def model_post_init(self, _context: Any) -> None:
        if min(self.camera_matrix[0], self.camera_matrix[4]) <= 0:
            raise ValueError("a focal length must be positive")
        if self.cam_type != "dummy" and len(self.distortion) not in _COEFFICIENT_COUNTS[self.cam_type]:
            raise ValueError("the number of distortion coefficients does not fit the model")

    def camera(self, width_px: int, height_px: int, source: Literal["device", "file"]) -> Camera | None:
        """The camera for a picture size. None if the lens was plainly measured on pictures of another."""
        fx, _, cx, _, fy, cy, *_ = self.camera_matrix
        if max(abs(cx / width_px - 0.5), abs(cy / height_px - 0.5)) > _FARTHEST_CENTRE:
            return None
        if self.cam_type == "dummy":
            return Camera(width_px, height_px, fx, fy, cx, cy, source="unknown")
        return Camera(width_px, height_px, fx, fy, cx, cy, self.distortion, self.cam_type, source)


@dataclass(frozen=True)
class CameraFile:
    path: Path
    # By (width, height) in pixels. The key is None where the file names no size.
    lenses: dict[tuple[int, int] | None, Lens]

    def camera(self, width_px: int, height_px: int) -> Camera:
        lens = self.lenses.get((width_px, height_px)) or self.lenses.get(None)
        if lens and (camera := lens.camera(width_px, height_px, "file")):
            return camera
        raise GazewayError(
            f"{self.path} has no camera model for the scene video's size, {width_px}x{height_px}. "
            "Set the scene camera to the size that was measured, or measure it again at this size."
        )


def read_camera_file(path: Path) -> CameraFile:
    """Read Pupil Capture's `.intrinsics`, or JSON with `camera_matrix` and `dist_coefs`."""
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            raise ValueError("too large")
        if path.suffix.lower() == ".json":
            content = json.loads(path.read_bytes())
        else:
            import msgpack

            content = msgpack.unpackb(path.read_bytes())
        lenses: dict[tuple[int, int] | None, Lens] = {
            (int(size[1]), int(size[2])): Lens.model_validate(entry)
            for key, entry in dict(content).items()
            if (size := re.fullmatch(r"\((\d+), ?(\d+)\)", key))
        }
        return CameraFile(path, lenses or {None: Lens.model_validate(content)})
    except OSError as error:
        raise GazewayError(f"The camera file {path} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError, RecursionError):
        raise GazewayError(
            f"{path} holds no usable camera model. Give an .intrinsics file from Pupil Capture's settings "
            'folder, or a .json file with "camera_matrix" (3x3) and "dist_coefs" in OpenCV\'s order.'
        ) from None


def file_camera(file: CameraFile | None, width_px: int, height_px: int) -> Camera | None:
    """The file's camera for a picture size, in mid-recording, when a size that it lacks must stop nothing."""
    try:
        return file.camera(width_px, height_px) if file else None
    except GazewayError:
        return None
