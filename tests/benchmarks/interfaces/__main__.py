"""Times every feature through the window, the command line and Python. Gaze is simulated or made up.

It prints the tables of docs/figures.md, and takes about twenty minutes on two idle cores.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.interfaces import commands, ratios, window
from tests.benchmarks.interfaces.inputs import make_inputs

PARTS = "ratios", "features", "growth"


def print_table(head, rows):
    print(f"\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def feature_rows(sizes):
    windows = [window.measure(inputs) for inputs in sizes]
    columns = [
        *(
            [{name: row[key] for name, row in own.items()} for own in windows]
            for key in ("seconds", "stall_s")
        ),
        *([commands.measure(inputs, calls=calls) for inputs in sizes] for calls in (False, True)),
    ]
    for feature in dict.fromkeys([*windows[0], *commands.FEATURES]):
        cells = (
            " / ".join(
                f"{own[feature]:.{1 if own[feature] >= 1 else 2}f}" for own in column if feature in own
            )
            for column in columns
        )
        yield feature, *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--inputs", type=Path, help="a folder in which the inputs are kept for the next run")
    parser.add_argument("--seed", type=int, default=3, help="of new inputs. 1 and 2 served for tuning")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        small, large = ((options.inputs or Path(scratch)).absolute() / size for size in ("small", "large"))
        for folder, scale in ((small, 1), (large, 10)):
            if not folder.exists():
                make_inputs(folder, scale, options.seed)
        tables = {
            "ratios": (["What", "Gazeway", "Beside", "Ratio"], ratios.measure(small, large)),
            "features": (
                ["Feature", "Window", "Its longest standstill", "Command line", "Python"],
                feature_rows([small, large]),
            ),
            "growth": (
                ["Participants", "Time", "CPU", "Largest process", "All processes"],
                ratios.measure_growth(small, (30, 300)),
            ),
        }
        for part in options.only or PARTS:
            print_table(*tables[part])


if __name__ == "__main__":
    main()
