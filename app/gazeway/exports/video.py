"""A trial's replay, or a session's scene video, as H.264 in MP4."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.analysis.gaze.scene import SceneVideo
from gazeway.analysis.settings import AUTO
from gazeway.analysis.trials import TrialResult
from gazeway.core.errors import GazewayError
from gazeway.core.files import writing_output
from gazeway.core.view import View
from gazeway.exports.overlays import first_layers, trial_overlays
from gazeway.exports.painting import paint_simulated_badge, write
from gazeway.rendering.canvas import ensure_qt, gray_image, png_image
from gazeway.rendering.film import Film
from gazeway.rendering.overlay import ALWAYS, Layers, Placement, Span
from gazeway.rendering.overlay_marks import INK, PAPER
from gazeway.rendering.replay import FADE, paint_image, paint_moment, paint_under
from gazeway.rendering.scene import paint_findings
from gazeway.sessions.model import Header, Session, Trial
from gazeway.trackers.cameras import CameraFile

FRAME_RATE_HZ = 30
# Is told the share that is done. An exception from it ends the export, and leaves no file.
_Progress = Callable[[float], object]

# With the caption, every player and slide program takes this.
_LARGEST_PX = QSize(1280, 900)
_CAPTION_PX = 32
# Marks are as large as in a view of this width, so that they can be seen from the back of a room.
_MARKS_WIDTH = 1000
# The last frame stays, so that a closing click can be seen.
_HOLD_S = 1
_ENCODING = {"preset": "superfast", "crf": "22"}
_BT709 = 1


@dataclass(frozen=True)
class ReplayStyle:
    """How a replay is shown. With no layers, it has the window's first ones, but for the final dwell."""

    layers: Layers | None = None
    span_ms: Span = ALWAYS
    speed: float = 1.0
    trail_ms: float = 3000.0
    faded: bool = False


_PLAIN_STYLE = ReplayStyle()


class _Replay:
    """Paints a trial's moments. The stimulus is painted anew only when its view changes."""

    def __init__(self, result: TrialResult, method: str, look: ReplayStyle) -> None:
        (self._overlay,) = trial_overlays(result, [method]).values()
        self._look, self._layers = (
            look,
            first_layers(result) & ~Layers.DWELL if look.layers is None else look.layers,
        )
        width_px, height_px = result.header.screen.size_px
        self.size = _fitted(QSize(width_px, height_px))
        self._scale = max(1, self.size.width() / _MARKS_WIDTH)
        self._area = area = QRectF(QPointF(), QSizeF(self.size) / self._scale)
        self._on_screen = Placement((area.width(), area.height()), zoom=area.width() / width_px)
        self._screen = QImage(self.size, QImage.Format.Format_RGB32)
        self._screen.fill(QColor(PAPER))
        with QPainter(self._screen) as painter:
            paint_image(painter, QRectF(self._screen.rect()), png_image(result.shown.picture_png))
        self._film = Film(self._overlay.moving) if self._overlay.moving else None
        self._backdrop: tuple[View | None, QImage] | None = None

    def paint(self, painter: QPainter, t_ms: float) -> None:
        moving, look = self._overlay.moving, self._look
        view = moving.view_at(t_ms) if moving else None
        place = self._on_screen.through(view, moving.track.first) if moving and view else self._on_screen
        if self._backdrop is None or self._backdrop[0] != view:
            self._backdrop = view, self._backdrop_of(t_ms, place)
        painter.drawImage(0, 0, self._backdrop[1])
        painter.scale(self._scale, self._scale)
        paint_moment(painter, self._overlay, place, self._layers, look.span_ms, t_ms, look.trail_ms)

    def _backdrop_of(self, t_ms: float, place: Placement) -> QImage:
        image, overlay, on_screen = self._screen.copy(), self._overlay, self._on_screen
        with QPainter(image) as painter:
            painter.scale(self._scale, self._scale)
            if self._film:
                self._film.paint(painter, on_screen, t_ms)
            if self._look.faded:
                painter.fillRect(self._area, FADE)
            paint_under(painter, overlay, on_screen, place, self._layers, self._look.span_ms, self._area)
        return image


def save_replay(
    result: TrialResult,
    out: Path,
    method: str = AUTO,
    look: ReplayStyle = _PLAIN_STYLE,
    progress: _Progress = lambda _: None,
) -> None:
    """Write a trial's phases one after another, without the pages of text between them."""
    trial = result.trial
    if not (spans_ms := _phase_spans(trial, look.span_ms)):
        raise GazewayError(
            f'The trial "{trial.name}" ended before its stimulus was shown, so it has no replay.'
        )
    ensure_qt()
    replay = _Replay(result, method, look)
    remarks = ["mended by hand"] * bool(result.edited.any())
    caption = _Caption(result.header, [trial], trial.start_ms, look.speed, remarks)
    _encode(out, replay.size, replay.paint, caption, _frame_times_ms(spans_ms, look.speed), progress)


