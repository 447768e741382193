"""Which map, catalog or picture each imported trial of a folder showed."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QHeaderView, QWidget

from gazeway.core.errors import GazewayError
from gazeway.core.plan import PlannedTrial
from gazeway.core.view import Box
from gazeway.experiment.loading import Experiment, load_experiment
from gazeway.gui.choosing import choose_file
from gazeway.gui.importing.questions import memory, narrow_box, number_field
from gazeway.gui.jobs import Job
from gazeway.gui.progress import ProgressRow
from gazeway.gui.tables import CopyingTable, TableCell
from gazeway.gui.theme import STIMULUS_ICONS
from gazeway.gui.widgets import (
    ShrinkingLabel,
    button,
    hbox,
    icon,
    plain_label,
    show_error,
    vbox,
)
from gazeway.importers.attaching import (
    Attacher,
    FileOutcome,
    Rule,
    attach_sessions,
    imported_trials,
    is_attached,
    sessions_in,
)
from gazeway.sessions.filenames import natural_order

_EDGES = "left", "top", "right", "bottom"


class _Keeping(Attacher):
    """Leaves the attached trials of these names as they are. Newly imported ones go by the rules."""

    kept: Collection[str] = ()

    def planned(self, trial: PlannedTrial) -> PlannedTrial:
        return trial if trial.name in self.kept and is_attached(trial) else super().planned(trial)


def _attach(folder: Path, attacher: Attacher, job: Job) -> list[FileOutcome]:
    count, outcomes = len(sessions_in(folder)), []
    for outcome in attach_sessions(folder, attacher):
        outcomes.append(outcome)
        job.say(f"Attaching: {len(outcomes)} of {count} sessions", len(outcomes) / count)
        if job.cancel.is_set() and len(outcomes) < count:
            left = f"Cancelled after {len(outcomes)} of {count} sessions. The others are as they were."
            return [*outcomes, FileOutcome(folder, fault=left)]
    return outcomes


def _offer_tasks(attacher: Attacher | None, stimulus: QComboBox, task: QComboBox, _index: int = 0) -> None:
    chosen, name = task.currentData(), stimulus.currentData()
    task.clear()
    task.addItem("as in the experiment", "")
    for each in attacher.tasks_for(name) if attacher and name else ():
        task.addItem(each, each)
    task.setCurrentIndex(max(task.findData(chosen), 0))


class AttachDialog(QDialog):
    # The sessions that were written anew.
    attached = Signal(list)

    def __init__(self, parent: QWidget, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Attach trials")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._folder, self._writing = folder, False
        self._experiment: Experiment | None = None
        self._trials: list[PlannedTrial] = []
        self._suggested: dict[str, str] = {}
        # By trial name: its stimulus and its task.
        self.boxes: dict[str, tuple[QComboBox, QComboBox]] = {}
        self.experiment_name = ShrinkingLabel(
            "Choose the file that lists the maps, catalogs and pictures.", "muted"
        )
        self.choose_button = button("Experiment…", "folder-open-outline", self._ask)
        self.table = CopyingTable("Trials and their stimuli")
        self.table.setColumnCount(3)
        self.table.setHorizontalHeaderLabels(["Imported trial", "Showed", "Phase or task"])
        self.table.setSelectionMode(CopyingTable.SelectionMode.NoSelection)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.verticalHeader().hide()
        self.for_the_rest = narrow_box("The stimulus of every trial that has none")
        self.for_the_rest.setMinimumContentsLength(22)
        self.for_the_rest.activated.connect(self._give_the_rest)
        self.viewport = [number_field(f"The stimuli's {edge} edge in pixels", whole=True) for edge in _EDGES]
        self.unscaled = QCheckBox("Positions are each picture’s own pixels, from its top left corner")
        self.progress, self.count = ProgressRow(), ShrinkingLabel(role="muted")
        self.attach_button = button("Attach", "link-variant", self._attach, primary=True)
        self.attach_button.setDefault(True)
        self._lay_out()
        self.progress.busy_changed.connect(self._refresh)
        self.progress.run(lambda _: imported_trials(folder), self._list)

    def _lay_out(self) -> None:
        head, place, foot = hbox(spacing=8), hbox(spacing=6), hbox(spacing=8)
        head.addWidget(self.choose_button)
        head.addWidget(self.experiment_name, 1)
        head.addWidget(self.for_the_rest)
        place.addWidget(plain_label("If stimuli did not fill the screen, their edges in pixels"), 1)
        for edge, field in zip(_EDGES, self.viewport, strict=True):
            field.setPlaceholderText(edge)
            place.addWidget(field)
        foot.addWidget(self.progress, 100)
        foot.addWidget(self.count, 1)
        foot.addWidget(button("Close", "close", self.reject))
        foot.addWidget(self.attach_button)
        column = vbox(self, spacing=10, margins=(16, 12, 16, 14))
        column.addWidget(plain_label("What did each trial show?", "title"))
        column.addWidget(ShrinkingLabel(f"For every imported session in {self._folder}", "muted"))
        column.addLayout(head)
        column.addWidget(self.table, 1)
        column.addLayout(place)
        column.addWidget(self.unscaled)
        column.addLayout(foot)
        self.resize(780, 560)

    def reject(self) -> None:
        self.progress.cancel()
        if not (self._writing and self.progress.busy):
            super().reject()

    def use_experiment(self, path: Path) -> None:
        try:
            self._experiment = load_experiment(path)
        except GazewayError as error:
            show_error(self, str(error))
            return
        self.experiment_name.setText(f"{self._experiment.title} ({path})")
        self._fill()

    def _ask(self) -> None:
        start = Path(str(memory().value("experiment", self._folder))).parent
        choose_file(self, "Choose the experiment", start, self.use_experiment, "Experiments (*.toml)")

    def _list(self, trials: Mapping[str, PlannedTrial]) -> None:
        self._trials = [trials[name] for name in sorted(trials, key=natural_order)]
        self._fill()

    def _fill(self) -> None:
        experiment = self._experiment
        by_name = Attacher(experiment) if experiment else None
        offers = [
            (icon(icon_name), name)
            for kind, icon_name in STIMULUS_ICONS.items()
            for name in (getattr(experiment.keys, kind) if experiment else ())
        ]
        self.for_the_rest.clear()
        self.for_the_rest.addItem("All the rest showed…", "")
        for picture, name in offers:
            self.for_the_rest.addItem(picture, name, name)
        self.table.setRowCount(0)
        self.table.setRowCount(len(self._trials))
        for row, trial in enumerate(self._trials):
            stimulus, task = self.boxes[trial.name] = (
                narrow_box(f"Stimulus of {trial.name}"),
                narrow_box(f"Task of {trial.name}"),
            )
            if is_attached(trial):
                stimulus.addItem(f"{trial.stimulus} (as now)", None)
            stimulus.addItem("not attached", "")
            for picture, name in offers:
                stimulus.addItem(picture, name, name)
            named = by_name.planned(trial) if by_name else trial
            self._suggested[trial.name] = "" if named is trial else named.stimulus
            if not is_attached(trial):
                stimulus.setCurrentIndex(stimulus.findData(self._suggested[trial.name]))
            _offer_tasks(by_name, stimulus, task)
            stimulus.currentIndexChanged.connect(partial(_offer_tasks, by_name, stimulus, task))
            stimulus.activated.connect(self._refresh)
            self.table.setItem(row, 0, TableCell(trial.name, tip=trial.name))
            self.table.setCellWidget(row, 1, stimulus)
            self.table.setCellWidget(row, 2, task)
        self._refresh()

    def _give_the_rest(self) -> None:
        for stimulus, _ in self.boxes.values():
            if stimulus.currentData() == "":
                stimulus.setCurrentIndex(stimulus.findData(self.for_the_rest.currentData()))
        self.for_the_rest.setCurrentIndex(0)
        self._refresh()

    def _refresh(self) -> None:
        chosen = sum(stimulus.currentData() != "" for stimulus, _ in self.boxes.values())
        for stimulus, task in self.boxes.values():
            task.setEnabled(bool(stimulus.currentData()))
        usable = bool(self._experiment and self._trials) and not self.progress.busy
        self.table.setEnabled(usable)
        self.for_the_rest.setEnabled(usable and chosen < len(self.boxes))
        self.attach_button.setEnabled(usable)
        words = (
            f"{chosen} of {len(self._trials)} have a stimulus"
            if self._trials
            else "No session here was imported."
        )
        self.count.setText("" if self.progress.busy else words)

    def _rules(self, experiment: Experiment) -> list[Rule]:
        """A rule also covers longer names, such as a repeat's, so those come before it."""
        rules: list[Rule] = []
        by_name = Attacher(experiment)
        for trial in sorted(self._trials, key=lambda each: (not set(each.name) & set("*?"), len(each.name))):
            name = trial.name
            stimulus, task = (box.currentData() for box in self.boxes[name])
            if stimulus is None:
                stimulus = trial.stimulus if trial.stimulus in experiment.keys.stimuli else ""
                known = by_name.tasks_for(stimulus) if stimulus else []
                task = (
                    trial.phases[0].name if len(trial.phases) == 1 and trial.phases[0].name in known else ""
                )
            by_own_name = stimulus and stimulus == self._suggested[name] and not task
            if not by_own_name or any(rule.covers(name) for rule in rules):
                rules.insert(0, Rule(name, stimulus, task))
        return rules

    def _viewport_px(self) -> Box | None:
        texts = [field.text() for field in self.viewport]
        if not any(texts):
            return None
        if not all(texts):
            raise GazewayError("Give all four edges of the stimuli, or none.")
        left, top, right, bottom = map(int, texts)
        return left, top, right, bottom

    def _attach(self) -> None:
        assert self._experiment is not None
        try:
            attacher = _Keeping(
                self._experiment,
                self._rules(self._experiment),
                self._viewport_px(),
                unscaled=self.unscaled.isChecked(),
            )
        except GazewayError as error:
            show_error(self, str(error))
            return
        attacher.kept = {name for name, (stimulus, _) in self.boxes.items() if stimulus.currentData() is None}
        memory().setValue("experiment", str(self._experiment.path))
        self._writing = True
        self.progress.run(partial(_attach, self._folder, attacher), self._report)

    def _report(self, outcomes: list[FileOutcome]) -> None:
        self.attached.emit([each.session for each in outcomes if each.session])
        if faults := list(
            dict.fromkeys(each.fault for each in outcomes if each.fault and not each.passed_over)
        ):
            show_error(self, "\n\n".join(faults[:5] + [f"And {len(faults) - 5} more."] * (len(faults) > 5)))
        else:
            self.accept()
