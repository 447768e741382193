"""EyeLink's text, as SR Research's edf2asc writes it."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gazeway.core.arrays import Floats, Rows
from gazeway.core.decoding import as_utf8, read_whole
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.lost_gaze import is_lost
from gazeway.core.samples import TrackerInfo, blank_samples
from gazeway.importers.recording import (
    MAX_FILE_BYTES,
    Answers,
    Imported,
    TrialSpan,
    timed_samples,
    usual_step_s,
)

_SAMPLE = rb"\d++(?:[.,]\d++)?[ \t]++[-\d.]"
_OTHER_LINE = re.compile(rb"\n(?!" + _SAMPLE + rb")([^\n]*)")
_MESSAGE = re.compile(r"MSG\s+(\d+(?:\.\d+)?)\s+(?:(-?\d+)\s+(?=\S))?(.*)")
_COORDS = re.compile(r"(GAZE|DISPLAY)_COORDS[\s=]+" + r"[\s,]+".join([r"(-?\d+(?:[.,]\d+)?)"] * 4))
_FIXATION = re.compile(r"EFIX\s+([LR])\s+(N)\s+N\s+(N)\s+(N)\s+(N)".replace("N", r"-?\d+\.?\d*"))
_SETTINGS = re.compile(r"!|RECCFG|ELCL|THRESHOLDS|PUPIL_DATA|CAMERA_|RETRACE|TRIAL_RESULT")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_DATE = re.compile(rf"\*\* DATE:\s+\w+ ({_MONTHS.replace(' ', '|')}) +(\d+) (\d+):(\d+):(\d+) (\d{{4}})")

# Small blocks are parsed in memory that is used again.
_BLOCK_SAMPLES = 20_000

Coords = tuple[float, ...]


@dataclass
class _Block:
    """Samples that share their columns. `first` counts the file's samples before them."""

    first: int
    eyes: tuple[str, ...] = ()
    coords: Coords = ()
    prescaler: float = 1.0
    pieces: list[bytes] = field(default_factory=list)


@dataclass
class _Trial:
    name: str
    first: int
    first_fixation: int = 0
    past: int | None = None
    variables: dict[str, str] = field(default_factory=dict)


@dataclass
class _Fixation:
    eye: str
    start_ms: float
    duration_ms: float
    xy: tuple[float, float]
    block: _Block
    recorded_from_ms: float


def recognises(path: Path, head: str) -> bool:
    signs = r"^\W*\*\* CONVERTED FROM .*edf|^START\s+[\d.]+\s+(LEFT|RIGHT)|^MSG\s+\d+ .*(_COORDS|RECCFG|!CAL)"
    bare = path.name.lower().endswith((".asc", ".asc.gz")) and re.match(
        r"\d+(\.\d)?\t +[-\d.]+\t +[-\d.]+\t", head
    )
    return bool(bare or re.search(signs, head, re.MULTILINE))


def read(path: Path, answers: Answers) -> list[Imported]:
    scan = _Scan(path)
    scan.run(read_whole(path, MAX_FILE_BYTES))
    if not scan.count and scan.fixations:
        return [_of_fixations(scan, answers)]
    blocks = [block for block in scan.blocks if block.pieces]
    if not blocks:
        raise GazewayError(f"{path} has no gaze samples or fixations. Convert it again with them.")
    parsed = [_numbers(block, path) for block in blocks]
    samples = timed_samples(np.concatenate([numbers[:, 0] for numbers in parsed]) / 1000)
    screen_px = _screen_px(scan, [block.coords for block in blocks])
    for block, numbers in zip(blocks, parsed, strict=True):
        _fill(samples[block.first : block.first + len(numbers)], block, numbers, screen_px)
    times_s = samples["host_time_s"]
    last = len(samples) - 1
    shifts_s = times_s - samples["device_time_s"]
    notes = [(time_s + float(shifts_s[min(index, last)]), text) for index, time_s, text in scan.messages]
    naming = _naming(scan, answers)
    return [
        Imported(
            samples,
            TrackerInfo("EyeLink", rate_hz=scan.rate_hz, pupil_unit="arbitrary"),
            trials=list(_spans(scan.trials or scan.starts, times_s, naming)),
            notes=[note for note in notes if times_s[0] <= note[0] <= times_s[last]],
            started_unix_s=scan.started_unix_s,
            screen_px=screen_px,
            remarks=scan.remarks,
        )
    ]


