"""The forms of the study, a block, a trial, a catalog and a picture."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from gazeway.core.wording import Wording
from gazeway.experiment import arranging
from gazeway.experiment.arranging import Values
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.forms.catalog import catalog_form, picture_form
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.form import row
from gazeway.gui.widgets import attempt, button, plain_label

_ORDERS = {
    "fixed": "Fixed, as listed",
    "shuffled": "Shuffled for each person",
    "latin-square": "Latin square",
}
_TASKS = {
    None: "Follow a route, or else view",
    "view": "View",
    "follow": "Follow the route",
    "search": "Search",
    "choose": "Choose",
}
_ENDS = {None: "What suits the task", "time": "The time limit", "key": "The space bar", "click": "A click"}
_NEW_QUESTION = {"text": "How hard was it?", "choices": ["Easy", "Medium", "Hard"]}


def form_for(draft: Draft, place: Place) -> DraftForm:
    form = DraftForm(draft)
    match place:
        case ():
            _study(form)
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
    form.line("Conditions", ("conditions",), "None, or such as: plain, colour", split=",")
    form.choice("Fixations", ("fixations",), {"adaptive": "Adaptive", "box": "Box, as in the 2012 study"})
    form.text("Welcome page", ("welcome",), "No welcome page", lines=8)
    form.text("Closing page", ("closing",), Wording()["closing"])
    form.section("Validation", "Targets that measure how accurate the tracker is.")
    form.switch("Nine before the trials", ("validation", "before"), default=True)
    form.switch("One between each two trials", ("validation", "between"))
    form.switch("Nine after the trials", ("validation", "after"), default=True)


def _all_trials(form: DraftForm) -> None:
    form.section("All trials", "This holds wherever a block or a trial does not have its own.")
    form.choice("Order", ("order",), _ORDERS)
    _phases_and_questions(form, ())


def _block(form: DraftForm, place: Place) -> None:
    form.section("Block")
    form.line("Name", (*place, "name"), "None")
    form.choice("Order", (*place, "order"), {None: "As for all trials", **_ORDERS})
    form.number("Break before", (*place, "break_s"), " s", (0, 3600), none="None")
    form.switch("These are practice trials", (*place, "practice"))
    _conditions(form, place)
    form.text("Instructions before the block", (*place, "instructions"), "None", lines=6)
    _phases_and_questions(form, place)


def _trial(form: DraftForm, place: Place) -> None:
    draft = form.draft
    stimulus = arranging.stimulus_at(form.draft, place)
    form.section("Trial")
    form.choice("Shows", (*place, "stimulus"), {name: name for name in arranging.stimulus_kinds(draft.get())})
    form.line("Name", (*place, "name"), stimulus)
    _conditions(form, place)
    form.text("Instructions before the trial", (*place, "instructions"), "None")
    _phases_and_questions(form, place)


def _conditions(form: DraftForm, place: Place) -> None:
    def listed(*at: str | int) -> list[str]:
        value = form.draft.get(*at, "conditions")
        return list(map(str, value)) if isinstance(value, list) else []

    def write() -> None:
        form.write((*place, "conditions"), [name for name, box in boxes.items() if box.isChecked()] or None)

    boxes = {name: QCheckBox(name.replace("&", "&&")) for name in [*listed(), *listed(*place)]}
    for index, (name, box) in enumerate(boxes.items()):
        box.setChecked(name in listed(*place))
        box.setToolTip("With none ticked, everyone sees it.")
        box.toggled.connect(write)
        form.place_field(" " if index else "Only for", (*place, "conditions", index), box)


def _phases_and_questions(form: DraftForm, place: Place) -> None:
    stimulus = arranging.stimulus_at(form.draft, place)
    usual = arranging.default_phases(form.draft.get(), stimulus) if stimulus else []
    form.section("Phases")
    _listed(form, place, "phases", usual, {"until": "key"}, _phase)
    form.section("Questions afterwards")
    _listed(form, place, "questions", [], _NEW_QUESTION, _question)


def _phase(form: DraftForm, place: Place) -> None:
    form.line("Name", (*place, "name"), "As its task")
    form.choice("Task", (*place, "task"), _TASKS)
    form.number("Time limit", (*place, "duration_s"), " s", (0, 3600), none="None")
    form.choice("Ends with", (*place, "until"), _ENDS)
    if any(keys.get("pan_zoom", False) is not False for keys in form.draft.get("maps", default={}).values()):
        form.switch("A movable map may be moved", (*place, "pan_zoom"), default=True)
    form.text("", (*place, "instructions"), "Instructions before this phase", lines=3)


def _question(form: DraftForm, place: Place) -> None:
    form.text("", (*place, "text"), "The question", lines=2)
    form.text("Answers, one on each line", (*place, "choices"), split="\n")
    form.line("Name in tables", (*place, "name"), "Optional")


def _listed(
    form: DraftForm,
    place: Place,
    key: str,
    usual: list[Values],
    new: Values,
    fill: Callable[[DraftForm, Place], None],
) -> None:
    """Cards for a list that is given here, or else a summary of the one that holds."""
    draft, at, noun = form.draft, (*place, key), key[:-1]
    source, entries = arranging.inherited(arranging.written_out(draft), place, key)

    def add_button(text: str, icon_name: str, work: Callable[[], object]) -> QWidget:
        return button(text, icon_name, partial(attempt, form, work))

    def append() -> None:
        name = arranging.free_name(noun, [str(each.get("name")) for each in draft.get(*at, default=[])])
        arranging.put(draft, (*at, len(entries)), new | {"name": name} if entries else new)

    def remove(index: int) -> None:
        # No phases means those from further out, and no questions means none.
        asks = key == "questions" and place and arranging.inherited(draft.get(), place[:-2], key)[1]
        draft.remove((*at, index) if len(entries) > 1 or asks else at)

    if source != place:
        entries = entries if source is not None else usual
        whose = (
            "As usual for this stimulus:"
            if source is None
            else "As for its block:"
            if source
            else "As for all trials:"
        )
        nothing = "Each stimulus has its usual ones." if key == "phases" else "None."
        form.add(plain_label(whose if entries else nothing, "muted", wrap=True))
        for number, entry in enumerate(entries, 1):
            form.add(plain_label(f"{number}.  {_summary(entry)}", wrap=True))
        if entries:
            change = add_button(
                "Change them here", "pencil-outline", partial(arranging.put, draft, at, entries)
            )
            form.add(row(QWidget(), change))
            return
    for index in range(len(entries)):
        here = (*at, index)
        up = form.tool("Earlier", "arrow-up", partial(arranging.move, draft, here, (*at, index - 1)))
        down = form.tool("Later", "arrow-down", partial(arranging.move, draft, here, (*at, index + 2)))
        up.setEnabled(index > 0)
        down.setEnabled(index < len(entries) - 1)
        drop = form.tool(f"Remove the {noun}", "trash-can-outline", partial(remove, index))
        form.card(f"{noun.capitalize()} {index + 1}", up, down, drop)
        fill(form, here)
    form.add(row(QWidget(), add_button(f"Add a {noun}", "plus", append)))


def _summary(entry: Values) -> str:
    if "text" in entry:
        return str(entry["text"])
    ending = {"key": "until the space bar", "click": "until a click"}.get(str(entry.get("until")))
    parts = (
        entry.get("name") or entry.get("task") or "view",
        "duration_s" in entry and f"{entry['duration_s']}".removesuffix(".0") + " s",
        ending,
    )
    return ", ".join(str(part) for part in parts if part)
