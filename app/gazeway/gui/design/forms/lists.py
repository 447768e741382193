"""The parts of a form that list phases, questions and pages, each as a card."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from gazeway.experiment import arranging
from gazeway.experiment.arranging import Values
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.design.forms.questions import NEW_QUESTION, question_fields
from gazeway.gui.form import row
from gazeway.gui.widgets import attempt, button, plain_label, plain_title

Fill = Callable[[DraftForm, Place], None]

_TASKS = {
    None: "What suits the trial",
    "view": "View",
    "follow": "Follow the route",
    "search": "Search",
    "choose": "Choose",
    "plan": "Plan a way from A to B",
}
_ENDS = {None: "What suits the task", "time": "The time limit", "key": "The space bar", "click": "A click"}
_NEW_CONSENT = {
    "name": "consent",
    "text": "Say here what is recorded, what for and for how long, and that one may stop at any time.",
    "consent": True,
}


def phases_and_questions(form: DraftForm, place: Place) -> None:
    usual = partial(arranging.default_phases_at, form.draft, place)
    form.section("Phases")
    _inherited(form, place, "phases", usual, {"until": "key"}, _phase)
    form.section("Questions afterwards")
    _inherited(form, place, "questions", list, NEW_QUESTION, question_fields)


def page_cards(form: DraftForm, place: Place, before: str, after: str) -> None:
    """The pages of the study, a block or a trial. `before` and `after` say where they can stand."""
    draft, at = form.draft, (*place, "pages")
    count = len(draft.get(*at, default=[]))

    def append(new: Values) -> None:
        name = arranging.free_name(new["name"], arranging.page_names(draft.get()))
        arranging.put(draft, (*at, count), new | {"name": name})

    for index in range(count):
        here = (*at, index)
        _card(form, here, count, f"Page {index + 1}", partial(draft.remove, here if count > 1 else at))
        form.line("Name", (*here, "name"), "Optional")
        form.choice("Stands", (*here, "when"), {None: before, "after": after})
        form.text("", (*here, "text"), "Its text, if it has any before its questions", lines=5)
        tip = "Declining ends the session, and nothing that was recorded is kept."
        form.switch("The text is agreed to or declined", (*here, "consent"), tip=tip)
        condition_boxes(form, here)
        asked = draft.get(*here, "questions", default=[])
        for number in range(len(asked)):
            own = (*here, "questions", number)
            remove = partial(draft.remove, own if len(asked) > 1 else own[:-1])
            _card(form, own, len(asked), f"Page {index + 1}, question {number + 1}", remove)
            question_fields(form, own)
        ask = partial(_append, form, (*here, "questions"), NEW_QUESTION)
        form.add(row(QWidget(), _button(form, f"Add a question to page {index + 1}", "plus", ask)))
    adding = [
        _button(form, "Add a page", "plus", partial(append, {"name": "page", "questions": [NEW_QUESTION]}))
    ]
    if not place:
        adding.insert(
            0, _button(form, "Add consent", "check-decagram-outline", partial(append, _NEW_CONSENT))
        )
    form.add(row(QWidget(), *adding))


def condition_boxes(form: DraftForm, place: Place) -> None:
    def listed(*at: str | int) -> list[str]:
        value = form.draft.get(*at, "conditions")
        return list(map(str, value)) if isinstance(value, list) else []

    def write() -> None:
        form.write((*place, "conditions"), [name for name, box in boxes.items() if box.isChecked()] or None)

    boxes = {name: QCheckBox(plain_title(name)) for name in [*listed(), *listed(*place)]}
    for index, (name, box) in enumerate(boxes.items()):
        box.setChecked(name in listed(*place))
        box.setToolTip("With none ticked, everyone sees it.")
        box.toggled.connect(write)
        form.place_field(" " if index else "Only for", (*place, "conditions", index), box)


def _phase(form: DraftForm, place: Place) -> None:
    form.line("Name", (*place, "name"), "As its task")
    form.choice("Task", (*place, "task"), _TASKS)
    form.number("Time limit", (*place, "duration_s"), " s", (0, 3600), none="None")
    form.choice("Ends with", (*place, "until"), _ENDS)
    if any(keys.get("pan_zoom", False) is not False for keys in form.draft.get("maps", default={}).values()):
        form.switch("A movable map may be moved", (*place, "pan_zoom"), default=True)
    form.text("", (*place, "instructions"), "Instructions before this phase", lines=3)


def _button(form: DraftForm, text: str, icon_name: str, work: Callable[[], object]) -> QWidget:
    return button(text, icon_name, partial(attempt, form, work))


def _append(form: DraftForm, at: Place, new: Values) -> None:
    entries = form.draft.get(*at, default=[])
    # Each needs a name of its own, and a question's is its text.
    key = "text" if "text" in new else "name"
    name = arranging.free_name(new.get(key, "phase"), [str(each.get(key)) for each in entries])
    arranging.put(form.draft, (*at, len(entries)), new | {key: name} if entries else new)


def _card(form: DraftForm, place: Place, count: int, title: str, remove: Callable[[], object]) -> None:
    """Begin the card of one of `count` entries of a list, with the tools that move and remove it."""
    at, index = place[:-1], int(place[-1])
    up = form.tool("Earlier", "arrow-up", partial(arranging.move, form.draft, place, (*at, index - 1)))
    down = form.tool("Later", "arrow-down", partial(arranging.move, form.draft, place, (*at, index + 2)))
    up.setEnabled(index > 0)
    down.setEnabled(index < count - 1)
    form.card(title, up, down, form.tool(f"Remove the {str(at[-1])[:-1]}", "trash-can-outline", remove))


def _inherited(
    form: DraftForm, place: Place, key: str, usual: Callable[[], list[Values]], new: Values, fill: Fill
) -> None:
    """Cards for a list that is given here, or else a summary of the one that holds."""
    draft, at, noun = form.draft, (*place, key), key[:-1]
    source, entries = arranging.inherited(arranging.written_out(draft), place, key)

    def remove(index: int) -> None:
        # No phases means those from further out, and no questions means none.
        asks = key == "questions" and place and arranging.inherited(draft.get(), place[:-2], key)[1]
        draft.remove((*at, index) if len(entries) > 1 or asks else at)

    def holding() -> list[Values]:
        return entries if source is not None else usual()

    def listing() -> str:
        return "\n".join(f"{number}.  {_summary(entry)}" for number, entry in enumerate(holding(), 1))

    if source != place:
        whose = "As for its block:" if source else "As for all trials:"
        nothing = "Each stimulus has its usual ones." if key == "phases" else "None."
        whose = "As usual for such a trial:" if source is None else whose
        form.add(plain_label(whose if listing() else nothing, "muted", wrap=True))
        if listing():
            form.add(summary := plain_label(listing(), wrap=True))
            # Typing a target changes the usual phases.
            form.written.connect(lambda: summary.setText(listing()))
            change = _button(
                form, "Change them here", "pencil-outline", lambda: arranging.put(draft, at, holding())
            )
            form.add(row(QWidget(), change))
            return
    for index in range(len(entries)):
        _card(form, (*at, index), len(entries), f"{noun.capitalize()} {index + 1}", partial(remove, index))
        fill(form, (*at, index))
    form.add(row(QWidget(), _button(form, f"Add a {noun}", "plus", partial(_append, form, at, new))))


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
