"""Loading the form's values from a parameter file, and saving them to one."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gazeway.analysis.parameter_file import load_parameters, save_parameters
from gazeway.analysis.settings import METHOD_NAMES, Settings
from gazeway.core.errors import GazewayError
from gazeway.gui.analyze.model import Model
from gazeway.gui.choosing import choose_destination, choose_file
from gazeway.gui.widgets import action, hbox, show_error, tool_button


class ParameterFiles(QWidget):
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._folder = Path.cwd()
        row = hbox(self, spacing=4)
        for each in (
            action(self, "Load…", "folder-open-outline", self._ask_load, tip="Take values from a file"),
            action(self, "Save…", "content-save-outline", self._ask_save, tip="Keep every value in a file"),
        ):
            row.addWidget(tool_button(each, with_text=True))
        row.addStretch()

    def load(self, path: Path) -> None:
        """A method that the file does not name keeps its values."""
        try:
            loaded = Settings.parse(None, load_parameters(path)).changed
        except GazewayError as error:
            show_error(self, str(error))
            return
        settings, self._folder = self._model.state.settings, path.parent
        self._model.change(settings=replace(settings, changed={**settings.changed, **loaded}))
        self.said.emit(f"Loaded the parameters of {', '.join(loaded)} from {path.name}")

    def save(self, path: Path) -> None:
        """Defaults too, so that the file gives the same results after a default has changed."""
        settings, self._folder = self._model.state.settings, path.parent
        try:
            save_parameters(path, {method: settings.parameters(method) for method in METHOD_NAMES})
        except GazewayError as error:
            show_error(self, str(error))
        else:
            self.said.emit(f"Saved {path}")

    def _ask_load(self) -> None:
        choose_file(self, "Load parameters", self._folder, self.load, "Parameter files (*.toml)")

    def _ask_save(self) -> None:
        offered = self._folder / "parameters.toml"
        choose_destination(self, "Save parameters", offered, self.save, {".toml": "Parameter files"})