def save_scene_video(
    session: Session,
    trial: Trial | None,
    out: Path,
    camera_file: CameraFile | None = None,
    look: ReplayStyle = _PLAIN_STYLE,
    progress: _Progress = lambda _: None,
) -> None:
    """Write the scene video with markers and gaze: of a trial's phases, or else of the whole session."""
    video = SceneVideo(session, camera_file)
    parts_ms = [(part.start_ms, part.end_ms) for part in session.parts]
    times_ms = _frame_times_ms(_phase_spans(trial, look.span_ms) if trial else parts_ms, look.speed)
    if (first := next(filter(None, map(video.at, times_ms)), None)) is None:
        during = f' of the trial "{trial.name}"' if trial else ""
        raise GazewayError(f"{session.path} holds no scene video{during}. Choose another trial or session.")
    ensure_qt()
    size = _fitted(gray_image(first.gray).size())
    area = QRectF(0, 0, size.width(), size.height())

    def paint(painter: QPainter, t_ms: float) -> None:
        if frame := video.at(t_ms):
            paint_image(painter, area, gray_image(frame.gray), fine=False)
            paint_findings(
                painter, area, frame.gray.shape[1], frame.corners_px, frame.outline_px, frame.gaze_px
            )
        else:
            painter.fillRect(area, QColor(INK))
            x, y = area.center().x(), area.center().y()
            write(painter, "No scene video here", x, y, 18, room=area.width(), align=0.5, color=PAPER)

    caption = _Caption(session.header, session.trials, trial.start_ms if trial else 0, look.speed)
    _encode(out, size, paint, caption, times_ms, progress)


@dataclass(frozen=True)
class _Caption:
    """The strip under the picture: whose gaze it is, in which trial and phase, and the time."""

    header: Header
    trials: Sequence[Trial]
    zero_ms: float
    speed: float
    remarks: Sequence[str] = ()

    def paint(self, painter: QPainter, strip: QRectF, t_ms: float) -> None:
        painter.fillRect(strip, QColor(INK))
        words = [self.header.participant]
        for trial in (each for each in self.trials if each.start_ms <= t_ms <= each.end_ms):
            words[1:] = [trial.name, *[p.name for p in trial.phases if p.start_ms <= t_ms <= p.end_ms][-1:]]
        words += [*self.remarks, *[f"{self.speed:g}× speed"] * (self.speed != 1)]
        right, baseline = strip.right() - 10, strip.top() + 22
        time = f"{max(t_ms - self.zero_ms, 0) / 1000:.1f} s"
        write(painter, time, right, baseline, 16, room=80, align=1, color=PAPER)
        right -= 80
        if self.header.tracker.simulated:
            right = paint_simulated_badge(painter, right, strip.top() + 4)
        write(painter, " · ".join(words), 10, baseline, 16, room=right - 20, color=PAPER)


def _phase_spans(trial: Trial, span_ms: Span) -> list[Span]:
    return [(p.start_ms, p.end_ms) for p in trial.phases if p.end_ms > span_ms[0] and p.start_ms < span_ms[1]]


def _frame_times_ms(spans_ms: Sequence[Span], speed: float) -> list[float]:
    steps = [np.arange(*span_ms, 1000 * speed / FRAME_RATE_HZ) for span_ms in spans_ms]
    held = [end_ms for _, end_ms in spans_ms[-1:]] * (_HOLD_S * FRAME_RATE_HZ)
    return list(np.concatenate([*steps, held]).tolist())


def _fitted(size: QSize) -> QSize:
    """No larger than `_LARGEST_PX`, and even, as yuv420p needs."""
    size = size.scaled(size.boundedTo(_LARGEST_PX), Qt.AspectRatioMode.KeepAspectRatio)
    return QSize(2 * math.ceil(size.width() / 2), 2 * math.ceil(size.height() / 2))


def _encode(
    out: Path,
    size: QSize,
    paint: Callable[[QPainter, float], None],
    caption: _Caption,
    times_ms: Sequence[float],
    progress: _Progress,
) -> None:
    width, height = size.width(), size.height() + _CAPTION_PX
    pixels = np.zeros((height, width, 4), np.uint8)
    image = QImage(pixels.data, width, height, QImage.Format.Format_RGB32)
    drawn, reformatter = av.VideoFrame.from_numpy_buffer(pixels, "bgra"), VideoReformatter()
    with (
        writing_output(out) as draft,
        av.open(str(draft.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as file,
    ):
        if caption.header.tracker.simulated:
            file.metadata["comment"] = "Simulated gaze"
        stream = file.add_stream("libx264", FRAME_RATE_HZ, _ENCODING)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        # Untagged, players guess the colour space from the size.
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        for number, t_ms in enumerate(times_ms):
            progress(number / len(times_ms))
            with QPainter(image) as painter:
                paint(painter, t_ms)
                painter.resetTransform()
                caption.paint(painter, QRectF(0, size.height(), width, _CAPTION_PX), t_ms)
            frame = reformatter.reformat(
                drawn, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = number
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
