"""One column in a layout that the core reads."""

import datetime
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _zones
from ._arrays import Values, library_of, values_of
from ._cells import (
    EXACT_INTEGERS,
    TIME_TYPES,
    Array,
    encode,
    factorize,
    is_long,
    is_missing,
    is_text,
    label,
    number,
    on_wall,
    seconds,
    spell,
)
from ._header import Type

IN_PLACE = {
    np.dtype(np.float64): Type.FLOAT64,
    np.dtype(np.float32): Type.FLOAT32,
    np.dtype(np.int64): Type.INT64,
    np.dtype(np.int32): Type.INT32,
    np.dtype(np.uint8): Type.UINT8,
    np.dtype(np.bool_): Type.UINT8,
}


@dataclass(frozen=True)
class Column:
    type: Type
    values: Array  # of text, as of codes: each row's index among the labels, or -1
    labels: list[bytes] = field(default_factory=list)
    zone: str | None = None  # whose wall clock its times show
    offsets: Array | None = None  # from UTC, of those times


@dataclass(frozen=True)
class Learned:
    """What a model remembers of a column, so that later ones can be handed over alike."""

    zone: str | None = None
    format_1_labels: bool = False


def to_column(data: Any, learned: Learned) -> Column:
    if learned.format_1_labels and library_of(data) == "pandas" and data.dtype.name == "category":
        return categories(data.dtype.categories, getattr(data, "array", data).codes)
    values = values_of(data)
    if values.cells.ndim != 1:
        shape = values.cells.shape
        raise ValueError(f"A column must have one dimension, but its shape is {shape}.")
    if values.codes is not None and not values.is_category:
        return _coded_text(values.cells, values.codes, None)
    if values.codes is not None:
        return _from_categories(values, values.codes, learned.zone)
    if values.zone:
        return _from_instants(seconds(values.cells), values.zone, learned.zone)
    return _from_array(values.cells, learned.zone)


def is_numeric(values: Array) -> bool:
    """Whether `readable` can take it. The core has no integers past the signed ones."""
    if values.dtype.kind == "u" and values.itemsize == 8:
        return bool(values.max(initial=0) <= np.uint64(np.iinfo(np.int64).max))
    return values.dtype.kind in "biuf"


def readable(numbers: Array) -> Array:
    """`numbers` itself if the core can read it in place, else a copy."""
    if numbers.dtype not in IN_PLACE:
        wide = np.float64 if numbers.dtype.kind == "f" else np.int64
        return numbers.astype(np.float32 if numbers.itemsize <= 2 else wide)
    if not numbers.flags.aligned or 0 in numbers.strides:
        return np.array(numbers, order="C")
    return numbers


def categories(labels: Iterable[Any], codes: Array) -> Column:
    return Column(Type.CODES, readable(codes.astype(np.int32, copy=False)), encoded(labels))


def encoded(cells: Iterable[Any]) -> list[bytes]:
    return [encode(spell(cell)) for cell in cells]


def _from_categories(values: Values, codes: Array, zone: str | None) -> Column:
    cells = values.cells
    if values.zone:
        times = _from_instants(seconds(cells), values.zone, zone)
        cells, zone = np.floor(times.values).astype(np.int64).view("M8[s]"), times.zone
    elif cells.dtype == object:
        zone = _zone_for(cells, zone)
    return replace(categories((label(cell, zone) for cell in cells), codes), zone=zone)


def _from_array(values: Array, zone: str | None) -> Column:
    if is_numeric(values):
        values = readable(values)
        return Column(IN_PLACE[values.dtype], values)
    match values.dtype.kind:
        case "M":
            return Column(Type.TIME, seconds(values))
        case "m":
            return Column(Type.FLOAT64, seconds(values))
        case "O":
            return _from_objects(values, zone)
        case "u" | "U" | "S" | "T":
            return _text(values, None)
    raise ValueError(f"Values of type {values.dtype} are not supported.")


def _from_objects(values: Array, zone: str | None) -> Column:
    types = {kind for kind in set(map(type, values)) if kind.__name__ not in ("NAType", "NaTType")}
    has_times = any(issubclass(kind, TIME_TYPES) for kind in types)
    zone = _zone_for(values, zone) if has_times else None
    if any(map(is_text, types)):
        return _text(values, zone)
    numbers = np.fromiter((number(cell, zone) for cell in values), np.float64, len(values))
    if has_times:
        offsets = [on_wall(cell, zone).utcoffset() for cell in _aware(values)]
        distinct = [offset.total_seconds() for offset in set(offsets) if offset is not None]
        return Column(Type.TIME, numbers, [], zone, np.array(sorted(distinct), np.int32))
    if any(map(is_long, values[np.abs(numbers) >= EXACT_INTEGERS])):
        return _text(values, None)
    return Column(Type.FLOAT64, numbers)


def _aware(cells: Array) -> list[datetime.datetime]:
    times = (cell for cell in cells if isinstance(cell, datetime.datetime))
    return [time for time in times if not is_missing(time) and time.tzinfo]


def _zone_for(cells: Array, learned: str | None) -> str | None:
    """The model's, or else the one that all the cells have. Else each keeps its own wall clock."""
    zones = {id(time.tzinfo): time.tzinfo for time in _aware(cells)}
    names = set(map(_zones.name_of, zones.values()))
    for name in names:
        _mention_offset(name, learned)
    if names and learned:
        return learned
    return names.pop() if len(names) == 1 else None


def _mention_offset(given: str | None, learned: str | None) -> None:
    if given != learned and _zones.is_only_offset(given) and _zones.is_only_offset(learned):
        logging.getLogger("keepfit").warning(
            "keepfit: Times at the offset UTC%s are converted to UTC%s, which the model learned. "
            "An offset does not follow summer time: fit with a named time zone for that.",
            given,
            learned,
        )


def _from_instants(instants: Array, given: str, learned: str | None) -> Column:
    _mention_offset(given, learned)
    offsets = _zones.offsets_at(instants, learned or given)
    distinct = np.unique(offsets[~np.isnan(instants)]).astype(np.int32)
    return Column(Type.TIME, instants + offsets, [], learned or given, distinct)


def _text(values: Array, zone: str | None) -> Column:
    return _coded_text(*factorize(values), zone)


def _coded_text(distinct: Array, codes: Array, zone: str | None) -> Column:
    labels = encoded(cell if type(cell) is str else label(cell, zone) for cell in distinct)
    return Column(Type.TEXT, codes.astype(np.int32, copy=False), labels, zone)
