"""Tables of a session's choices: what was on offer, and where gaze was as the choice drew near."""

from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.choices import TrialChoice, TrialChoices, chosen_name, task_phase
from gazeway.analysis.aoi.model import AOIs, attribute_frame
from gazeway.analysis.aoi.sequences import binned_share
from gazeway.analysis.results import Results, analyze_trial
from gazeway.analysis.tables.columns import users_columns
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, stacked, trial_values

CASCADE_MS, CASCADE_BIN_MS = 3000.0, 100.0

_decisions: WeakKeyDictionary[Results, TrialChoices] = WeakKeyDictionary()


def decisions_of(results: Results) -> TrialChoices:
    """The choices in all of a session's trials. A choice stands whether or not its gaze is analysed."""
    if results not in _decisions:
        session, nothing = results.session, AOIs([])
        aois = {each.trial.stimulus: each.aois for each in results.trials}
        for trial in session.trials:
            if trial.stimulus not in aois and chosen_name(task_phase(trial)[1]):
                aois[trial.stimulus] = analyze_trial(session, trial, results.settings).aois
        each = [TrialChoice.of(trial, aois.get(trial.stimulus, nothing)) for trial in session.trials]
        _decisions[results] = TrialChoices(each, results.hits())
    return _decisions[results]


def aoi_rows(wanted: Sequence[tuple[AOIs, Any]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The names and the attributes of some AOIs of several stimuli, each given by their rows."""
    stimuli = list(dict.fromkeys(aois for aois, _ in wanted)) or [AOIs([])]
    firsts = dict(zip(stimuli, np.cumsum([0, *map(len, stimuli)]), strict=False))
    rows = np.concatenate([np.empty(0, int), *(firsts[aois] + own for aois, own in wanted)])
    names, attributes = (
        pd.concat(frames, ignore_index=True).take(rows).reset_index(drop=True)
        for frames in ([each.frame for each in stimuli], [each.attributes for each in stimuli])
    )
    return names.astype({"position": "Int64"}), attribute_frame(attributes)


def alternatives_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """A row for each thing on offer in each choice, as models of discrete choice take it."""
    decisions = decisions_of(results)
    trial = np.repeat(np.arange(len(decisions.each)), [len(each.offered) for each in decisions.each])
    aoi = np.concatenate([np.empty(0, int), *(each.offered for each in decisions.each)])
    names, attributes = aoi_rows([(each.aois, each.offered) for each in decisions.each if len(each.offered)])
    whose = pd.DataFrame([trial_values(each.trial) for each in decisions.each], columns=list(TRIAL_COLUMNS))
    chosen = np.array([each.chosen[0] if len(each.chosen) else -1 for each in decisions.each], int)
    seen = decisions.attention.reindex(pd.MultiIndex.from_arrays([trial, aoi]), fill_value=0)
    seen = seen.reset_index(drop=True).astype({"fixations": "Int64", "visits": "Int64"})
    measured = whose["trial"].isin([each.trial.number for each in results.trials]).to_numpy()[trial]
    parts = [
        whose.take(trial).reset_index(drop=True),
        names[["level", "aoi", "parent", "position"]].assign(chosen=aoi == chosen[trial]),
        seen[measured],
        users_columns(attributes),
    ]
    return of_session(results.session, pd.concat(parts, axis=1))


def _cascades(results: Results) -> Iterator[dict[str, Any]]:
    decisions, measured = decisions_of(results), {each.trial.number for each in results.trials}
    rows = decisions.leading_up[["aoi", "start_ms", "duration_ms"]].to_numpy(float)
    firsts = np.searchsorted(decisions.leading_up["trial"], np.arange(len(decisions.each) + 1))
    for at, each in enumerate(decisions.each):
        if each.phase and each.is_choice and each.trial.number in measured:
            start_ms = max(each.phase.start_ms, each.until_ms - CASCADE_MS)
            aoi, from_ms, for_ms = rows[firsts[at] : firsts[at + 1]].T
            span_ms = start_ms, each.until_ms
            bins = binned_share(from_ms, for_ms, aoi == each.chosen[0], span_ms, CASCADE_BIN_MS)
            yield trial_values(each.trial) | {
                "before_choice_ms": bins["before_end_ms"],
                "share": bins["share"],
                "chance": 1 / len(each.offered) if len(each.offered) else np.nan,
            }


def cascade_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return stacked(
        results.session, _cascades(results), [*TRIAL_COLUMNS, "before_choice_ms", "share", "chance"]
    )
