"""Gazeway beside its first release and beside pymovements, in turns, and a study of ten times the size."""

import compileall
import io
import shutil
import subprocess
import tarfile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from gazeway.analysis.cache.slots import CACHE_FOLDER
from tests.benchmarks.interfaces.inputs import ROADS, SCREEN, copy_studies, derive
from tests.benchmarks.interfaces.running import Cost, gazeway, python

FIRST_RELEASE = "ce69231"
TURNS = 3
READ_CSV = "from_csv(sys.argv[1], time_column='t_ms', time_unit='ms', pixel_columns=['x_px', 'y_px'])"
READ_ASC = "from gazeway.importers.importing import *; assert inspect_file(Path(sys.argv[1])).recordings"


def unpack_release(folder):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROADS.parents[1], capture_output=True)
    archive.check_returncode()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    for source in (folder / "app", ROADS.parents[1] / "app"):
        compileall.compile_dir(source, quiet=2)
    return folder / "app"


def in_turns(*runs, turns=TURNS):
    """The median cost of each."""
    costs = [[run() for run in runs] for _ in range(turns)]
    return [Cost(*map(median, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def measure(small, large):
    """Yield rows of what is measured, Gazeway's figure, the other's, and their ratio."""

    def row(what, own_s, other, other_s):
        return what, f"{own_s:.2f} s", f"{other}: {other_s:.2f} s", f"{own_s / other_s:.2f}"

    def anew(out, *command, **where):
        shutil.rmtree(folder / "out", ignore_errors=True)
        return gazeway(*command, "--out", Path("out", out), cwd=folder, **where)

    def first_analysis(**where):
        shutil.rmtree(folder / "study" / CACHE_FOLDER, ignore_errors=True)
        return anew("results", "analyze", "study", **where)

    def pymovements(call, path):
        return python("-c", f"import sys, pymovements; pymovements.gaze.{call}", path, cwd=folder)

    with TemporaryDirectory() as name:
        copy_studies(small, folder := Path(name))
        release = unpack_release(folder / "release")
        # Each compiles its matcher once.
        for source in (None, release):
            gazeway(
                "export",
                "study/P001.h5",
                "matches",
                "--out",
                f"{bool(source)}.csv",
                cwd=folder,
                source=source,
            )

        old, first, again = in_turns(
            lambda: first_analysis(source=release),
            first_analysis,
            lambda: anew("results", "analyze", "study"),
        )
        yield row("Analysing four participants of the road study", first.wall_s, FIRST_RELEASE, old.wall_s)
        yield row("Analysing them again, into a new folder", again.wall_s, "the first time", first.wall_s)

        info = "info", "study/P001.h5"
        old, own = in_turns(
            lambda: gazeway(*info, cwd=folder, source=release), lambda: gazeway(*info, cwd=folder), turns=7
        )
        yield row("`gazeway info`", own.wall_s, FIRST_RELEASE, old.wall_s)

        peer, exported, imported = in_turns(
            lambda: pymovements(READ_CSV, large / "gaze.csv"),
            lambda: anew("samples.csv", "export", large / "imported.h5", "samples"),
            lambda: anew("table.h5", "import", large / "gaze.csv", *SCREEN),
        )
        for what, own in (("Exporting", exported), ("Importing", imported)):
            what = f"{what} an hour at 1000 Hz as CSV, in {own.main_mb / 1e3:.2f} GB; CPU"
            yield row(what, own.cpu_s, "pymovements reads it", peer.cpu_s)

        peer, read, imported = in_turns(
            lambda: pymovements("from_asc(sys.argv[1])", large / "gaze.asc"),
            lambda: python("-c", f"import sys; {READ_ASC}", large / "gaze.asc", cwd=folder),
            lambda: anew("eyelink.h5", "import", large / "gaze.asc", *SCREEN),
            turns=1,
        )
        yield row("Reading an hour of EyeLink text; CPU", read.cpu_s, "pymovements", peer.cpu_s)
        yield row(
            "Importing it, the session written; CPU", imported.cpu_s, "pymovements reads it", peer.cpu_s
        )


def measure_growth(small, counts):
    """Yield, for each number of participants, the cost of a first analysis."""
    sources = sorted((small / "study").glob("*.h5"))
    for count in counts:
        with TemporaryDirectory() as name:
            (study := Path(name, "study")).mkdir()
            for number in range(count):
                derive(sources[number % len(sources)], study, number + 5)
            cost = gazeway("analyze", "study", "--out", "results", cwd=study.parent)
            yield (
                count,
                *(f"{each:.0f} s" for each in cost[:2]),
                *(f"{each / 1e3:.2f} GB" for each in cost[2:]),
            )
