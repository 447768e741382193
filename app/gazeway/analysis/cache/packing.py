"""Results as bytes, and back. Unlike a pickle, such bytes can only describe data, and never run code."""

import sys
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any

import msgpack
import numpy as np
import pandas as pd
import shapely
from pydantic import BaseModel


def packed(value: object) -> bytes:
    """Plain values, collections, arrays, frames, geometries and Gazeway's records. Else a TypeError."""
    data: bytes = msgpack.packb(value, default=_tagged, strict_types=True, unicode_errors="surrogatepass")
    return data


def unpacked(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_restored, strict_map_key=False, unicode_errors="surrogatepass")


def _tagged(value: object) -> Any:
    return msgpack.ExtType(0, packed(_parts(value)))


def _parts(value: Any) -> list[object]:
    kind = type(value)
    if isinstance(value, np.ndarray):
        content = value.ravel().tolist() if value.dtype.hasobject else value.tobytes()
        return ["array", value.dtype.str, list(value.shape), content]
    if isinstance(value, np.generic):
        return ["scalar", np.asarray(value)]
    if kind in (tuple, set, frozenset):
        return [kind.__name__, list(value) if kind is tuple else sorted(value, key=packed)]
    if isinstance(value, dict):
        return ["dict", dict(value)]
    if is_dataclass(value):
        own = {each.name: getattr(value, each.name) for each in fields(value)}
        return ["record", kind.__module__, kind.__name__, own]
    if isinstance(value, tuple):
        return ["row", kind.__module__, kind.__name__, list(value)]
    if isinstance(value, BaseModel):
        return ["model", kind.__module__, kind.__name__, dict(value)]
    if isinstance(value, pd.DataFrame):
        index = value.index
        levels = [_column(index.get_level_values(at)) for at in range(index.nlevels)]
        columns = [_column(column) for _, column in value.items()]
        return ["frame", _column(value.columns), columns, levels, list(index.names)]
    if isinstance(value, shapely.Geometry):
        return ["geometry", value.wkb]
    if isinstance(value, PurePath):
        return ["path", str(value)]
    if value is pd.NA:
        return ["missing"]
    raise TypeError(f"A {kind.__name__} cannot be kept")


def _column(values: pd.Series | pd.Index) -> list[object]:
    return [str(values.dtype), values.to_numpy() if isinstance(values.dtype, np.dtype) else values.tolist()]


def _restored(_: int, data: bytes) -> object:
    match unpacked(data):
        case ["array", "|O", shape, items]:
            return np.fromiter(items, object, len(items)).reshape(shape)
        case ["array", dtype, shape, content]:
            return np.frombuffer(content, dtype).reshape(shape).copy()
        case ["scalar", array]:
            return array[()]
        case ["tuple" | "set" | "frozenset" | "dict" as kind, items]:
            return {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}[kind](items)
        case ["record", module, name, values]:
            record = object.__new__(kind := _own_class(module, name))
            for each in fields(kind):
                object.__setattr__(record, each.name, values[each.name])
            return record
        case ["row", module, name, values]:
            return tuple.__new__(_own_class(module, name), values)
        case ["model", module, name, values]:
            return _own_class(module, name).model_construct(**values)
        case ["frame", [head_dtype, head], columns, levels, names]:
            own = [pd.Index(values, dtype) for dtype, values in levels]
            index = pd.MultiIndex.from_arrays(own, names=names) if own[1:] else own[0].rename(names[0])
            frame = {at: pd.Series(values, dtype=dtype) for at, (dtype, values) in enumerate(columns)}
            rows = pd.DataFrame(frame, pd.RangeIndex(len(index))).set_axis(index)
            return rows.set_axis(pd.Index(head, head_dtype), axis=1)
        case ["geometry", wkb]:
            return shapely.from_wkb(wkb)
        case ["path", text]:
            return Path(text)
        case ["missing"]:
            return pd.NA
    raise ValueError("These bytes hold no result")


def _own_class(module: str, name: str) -> Any:
    """A class of Gazeway's own. Nothing is imported for it."""
    kind = vars(sys.modules[module])[name]
    if not (isinstance(kind, type) and kind.__module__.startswith("gazeway.")):
        raise ValueError(f"{name} is no result")
    return kind
