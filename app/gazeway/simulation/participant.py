"""A simulated person's true gaze over time, which any number of simulated devices can sample."""

import math
import threading
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.sessions.events import Responded
from gazeway.simulation.aims import SETTLE_S, Behaviour, Done, Move, Purpose, Script, rest
from gazeway.simulation.behaviour import behave
from gazeway.simulation.browsing import Browsing, Shopper
from gazeway.simulation.wander import Wander
from gazeway.stimuli.displays import Display

# A new display moves the eyes only after this long. Telling of it later than that delays the reaction.
REACTION_S = 0.2
# Over an hour's worth. Older looks are forgotten.
_LOOKS_KEPT = 16_000
_SHORTEST_LOOK_S = 0.08
_LANDING_SCATTER_DEG = 0.15
_BLINK_SHARE = 0.06
_PURSUIT_LAG_S = 0.04


@dataclass(frozen=True, slots=True)
class TrueFixation:
    """A true fixation, and the saccade or blink that led to it. Times are on the host clock."""

    departure_s: float  # the end of the look before
    start_s: float
    end_s: float
    from_px: tuple[float, float]
    xy_px: tuple[float, float]  # where the eyes landed, and about which they drift
    aim_px: tuple[float, float]  # the point that the person meant
    purpose: Purpose
    after_blink: bool
    # How far the eyes follow a moving map, and for how long.
    carried_px: tuple[float, float] = (0.0, 0.0)
    move: Move | None = None

    @property
    def move_s(self) -> float:
        return self.move.duration_s if self.move else 1.0

    @property
    def last_px(self) -> tuple[float, float]:
        share = _eased((self.end_s - self.start_s - SETTLE_S - _PURSUIT_LAG_S) / self.move_s)
        x_px, y_px = (self.xy_px + share * np.array(self.carried_px)).tolist()
        return x_px, y_px


def _eased(share: Floats | float) -> Floats:
    """The minimum-jerk path, whose bell-shaped speed is close to a saccade's and to a hand's."""
    done = np.clip(share, 0, 1)
    return np.asarray(done**3 * (10 - 15 * done + 6 * done**2))


@dataclass(frozen=True, eq=False)
class TrueGaze:
    """`xy_px` (n, 2) on the screen and `pupil_mm` (n,), both NaN during a blink."""

    xy_px: Floats
    pupil_mm: Floats


