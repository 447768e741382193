"""Tables of attention to AOIs, all made of a session's hits. Each phase is measured by itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import MEASURES, Unseen, measure_spans
from gazeway.analysis.aoi.sequences import transitions
from gazeway.analysis.results import Results
from gazeway.analysis.tables.columns import users_columns
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, trial_values


def span_rows(hits: Hits, spans: pd.Series, *, method: bool = True) -> pd.DataFrame:
    """The columns that say of which trial and phase each row is, and by which matcher."""
    rows = [(*trial_values(each.result.trial).values(), each.phase.name, each.method) for each in hits.spans]
    whose = pd.DataFrame(rows, columns=[*TRIAL_COLUMNS, "phase", "method"])
    return taken(whose if method else whose.drop(columns="method"), spans)


def taken(frame: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    return frame.take(rows).set_axis(rows.index)


@dataclass(frozen=True)
class AOIColumns:
    """Which AOIs a table is about, and how it names them."""

    levels: tuple[str, ...]  # none stands for all
    names: tuple[str, ...]
    with_attributes: bool = True

    def beside(self, measures: pd.DataFrame, aois: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
        """Put the names of the AOIs under `aoi` before their measures, and their attributes after."""
        parts = [taken(aois.reindex(columns=self.names), measures["aoi"]), measures.drop(columns="aoi")]
        if self.with_attributes:
            # By the AOIs and not by the rows, so that the columns do not depend on where anyone looked.
            own = attributes[aois["level"].isin(self.levels) | (not self.levels)].notna().any()
            parts.append(users_columns(taken(attributes.loc[:, own], measures["aoi"])))
        return pd.concat(parts, axis=1).astype({"position": "Int64"} if "position" in self.names else {})


AOIS = AOIColumns((), ("level", "aoi", "parent", "layer", "feature_id", "position"))
FEATURES = AOIColumns(("feature", "item"), ("layer", "feature_id", "feature_name", "category", "street"))
STREETS = AOIColumns(("street",), ("street",), with_attributes=False)


def attention_table(
    results: Results, methods: Sequence[str], *, about: AOIColumns, unseen: Unseen
) -> pd.DataFrame:
    """A row for each phase, matcher and AOI."""
    hits = results.hits(methods)
    found = measure_spans(hits, about.levels, unseen)
    rows = about.beside(found[["aoi", *MEASURES]], hits.aois, hits.attributes)
    return of_session(results.session, pd.concat([span_rows(hits, found["span"]), rows], axis=1))


def transitions_table(results: Results, methods: Sequence[str]) -> pd.DataFrame:
    hits = results.hits(methods)
    moves, names = transitions(hits.rows), ["category", "item", "region", "aoi", "layer", "feature_id"]
    parts = [
        span_rows(hits, moves["span"]),
        taken(hits.aois[["level"]], moves["from_aoi"]),
        *(taken(hits.aois[names], moves[f"{end}_aoi"]).add_prefix(f"{end}_") for end in ("from", "to")),
        moves[["transitions"]],
    ]
    return of_session(results.session, pd.concat(parts, axis=1))