def _of_fixations(scan: "_Scan", answers: Answers) -> Imported:
    """A file that was converted without its samples gives EyeLink's own fixations."""
    naming, trials = _naming(scan, answers), scan.trials or scan.starts or [_Trial("recording", 0)]
    screen_px = _screen_px(scan, [each.block.coords for each in scan.fixations])
    pasts = [*(trial.first_fixation for trial in trials[1:]), len(scan.fixations)]
    kept: list[_Fixation] = []
    spans = []
    for trial, past in zip(trials, pasts, strict=True):
        own = scan.fixations[trial.first_fixation : past]
        # Both eyes' fixations together would count each look twice.
        for eye, _ in Counter(each.eye for each in own).most_common(1):
            own = [each for each in own if each.eye == eye]
            start_ms = min(own[0].start_ms, own[0].recorded_from_ms)
            end_ms = own[-1].start_ms + own[-1].duration_ms
            spans.append(
                TrialSpan(trial.variables.get(naming or "", trial.name), start_ms / 1000, end_ms / 1000)
            )
            kept += own
    samples = blank_samples(len(kept))
    samples["host_time_s"] = samples["device_time_s"] = [each.start_ms / 1000 for each in kept]
    if (np.diff(samples["host_time_s"]) < 0).any():
        raise GazewayError(f"{scan.path} has fixations whose clock restarts. Convert each .edf by itself.")
    for row, each in enumerate(kept):
        _fill(
            samples[row : row + 1], replace(each.block, eyes=("",)), np.array([[0, *each.xy, 0]]), screen_px
        )
    seen = np.isfinite(samples["x_px"])
    return Imported(
        samples[seen],
        TrackerInfo("EyeLink"),
        durations_ms=np.array([each.duration_ms for each in kept])[seen],
        trials=spans,
        notes=[
            (at_s, text)
            for _, at_s, text in scan.messages
            if spans and spans[0].start_s <= at_s <= spans[-1].end_s
        ],
        started_unix_s=scan.started_unix_s,
        screen_px=screen_px,
        remarks=["It has no samples, so EyeLink's own fixations were taken.", *scan.remarks],
    )


def _naming(scan: "_Scan", answers: Answers) -> str | None:
    """The TRIAL_VAR that names the trials."""
    variables = dict.fromkeys(name for trial in scan.trials for name in trial.variables)
    if (naming := answers.columns.get("trial")) and naming not in variables:
        raise GazewayError(f'{scan.path} has no TRIAL_VAR "{naming}". {suggest(naming, variables)}')
    if variables and not naming:
        listed = ", ".join(list(variables)[:12])
        scan.remarks.append(f"To name trials by a TRIAL_VAR, add --column trial=NAME. It has: {listed}.")
    return naming


def _screen_px(scan: "_Scan", coords: list[Coords]) -> tuple[int, int] | None:
    sizes_px = [_size_px(each) for each in set(coords) if each]
    screen_px = max(sizes_px) if sizes_px else _size_px(scan.display) if scan.display else None
    if screen_px and len(set(sizes_px)) > 1:
        scan.remarks.append(
            "Its trials have different GAZE_COORDS. Each was taken to fill the screen, and scaled "
            f"to {screen_px[0]}x{screen_px[1]} px."
        )
    return screen_px


