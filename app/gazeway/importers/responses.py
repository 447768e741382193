"""A table of what people chose and answered, added to their imported trials."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.tables import Table, header_key, read_table
from gazeway.core.text import answer_text, counted, folded, is_code, tidy
from gazeway.importers.recording import Imported, Reply, Responses, TrialSpan, retimed
from gazeway.stimuli.pictures import without_picture_ending

_PARTICIPANT = (
    "participant|participant id|participant name|pid|subject|subject id|subject nr|subj"
    "|recording session label"
)
_TRIAL = "trial|trial id|trial name|trial index|trial number|stimulus"
_CHOSEN = "chosen|choice"
_TIME_MS = "response_time_ms|rt_ms|reaction_time_ms"
_TIME_S = "|".join(
    f"{name} {unit}" for name in ("response_time", "rt", "reaction_time") for unit in ("s", "sec", "seconds")
)
_BARE_TIME = "response_time|rt|reaction_time"
_MISSING = ("", "NA", "NaN", "nan", "N/A", "#N/A", "NULL")
_MOST_ROWS, _MOST_QUESTIONS = 500_000, 200
# A response that comes later after its trial's last gaze is in another unit, or of another trial.
_LATEST_S = 120
# Times that all lie below this are in seconds.
_QUICKEST_MS = 100


def _key(name: str) -> str:
    """A spreadsheet drops the zeros of 007."""
    key = without_picture_ending(folded(tidy(name)))
    return key.lstrip("0") or "0" if key.isdecimal() else key


def _answers(table: Table, name: str) -> Objects:
    """A column's texts. Numbers are spelt as typed ones are, and a dash or n/a among them is no answer."""
    texts = table.labels(name)
    if not any(map(is_code, texts)):
        # An ambiguous 1,234 stays text.
        with suppress(GazewayError):
            if not np.isnan(numbers := table.numbers(name)[:, 0]).all():
                return np.array(["" if math.isnan(each) else answer_text(each) for each in numbers], object)
    return texts


def _times_ms(table: Table, name: str) -> Floats:
    """NaN for 0, which is how E-Prime and others write that no response came."""
    times_ms: Floats = table.numbers(name)[:, 0] * (1000 if name == _TIME_S else 1)
    if name == _TIME_MS and 0 < np.nanmax(times_ms, initial=0) < _QUICKEST_MS:
        raise GazewayError(
            f'{table.path}: nobody responds as quickly as "{table.header(name)}" says. If it holds seconds, '
            "rename it response_time_s."
        )
    return np.where(times_ms == 0, np.nan, times_ms)


def read_responses(path: Path) -> Responses:
    """Read a table with a row for each participant's trial. Columns beyond the usual four are answers."""
    table = read_table(path, [_PARTICIPANT, _TRIAL], may_lack=True)
    trials = table.labels(_TRIAL)
    time = next((name for name in (_TIME_MS, _TIME_S) if name in table), "")
    if not time and _BARE_TIME in table:
        raise GazewayError(
            f'{path}: "{table.header(_BARE_TIME)}" has no unit. Rename it response_time_ms, or rt_s.'
        )
    usual = {table.header(name) for name in (_PARTICIPANT, _TRIAL, _CHOSEN, time) if name and name in table}
    questions = [header for header in table.cells.columns if header_key(header) and header not in usual]
    if len(table) > _MOST_ROWS or len(questions) > _MOST_QUESTIONS:
        raise GazewayError(
            f"{path} may have {_MOST_ROWS:,} rows and {_MOST_QUESTIONS} columns of answers. Make it smaller."
        )
    people, chosen = (
        table.labels(name) if name in table else np.full(len(table), "", object)
        for name in (_PARTICIPANT, _CHOSEN)
    )
    times_ms = _times_ms(table, time) if time else np.full(len(table), np.nan)
    answers = {
        "correct" if header_key(header) == "correct" else tidy(header): _answers(table, header_key(header))
        for header in questions
    }
    replies: dict[str, dict[str, list[Reply]]] = defaultdict(lambda: defaultdict(list))
    for row, line in enumerate(table.cells.index):
        own = {question: column[row] for question, column in answers.items() if column[row] not in _MISSING}
        reply = Reply("" if chosen[row] in _MISSING else chosen[row], float(times_ms[row]), own)
        if reply.time_ms < 0:
            raise GazewayError(
                f"{path}, line {line}: the response time is below 0. Leave it empty if there is none."
            )
        if trials[row] and not people[row] and people.any():
            raise GazewayError(f"{path}, line {line} names no participant. Give it one.")
        if trials[row]:
            replies[_key(people[row])][_key(trials[row])].append(reply)
        elif reply.chosen or reply.answers:
            raise GazewayError(f"{path}, line {line} names no trial. Give it one.")
    return Responses(path, replies)


