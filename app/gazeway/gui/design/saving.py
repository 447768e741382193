"""Saving a draft, with a question before anything is lost."""

from pathlib import Path
from tempfile import mkdtemp

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gazeway.experiment.draft import Draft
from gazeway.gui.widgets import attempt, message_box
from gazeway.sessions.filenames import file_stem

_Role = QMessageBox.ButtonRole


def save(parent: QWidget, draft: Draft) -> bool:
    if draft.path is None:
        return save_as(parent, draft)
    if draft.changed_on_disk():
        text = f"Another program has changed {draft.path.name} since it was opened here."
        answer = ask(parent, text, "Save under another name…", "Overwrite its changes")
        if answer != "lose":
            return answer == "keep" and save_as(parent, draft)
    return attempt(parent, lambda: draft.save(overwrite=True))


def save_as(parent: QWidget, draft: Draft) -> bool:
    offered = draft.path or near(draft) / f"{file_stem(title_of(draft))}.toml"
    dialog = QFileDialog(parent, "Save the study", str(offered), "Studies (*.toml)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Saving refuses to replace another file, so that is not offered.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setDefaultSuffix("toml")
    dialog.finished.connect(dialog.deleteLater)
    chosen: list[str] = []
    dialog.accepted.connect(lambda: chosen.extend(dialog.selectedFiles()))
    dialog.exec()
    return bool(chosen) and attempt(parent, lambda: draft.save(chosen[0]))


def may_drop(parent: QWidget, draft: Draft) -> bool:
    if not draft.modified:
        return True
    answer = ask(parent, f"Save the changes to “{title_of(draft)}”?", "Save", "Do not save")
    return answer == "lose" or (answer == "keep" and save(parent, draft))


def title_of(draft: Draft) -> str:
    return str(draft.get("title") or draft.file.stem)


def save_for_pilot(study: Draft, within: str) -> Path:
    """Save a pilot's own copy in a new folder, whose name Analyze shows. Returns that folder."""
    folder = Path(mkdtemp(dir=within), file_stem(f"Pilot of {title_of(study)}"))
    study.save(folder / "pilot.toml")
    return folder


def near(draft: Draft) -> Path:
    """Where a file dialog starts."""
    return draft.folder if draft.path else Path.home()


def ask(parent: QWidget, text: str, keep: str, lose: str) -> str:
    """Returns "keep", "lose", or "" for Cancel."""
    box = message_box(parent, text, QMessageBox.Icon.Question)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    box.addButton(QMessageBox.StandardButton.Cancel)
    keeping, losing = box.addButton(keep, _Role.AcceptRole), box.addButton(lose, _Role.DestructiveRole)
    box.setDefaultButton(keeping)
    box.exec()
    box.deleteLater()
    return "keep" if box.clickedButton() is keeping else "lose" if box.clickedButton() is losing else ""