class Participant:
    """Looks are made as time asks for them. Every method is safe from any thread."""

    def __init__(
        self, screen: Screen, *, seed: int, start_s: float = 0.0, browsing: Browsing = "by-phase"
    ) -> None:
        self._screen = screen
        self._start_s = self._settled_s = start_s
        self._lock = threading.Lock()
        self._rng = self._root_rng = np.random.default_rng([abs(seed), seed < 0])
        self.shopper = Shopper(screen, np.random.default_rng([abs(seed), seed < 0, 3]), browsing)
        self._drift_px = Wander(self._rng, 0.03 * screen.px_per_deg, 0.15)
        self._pupil_mm = self._rng.uniform(3.0, 4.5)
        self._pupil_change_mm = Wander(self._rng, 0.15, 1.5, columns=1)
        centre_px = screen.width_px / 2, screen.height_px / 2
        self._looks = [
            TrueFixation(start_s, start_s, start_s + 0.5, centre_px, centre_px, centre_px, "rest", False)
        ]
        self._behaviour: Behaviour = rest(np.array(centre_px), self._rng)
        self._responses: deque[Responded] = deque()
        # The moves of the map that are not yet done, each with its start.
        self._moves: deque[tuple[float, Move]] = deque()

    def show(self, display: Display, onset_s: float, script: Script | None = None) -> None:
        """From `onset_s` on, the person sees `display`."""
        with self._lock:
            self._live_until(onset_s + REACTION_S)
            last = self._looks[-1]
            end_s = max(self._settled_s, last.start_s + _SHORTEST_LOOK_S)
            self._looks[-1] = replace(last, end_s=min(end_s, last.end_s))
            (self._rng,) = self._root_rng.spawn(1)
            if script:
                self._behaviour = script(self._screen, self._rng)
            else:
                self._behaviour = behave(display, self._screen, self._rng, self.shopper)
            self._responses.clear()
            self._moves.clear()

    def moved_view(self, now_s: float) -> View | None:
        """Where the person has the map now, if they have moved it since this was last asked."""
        with self._lock:
            self._live_until(now_s)
            view = None
            while self._moves and self._moves[0][0] < now_s:
                start_s, move = self._moves[0]
                view = move.before.towards(move.after, float(_eased((now_s - start_s) / move.duration_s)))
                if now_s < start_s + move.duration_s:
                    break
                self._moves.popleft()
            return view

    def response(self, now_s: float) -> Responded | None:
        """The next key, click or typed answer that is due. A timed phase gets none."""
        with self._lock:
            self._live_until(now_s)
            is_due = self._responses and self._responses[0].host_time_s <= now_s
            return self._responses.popleft() if is_due else None

    def looks(self, start_s: float, end_s: float) -> list[TrueFixation]:
        """The truth: the looks that overlap this span. One still going on may yet be cut short."""
        with self._lock:
            return [look for look in self._between(start_s, end_s) if look.start_s < end_s]

    def gaze(self, host_time_s: Floats) -> TrueGaze:
        """Where the eyes point at these times."""
        if not len(host_time_s):
            return TrueGaze(np.empty((0, 2)), np.empty(0))
        with self._lock:
            looks = self._between(host_time_s.min(), host_time_s.max())
        table = np.array(
            [
                (k.departure_s, k.start_s, k.after_blink, *k.from_px, *k.xy_px, *k.carried_px, k.move_s)
                for k in looks
            ]
        )
        rows = table[np.searchsorted(table[1:, 0], host_time_s, side="right")]
        departure_s, start_s, after_blink = rows[:, :3].T
        from_px, to_px = rows[:, 3:5], rows[:, 5:7]
        travelled = _eased((host_time_s - departure_s) / np.maximum(start_s - departure_s, 1e-9))
        followed = _eased((host_time_s - start_s - SETTLE_S - _PURSUIT_LAG_S) / rows[:, 9])
        elapsed_s = host_time_s - self._start_s
        xy_px = from_px + (to_px - from_px) * travelled[:, None] + self._drift_px.at(elapsed_s)
        xy_px += rows[:, 7:9] * followed[:, None]
        pupil_mm = self._pupil_mm + self._pupil_change_mm.at(elapsed_s)[:, 0]
        closed = (after_blink > 0) & (host_time_s < start_s)
        xy_px[closed] = pupil_mm[closed] = np.nan
        return TrueGaze(xy_px, pupil_mm)

    def _between(self, start_s: float, end_s: float) -> list[TrueFixation]:
        self._live_until(end_s)
        first, past = (bisect_right(self._looks, t, key=attrgetter("departure_s")) for t in (start_s, end_s))
        looks = self._looks[max(first - 1, 0) : max(past, 1)]
        del self._looks[:-_LOOKS_KEPT]
        return looks

    def _live_until(self, until_s: float) -> None:
        """What has happened by `until_s` is settled: no later display changes it."""
        self._settled_s = max(self._settled_s, float(until_s))
        while (last := self._looks[-1]).end_s < self._settled_s:
            wish = next(self._behaviour)
            if isinstance(wish, Done):
                at_px = last.aim_px[0] + last.carried_px[0], last.aim_px[1] + last.carried_px[1]
                value = "space" if wish.kind == "key" else wish.typed
                xy_px = at_px if wish.kind == "click" else None
                self._responses.append(Responded(last.end_s, wish.kind, value, xy_px))
                continue
            miss_deg = (
                self._rng.normal(0, _LANDING_SCATTER_DEG, 2) if wish.miss_deg is None else wish.miss_deg
            )
            x_px, y_px = (wish.xy_px + miss_deg * self._screen.px_per_deg).tolist()
            from_px = last.last_px if last.move else last.xy_px
            amplitude_deg = math.dist(from_px, (x_px, y_px)) / self._screen.px_per_deg
            # The main sequence: a saccade lasts 21 ms and 2.2 ms for each degree.
            transit_s = 0.021 + 0.0022 * amplitude_deg
            if blink := self._rng.random() < _BLINK_SHARE:
                transit_s += self._rng.uniform(0.1, 0.22)
            start_s = last.end_s + transit_s
            aim_px = float(wish.xy_px[0]), float(wish.xy_px[1])
            end_s = start_s + wish.duration_s
            look = TrueFixation(
                last.end_s, start_s, end_s, from_px, (x_px, y_px), aim_px, wish.purpose, blink
            )
            if move := wish.move:
                zoom, shift_px = move.after.relative_to(move.before)
                across_px, down_px = (wish.xy_px * (zoom - 1) + shift_px).tolist()
                look = replace(look, carried_px=(across_px, down_px), move=move)
                self._moves.append((start_s + SETTLE_S, move))
            self._looks.append(look)
