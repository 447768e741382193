"""Excluding, including and grouping by hand, from the grid and from the trial list."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from gazeway.analysis.study.selection import Decision, Selection
from gazeway.core.errors import GazewayError
from gazeway.core.text import first_few, folded
from gazeway.gui.analyze.model import Model
from gazeway.gui.asking import TextQuestion
from gazeway.gui.widgets import action, show_error

# A participant, and a trial's name or "" for all of theirs.
Subject = tuple[str, str]


class Decisions:
    """Its actions apply to what `aim` was last given."""

    def __init__(self, model: Model, parent: QWidget) -> None:
        self._model, self._parent = model, parent
        self._subjects: Sequence[Subject] = ()
        self.exclude = action(
            parent, "Exclude…", "cancel", lambda: self._ask(include=False), tip="Leave it out, with a reason"
        )
        self.include = action(
            parent,
            "Include…",
            "check-circle",
            lambda: self._ask(include=True),
            tip="Count it against the rules, with a reason",
        )
        self.undo = action(
            parent, "Leave to the rules", "restore", self._undo, tip="Take back a decision by hand"
        )
        self.group = action(
            parent, "Group…", "account-group-outline", self._ask_group, tip="Put the participants in a group"
        )
        self.actions = [self.exclude, self.include, self.undo, self.group]
        self.aim([])

    def aim(self, subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        for each in self.actions:
            each.setEnabled(bool(subjects))
        self.undo.setEnabled(any(map(self._on, subjects)))

    @property
    def _selection(self) -> Selection:
        return self._model.state.settings.selection

    def _on(self, subject: Subject) -> list[Decision]:
        who, trial = map(folded, subject)
        return [
            each
            for each in self._selection.decisions
            if each.key[0] == who and (not trial or each.key[1] in (trial, ""))
        ]

    def _set(self, selection: Selection) -> None:
        self._model.change_settings(selection=selection)

    def _ask(self, *, include: bool) -> None:
        subjects = self._subjects

        def decide(reason: str) -> None:
            selection = self._selection
            for who, trial in subjects:
                # A decision on one trial would come before this one on its participant.
                for each in () if trial else self._on((who, "")):
                    if each.include != include:
                        selection = selection.without_decision(who, each.trial)
                selection = selection.with_decision(Decision(who, trial, include, reason))
            self._set(selection)

        verb = "Include" if include else "Exclude"
        names = [f"{trial} of {who}" if trial else f"all trials of {who}" for who, trial in subjects]
        earlier = (each.reason for each in self._selection.decisions if each.include == include)
        question = f"Why {verb.lower()} {first_few(names, 4)}? The reason goes into the report."
        TextQuestion(self._parent, verb, question, decide, earlier)

    def ask_attempt(self, participant: str, trial: str, attempt: int) -> None:
        """Ask why this attempt should count, in place of the last completed one."""

        def decide(reason: str) -> None:
            self._set(self._selection.with_decision(Decision(participant, trial, True, reason, attempt)))

        question = (
            f"Why count attempt {attempt} at {trial} of {participant}? The reason goes into the report."
        )
        TextQuestion(self._parent, "Include", question, decide)

    def _undo(self) -> None:
        """A decision on a whole participant goes on holding for their other trials."""
        selection, listings = self._selection, self._model.state.listings.values()
        for who, trial in self._subjects:
            own = {each.key[1]: each for each in selection.decisions if each.key[0] == folded(who)}
            if trial and (whole := own.get("")):
                theirs = (each for each in listings if folded(each.header.participant) == folded(who))
                for other in (one for each in theirs for one in each.trials if not one.practice):
                    if folded(other.name) not in own:
                        selection = selection.with_decision(replace(whole, trial=other.name))
            for name in (trial, "") if trial else own:
                selection = selection.without_decision(who, name)
        self._set(selection)

    def _ask_group(self) -> None:
        people = list(dict.fromkeys(who for who, _ in self._subjects))

        def put(group: str) -> None:
            selection = self._selection
            try:
                for who in people:
                    selection = selection.with_group(who, group)
            except GazewayError as error:
                show_error(self._parent, str(error))
            else:
                self._set(selection)

        question = f"The group of {first_few(people, 4)}. Leave it empty to go by the experiment's condition."
        TextQuestion(self._parent, "Group", question, put, self._selection.groups.values(), required=False)
