"""The pages of an experiment file that stand alone, each with its name."""

from collections.abc import Iterator
from dataclasses import dataclass

from gazeway.core.plan import Page
from gazeway.experiment.definition import ExperimentConfig
from gazeway.experiment.mistakes import Place
from gazeway.experiment.procedure_config import ProcedureConfig


@dataclass(frozen=True)
class ListedPage:
    page: Page
    # In the file: that of the study, a block or a trial, and then "pages" and an index.
    place: Place
    when: str
    # Those in which it is shown.
    conditions: frozenset[str]


def list_pages(keys: ExperimentConfig) -> list[ListedPage]:
    """List the pages in the file's order. One without a name is numbered."""
    listed: list[ListedPage] = []
    for owner_place, owner, conditions in _owners(keys):
        for index, each in enumerate(owner.pages):
            questions = tuple(question.planned() for question in each.questions)
            page = Page(each.name or f"page {len(listed) + 1}", each.text, questions, each.consent)
            shown_in = conditions & frozenset(each.conditions or conditions)
            listed.append(ListedPage(page, (*owner_place, "pages", index), each.when, shown_in))
    return listed


def _owners(keys: ExperimentConfig) -> Iterator[tuple[Place, ProcedureConfig, frozenset[str]]]:
    everyone = frozenset(keys.conditions or [""])
    yield (), keys, everyone
    for block_index, block in enumerate(keys.all_blocks):
        place: Place = ("blocks", block_index) if keys.blocks else ()
        conditions = frozenset(block.conditions or everyone)
        yield place, block, conditions
        for index, trial in enumerate(block.trials):
            yield (*place, "trials", index), trial, conditions & frozenset(trial.conditions or everyone)
