"""The windows' colours and style, light or dark.

A widget asks for a look with the property `role`: a button can be "primary", a label "title",
"heading", "muted", "good", "warning" or "danger", and a frame "card", "bar", "top", "row" or "banner".
"""

from dataclasses import asdict, dataclass

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Colors:
    window: str
    panel: str
    canvas: str  # behind a stimulus
    hover: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    on_accent: str
    selection: str
    good: str
    warning: str
    warning_fill: str
    danger: str


LIGHT = Colors(
    window="#f4f5f7",
    panel="#ffffff",
    canvas="#e3e6eb",
    hover="#e9ecf1",
    border="#d3d8e0",
    text="#1c222b",
    muted="#5c6675",
    disabled="#a3abb8",
    accent="#1c64d1",
    on_accent="#ffffff",
    selection="#dbe8fc",
    good="#13774f",
    warning="#8f5400",
    warning_fill="#fdf0d5",
    danger="#c0281c",
)
DARK = Colors(
    window="#1b1e24",
    panel="#23272f",
    canvas="#4a515d",
    hover="#2f3540",
    border="#3a414d",
    text="#e6e9ee",
    muted="#9ba5b4",
    disabled="#626b79",
    accent="#6ea8ff",
    on_accent="#0d1a2e",
    selection="#29436b",
    good="#5fd0a0",
    warning="#f3bd5e",
    warning_fill="#42351a",
    danger="#ff8b80",
)

_STYLE_SHEET = """
QToolTip {{ color: {text}; background: {panel}; border: 1px solid {border}; padding: 4px; }}
QMenuBar {{ background: {panel}; }}
QMenuBar::item {{ padding: 5px 9px; border-radius: 4px; }}
QMenuBar::item:selected {{ background: {hover}; }}
QStatusBar {{ color: {muted}; border-top: 1px solid {border}; }}
QStatusBar::item {{ border: none; }}
QSplitter::handle {{ background: {border}; }}
QScrollArea {{ border: none; }}

QLabel[role="title"] {{ font-size: 17pt; font-weight: 600; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="muted"] {{ color: {muted}; }}
QLabel[role="good"] {{ color: {good}; }}
QLabel[role="warning"] {{ color: {warning}; }}
QLabel[role="danger"] {{ color: {danger}; }}
QFrame[role="card"] {{ background: {panel}; border: 1px solid {border}; border-radius: 8px; }}
QFrame[role="top"] {{ background: {panel}; border-bottom: 1px solid {border}; }}
QFrame[role="row"]:hover {{ background: {selection}; }}
QFrame[role="mending"] {{ background: {selection}; }}
QFrame[role="bar"] {{ background: {panel}; }}
QFrame[role="banner"], QLabel[role="banner"] {{ background: {warning_fill}; color: {warning}; padding: 6px; }}

QPushButton {{ background: {panel}; border: 1px solid {border}; border-radius: 6px; padding: 6px 14px; }}
QPushButton:hover {{ background: {hover}; }}
QPushButton:focus, QToolButton:focus {{ border-color: {accent}; }}
QPushButton:pressed, QPushButton:checked {{ background: {selection}; }}
QPushButton[role="primary"] {{
    background: {accent}; color: {on_accent}; border-color: {accent}; font-weight: 600;
}}
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:focus {{ border-color: {text}; }}
QPushButton:disabled, QPushButton[role="primary"]:disabled {{
    background: {window}; color: {disabled}; border-color: {border};
}}
QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 4px; }}
QToolButton:hover {{ background: {hover}; }}
QToolButton:checked, QToolButton:pressed {{ background: {selection}; }}
QToolButton::menu-indicator {{ image: none; }}
QLineEdit {{ background: {panel}; border: 1px solid {border}; border-radius: 5px; padding: 4px; }}
QLineEdit:focus {{ border-color: {accent}; }}
QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: none; padding: 0; }}

QTabWidget::pane {{ border: none; border-top: 1px solid {border}; top: -1px; }}
QTabBar::tab {{ color: {muted}; padding: 7px 12px; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {text}; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}

QTreeView, QTableView {{ border: none; gridline-color: {hover}; outline: none; }}
QTreeView::item, QListWidget::item {{ padding: 3px 0; }}
QTreeView::item:selected, QListWidget::item:selected {{ background: {selection}; color: {text}; }}
QTableView {{ selection-background-color: {selection}; selection-color: {text}; }}
QHeaderView {{ background: {panel}; }}
QHeaderView::section, QTableCornerButton::section {{
    background: {panel}; color: {muted}; border: none; border-bottom: 1px solid {border}; padding: 4px 6px;
}}
QProgressBar {{ background: {hover}; border: none; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {border}; border-radius: 4px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {disabled}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
"""

# By a validation's verdict. Each is a colour, and a label's role too.
VERDICT_COLORS = {"good": "good", "fair": "warning", "poor": "danger"}
# By the heading in an experiment file.
STIMULUS_ICONS = {"maps": "map-outline", "catalogs": "view-grid-outline", "pictures": "image-outline"}

_LIVE_COLORS = {name: QColor(value) for name, value in asdict(LIGHT).items()}


def color(name: str) -> QColor:
    """A field of `Colors`. The object changes with the scheme, so icons that hold it follow."""
    return _LIVE_COLORS[name]


def apply_colors(app: QApplication, colors: Colors) -> None:
    for name, value in asdict(colors).items():
        color(name).setRgb(QColor(value).rgb())
    role = QPalette.ColorRole
    palette = QPalette(color("panel"), color("window"))
    for name, roles in {
        "panel": (role.Base, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "text": (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Accent, role.Link),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, color(name))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, color("disabled"))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE_SHEET.format_map(asdict(colors)))
