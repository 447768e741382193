"""The demo: a simulated participant on the bundled studies."""

from collections.abc import Iterator
from pathlib import Path

from gazeway.core.bundled import bundled_experiment
from gazeway.experiment.loading import load_experiment
from gazeway.recording.simulate import simulate_sessions
from gazeway.sessions.naming import next_participant_number

# With a head-mounted tracker's errors, as in the 2012 study, the matchers differ visibly.
DEMO_TRACKER = "simulated?errors=head"
# Each takes a participant two minutes.
_CATALOGS = 3


def record_demo(out: Path, tracker: str = DEMO_TRACKER, map_participants: int = 1) -> Iterator[Path]:
    """Simulate the next participants of both bundled studies into `out`, and yield their sessions."""

    def record(name: str, participants: int, id_prefix: str, most_trials: int | None) -> Iterator[Path]:
        study = bundled_experiment(name)
        return simulate_sessions(
            study,
            out,
            participants=participants,
            seed=1,
            tracker=tracker,
            first_number=next_participant_number(out, load_experiment(study).title),
            id_prefix=id_prefix,
            most_trials=most_trials,
        )

    yield from record("road-inspection", map_participants, "sim", None)
    # Two, because states are learnt from some participants and tested on another.
    yield from record("catalog-browsing", 2, "simshop", _CATALOGS)