class _Scan:
    """Reads the few lines that are no samples, and sets the many that are aside for Arrow."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0
        self.blocks = [_Block(0)]
        # By TRIALID, and by START.
        self.trials: list[_Trial] = []
        self.starts: list[_Trial] = []
        self.messages: list[tuple[int, float, str]] = []
        # Only until the first sample, as they are needed only where there is none.
        self.fixations: list[_Fixation] = []
        self.recorded_from_ms = math.inf
        self.remarks: list[str] = []
        self.display: Coords = ()
        self.rate_hz: float | None = None
        self.started_unix_s: float | None = None

    def run(self, data: bytes) -> None:
        data = as_utf8(data)
        rest, _, last_line = data[-1000:].rpartition(b"\n")
        # edf2asc ends every line, so a shorter last one without an end has lost some digits.
        if last_line[:1].isdigit() and len(last_line) < len(rest.rpartition(b"\n")[2].rstrip()):
            data = data[: -len(last_line)]
            self.remarks.append("Its last line is cut off, and was left out.")
        position = max(data.find(b"\n"), 0)
        if re.match(_SAMPLE, data):
            self._add_samples(b"\n" + data[:position])
        else:
            self._read_line(data[:position].decode().strip())
        for found in _OTHER_LINE.finditer(data, position):
            self._add_samples(data[position : found.start()])
            position = found.end()
            self._read_line(found[1].decode().strip())
        self._add_samples(data[position:])

    def _add_samples(self, lines: bytes) -> None:
        if lines:
            self.blocks[-1].pieces.append(lines)
            self.count += lines.count(b"\n")
            if self.count - self.blocks[-1].first > _BLOCK_SAMPLES:
                self.blocks.append(replace(self.blocks[-1], first=self.count, pieces=[]))

    def _change(self, **settings: object) -> None:
        block = self.blocks[-1]
        if any(getattr(block, name) != value for name, value in settings.items()):
            self.blocks.append(replace(block, first=self.count, pieces=[], **settings))  # type: ignore[arg-type]

    def _read_line(self, line: str) -> None:
        word, *rest = line.split() or [""]
        if word == "MSG":
            if found := _MESSAGE.match(line):
                self._read_message((float(found[1]) - int(found[2] or 0)) / 1000, found[3])
        elif word == "EFIX":
            if not self.count and (found := _FIXATION.match(line.replace(",", "."))):
                start_ms, duration_ms, x, y = map(float, found.groups()[1:])
                self.fixations.append(
                    _Fixation(found[1], start_ms, duration_ms, (x, y), self.blocks[-1], self.recorded_from_ms)
                )
        elif word in ("START", "SAMPLES"):
            if word == "START":
                self.recorded_from_ms = float(rest[0]) if rest and rest[0].isdecimal() else math.inf
                self.starts.append(_Trial(f"block {len(self.starts) + 1}", self.count, len(self.fixations)))
            elif rest[:1] in (["HREF"], ["PUPIL"]):
                raise GazewayError(
                    f"{self.path} holds {rest[0]} samples, which are not gaze on the screen. "
                    "Convert it again with edf2asc's -sg."
                )
            if eyes := tuple(f"{eye.lower()}_" for eye in ("LEFT", "RIGHT") if eye in rest):
                self._change(eyes=eyes)
            if rate := re.search(r"RATE\s+(\d+)", line):
                self.rate_hz = float(rate[1]) or None
        elif word == "PRESCALER" and rest and rest[0].isdecimal():
            self._change(prescaler=float(rest[0]) or 1.0)
        elif date := _DATE.match(line):
            day, hour, minute, second, year = map(int, date.groups()[1:])
            try:
                moment = datetime(year, _MONTHS.index(date[1]) // 4 + 1, day, hour, minute, second)
                self.started_unix_s = moment.timestamp()
            except (ValueError, OSError):
                pass  # The tracker's clock was never set.

    def _read_message(self, time_s: float, text: str) -> None:
        if found := _COORDS.match(text):
            coords = tuple(float(number.replace(",", ".")) for number in found.groups()[1:])
            if found[1] == "GAZE":
                self._change(coords=coords)
            else:
                self.display = coords
        elif text.startswith("TRIALID"):
            self.trials.append(
                _Trial(text[7:].strip() or str(len(self.trials) + 1), self.count, len(self.fixations))
            )
        elif text.startswith("TRIAL_RESULT") and self.trials:
            self.trials[-1].past = self.count
        elif variable := re.match(r"!V TRIAL_VAR\s+(\S+)\s+(.*)", text):
            for trial in self.trials[-1:] + self.starts[-1:]:
                trial.variables[variable[1]] = variable[2]
        elif not _SETTINGS.match(text):
            self.messages.append((self.count, time_s, text))


def _numbers(block: _Block, path: Path) -> Floats:
    """Time, and then x, y and pupil for each eye."""
    text = b"".join([*block.pieces, b"\n"]).replace(b",", b".")
    block.pieces.clear()
    if not block.eyes:
        # With no START line, only the flags tell: five for two eyes, three for one.
        cells = text[1:500].partition(b"\n")[0].split()
        flags = next((cell for cell in cells if re.fullmatch(rb"[.A-Z]{3}|[.A-Z]{5}", cell)), None)
        if flags is None and len(cells) not in (4, 7):
            raise GazewayError(f"{path} does not say which eyes it holds. Convert it again with its events.")
        block.eyes = ("left_", "right_") if len(flags or cells) in (5, 7) else ("",)
    names = [f"f{place}" for place in range(1 + 3 * len(block.eyes))]
    text = text.translate(None, b" \r") if b"\t" in text[:500] else re.sub(rb" +", b"\t", text)
    options = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.float64()), null_values=["."], include_columns=names
    )
    try:
        try:
            table = _split(text, options)
        except pa.ArrowInvalid:
            # Flags or other columns are missing in some lines.
            table = _split(
                re.sub(rb"(\n(?:[^\t\n]*\t){%d}[^\t\n]*).*" % (len(names) - 1), rb"\1", text), options
            )
    except (pa.ArrowInvalid, pa.ArrowKeyError) as error:
        raise GazewayError(
            f"{path} has a damaged line of samples ({str(error)[:100]}). Convert it again with edf2asc."
        ) from error
    return np.array([np.asarray(column) for column in table.columns]).T


def _split(text: bytes, options: pyarrow.csv.ConvertOptions) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        options,
    )


def _fill(samples: Rows, block: _Block, numbers: Floats, screen_px: tuple[int, int] | None) -> None:
    scale = np.divide(screen_px, _size_px(block.coords)) if screen_px and block.coords else np.ones(2)
    left, top, right, bottom = block.coords or (0, 0, 1, 1)
    for index, eye in enumerate(block.eyes):
        x, y, pupil = numbers[:, 1 + 3 * index : 4 + 3 * index].T
        seen = ~is_lost(np.column_stack([x, y]))
        samples[f"{eye}x_px"] = np.where(
            seen, (x / block.prescaler - left) * np.copysign(scale[0], right - left), np.nan
        )
        samples[f"{eye}y_px"] = np.where(
            seen, (y / block.prescaler - top) * np.copysign(scale[1], bottom - top), np.nan
        )
        if eye:
            samples[f"{eye}pupil"] = np.where(pupil > 0, pupil, np.nan)


def _size_px(coords: Coords) -> tuple[int, int]:
    """Some programs give the last pixel, 1023, and others the width, 1024."""
    left, top, right, bottom = coords
    width, height = round(abs(right - left)), round(abs(bottom - top))
    return max(width + width % 2, 1), max(height + height % 2, 1)


def _spans(trials: list[_Trial], times_s: Floats, naming: str | None) -> Iterator[TrialSpan]:
    """By their place among the samples, which holds where the clock restarts."""
    step_s = usual_step_s(times_s)
    for trial, following in zip(trials, [*(each.first for each in trials[1:]), len(times_s)], strict=False):
        if (past := following if trial.past is None else trial.past) > trial.first:
            name = trial.variables.get(naming or "", trial.name)
            yield TrialSpan(name, float(times_s[trial.first]), float(times_s[past - 1] + step_s))
