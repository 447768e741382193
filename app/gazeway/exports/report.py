"""A study's report: one HTML file that needs no other, and its figures as files."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from gazeway.analysis.study.aggregate import Attention, StimulusAttention
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.study.workers import Fault, Workers
from gazeway.core.errors import GazewayError
from gazeway.core.files import without_folders, write_files, writing_output
from gazeway.core.text import counted
from gazeway.exports import report_tables as tables
from gazeway.exports.figures import BY_LEVEL, FIGURES, FigureKind, credit_of, study_figure
from gazeway.exports.painting import encoded
from gazeway.exports.report_methods import REFERENCES, methods_text
from gazeway.rendering.canvas import ensure_qt
from gazeway.sessions.filenames import file_stem, natural_order

# More groups than this get no heat maps of their own.
MOST_GROUPS_DRAWN = 6
# A study has hundreds of figures, and the SVG is there for whoever needs finer ones.
_FILE_WIDTH_PX, _PAGE_WIDTH_PX = 1410, 940


@dataclass(frozen=True)
class _Picture:
    uri: str
    description: str
    size_px: tuple[int, int]


@dataclass(frozen=True)
class _Phase:
    name: str
    participants: int
    pictures: list[_Picture]
    group_pictures: list[_Picture]
    top: list[tables.Table]


def write_report(
    results: StudyResults, out: Path, figure_folder: Path | None = None, workers: Workers | None = None
) -> None:
    """Write the report, whole or not at all. `figure_folder` gets each figure as PNG and as SVG."""
    ensure_qt()
    jobs = []
    for number, stimulus in enumerate(results.stimuli, 1):
        # The number keeps apart names that a file system would take for the same.
        stem = figure_folder and figure_folder / f"{number:02}_{file_stem(stimulus.name)}"
        jobs.append((Path(stimulus.name), partial(_phases, stimulus, results.simulated, stem)))
    drawn = []
    for phases in (workers or Workers(1, 1)).run(jobs):
        if isinstance(phases, Fault):
            raise GazewayError(f'The figures of "{phases.path}" cannot be drawn. {phases.message}')
        drawn.append(phases)
    pages = Environment(
        loader=PackageLoader("gazeway.exports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["counted"] = counted
    style = pages.get_template("report.css").render()
    titles = dict.fromkeys(each.header.plan.title for each in results.roll.entries)
    page = pages.get_template("report.jinja").render(
        results=results,
        notes=[without_folders(note, results.folder) for note in results.notes],
        title=", ".join(filter(None, titles)) or "Study",
        made=f"Gazeway {version('gazeway')}, {date.today().isoformat()}",
        style=style,
        style_hash=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        tables=tables,
        stimuli=list(zip(results.stimuli, drawn, strict=True)),
        credits=list(dict.fromkeys(filter(None, map(credit_of, results.stimuli)))),
        methods=methods_text(results),
        references=REFERENCES,
        figure_folder=figure_folder and figure_folder.name,
    )
    with writing_output(out) as draft:
        draft.write_bytes(page.encode(errors="replace"))


def _phases(stimulus: StimulusAttention, simulated: bool, stem: Path | None) -> list[_Phase]:
    ensure_qt()
    phases = []
    wholes = [each for each in stimulus.attention.values() if each.group == EVERYONE]
    for number, whole in enumerate(wholes, 1):
        groups = [
            each for each in stimulus.attention.values() if each.phase == whole.phase and each is not whole
        ]
        groups.sort(key=lambda each: natural_order(each.group))
        groups = groups if 1 < len(groups) <= MOST_GROUPS_DRAWN else []
        # While a route is followed, they get only stray glances.
        kinds = [kind for kind in FIGURES if kind != "places" or whole.task != "follow"]
        wanted = [
            (kind, level) for kind in kinds for level in (stimulus.main_levels if kind in BY_LEVEL else [""])
        ]
        name = f"{number}_{file_stem(whole.phase)}"

        def draw(
            kind: FigureKind, level: str, of: Attention, ending: str, beside: list[Attention]
        ) -> Iterator[_Picture]:
            file = stem and stem.with_name(f"{stem.name}_{ending}")
            return _draw(kind, level, of, simulated, beside, file)

        phase = _Phase(
            whole.phase,
            whole.participants,
            [
                picture
                for kind, level in wanted
                for picture in draw(kind, level, whole, f"{name}_{kind}" + "_aois" * (level == "drawn"), [])
            ],
            [
                picture
                for index, each in enumerate(groups, 1)
                for picture in draw("heat", "", each, f"{name}_heat_{index}_{file_stem(each.group)}", groups)
            ],
            [tables.top_aois(whole, level) for level in tables.reported_levels(stimulus)],
        )
        phases.append(phase)
    return phases


def _draw(
    kind: FigureKind,
    level: str,
    attention: Attention,
    simulated: bool,
    beside: list[Attention],
    file: Path | None,
) -> Iterator[_Picture]:
    """Nothing, where there is nothing to show."""
    figure = study_figure(kind, attention, simulated=simulated, level=level, beside=beside)
    if figure.empty:
        return
    pixels = figure.pixels(_FILE_WIDTH_PX)
    if file:
        files = {".png": encoded(pixels, "png"), ".svg": figure.svg()}
        write_files({file.with_name(file.name + ending): content for ending, content in files.items()})
    scale = _PAGE_WIDTH_PX / _FILE_WIDTH_PX
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    uri = f"data:image/jpeg;base64,{b64encode(encoded(small, 'jpeg')).decode()}"
    yield _Picture(uri, f"{figure.title}. {figure.subtitle}", (small.shape[1], small.shape[0]))
