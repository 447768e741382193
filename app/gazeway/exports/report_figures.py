"""Which figures a report shows, each drawn once for the page and for its files."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.study.aggregate import Attention, StimulusAttention
from gazeway.analysis.study.heat import heat_pairs
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.study.workers import Fault, Workers
from gazeway.core.errors import GazewayError
from gazeway.core.files import saving
from gazeway.exports.figure_findings import cascade_figure, overview_figure, shares_figure
from gazeway.exports.figure_sheet import Figure
from gazeway.exports.figures import BY_LEVEL, FIGURES, FigureKind, heat_pair_figure, study_figure
from gazeway.exports.painting import png_of
from gazeway.exports.report_findings import charted_attributes, choice_factors, main_measures
from gazeway.rendering.canvas import ensure_qt
from gazeway.sessions.filenames import file_stem, natural_order

# Two groups get a figure that compares them, and more than this get no heat maps of their own.
MOST_GROUPS_DRAWN = 6
# A report on more phases than this, over all its stimuli, has only the heat maps of the first few.
MOST_PHASES_DRAWN = 40
FEW_DRAWN = 12
_MOST_CHOICE_FACTORS = 2
# A study has hundreds of figures, and the SVG is there for whoever needs finer ones.
_FILE_WIDTH_PX, _PAGE_WIDTH_PX = 1410, 940

# By the name of its files, what lays a figure out.
_Wanted = dict[str, Callable[[], Figure]]


@dataclass(frozen=True)
class Picture:
    name: str
    uri: str
    description: str
    size_px: tuple[int, int]


class ReportFigures:
    """All pictures of a report, by their place in it. `folder`, a new one, gets each as PNG and as SVG."""

    def __init__(
        self,
        results: StudyResults,
        folder: Path | None,
        workers: Workers,
        drawn: Callable[[int, int], object],
    ) -> None:
        self._results, self._folder = results, folder
        wholes = [each for each in results.attention if each.group == EVERYONE]
        self.is_abridged = len(wholes) > MOST_PHASES_DRAWN and not results.settings.all_figures
        numbers = {stimulus: number for number, stimulus in enumerate(results.stimuli, 1)}
        # A job for each pair of heat maps and for each stimulus: the stimuli shown, and the figures by place.
        jobs: dict[str, tuple[list[StimulusAttention], dict[object, _Wanted]]] = {
            f"compared-{number}": (shown, {number: wanted}) for number, shown, wanted in self._heat_pairs()
        }
        for whole in wholes[: FEW_DRAWN if self.is_abridged else None]:
            number = numbers[whole.stimulus]
            _, by_place = jobs.setdefault(f"stimulus-{number}", ([whole.stimulus], {}))
            by_place[whole] = self._of_phase(whole, number)
        self._drawn: dict[object, list[Picture]] = {}
        self.slots: list[Slot] = []
        work = []
        for name, (shown, by_place) in jobs.items():
            wanted = list(by_place.values())
            basis = (
                [each.digest() for each in shown],
                [list(each) for each in wanted],
                self._style,
                folder and folder.name,
            )
            self.slots.append(results.cache.of_study(f"figures-{name}", basis))
            work.append((Path(shown[0].name), partial(_kept_pictures, wanted, folder, self.slots[-1])))
        for (_, by_place), pictures in zip(jobs.values(), workers.run(work, self.slots), strict=True):
            if isinstance(pictures, Fault):
                raise GazewayError(f"The figures of {pictures.path} cannot be drawn. {pictures.message}")
            self._drawn |= zip(by_place, pictures, strict=True)
            drawn(len(self._drawn), sum(len(each) for _, each in jobs.values()))
        self.compared = [
            picture for key, own in self._drawn.items() if isinstance(key, int) for picture in own
        ]

    def of_phase(self, whole: Attention) -> list[Picture]:
        return self._drawn.get(whole, [])

    def of_factor(self, factor: str) -> list[Picture]:
        findings = self._results.findings
        figure = partial(overview_figure, findings, factor, main_measures(findings, factor))
        return self._of_findings({f"contrasts_{self._stem(factor)}": figure}, _FILE_WIDTH_PX)

    def of_choices(self) -> list[Picture]:
        findings, wanted = self._results.findings, dict[str, Callable[..., Figure]]()
        factors = choice_factors(findings)[:_MOST_CHOICE_FACTORS]
        for factor in factors:
            wanted[f"cascade_{self._stem(factor)}"] = partial(cascade_figure, findings, factor)
        for number, by in enumerate(charted_attributes(findings), 1):
            for factor in factors if by == "chosen" else factors[:1]:
                name = f"choices_{number}_{file_stem(by)}_{self._stem(factor)}"
                wanted[name] = partial(shares_figure, findings, by, factor)
        return self._of_findings(wanted)

    def _of_findings(
        self, wanted: dict[str, Callable[..., Figure]], width_px: int = _PAGE_WIDTH_PX
    ) -> list[Picture]:
        marked: _Wanted = {
            name: partial(each, simulated=self._results.simulated) for name, each in wanted.items()
        }
        return _pictures(marked, self._folder, width_px)

    def _stem(self, factor: str) -> str:
        """A number keeps apart names that a file system would take for the same."""
        factors = list(self._results.findings.factors.columns)
        return f"{factors.index(factor) + 1}_{file_stem(factor)}" if factor in factors else "all"

    @property
    def _style(self) -> dict[str, bool]:
        return {"simulated": self._results.simulated, "color": self._results.settings.color_figures}

    def _heat_pairs(self) -> Iterator[tuple[int, list[StimulusAttention], _Wanted]]:
        findings = self._results.findings
        pairs = heat_pairs(self._results.stimuli, findings.grouping)
        pairs = [pair for pair in pairs if pair[0].factor not in findings.mirrored]
        for number, (one, other) in enumerate(pairs[: FEW_DRAWN if self.is_abridged else None], 1):
            name = f"compared_{number:02}_{file_stem(one.stimulus.name)}_{file_stem(one.phase)}"
            yield (
                number,
                [one.stimulus, other.stimulus],
                {name: partial(heat_pair_figure, one, other, **self._style)},
            )

    def _of_phase(self, whole: Attention, number: int) -> _Wanted:
        stimulus = whole.stimulus
        wholes = [each for each in stimulus.attention.values() if each.group == EVERYONE]
        stem = f"{number:02}_{file_stem(stimulus.name)}_{wholes.index(whole) + 1}_{file_stem(whole.phase)}"
        draw = partial(
            study_figure, simulated=self._results.simulated, color=self._results.settings.color_figures
        )
        wanted: _Wanted = {
            f"{stem}_{kind}" + "_aois" * (level == "drawn"): partial(draw, kind, whole, level=level)
            for kind in (["heat"] if self.is_abridged else _kinds(whole, wholes))
            for level in (stimulus.main_levels if kind in BY_LEVEL else [""])
        }
        # Groups that only deal out a factor are compared as that factor.
        is_needless = self.is_abridged or self._results.findings.mirrored
        groups = [] if is_needless else _groups(stimulus, whole)
        for index, each in enumerate(groups, 1):
            wanted[f"{stem}_heat_{index}_{file_stem(each.group)}"] = partial(
                draw, "heat", each, beside=groups
            )
        return wanted


def _kinds(whole: Attention, wholes: list[Attention]) -> list[FigureKind]:
    is_prelude = whole.task == "view" and any(each.task != "view" for each in wholes)
    # While a route is followed, places get only stray glances.
    needless = {"places": whole.task == "follow", "paths": is_prelude or whole.participants < 3}
    return [kind for kind in FIGURES if not needless.get(kind)]


def _groups(stimulus: StimulusAttention, whole: Attention) -> list[Attention]:
    groups = [each for each in stimulus.attention.values() if each.phase == whole.phase and each is not whole]
    return (
        sorted(groups, key=lambda each: natural_order(each.group))
        if 2 < len(groups) <= MOST_GROUPS_DRAWN
        else []
    )


def _kept_pictures(wanted: list[_Wanted], folder: Path | None, slot: Slot) -> list[list[Picture]]:
    pictures: list[list[Picture]] | None = slot.read(folder and folder.parent)
    if pictures is None:
        pictures = [_pictures(each, folder) for each in wanted]
        names = [each.name + ending for own in pictures for each in own for ending in (".png", ".svg")]
        slot.keep(pictures, {f"{folder.name}/{name}": folder / name for name in names} if folder else {})
    return pictures


def _pictures(wanted: _Wanted, folder: Path | None, width_px: int = _PAGE_WIDTH_PX) -> list[Picture]:
    """Draw those that have something to show."""
    ensure_qt()
    pictures = []
    for name, lay_out in wanted.items():
        if (figure := lay_out()).empty:
            continue
        pixels = figure.pixels(_FILE_WIDTH_PX)
        if folder:
            with saving(png := folder / f"{name}.png"):
                png.write_bytes(png_of(pixels))
                png.with_suffix(".svg").write_bytes(figure.svg())
        scale = width_px / _FILE_WIDTH_PX
        small = cv2.resize(pixels, None, fx=scale, fy=scale)
        jpeg = cv2.imencode(".jpeg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 74])[
            1
        ]
        uri = f"data:image/jpeg;base64,{b64encode(jpeg.data).decode()}"
        pictures.append(
            Picture(name, uri, f"{figure.title}. {figure.subtitle}", (small.shape[1], small.shape[0]))
        )
    return pictures
