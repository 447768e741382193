"""One open draft: its outline, and the editor and the preview of what is selected."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import (
    QApplication,
    QPlainTextEdit,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from gazeway.core.screen import Screen
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.aois.editor import AOIEditor
from gazeway.gui.choosing import choose_files
from gazeway.gui.design.adding import FILTERS, NewStimulus, add_stimuli, stimuli_in
from gazeway.gui.design.aois import DraftLibrary
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.design.forms.pages import form_for
from gazeway.gui.design.maps.editor import MapEditor
from gazeway.gui.design.outline import ICONS, NOUNS, PAGES, STIMULI, TRIALS, Outline, sort_of
from gazeway.gui.design.page_previews import show_page
from gazeway.gui.design.picking import Picker, draw_trial
from gazeway.gui.design.preview import Preview
from gazeway.gui.design.saving import near
from gazeway.gui.jobs import run_in_background
from gazeway.gui.widgets import EmptyPanel, attempt, button
from gazeway.stimuli.displays import TextDisplay


class DraftEditor(QSplitter):
    def __init__(self, draft: Draft, parent: QWidget) -> None:
        super().__init__(parent, childrenCollapsible=False, handleWidth=1)
        self.draft = draft
        self.outline = Outline(draft)
        self.addWidget(self.outline)
        # Each part is made in its place, as a move to another parent styles all its widgets anew.
        self._pages = QStackedWidget(self)
        self.preview = Preview()
        self._map_editor: MapEditor | None = None
        self._screen: tuple[Screen, bool, float] | None = None
        self.form = DraftForm(draft)
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setFixedWidth(370)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._form_page = QSplitter(self._pages, childrenCollapsible=False, handleWidth=1)
        self._form_page.addWidget(self._scroller)
        self._form_page.addWidget(self.preview)
        self.adding = {
            kind: button(f"Add a {noun}…", ICONS[kind], partial(self.choose_files, kind))
            for kind, noun in NOUNS.items()
        }
        self._invitation = EmptyPanel(
            "tray-arrow-down",
            "Drop in a map, a product table or a picture",
            "A map is a shapefile, a GeoPackage, or a GeoJSON, KML, GPX or OpenStreetMap file.\nA product "
            "table is a CSV or Excel file with a row for each product, and a column of names.",
            *self.adding.values(),
        )
        for page in (self._invitation, self._form_page):
            self._pages.addWidget(page)
        self.setStretchFactor(1, 1)
        self.setSizes([240, 1100])
        self._last_folder = near(draft)
        # The field whose page the preview shows.
        self._field: Place = ()
        self._shown_values = draft.get()
        self.outline.selected.connect(self._show_selected)
        self.outline.tree.itemClicked.connect(lambda: self._field and self._enter(()))
        self.outline.files_wanted.connect(self.choose_files)
        draft.watch(self._follow)
        self.outline.select(() if arranging.stimulus_kinds(draft.get()) else STIMULI)

    @property
    def map_editor(self) -> MapEditor:
        """It is built when the first map is chosen."""
        if self._map_editor is None:
            self._map_editor = made = MapEditor(self.draft, self._pages)
            made.options_panel.added.connect(lambda place: self.outline.select(place))
            self._pages.addWidget(made)
            if self._screen:
                made.set_screen(*self._screen)
        return self._map_editor

    def set_screen(self, screen: Screen, markers: bool, accuracy_deg: float) -> None:
        self._screen = screen, markers, accuracy_deg
        self.preview.set_screen(*self._screen)
        if self._map_editor:
            self._map_editor.set_screen(*self._screen)

    def reload_previews(self) -> None:
        self.preview.reload()
        if self._map_editor:
            self._map_editor.preview.reload()

    def go_to(self, place: Place) -> None:
        """Select what holds this key, and put the cursor in its field."""
        self.outline.select(place)
        for at, field in self.form.fields.items():
            if place != self.outline.place and at[: len(place)] == place[: len(at)]:
                field.setFocus()
                self._scroller.ensureWidgetVisible(field)
                return

    def add(self, paths: Sequence[Path], kind: str = "") -> None:
        def take(found: list[NewStimulus]) -> None:
            if self.draft.folder != then.folder:  # saved elsewhere meanwhile, so the paths would be wrong
                self.add(paths, kind)
            else:
                attempt(self, lambda: self.outline.select(add_stimuli(self.draft, found, self.outline.place)))

        self._last_folder, then = paths[0].parent, self.draft.copy()
        run_in_background(self, partial(stimuli_in, then, paths, kind), take)

    def flush(self) -> None:
        """Write into the draft what is still in the hand: typing, or a turn of the wheel."""
        self.form.flush()
        if not self._map_editor:
            return
        self.map_editor.canvas.end_gesture()
        # The map's fields report when they lose the focus, which no shortcut or tool button takes.
        if (field := QApplication.focusWidget()) and self.map_editor.isAncestorOf(field):
            field.clearFocus()
            field.setFocus()

    def draw_aois(self) -> None:
        """Open the AOI editor on the stimulus that is selected or shown, or else on the first."""
        self.flush()
        library = DraftLibrary(self.draft, self.preview.canvas.setup)
        place = self.outline.place
        wanted = self._first_stimulus(place) if place != STIMULI else ""
        AOIEditor(self, library, wanted if wanted in library.icons else next(iter(library.icons))).open()

    def choose_files(self, kind: str) -> None:
        take = partial(self.add, kind=kind)
        choose_files(self, f"Add a {NOUNS[kind]}", self._last_folder, take, FILTERS[kind])

    def _follow(self) -> None:
        before, self._shown_values = self._shown_values, self.draft.get()
        place = self.outline.place
        self.outline.refresh()
        if place != self.outline.place:
            self._show_selected()
        elif self.form.is_writing:
            self._show_preview()
        elif before != self._shown_values and self._pages.currentWidget() is self._form_page:
            self._renew_form()

    def _show_selected(self) -> None:
        place, self._field = self.outline.place, ()
        if place == STIMULI:
            self._pages.setCurrentWidget(self._invitation)
        elif place[:1] == ("maps",):
            self._pages.setCurrentWidget(self.map_editor)
            self.map_editor.edit(str(place[1]))
        else:
            self._pages.setCurrentWidget(self._form_page)
            self._make_form()

    def _make_form(self) -> None:
        # Not deleted at once, since one of its buttons may be what asked for this.
        if old := self._scroller.takeWidget():
            old.setParent(self._pages)
            old.deleteLater()
        self.form = form_for(self.draft, self.outline.place)
        self.form.entered.connect(self._enter)
        self.form.pick_wanted.connect(self._pick)
        self._scroller.setWidget(self.form)
        self._show_preview()

    def _renew_form(self) -> None:
        """Stay at the same field and height, or else go to what was added."""
        old, bar = self.form.fields, self._scroller.verticalScrollBar()
        focused = [place for place, field in old.items() if field is QApplication.focusWidget()]
        scrolled = bar.value()
        self._make_form()
        # Ticking a column also lists it under each condition, far from the next box to tick.
        added = [place for place in self.form.fields if place not in old and "condition_columns" not in place]
        # The preview shows a new page's text, so the cursor goes there.
        added.sort(key=lambda at: not (at[-1] == "text" and self.draft.get(*at)))
        field = next(filter(None, map(self.form.fields.get, added + focused)), None)

        def settle() -> None:
            bar.setValue(scrolled)
            if field:
                field.setFocus()
                if isinstance(field, QPlainTextEdit) and added:
                    field.selectAll()
                elif isinstance(field, QPlainTextEdit):
                    field.moveCursor(QTextCursor.MoveOperation.End)
                self._scroller.ensureWidgetVisible((added and field.parentWidget()) or field, 0, 50)

        QTimer.singleShot(0, self.form, settle)

    def _enter(self, field: Place) -> None:
        self._field = field
        self._show_preview()

    def _show_preview(self) -> None:
        """The page that is being written, or else what the selection begins with."""
        draft, place = self.draft, self.outline.place
        opening: Place = () if place else ("welcome",)
        if sort_of(place) == "block":
            opening = (*place, "instructions")
        elif place == PAGES and draft.get(*PAGES):
            opening = (*PAGES, 0, "text")
        if show_page(self.preview, draft, self._field) or show_page(self.preview, draft, opening):
            return
        name, target, way = self._first_stimulus(place), draft.get(*place, "target"), draft.get(*place, "way")
        if name and sort_of(place) == "trial" and (target or way):
            key = name, target, way, draft.folder, [draft.get(kind) for kind in ICONS]
            self.preview.show_drawing(key, partial(draw_trial, draft.copy(), name, target, way))
        elif name:
            self.preview.show_stimulus(draft, name)
        else:
            self.preview.show_display("blank", lambda _: TextDisplay())

    def _pick(self, field: Place) -> None:
        def take(value: object) -> None:
            attempt(self, partial(arranging.put, self.draft, field, value))
            self._enter(field)

        self.flush()
        stimulus, setup = arranging.stimulus_at(self.draft, field[:-1]), self.preview.canvas.setup
        Picker(self, self.draft, stimulus, str(field[-1]), self.draft.get(*field), setup, take).open()

    def _first_stimulus(self, place: Place) -> str:
        lists = arranging.trial_lists(self.draft.get())
        trials = next(iter(lists.values())) if place in ((), TRIALS) else lists.get(place)
        if trials is None:
            return arranging.stimulus_at(self.draft, place)
        return str(trials[0].get("stimulus", "")) if trials else ""
