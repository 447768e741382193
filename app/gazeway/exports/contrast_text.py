"""A contrast in words and rounded numbers, the same in the figures, the report and the window."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gazeway.analysis.study.contrasts import PAIRED
from gazeway.analysis.study.findings import Findings, Quantity
from gazeway.core.text import counted

NONE = "–"
ALPHA = 0.05


def number(value: float, digits: int = 1) -> str:
    """Round a number for reading, with a true minus sign, and none before a zero."""
    return NONE if math.isnan(value) else f"{value:z,.{digits}f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value, 3)


@dataclass(frozen=True)
class Contrast:
    """A row of the table `contrasts`."""

    row: Mapping[Any, Any]
    quantity: Quantity

    @cached_property
    def _digits(self) -> int:
        """Enough for two digits of the interval's margin, and for three of the larger mean."""
        row = self.row
        sizes = row["high"] - row["difference"], max(abs(row["mean_1"]), abs(row["mean_2"])) / 10
        size = min((each * self.quantity.scale for each in sizes if each > 0), default=10)
        return min(max(1 - math.floor(math.log10(size)), 0), 4)

    def value(self, column: str) -> str:
        return number(self.row[column] * self.quantity.scale, self._digits)

    def interval(self, side: str = "") -> str:
        """The 95 % interval of the difference, or of the mean of side "_1" or "_2"."""
        ends = self.value(f"low{side}"), self.value(f"high{side}")
        return NONE if NONE in ends else " to ".join(ends)

    @property
    def levels(self) -> tuple[str, str]:
        return self.row["level_1"], self.row["level_2"]

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.row["p_value"])

    @property
    def is_significant(self) -> bool:
        return bool(self.row["p_holm"] < ALPHA)

    @property
    def effect(self) -> str:
        return (
            f"{self.row['effect_size_kind']} = {number(self.row['effect_size'], 2)}"
            if self.is_tested
            else NONE
        )

    @property
    def people(self) -> str:
        one, other = self.row["participants_1"], self.row["participants_2"]
        return f"{one}" if self.row["test"] == PAIRED else f"{one} and {other}"

    @property
    def design(self) -> str:
        if self.row["test"] == PAIRED:
            return f"paired, {counted(self.row['participants_1'], 'participant')}"
        return f"between participants, {self.people}"

    @property
    def test(self) -> str:
        """The test with its result, or why there is none."""
        row = self.row
        if not self.is_tested:
            few = min(row["participants_1"], row["participants_2"]) < 2
            return "No test: " + ("too few participants" if few else "no variation")
        return f"t({round(row['df'], 1):g}) = {number(row['t'], 2)}, {self.p_values}"

    @property
    def p_values(self) -> str:
        texts = (p_text(self.row[name]) for name in ("p_value", "p_holm"))
        return "p {}, Holm’s p {}".format(*(text if text.startswith("<") else f"= {text}" for text in texts))

    @property
    def sentence(self) -> str:
        unit = self.quantity.unit
        unit = unit if unit in ("", "°") else f" {unit}"
        means = (f"{self.value(f'mean_{n}')}{unit} for {level}" for n, level in enumerate(self.levels, 1))
        difference = self.value("difference") + (" points" if self.quantity.unit == "%" else unit)
        interval = f" (95 % interval {self.interval()})" * self.is_tested
        return f"{' against '.join(means)}, a difference of {difference}{interval}."


def contrasts_of(findings: Findings, factor: str, measure: str = "") -> list[Contrast]:
    """Those of one factor, on one measure or on all."""
    rows = findings.contrasts
    rows = rows[(rows["factor"] == factor) & ((rows["measure"] == measure) | (not measure))]
    return [Contrast(row, findings.measures[row["measure"]]) for row in rows.to_dict("records")]


def tests_made(findings: Findings) -> str:
    return counted(int(findings.contrasts["p_value"].notna().sum()), "test")
