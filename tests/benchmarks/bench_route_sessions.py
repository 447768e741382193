"""`route` on whole sessions with known truth: beside `hmm` at several radii, live, and as sessions grow.

python -m tests.benchmarks.bench_route_sessions FOLDER..., each with fixations.csv (as for `gazeway match`),
roads.gpkg, screen.json and truth.csv, whose `right_ids` are the features that count as right.

right     share of fixations given one of those, as a mean over trials
too sure  the most by which mean confidence exceeds the share that is right, over five bands of confidence
"""

import argparse
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.core.screen import Screen
from gazeway.core.tables import read_table
from gazeway.core.view import View
from gazeway.matching.methods import MATCHERS
from gazeway.matching.route.evidence import KnownLooks
from gazeway.matching.route.live import LiveMatcher, Memory
from gazeway.matching.scene import Scene
from gazeway.matching.table import POSITION_COLUMNS, FixationRows, match_sessions
from gazeway.stimuli.network import Network, build_network
from gazeway.stimuli.vectors import read_layers
from tests.benchmarks.bench_route import show

RADII_PX = (30, 75, 150, 10_000)
FEWEST_IN_BAND = 50


@dataclass(frozen=True)
class Sessions:
    rows: FixationRows
    network: Network
    screen: Screen
    truth: pd.DataFrame

    @classmethod
    def read(cls, folder, participants=None):
        """All participants, or those named."""
        shown, truth = json.loads((folder / "screen.json").read_text()), pd.read_csv(folder / "truth.csv")
        kept = truth.participant.isin(participants or truth.participant).to_numpy()
        return cls(
            FixationRows.of(read_table(folder / "fixations.csv", POSITION_COLUMNS).rows(kept), None),
            build_network(*read_layers(folder / "roads.gpkg", id_field="id")),
            Screen(*shown["screen_px"], *shown["screen_mm"], shown["distance_mm"]),
            truth[kept],
        )

    def match(self, method, sessions=None, **values):
        matcher, sessions = MATCHERS[method], sessions or self.rows.sessions
        return match_sessions(
            self.rows, sessions, self.network, self.screen, matcher, matcher.parameters(**values)
        )

    def scores(self, segment, confidence):
        ids = np.append(self.network.feature_ids, "")[segment]
        rows = self.truth.assign(got=ids, confidence=confidence).dropna(subset="right_ids")
        rows["right"] = [got in right.split() for got, right in zip(rows.got, rows.right_ids, strict=True)]
        told = rows[rows.got != ""].dropna(subset="confidence")
        bands = (told.confidence - told.right).groupby((told.confidence * 5).astype(int).clip(upper=4))
        return {
            "right": rows.groupby(["participant", "trial"]).right.mean().mean(),
            "too sure": bands.mean()[bands.size() >= FEWEST_IN_BAND].clip(lower=0).max(),
        }

    def offline(self, method, **values):
        matches = self.match(method, **values)
        return self.scores(matches.segment, matches.confidence)

    def live(self):
        """The scores of the settled estimates, and the CPU time for each fixation."""
        rows, scenes, took_ms = self.rows, {}, []
        segment, confidence = np.full(len(self.truth), -1), np.full(len(self.truth), np.nan)
        for trials in rows.sessions:
            memory = Memory()
            for own in trials:
                looks = rows.fixations[own]
                if not rows.on_map[own].all():
                    memory.validated(KnownLooks(0, looks.xy_px, rows.target_px[own]), self.screen)
                    continue
                view = View(tuple(rows.bounds_map[own[0]].tolist()), (0, 0, *self.screen.size_px))
                scenes[view] = scenes.get(view) or Scene(self.network, view, self.screen)
                matcher, settled = LiveMatcher(scenes[view], memory), []
                for look in zip(looks.xy_px, looks.start_ms, strict=True):
                    start_s = time.thread_time()
                    settled += matcher.add(*look).settled
                    took_ms.append((time.thread_time() - start_s) * 1000)
                settled += matcher.flush()
                segment[own], confidence[own] = zip(
                    *((one.segment, one.confidence) for one in settled), strict=True
                )
        return self.scores(segment, confidence) | {"ms a fixation": np.mean(took_ms)}

    def growth(self, times):
        """The CPU time for each fixation of the first session, repeated with no times."""
        unknown = np.full(len(self.truth), np.nan)
        rows = replace(self.rows, fixations=replace(self.rows.fixations, start_ms=unknown))
        trials, start_s = rows.sessions[0] * times, time.thread_time()
        replace(self, rows=rows).match("route", [trials])
        return {"ms a fixation": (time.thread_time() - start_s) * 1000 / sum(map(len, trials))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--participants", nargs="+")
    parser.add_argument("--skip", nargs="+", default=[], choices=["hmm", "route", "live", "growth"])
    given = parser.parse_args()
    for folder in given.folders:
        sessions, found = Sessions.read(folder, given.participants), {}
        for radius_px in () if "hmm" in given.skip else RADII_PX:
            found[f"hmm, radius {radius_px} px"] = sessions.offline("hmm", radius_px=radius_px)
        if "route" not in given.skip:
            found["route"] = sessions.offline("route")
        if "live" not in given.skip:
            found["route, live"] = sessions.live()
        for times in () if "growth" in given.skip else (1, 4):
            found[f"route, a session {times} times as long"] = sessions.growth(times)
        show(folder.name, pd.DataFrame(found).T)


if __name__ == "__main__":
    main()
