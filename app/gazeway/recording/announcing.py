"""Trial events as text, for other recorders such as an EEG's."""

import logging
from typing import Protocol

from gazeway.core.plan import Plan
from gazeway.sessions import events


class Outlet(Protocol):
    """Takes trial events as text, as trackers.lsl_outlet.EventOutlet does."""

    def send(self, text: str, host_time_s: float) -> None: ...


class Announcer:
    def __init__(self, outlet: Outlet, plan: Plan) -> None:
        self._outlet, self._plan = outlet, plan
        self._trial = plan.trials[0]
        self._phase_name = ""
        self.failure = ""

    def tell(self, event: events.Event) -> None:
        try:
            if text := self._describe(event):
                self._outlet.send(text, event.host_time_s)
        # The session itself has the event, and goes on.
        except Exception as error:
            logging.getLogger(__name__).exception("A trial event was not sent")
            self.failure = f"A trial event could not be sent to LSL: {error}"

    def _describe(self, event: events.Event) -> str:
        match event:
            case events.TrialStarted():
                self._trial = self._plan.trials[event.plan_index]
                return f"trial_start/{self._trial.name}"
            case events.TrialResumed():
                self._trial = self._plan.trials[event.plan_index]
                return f"trial_resume/{self._trial.name}"
            case events.TrialEnded():
                return f"trial_end/{self._trial.name}/{event.outcome}"
            case events.PhaseStarted():
                self._phase_name = self._trial.phases[event.phase_index].name
                return f"phase_start/{self._trial.name}/{self._phase_name}"
            case events.PhaseEnded():
                return f"phase_end/{self._trial.name}/{self._phase_name}"
            case events.Responded():
                return f"response/{self._trial.name}/{event.kind}"
            case events.ValidationStarted():
                return f"validation_start/{event.kind}"
            case events.ValidationEnded():
                return "validation_end"
        return ""
