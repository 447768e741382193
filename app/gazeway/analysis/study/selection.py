"""Which trials count in a study, and in which group each participant is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from gazeway.core.errors import GazewayError
from gazeway.core.text import folded

# In place of a group's name: all participants together.
EVERYONE = "(all)"


@dataclass(frozen=True)
class Decision:
    """An exclusion by hand, or an inclusion against the quality limits."""

    participant: str
    trial: str  # its name, or "" for all of the participant's
    include: bool
    reason: str
    # The attempt at the trial that is meant, if not the last completed one.
    attempt: int | None = None

    def __post_init__(self) -> None:
        if self.attempt and not (self.trial and self.include):
            raise GazewayError(
                f"An attempt is named for {self.subject}. Only a trial that is included has one."
            )
        if not self.reason.strip():
            verb = "included" if self.include else "excluded"
            raise GazewayError(f"Give the reason why {self.subject} is {verb}. It goes into the report.")

    @property
    def subject(self) -> str:
        return f'trial "{self.trial}" of {self.participant}' if self.trial else self.participant

    @property
    def key(self) -> tuple[str, str]:
        return folded(self.participant), folded(self.trial)


@dataclass(frozen=True)
class Selection:
    """Ids and trial names are compared whatever their letter case."""

    decisions: tuple[Decision, ...] = ()
    # By participant. Whoever is not named is in the group of their condition.
    groups: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if EVERYONE in self.groups.values():
            raise GazewayError(f'"{EVERYONE}" stands for all participants. Give the group another name.')

    def with_decision(self, decision: Decision) -> "Selection":
        others = self.without_decision(decision.participant, decision.trial).decisions
        return replace(self, decisions=(*others, decision))

    def without_decision(self, participant: str, trial: str = "") -> "Selection":
        key = folded(participant), folded(trial)
        return replace(self, decisions=tuple(each for each in self.decisions if each.key != key))

    def with_group(self, participant: str, group: str) -> "Selection":
        """An empty `group` gives the participant back to their condition."""
        others = {who: own for who, own in self.groups.items() if folded(who) != folded(participant)}
        return replace(self, groups=others | ({participant: group.strip()} if group.strip() else {}))

    def group_of(self, participant: str, condition: str) -> str:
        """The participant's group, or "" for none."""
        wanted = folded(participant)
        return next((group for who, group in self.groups.items() if folded(who) == wanted), condition)

    def judge(self, participant: str, quality: pd.DataFrame) -> pd.DataFrame:
        """Add to a session's `trial_quality` the columns `included`, `decided_by` and `decision_reason`.

        `decided_by` is "design" for what can never count, "rule" for the quality limits, "hand", or empty.
        A decision on one trial comes before one on its participant.
        """
        who = folded(participant)
        own = {each.key[1]: each for each in self.decisions if each.key[0] == who}
        attempts = quality.to_dict("records")
        last = {row["trial_name"]: row["trial"] for row in attempts if row["outcome"] == "completed"}
        chosen = {
            row["trial_name"]: row["trial"]
            for row in attempts
            if (decision := own.get(folded(row["trial_name"]))) and decision.attempt == row["attempt"]
        }

        def verdict(row: Mapping[object, object]) -> tuple[bool, str, object]:
            if row["practice"]:
                return False, "design", "practice"
            if row["trial_name"] in chosen:
                if row["trial"] == chosen[row["trial_name"]]:
                    return True, "hand", own[folded(str(row["trial_name"]))].reason
                return False, "design", "another attempt was chosen"
            if row["outcome"] != "completed":
                return False, "design", row["outcome"]
            if row["trial"] != last[row["trial_name"]]:
                return False, "design", "run again"
            if (decision := own.get(folded(str(row["trial_name"]))) or own.get("")) and not decision.attempt:
                return decision.include, "hand", decision.reason
            return (True, "", "") if row["usable"] else (False, "rule", row["reason"])

        columns = ["included", "decided_by", "decision_reason"]
        verdicts = pd.DataFrame(map(verdict, attempts), quality.index, columns)
        return quality.join(verdicts.astype({"included": bool}))
