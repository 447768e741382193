"""Scene video, as JPEG pictures cut into rows of one width: only such rows survive a crash."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.sessions.format.datasets import BLOCK_ROWS
from gazeway.sessions.format.layout import VIDEO, VIDEO_PIECE
from gazeway.sessions.opening import open_session

_PIECE_BYTES = VIDEO_PIECE["data"].itemsize


def video_rows(host_time_s: float, jpeg: bytes) -> Rows:
    pieces = np.frombuffer(jpeg + bytes(-len(jpeg) % _PIECE_BYTES), np.uint8).reshape(-1, _PIECE_BYTES)
    rows = np.zeros(len(pieces), VIDEO_PIECE)
    rows["host_time_s"], rows["jpeg_bytes"] = host_time_s, len(jpeg)
    rows["piece"], rows["data"] = np.arange(len(pieces)), pieces
    return rows


def read_video(
    path: Path, start_ms: float = -np.inf, end_ms: float = np.inf
) -> Iterator[tuple[float, bytes]]:
    """Give each frame's `t_ms` and JPEG within a stretch of time. One that lacks a piece is passed over."""
    jpeg, taken_s = b"", np.nan
    with open_session(path) as file:
        if VIDEO not in file:
            return
        pieces = file[VIDEO]
        first, past = (bisect_left(pieces, t_ms, key=lambda row: row["t_ms"]) for t_ms in (start_ms, end_ms))
        for at in range(first, past, BLOCK_ROWS):
            for row in pieces[at : min(at + BLOCK_ROWS, past)]:
                if not row["piece"]:
                    jpeg, taken_s = b"", row["host_time_s"]
                if row["host_time_s"] != taken_s or len(jpeg) != row["piece"] * _PIECE_BYTES:
                    continue
                jpeg += row["data"].tobytes()
                if len(jpeg) >= row["jpeg_bytes"]:
                    yield float(row["t_ms"]), jpeg[: row["jpeg_bytes"]]
