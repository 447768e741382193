"""Replays and scene videos, judged by decoding the files."""

from dataclasses import replace

import av
import numpy as np
import pytest

import gazeway
from gazeway.analysis.gaze.scene import SceneVideo
from gazeway.core.errors import GazewayError
from gazeway.exports.video import ReplayStyle, save_replay
from gazeway.markers.layout import drawn_layout
from gazeway.rendering.overlay import Layers
from gazeway.rendering.overlay_marks import GAZE_COLOR
from gazeway.rendering.overlay_notes import WARNING_FILL
from gazeway.rendering.responses import WAY_COLOR
from gazeway.sessions.reader import read_session
from tests.support.replays import CLICK_PX, clicking_session, filmed_session, shows, video_frames
from tests.support.validations import SCREEN, in_scene

ON_TARGET = "#00795a"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return gazeway.analyze(clicking_session(tmp_path_factory.mktemp("clicks")), matcher="nearest")


@pytest.fixture(scope="module")
def replay(results, tmp_path_factory):
    results.export("replay", out := tmp_path_factory.mktemp("videos") / "Käyttö 1.mp4")
    return out


def test_a_replay_is_what_ordinary_players_open(replay):
    with av.open(str(replay)) as file:
        (stream,) = file.streams
        codec = stream.codec_context
        assert (codec.name, codec.format.name) == ("h264", "yuv420p")
        assert (codec.width, codec.height, stream.average_rate, stream.frames) == (640, 432, 30, 60)
        assert file.metadata["comment"] == "Simulated gaze"
    content = replay.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_gaze_ways_and_clicks_show_at_their_time_and_follow_a_pan(replay):
    early, middle, last = (video_frames(replay)[index] for index in (10, 20, -1))
    assert shows(early, (150, 305 - 14), GAZE_COLOR) and not shows(early, (450, 305 - 14), GAZE_COLOR)
    assert shows(middle, (450, 305 - 14), GAZE_COLOR)
    assert not shows(early, (280, 200), WAY_COLOR) and shows(middle, (280, 200), WAY_COLOR)
    assert shows(last, (230, 200), WAY_COLOR) and not shows(last, (280, 200), WAY_COLOR)
    pointer_px = np.add(CLICK_PX, (3, 10))
    assert shows(last, pointer_px, ON_TARGET) and not shows(middle, pointer_px, ON_TARGET)


def test_a_moving_view_is_slid_to_where_the_resting_one_is_drawn(results, tmp_path):
    save_replay(results.trial(1), tmp_path / "bare.mp4", look=ReplayStyle(Layers(0)))
    frames = video_frames(tmp_path / "bare.mp4")
    still, moving, resting = (frames[index][:400].astype(int) for index in (20, 25, -1))
    assert np.abs(moving - resting).mean() < np.abs(moving - still).mean() / 2


def test_only_simulated_gaze_is_marked_and_speed_shortens_the_video(results, replay, tmp_path):
    badge_px = 408, 416
    assert all(shows(frame, badge_px, WARNING_FILL) for frame in video_frames(replay))
    result = results.trial(1)
    header = replace(result.header, tracker=replace(result.header.tracker, simulated=False))
    save_replay(replace(result, header=header), tmp_path / "real.mp4", look=ReplayStyle(speed=10))
    frames = video_frames(tmp_path / "real.mp4")
    assert len(frames) == 3 + 30 and not shows(frames[0], badge_px, WARNING_FILL)


def test_a_cancelled_video_leaves_nothing(results, tmp_path):
    def cancel(share):
        if share > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save_replay(results.trial(1), tmp_path / "a.mp4", progress=cancel)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("what", "name", "options", "said"),
    [
        ("replay", "a.avi", {}, "in .mp4"),
        ("replay", "a.mp4", {"methods": ["hmm", "closest"]}, "one matcher"),
        ("replay", "mine.mp4", {}, "mine.mp4"),
        ("scene_video", "a.mp4", {}, "holds no scene video"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(results, tmp_path, what, name, options, said):
    (tmp_path / "mine.mp4").write_bytes(b"a talk")
    with pytest.raises(GazewayError, match=said):
        results.export(what, tmp_path / name, **options)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"a talk"]


def test_the_scene_video_has_each_frame_at_its_time_with_markers_and_gaze(tmp_path):
    path = filmed_session(tmp_path)
    video = SceneVideo(read_session(path))
    assert [video.at(t_ms).gray[0, 0] for t_ms in (950, 50, 350)] == [220, 40, 100]
    assert video.at(1500) is None and video.at(-1) is None

    gazeway.analyze(path).export("scene_video", tmp_path / "scene.mp4", trial=1)
    frames = video_frames(tmp_path / "scene.mp4")
    marker_px = in_scene(drawn_layout(SCREEN).squares_px)[0].mean(axis=0)
    gaze_px = in_scene(np.array([(400.0, 300.0)]))[0]
    assert shows(frames[10], marker_px, "#19d37e") and shows(frames[10], gaze_px - (0, 14), GAZE_COLOR)
    assert [frames[index][5, 5, 0] for index in (10, 25)] == pytest.approx([100, 200], abs=4)
    assert not shows(frames[50], marker_px, "#19d37e")
