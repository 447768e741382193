"""The choices on the way from raw samples to screen gaze."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from gazeway.gui.analyze.model import Model
from gazeway.gui.choosing import choose_file
from gazeway.gui.widgets import ShrinkingLabel, action, attempt, hbox, tool_button, vbox
from gazeway.trackers.cameras import read_camera_file


class GazeForm(QWidget):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.correction = QCheckBox("Correct from validation")
        self.correction.setToolTip(
            "Apply the correction of the last accepted validation, here and in exports"
        )
        self.correction.clicked.connect(lambda on: self._model.change_settings(correction=on))
        self.camera = ShrinkingLabel()
        choose = action(self, "Map again with a camera file…", "folder-open-outline", self._ask)
        self._reset = action(
            self, "Back to the recorded camera", "restore", lambda: self._model.change_settings(camera=None)
        )
        self._camera_row = QWidget()
        row = hbox(self._camera_row)
        row.addWidget(self.camera, 1)
        row.addWidget(tool_button(choose))
        row.addWidget(tool_button(self._reset))
        column = vbox(self, spacing=4)
        column.addWidget(self.correction)
        column.addWidget(self._camera_row)
        model.watch("settings sessions", self._refresh)

    def use_camera(self, path: Path) -> None:
        attempt(self, lambda: self._model.change_settings(camera=read_camera_file(path)))

    def _ask(self) -> None:
        models = "Camera models (*.intrinsics *.json)"
        choose_file(self, "Choose a camera model", Path.cwd(), self.use_camera, models)

    def _refresh(self) -> None:
        state = self._model.state
        camera = state.settings.camera
        self.correction.setChecked(state.settings.correction)
        self.camera.setText(f"Camera: {camera.path.name if camera else 'as recorded'}")
        self._reset.setEnabled(camera is not None)
        self._camera_row.setVisible(any(each.header.head_mounted for each in state.listings.values()))
