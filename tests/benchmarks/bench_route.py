"""How right `route` is, beside `hmm`, on trials with known truth.

python -m tests.benchmarks.bench_route DATA, where DATA holds maps/networks, routes and lines.
Gaze is simulated in every row but "lines". Rows are means over trials.

on route  share of the looks at the route that were given any of its segments
exact     share given the very feature looked at; `worst` is the lowest trial
away      share of glances away that were kept off the route
sure      share of all fixations given a feature with a confidence of 0.9 or more
right     share of those that were given the very feature
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.matching.methods import MATCHERS
from tests.support.route_trials import AWAY, CONDITIONS, trial_set

SURE = 0.9
FAILED_BELOW = 0.7
LAG = 5


def scores(trial, segments):
    given, looked = trial.labelled(segments), trial.truth != AWAY
    found = {"exact": (given == trial.truth)[looked].mean(), "on route": np.nan, "glances": 0, "kept": 0}
    if trial.route is not None:
        on_route = np.isin(given, trial.route)
        found |= {
            "on route": on_route[looked].mean(),
            "glances": sum(~looked),
            "kept": sum(~on_route[~looked]),
        }
    return found


def offline(trial, method, parameters=None):
    matcher = MATCHERS[method]
    matches = matcher.match(trial.fixations, trial.scene, parameters or matcher.parameters())
    sure = matches.matched & (matches.confidence >= SURE)
    # Where a fixation was discarded by the data's authors, nobody knows what is right.
    known = (trial.truth != AWAY) | (trial.route is not None)
    right = trial.labelled(matches.segment) == trial.truth
    counts = {"fixations": known.sum(), "sure": sum(sure & known), "right": sum(sure & known & right)}
    return scores(trial, matches.segment) | counts | {"flagged": matches.rival.any()}


def live(trial, parameters):
    from gazeway.matching.route.live import LiveMatcher, Memory

    matcher, fixations = LiveMatcher(trial.scene, Memory(parameters), lag=LAG), trial.fixations
    settled, took_ms = [], []
    for look in zip(fixations.xy_px, fixations.start_ms, strict=True):
        start_s = time.perf_counter()
        settled += matcher.add(*look).settled
        took_ms.append((time.perf_counter() - start_s) * 1000)
    settled += matcher.flush()
    return scores(trial, np.array([each.segment for each in settled])), took_ms


def summary(rows):
    by = pd.DataFrame(rows).groupby("condition", sort=False)
    total = by.sum(numeric_only=True)
    table = {"trials": by.size(), "on route": by["on route"].mean(), "exact": by["exact"].mean()}
    table |= {"worst": by["exact"].min(), "away": total["kept"] / total["glances"]}
    if "sure" in total and total["sure"].any():
        table |= {"sure": total["sure"] / total["fixations"], "right": total["right"] / total["sure"]}
    return pd.DataFrame(table)


def show(title, table):
    print(f"\n{title}\n{table.rename_axis(None).to_string(float_format='{:.3f}'.format, na_rep='-')}")


def show_flags(rows):
    table = pd.DataFrame(rows)
    table["score"] = table["on route"].fillna(table["exact"])
    failed, flagged = table["score"] < FAILED_BELOW, table["flagged"]
    print(
        f"\nRival flag: on {sum(failed & flagged)} of {sum(failed)} failed trials (under {FAILED_BELOW}),",
        end=" ",
    )
    print(f"and on {sum(~failed & flagged)} of the {sum(~failed)} others")
    show("Lowest trials", table.nsmallest(8, "score").set_index("trial")[["on route", "exact", "flagged"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true", help="never while tuning")
    parser.add_argument("--count", type=int, default=4, help="simulated trials for each view and condition")
    parser.add_argument("--conditions", nargs="+", default=CONDITIONS, choices=CONDITIONS)
    parser.add_argument("--skip", nargs="+", default=[], choices=["folders", "hmm", "route", "live"])
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE", help="parameters of route")
    given = parser.parse_args()
    trials = list(
        trial_set(given.data, given.held_out, given.count, given.conditions, "folders" not in given.skip)
    )
    names = [{"trial": trial.name, "condition": trial.condition} for trial in trials]
    print("Held-out trials." if given.held_out else "TUNING trials.", 'Gaze is simulated, but for "lines".')
    if "hmm" not in given.skip:
        show(
            "hmm", summary([name | offline(trial, "hmm") for name, trial in zip(names, trials, strict=True)])
        )
    if "route" in given.skip:
        return
    parameters = MATCHERS["route"].parameters.parse(dict(each.split("=") for each in given.set))
    rows = [name | offline(trial, "route", parameters) for name, trial in zip(names, trials, strict=True)]
    show("route", whole := summary(rows))
    show_flags(rows)
    if "live" not in given.skip:
        live(trials[0], parameters)  # compiles
        found, took_ms = zip(*(live(trial, parameters) for trial in trials), strict=True)
        table = summary([name | each for name, each in zip(names, found, strict=True)])
        for figure in ("on route", "exact"):
            table[f"{figure} lost"] = whole[figure] - table[figure]
        show(f"route, live with a lag of {LAG} (target: at most 0.05 lost)", table)
        took_ms = np.concatenate(took_ms)
        print(
            f"{took_ms.mean():.2f} ms a fixation (target: 2); 99 % within {np.percentile(took_ms, 99):.2f} ms"
        )


if __name__ == "__main__":
    main()
