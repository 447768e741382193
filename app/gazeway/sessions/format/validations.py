"""Validations as rows of two tables, and back."""

import math
from collections import defaultdict

from gazeway.quality.correction import Correction
from gazeway.quality.validation import TargetSpan
from gazeway.sessions import events
from gazeway.sessions.format.layout import MATRIX_COLUMNS
from gazeway.sessions.format.values import Record, restore
from gazeway.sessions.model import StoredValidation

_NONE = "none"


class ValidationRows:
    """Fills the two lists from events that come in order."""

    def __init__(self, validations: list[Record], targets: list[Record]) -> None:
        self._validations, self._targets = validations, targets
        self._running: Record | None = None
        self._shown: list[Record] = []

    def add(self, event: events.ValidationEvent, t_ms: float, part: int) -> None:
        match event:
            case events.ValidationStarted():
                self.end(t_ms)
                number = len(self._validations) + 1
                self._running = {"validation": number, "part": part, "kind": event.kind, "start_ms": t_ms}
                self._running |= {"decision": _NONE} | correction_columns(None)
                self._validations.append(self._running)
            # A tracker's own calibration shows targets too.
            case events.TargetShown(xy_px=(x_px, y_px)) if self._running:
                self._end_target(t_ms)
                place = {"validation": self._running["validation"], "target": len(self._shown) + 1}
                self._shown.append(place | {"x_px": x_px, "y_px": y_px, "start_ms": t_ms})
            case events.ValidationEnded():
                self.end(t_ms)
            case events.ValidationJudged() if self._validations and self._validations[-1]["part"] == part:
                self.end(t_ms)
                self._validations[-1] |= {"decision": event.decision} | correction_columns(event.correction)

    def end(self, t_ms: float) -> None:
        if self._running:
            self._running["end_ms"] = t_ms
            self._end_target(t_ms)
            self._targets += self._shown
        self._running, self._shown = None, []

    def _end_target(self, t_ms: float) -> None:
        if self._shown:
            self._shown[-1]["end_ms"] = t_ms


def correction_columns(correction: Correction | None) -> Record:
    """A correction as stored columns.

    With no correction the matrix changes nothing. Targets count from 1, so that 0 is none.
    """
    x_row, y_row = correction.matrix if correction else ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    ignored = correction.ignored_target if correction else None
    return {
        "correction": correction.kind if correction else _NONE,
        **dict(zip(MATRIX_COLUMNS[0] + MATRIX_COLUMNS[1], (*x_row, *y_row), strict=True)),
        "held_out_deg": correction.held_out_deg if correction else math.nan,
        "ignored_target": 0 if ignored is None else ignored + 1,
    }


def restore_validations(validations: list[Record], targets: list[Record]) -> tuple[StoredValidation, ...]:
    spans = defaultdict(list)
    for row in targets:
        spans[row["validation"]].append(restore(TargetSpan, row | {"xy_px": (row["x_px"], row["y_px"])}))
    return tuple(
        restore(
            StoredValidation,
            row
            | {
                "number": row["validation"],
                "decision": None if row["decision"] == _NONE else row["decision"],
            },
            targets=tuple(spans[row["validation"]]),
            correction=_restore_correction(row),
        )
        for row in validations
    )


def _restore_correction(row: Record) -> Correction | None:
    if row["correction"] == _NONE:
        return None
    matrix = [[row[name] for name in names] for names in MATRIX_COLUMNS]
    ignored = row["ignored_target"] - 1 if row["ignored_target"] else None
    return restore(Correction, row | {"kind": row["correction"], "matrix": matrix, "ignored_target": ignored})
