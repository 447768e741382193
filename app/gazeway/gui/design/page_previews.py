"""The screen that belongs to the field being edited, such as a question, a page or the cross."""

from pydantic import ValidationError

from gazeway.core.wording import Wording
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.experiment.procedure_config import QuestionConfig
from gazeway.gui.design.preview import Drawing, Preview
from gazeway.quality.targets import centre_target_px
from gazeway.recording.steps.step import text_page
from gazeway.stimuli.displays import CrossDisplay
from gazeway.stimuli.questions import consent_display, question_display

# The built-in texts that stand on a page of one of these kinds, and not on one of their own.
_ON_CONSENT = "agree", "decline", "choose"
_ON_QUESTION = {"type": "text", "next": "text", "choose_or_press": "choice"}


def show_page(preview: Preview, draft: Draft, field: Place) -> bool:
    """Show the page that holds a field's text. False if it has none."""
    wording, key = arranging.wording_of(draft), field[-1] if field else ""
    if field[:1] == ("texts",) and len(field) == 2:
        _show_built_in(preview, str(key), wording)
    elif "factors" in field:
        return False
    elif "questions" in field[:-1]:
        return _show_question(preview, draft.get(*field[: field.index("questions") + 2]), wording)
    elif "pages" in field[:-1]:
        page = draft.get(*field[: field.index("pages") + 2], default={})
        if not (text := str(page.get("text", "")).strip()):
            return _show_question(preview, next(iter(page.get("questions", [])), None), wording)
        if page.get("consent"):
            preview.show_display(
                ("consent", text, wording),
                lambda setup: consent_display(text, setup.viewport_px, wording),
            )
        else:
            _show_text(preview, text, wording)
    elif key in ("cross_s", "cross_waits"):
        preview.show_display("cross", lambda setup: CrossDisplay(centre_target_px(setup.viewport_px)))
    elif field == ("closing",):
        _show_text(preview, str(draft.get(*field) or wording["closing"]).strip(), wording, "finish")
    elif key in ("welcome", "instructions") and (text := str(draft.get(*field, default="")).strip()):
        _show_text(preview, text, wording)
    else:
        return False
    return True


def _show_built_in(preview: Preview, name: str, wording: Wording) -> None:
    if name in _ON_CONSENT:
        preview.show_display(
            ("consent", wording), lambda setup: consent_display("…", setup.viewport_px, wording)
        )
    elif name in _ON_QUESTION:
        example = {"choices": [1, 2, 3]} if _ON_QUESTION[name] == "choice" else {"kind": "text"}
        _show_question(preview, {"text": "…"} | example, wording)
    elif name in ("continue", "finish"):
        _show_text(preview, "…", wording, name)
    else:
        _show_text(preview, wording[name], wording, "")


def _show_question(preview: Preview, values: object, wording: Wording) -> bool:
    try:
        question = QuestionConfig.model_validate(values).planned()
    except ValidationError:
        problem = "The question shows here once it has a text and its answers."
        preview.show_drawing(problem, lambda _: Drawing(problem=problem))
    else:
        preview.show_display(
            (question, wording), lambda setup: question_display(question, setup.viewport_px, wording)
        )
    return True


def _show_text(preview: Preview, text: str, wording: Wording, hint: str = "continue") -> None:
    page = text_page(text, wording, hint)
    preview.show_display(page, lambda _: page)
