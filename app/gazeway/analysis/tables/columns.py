"""A table's columns with their types and meanings, for files and for the manual."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gazeway.analysis.tables.column_list import DESCRIPTIONS, Kind
from gazeway.core.text import folded

_DTYPES: dict[Kind, str] = {"text": "string", "integer": "Int64", "number": "float64", "boolean": "boolean"}

# What a column is that takes its name from the user's own.
Role = Literal["factor", "answer", "participant", "product", "feature", "dwell"]
_ROLES: dict[Role, str] = {
    "factor": "The trial's level of this factor; empty if it has none",
    "answer": "The answer to this question after the trial, or this column of the imported responses",
    "participant": "The participant's answer to this question, which belongs to no trial",
    "product": "This attribute of what was chosen",
    "feature": "This attribute of the feature that was clicked on",
    "dwell": "The summed duration of the fixations on the AOIs of this name; empty if the stimulus has none",
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    role: Role | None = None


def split_entry(names: str) -> tuple[list[str], list[str]]:
    """The columns of an entry of DESCRIPTIONS, and the tables that it is limited to."""
    columns, _, tables = names.partition(" in ")
    return columns.split(), tables.split()


# By (name, table), where the table "" stands for any.
COLUMNS = {
    (name, table): Column(name, kind, meaning)
    for entries in DESCRIPTIONS.values()
    for names, kind, meaning in entries
    for name in split_entry(names)[0]
    for table in split_entry(names)[1] or [""]
}
# A GeoPackage has the last three.
_RESERVED = {*(folded(name) for name, _ in COLUMNS), "geometry", "geom", "fid"}
_LABELS = {"condition", "group", "block", "reason", "decided_by", "decision_reason"}
USERS_OWN = "From your own data"


def describe(rows: pd.DataFrame, table: str = "") -> list[Column]:
    """Describe a frame's columns. `table` settles a name whose meaning differs between tables.

    A column that Gazeway does not list is the user's, and has the type of its values.
    """
    kinds: dict[str, Kind] = {"f": "number", "i": "integer", "b": "boolean"}
    roles = rows.attrs.get("roles", {})

    def column(name: str, kind: Kind) -> Column:
        if name in roles:
            return Column(name, kind, _ROLES[roles[name]], roles[name])
        return COLUMNS.get((name, table)) or COLUMNS.get((name, "")) or Column(name, kind, USERS_OWN)

    return [column(str(name), kinds.get(dtype.kind, "text")) for name, dtype in rows.dtypes.items()]


def with_roles(rows: pd.DataFrame, roles: Mapping[str, Role]) -> pd.DataFrame:
    """Tell `describe` what these columns are, whatever another table means by their names."""
    rows.attrs["roles"] = dict(roles)
    return rows


def typed(rows: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    """Give each column its own type, even where it is absent or empty. Empty text is missing."""
    if extra := set(rows.columns) - {column.name for column in columns}:
        raise ValueError(f"The table began without the columns {sorted(extra)}")
    rows, columns_typed = rows.reindex(columns=[column.name for column in columns]), {}
    for column, (_, given) in zip(columns, rows.items(), strict=True):
        values = given.array
        if isinstance(values, pd.Categorical):
            values = values.categories.astype(_DTYPES[column.kind]).array.take(values.codes, allow_fill=True)
        elif given.dtype != _DTYPES[column.kind] or column.kind == "text":
            values = given.astype(_DTYPES[column.kind]).array
        if column.kind == "text" and (empty := (values == "").to_numpy(bool, na_value=False)).any():
            values = values.copy()
            values[empty] = pd.NA
        columns_typed[column.name] = values
    return pd.DataFrame(columns_typed, rows.index, copy=False)


def users_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Name a user's own columns so that none can pass for one of Gazeway's, or for another in any case."""
    return rows.set_axis(distinct_names(map(str, rows.columns), _RESERVED), axis=1)


def distinct_names(wanted: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Lengthen each name until it differs in more than letter case from those before it and the reserved."""
    taken, names = set(reserved), []
    for name in wanted:
        while folded(name) in taken:
            name += "_attribute"
        taken.add(folded(name))
        names.append(name)
    return names


def with_missing_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Make empty text missing, as in a file. Labels and reasons stay text, so that grouping drops no row."""
    texts = [name for name, dtype in rows.dtypes.items() if dtype.kind == "O" and name not in _LABELS]
    empty = {name: (rows[name] == "").to_numpy(bool, na_value=False) for name in texts}
    return rows.assign(**{str(name): rows[name].mask(where) for name, where in empty.items() if where.any()})
