"""The forms of a catalog and of a picture."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox

from gazeway.core.errors import GazewayError
from gazeway.core.table_files import sheet_names
from gazeway.core.text import tidy
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.adding import FILTERS
from gazeway.gui.design.forms.draft_form import DraftForm
from gazeway.gui.form import row
from gazeway.gui.widgets import attempt, plain_label, plain_title
from gazeway.stimuli.files import local_path
from gazeway.stimuli.product_columns import suits_stars
from gazeway.stimuli.product_table import ProductSelection, ProductTable, open_products
from gazeway.stimuli.products import usual_columns

_STYLES = {
    None: "What suits the table",
    "grid": "A neutral grid",
    "panels": "A coloured panel for each category",
}
_SHUFFLES = {
    None: "As in the table",
    True: "Shuffled for each person",
    "within-categories": "Shuffled within categories",
}
_MARKS = {None: "As the study's language has it", False: "Point: 89.90", True: "Comma: 89,90"}
_MOST_COLUMNS_LISTED = 60


def picture_form(form: DraftForm, place: Place) -> None:
    form.section("Picture", "It is shown as large as fits. Gaze and fixations are analysed on it.")
    form.file("File", (*place, "path"), FILTERS["pictures"])
    tip = "For a tall picture, such as a whole web page. Gaze and AOIs follow the scrolling."
    form.switch("Show it at full width, and let it scroll", (*place, "scroll"), tip=tip)


def catalog_form(form: DraftForm, place: Place) -> None:
    _CatalogForm(form, place).build()


class _CatalogForm:
    """Offers the sheets and the columns that the table has now, if it can be read."""

    def __init__(self, form: DraftForm, place: Place) -> None:
        self._form, self._draft, self._place = form, form.draft, place
        self._sheets: list[str] = []
        self._table: ProductTable | None = None
        with suppress(GazewayError, OSError):
            path = local_path(self._draft.file_at(str(self._get("products"))))
            self._sheets = sheet_names(path)
            sheet = self._get("sheet") or next(iter(self._tables("condition_sheets").values()), None)
            self._table = open_products(path, sheet and str(sheet))

    def build(self) -> None:
        form, place = self._form, self._place
        form.section("Catalog", "A table with a row for each product. Only a column of names is needed.")
        form.file("Product table", (*place, "products"), FILTERS["catalogs"])
        if len(self._sheets) > 1 or self._get("sheet"):
            sheets = form.choice("Sheet", (*place, "sheet"), self._offer("The one that fits", self._sheets))
            sheets.activated.disconnect()
            sheets.activated.connect(lambda: self._set({"sheet": sheets.currentData()}))
        form.file("Pictures", (*place, "pictures"), hint="The table's folder")
        form.line("Page title", (*place, "title"), "None")
        if self._table:
            self._columns(self._table)
        form.section("Page")
        form.choice("Look", (*place, "style"), _STYLES)
        tip = "Over the participants, every product stands in every position equally often."
        form.choice("Positions", (*place, "shuffle"), _SHUFFLES, tip=tip)
        form.number("In a row", (*place, "per_row"), "", (0, 100), none="Automatic")
        if self._sheets:
            form.choice("Decimal mark", (*place, "decimal_comma"), _MARKS)
        self._by_condition()

    def _get(self, *keys: str) -> Any:
        return self._draft.get(*self._place, *keys)

    def _names(self, key: str) -> list[str]:
        value = self._get(key)
        return [str(each) for each in (value if isinstance(value, list) else [value] if value else [])]

    def _tables(self, *keys: str) -> dict[str, Any]:
        return value if isinstance(value := self._get(*keys), dict) else {}

    def _set(self, values: dict[str, object], *_: object) -> None:
        """Write past the form, which is then made anew."""

        def write() -> None:
            with self._draft.step():
                for key, value in values.items():
                    self._draft.set((*self._place, key), value or None)

        self._form.flush()
        attempt(self._form, write)

    @staticmethod
    def _offer(usual: str, names: list[str]) -> dict[str | None, str]:
        return {None: usual} | {name: name for name in names}

    def _header(self, name: str) -> str:
        """A name that the table lacks stays, so that it can be taken away."""
        with suppress(GazewayError):
            return tidy(self._table.header(name)) if self._table else name
        return name

    @property
    def _headers(self) -> list[str]:
        known, further = (self._table.known.values(), self._table.further) if self._table else ((), ())
        return [tidy(header) for header in (*known, *further)][:_MOST_COLUMNS_LISTED]

    @property
    def _shown(self) -> list[str]:
        if self._names("show") or not self._table:
            return self._names("show")
        with suppress(GazewayError):
            usual = usual_columns(self._table, ProductSelection(stars=self._names("stars")))
            return list(map(self._header, usual or ["picture", "name", "caption"]))
        return []

    def _columns(self, table: ProductTable) -> None:
        form, shown, stars = self._form, self._shown, list(map(self._header, self._names("stars")))
        note = "Each is a region of its own. All columns reach the exports."
        with suppress(GazewayError):
            if not (self._names("show") or usual_columns(table, ProductSelection(stars=stars))):
                note = "The name and the caption are one region, until you choose the columns here."
        form.section("Columns to show", note)
        rest = [header for header in self._headers if header not in map(self._header, shown)]
        for index, name in enumerate([*shown, *rest]):
            box = QCheckBox(plain_title(name))
            box.setChecked(name in shown)
            box.setEnabled(shown != [name])
            header, toggled = self._header(name), _toggled(shown, name)
            unstarred = [each for each in stars if each != header]
            box.clicked.connect(partial(self._set, {"show": toggled, "stars": unstarred}))
            tools = []
            if name in shown and (
                header in stars or (header in table.further and suits_stars(table, header))
            ):
                tools.append(as_stars := QCheckBox("As stars"))
                as_stars.setChecked(header in stars)
                as_stars.clicked.connect(
                    partial(self._set, {"show": shown, "stars": _toggled(stars, header)})
                )
                form.fields[*self._place, "stars", header] = as_stars
            # The picture has its place whatever the order.
            movable = [each for each in shown if self._header(each) != table.known.get("picture")]
            earlier = list(shown)
            if may_move := name in movable[1:]:
                earlier.insert(shown.index(movable[movable.index(name) - 1]), earlier.pop(index))
            up = form.tool("Further up", "arrow-up", partial(self._set, {"show": earlier}))
            up.setEnabled(may_move)
            beside = row(*tools, up) if name in shown else None
            form.place_field("", (*self._place, "show", header), box, beside=beside)

    def _by_condition(self) -> None:
        form, place, listed = self._form, self._place, self._draft.get("conditions")
        named = [*self._tables("condition_sheets"), *self._tables("condition_columns")]
        conditions = dict.fromkeys([*map(str, listed if isinstance(listed, list) else ()), *named])
        form.section("By condition")
        if not conditions:
            note = "Give the study conditions, and each can see a column or a sheet of its own."
            form.add(plain_label(note, "muted", wrap=True))
        shown = [name for name in self._shown if self._header(name) != self._header("name")]
        for condition in conditions:
            form.card(condition)
            if len(self._sheets) > 1 or condition in self._tables("condition_sheets"):
                at = *place, "condition_sheets", condition
                form.choice("Sheet", at, self._offer("As above", self._sheets))
            given = list(self._tables("condition_columns", condition))
            taken = list(map(self._header, given))
            spelt = dict(zip(taken, given, strict=True))
            for name in dict.fromkeys([*(spelt.get(self._header(each), each) for each in shown), *given]):
                others = [header for header in self._headers if header != self._header(name)]
                at = *place, "condition_columns", condition, name
                form.choice(f"{name} from", at, self._offer("Its own column", others))


def _toggled(names: list[str], name: str) -> list[str]:
    return [each for each in names if each != name] if name in names else [*names, name]