def _replies_of(participant: str, responses: Responses) -> Mapping[str, Sequence[Reply]]:
    """A table that names nobody can give everyone a trial's factors, but only one person its choices."""
    if not (anyones := responses.replies.get("")):
        return responses.replies.get(_key(participant), {})
    if any(reply.chosen or reply.time_ms >= 0 for replies in anyones.values() for reply in replies):
        responses.taken_by.append(participant)
        if (first := responses.taken_by[0]) != participant:
            raise GazewayError(
                f'{responses.path} names no participant, and its rows went to "{first}". Say whose each '
                'is in a column "participant".'
            )
    return anyones


def with_responses(recording: Imported, spans: Sequence[TrialSpan], responses: Responses) -> Imported:
    """The recording with `spans` as its trials, each with its reply, and long enough to hold that."""
    name = responses.path.name
    own = _replies_of(recording.participant, responses)
    waiting = {trial: list(replies) for trial, replies in own.items()}
    trials = []
    for span in spans:
        replies = waiting.get(_key(span.name))
        trials.append(replace(span, reply=replies.pop(0)) if replies else span)
    if twice := [span.name for span in spans if waiting.get(_key(span.name))]:
        raise GazewayError(
            f'{responses.path} has more rows for "{twice[0]}" than "{recording.participant}" has trials of '
            'that name. Remove those that do not belong, or call the column of people "participant".'
        )
    remarks = list(recording.remarks)
    if unanswered := [span.name for span in trials if span.reply is None]:
        which = f"{counted(len(unanswered), 'trial')} of " * bool(own) + f'"{recording.participant}"'
        remarks.append(f"{name} has no row for {which}" + f', such as "{unanswered[0]}"' * bool(own) + ".")
    if left := [trial for trial, replies in waiting.items() for _ in replies]:
        remarks.append(
            f'{counted(len(left), "row")} of {name} left out for lack of gaze, such as trial "{left[0]}".'
        )
    if any(span.reply and span.reply.chosen and math.isnan(span.reply.time_ms) for span in trials):
        remarks.append("A choice without a response time was put at its trial's end.")
    return _stretched(replace(recording, trials=trials, remarks=remarks), responses.path)


def _stretched(recording: Imported, path: Path) -> Imported:
    """A trial lasts until its response. Where the next would start before that, all later ones move."""
    trials = recording.trials
    starts_s, ends_s = np.array([(span.start_s, span.end_s) for span in trials]).T
    answered_s = starts_s + [span.reply.time_ms / 1000 if span.reply else np.nan for span in trials]
    if (late := answered_s > ends_s + _LATEST_S).any():
        raise GazewayError(
            f'{path}: the response of "{recording.participant}" in "{trials[late.argmax()].name}" comes '
            "minutes after its last gaze. Give response times from the trial's start."
        )
    ends_s = np.fmax(ends_s, answered_s)
    shifts_s = np.cumsum(np.r_[0, np.maximum(ends_s[:-1] - starts_s[1:], 0)])
    if shifts_s.any():
        if recording.scene:
            raise GazewayError(f"{path}: a response comes after the next trial's start. Check its time.")
        times_s = recording.samples["host_time_s"]
        latest = np.maximum(np.searchsorted(starts_s, times_s, side="right") - 1, 0)
        recording = retimed(recording, times_s + shifts_s[latest])

    def stretch(span: TrialSpan, shift_s: float, end_s: float) -> TrialSpan:
        phases = [
            replace(each, start_s=each.start_s + shift_s, end_s=each.end_s + shift_s) for each in span.phases
        ]
        if phases and end_s > span.end_s:
            phases[-1] = replace(phases[-1], end_s=end_s + shift_s)
        return replace(span, start_s=span.start_s + shift_s, end_s=end_s + shift_s, phases=phases)

    return replace(recording, trials=list(map(stretch, trials, shifts_s.tolist(), ends_s.tolist())))
