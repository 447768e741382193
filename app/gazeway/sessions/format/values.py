"""Dataclasses as JSON values, stored by field name.

A field that a file lacks takes its default, and one that this release does not know is passed over. The
files in tests/sessions/stored fail a test if a field is renamed, dropped, or added without a default.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter

Value = TypeVar("Value")
# Parsed JSON, or one row of a table.
Record = dict[str, Any]


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.tolist()  # a NumPy number or array


def fields_of(value: Any, *but: str) -> Record:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.name not in but}


def restore(kind: type[Value], stored: Mapping[str, Any], **ready: Any) -> Value:
    """Check `stored` against the types of `kind`. `ready` are the fields that are not kept as JSON."""
    dataclass_type: type = kind
    return kind(
        **{
            name: _adapter(dataclass_type, name).validate_python(stored[name])
            for name in _field_types(dataclass_type)
            if name in stored and name not in ready
        },
        **ready,
    )


@cache
def _field_types(kind: type) -> Record:
    return get_type_hints(kind)


@cache
def _adapter(kind: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_field_types(kind)[name])
