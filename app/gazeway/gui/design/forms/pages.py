"""The forms of the study, its pages and texts, a block and a trial."""

from gazeway.core.wording import LANGUAGES, TEXTS, Wording
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.forms.catalog import catalog_form, picture_form
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.design.forms.lists import condition_boxes, page_cards, phases_and_questions
from gazeway.gui.design.forms.task import cross_fields, factor_fields, task_fields

_ORDERS = {
    "fixed": "Fixed, as listed",
    "shuffled": "Shuffled for each person",
    "latin-square": "Latin square",
}


def form_for(draft: Draft, place: Place) -> DraftForm:
    form = DraftForm(draft)
    match place:
        case ():
            _study(form)
        case ("pages",):
            form.section(
                "Pages", "Consent, and questions to the participant. A block or a trial can have pages too."
            )
            page_cards(form, (), "At the start", "At the end")
        case ("texts",):
            _texts(form)
        case ("trials",):
            _all_trials(form)
        case ("blocks", _):
            _block(form, place)
        case ("catalogs", _):
            catalog_form(form, place)
        case ("pictures", _):
            picture_form(form, place)
        case _:
            _trial(form, place)
    form.complete()
    return form


def _study(form: DraftForm) -> None:
    form.section("Study")
    form.line("Title", ("title",), form.draft.file.stem)
    _language(form)
    form.line("Conditions", ("conditions",), "None, or such as: plain, colour", split=",")
    form.choice("Fixations", ("fixations",), {"adaptive": "Adaptive", "box": "Box, as in the 2012 study"})
    form.text("Welcome page", ("welcome",), "No welcome page", lines=8)
    form.text("Closing page", ("closing",), arranging.wording_of(form.draft)["closing"])
    form.section("Validation", "Targets that measure how accurate the tracker is.")
    form.switch("Nine before the trials", ("validation", "before"), default=True)
    form.switch("One between each two trials", ("validation", "between"))
    form.switch("Nine after the trials", ("validation", "after"), default=True)


def _language(form: DraftForm) -> None:
    tip = "Of the built-in texts that a participant sees"
    form.renewing_choice("Language", ("language",), LANGUAGES, tip=tip)


def _texts(form: DraftForm) -> None:
    note = "Type over any of them. The translations are model-made, so have a native speaker read them."
    form.section("Built-in texts", note)
    _language(form)
    usual = Wording(arranging.wording_of(form.draft).language)
    for name in TEXTS:
        form.text("", ("texts", name), usual[name], lines=1 + len(usual[name]) // 36)
        form.fields["texts", name].setToolTip(Wording()[name])


def _all_trials(form: DraftForm) -> None:
    form.section("All trials", "This holds wherever a block or a trial does not have its own.")
    form.choice("Order", ("order",), _ORDERS)
    cross_fields(form, ())
    phases_and_questions(form, ())


def _block(form: DraftForm, place: Place) -> None:
    form.section("Block")
    form.line("Name", (*place, "name"), "None")
    form.choice("Order", (*place, "order"), {None: "As for all trials", **_ORDERS})
    form.number("Break before", (*place, "break_s"), " s", (0, 3600), none="None")
    form.switch("These are practice trials", (*place, "practice"))
    condition_boxes(form, place)
    form.text("Instructions before the block", (*place, "instructions"), "None", lines=6)
    _procedure(form, place, "block")


def _trial(form: DraftForm, place: Place) -> None:
    draft = form.draft
    stimulus = arranging.stimulus_at(form.draft, place)
    form.section("Trial")
    names = {name: name for name in arranging.stimulus_kinds(draft.get())}
    form.renewing_choice("Shows", (*place, "stimulus"), names)
    form.line("Name", (*place, "name"), stimulus)
    condition_boxes(form, place)
    form.text("Instructions before the trial", (*place, "instructions"), "None", lines=3)
    task_fields(form, place)
    _procedure(form, place, "trial")


def _procedure(form: DraftForm, place: Place, noun: str) -> None:
    factor_fields(form, place)
    phases_and_questions(form, place)
    cross_fields(form, place)
    form.section("Pages")
    page_cards(form, place, f"Before the {noun}", f"After the {noun}")
