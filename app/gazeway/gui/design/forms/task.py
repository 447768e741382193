"""The parts of a form for a trial's target and way, its factors, and the cross before it."""

from functools import partial

from PySide6.QtWidgets import QCompleter, QMenu, QWidget

from gazeway.experiment import arranging
from gazeway.experiment.counterbalancing import counterbalance
from gazeway.experiment.mistakes import Place
from gazeway.gui.asking import TextQuestion
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.form import row
from gazeway.gui.widgets import attempt, button, plain_title

_WAITS = "The gaze must rest on it for that time. After ten seconds more, the trial starts anyway."


def task_fields(form: DraftForm, place: Place) -> None:
    draft, way = form.draft, form.draft.get(*place, "way")
    form.section("Task")
    pick = button("Pick…", "cursor-default-click-outline", partial(form.pick_wanted.emit, (*place, "target")))
    pick.setToolTip("Click the target on the stimulus")
    tip = "What the participant is to find and click: an AOI's or an item's name, or a feature's name or id."
    form.line("Target", (*place, "target"), "None", tip=tip, beside=pick)
    if way is not None or arranging.stimulus_at(draft, place) in draft.get("maps", default={}):
        mark = button("Mark A and B…", "map-marker-path", partial(form.pick_wanted.emit, (*place, "way")))
        mark.setToolTip("The participant clicks a way from A to B along the roads")
        drop = form.tool("Remove the way", "trash-can-outline", partial(draft.remove, (*place, "way")))
        drop.setEnabled(way is not None)
        form.place_field("Way", (*place, "way"), mark, beside=drop)


def factor_fields(form: DraftForm, place: Place) -> None:
    """A line for each factor that the study has anywhere."""
    draft, levels = form.draft, arranging.factor_levels(form.draft.get())

    def add(name: str) -> None:
        attempt(form, partial(arranging.put, draft, (*place, "factors", name), "A"))

    def ask() -> None:
        TextQuestion(form.window(), "Add", "The factor's name, such as design. It becomes a column.", add)

    def ask_to_deal(other: str) -> None:
        question = TextQuestion(
            form.window(),
            "Counterbalance",
            f"Half the participants get this trial on “{other}”. Name the factor in which the two differ:",
            lambda name: attempt(form, partial(counterbalance, draft, place, other, name)),
            levels,
        )
        question.propose(next(iter(levels), "design"))

    form.section("Factors", "" if levels else "What varies between trials, to be compared in the results.")
    for name, known in levels.items():
        outer = (draft.get(*place[:depth], "factors", name) for depth in range(len(place) - 2, -1, -2))
        hint = next((f"{level}, as for its block" for level in outer if level is not None), "None")
        field = form.line(name, (*place, "factors", name), hint)
        field.setCompleter(completer := QCompleter(known, field))
        completer.activated.connect(partial(form.write, (*place, "factors", name)))
    buttons, shown = [button("Add a factor…", "plus", ask)], arranging.stimulus_at(draft, place)
    others = [name for name in arranging.stimulus_kinds(draft.get()) if name != shown]
    if shown and others:
        buttons.insert(0, deal := button("Counterbalance", "swap-horizontal", lambda: None))
        deal.setToolTip("Give half the participants this trial on another stimulus")
        deal.setMenu(menu := QMenu(deal))
        for name in others:
            menu.addAction(f"With {plain_title(name)}…", partial(ask_to_deal, name))
    form.add(row(QWidget(), *buttons))


def cross_fields(form: DraftForm, place: Place) -> None:
    form.section("Fixation cross")
    if place:
        outer = "As for its block" if len(place) == 4 else "As for all trials"
        # A time below 0 stands for none given here.
        form.number("Shown for", (*place, "cross_s"), " s", (-0.1, 60), default=-0.1, none=outer, step=0.1)
        waits = form.choice(
            "Waits", (*place, "cross_waits"), {None: outer, False: "No", True: "Until gaze is on it"}
        )
        waits.setToolTip(_WAITS)
    else:
        form.number("Shown for", ("cross_s",), " s", (0, 60), none="No cross", step=0.1)
        form.switch("It waits until the gaze is on it", ("cross_waits",), tip=_WAITS)
