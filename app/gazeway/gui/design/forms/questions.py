"""The fields of one question."""

from typing import Any

from PySide6.QtWidgets import QComboBox, QLineEdit

from gazeway.core.numerals import readings
from gazeway.experiment.arranging import Values, put
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.form import field_text
from gazeway.gui.widgets import attempt

NEW_QUESTION = {"text": "How hard was it?", "choices": ["Easy", "Medium", "Hard"]}
# Each with the keys that a question starts with when it is changed to this.
_KINDS: dict[str, tuple[str, Values]] = {
    "choice": ("One of several choices", {"choices": ["Yes", "No"]}),
    "scale": (
        "A point on a scale",
        {"choices": list(range(1, 8)), "low_end": "not at all", "high_end": "very"},
    ),
    "text": ("A typed text", {"kind": "text"}),
    "number": ("A typed number", {"kind": "number"}),
}


def question_fields(form: DraftForm, place: Place) -> None:
    given = form.draft.get(*place)
    kind = str(given.get("kind", "choice")).strip().lower()
    kind = "scale" if kind == "choice" and {"low_end", "high_end"} & set(given) else kind
    form.text("", (*place, "text"), "The question", lines=2)
    kinds = QComboBox()
    for name, (title, _) in _KINDS.items():
        kinds.addItem(title, name)
    kinds.setCurrentIndex(kinds.findData(kind))

    def change_kind() -> None:
        if kinds.currentData() != kind:
            form.flush()
            kept = {key: form.draft.get(*place, key) for key in ("text", "name")}
            put(form.draft, place, kept | _KINDS[kinds.currentData()][1])

    kinds.activated.connect(lambda: attempt(form, change_kind))
    form.place_field("Answer", (*place, "kind"), kinds)
    if kind == "scale":
        form.line("Points", (*place, "choices"), "1, 2, 3, 4, 5, 6, 7", split=",")
        form.line("Left end", (*place, "low_end"), "No label")
        form.line("Right end", (*place, "high_end"), "No label")
    elif kind == "choice":
        form.text("Choices, one on each line", (*place, "choices"), split="\n")
    if kind == "number":
        for label, key in (("At least", "min"), ("At most", "max"), ("Right answer", "right")):
            _number_line(form, label, (*place, key))
    elif kind != "scale":
        tip = "Part several right answers with a semicolon."
        form.line("Right answer", (*place, "right"), "None", split=";", tip=tip)
    if kind in ("text", "number"):
        form.switch("It may be left empty", (*place, "optional"))
    form.line("Name in tables", (*place, "name"), "The question's text")


def _number_line(form: DraftForm, label: str, place: Place) -> None:
    """A number that may be left out. What is none is written as typed, so that the study's check names it."""

    def write(text: str) -> None:
        found = set(readings(text).values()) if text.strip() else set()
        value: Any = text.strip() or None
        if len(found) == 1 and (number := found.pop()) == number:
            value = int(number) if number.is_integer() else number
        form.write(place, value, typing=True)

    field = QLineEdit(placeholderText="None")
    field.textEdited.connect(write)
    form.place_field(label, place, field, lambda value: field.setText(field_text(value, "; ")))
