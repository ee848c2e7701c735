"""Single Python values as the core takes them: numbers, timestamps and NFC text."""

import datetime
import math
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _zones

Array = NDArray[Any]

TEXT_TYPES = (str, bytes)
TIME_TYPES = (datetime.date, np.datetime64)
SPAN_TYPES = (datetime.timedelta, np.timedelta64)

EXACT_INTEGERS = 2**53  # a double holds every integer up to this
EPOCH = datetime.datetime(1970, 1, 1)
SECOND = np.timedelta64(1, "s")


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"The text {text!r} holds a zero character.")
    return unicodedata.normalize("NFC", text).encode()


def is_missing(cell: Any) -> bool:
    """None, NaN, NaT or pandas.NA."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def is_text(kind: type) -> bool:
    """Text, or what only text can convey: a time of day, a period, an interval or a UUID."""
    if issubclass(kind, TEXT_TYPES):
        return True
    is_quantity = hasattr(kind, "__float__") or issubclass(kind, TIME_TYPES + SPAN_TYPES)
    return not is_quantity and kind.__str__ is not object.__str__


def is_long(cell: Any) -> bool:
    """Whether it is an integer that a double may round."""
    is_exact = isinstance(cell, int | np.integer | Decimal) and not isinstance(cell, SPAN_TYPES)
    return is_exact and cell == cell and not -EXACT_INTEGERS <= cell <= EXACT_INTEGERS


def on_wall(time: datetime.datetime, zone: str | None) -> datetime.datetime:
    """The time in `zone`, if both it and the zone are known."""
    return time.astimezone(_zones.named(zone)) if zone and time.tzinfo else time


def number(cell: Any, zone: str | None = None) -> float:
    """A time counts seconds from 1970 on the wall clock of `zone`, or else on its own."""
    if is_missing(cell):
        return math.nan
    if isinstance(cell, datetime.datetime):
        return (on_wall(cell, zone).replace(tzinfo=None) - EPOCH).total_seconds()
    if isinstance(cell, TIME_TYPES):
        return float(seconds(np.array(np.datetime64(cell))))
    if isinstance(cell, SPAN_TYPES):
        return float(cell / (SECOND if isinstance(cell, np.generic) else SECOND.item()))
    return float(cell)


def seconds(times: Array) -> Array:
    """An array of datetime64 or timedelta64 in seconds, with NaN for NaT."""
    spans = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    return np.asarray(spans / SECOND)


def spell(cell: Any) -> str:
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def label(cell: Any, zone: str | None = None) -> str:
    """A cell that is not missing as text, which the core reads as it would the cell's number."""
    if isinstance(cell, TIME_TYPES):
        time = np.datetime64(math.floor(number(cell, zone)), "s")
        return str(time).replace("T00:00:00", "").replace("T", " ")
    if isinstance(cell, SPAN_TYPES):
        return np.format_float_positional(number(cell), trim="-")
    return format(cell, "f") if isinstance(cell, Decimal) else spell(cell)


def factorize(values: Array) -> tuple[Array, Array]:
    """The distinct values that are not missing, and the index of each value among them, or -1."""
    if values.dtype.kind in "OT":
        cells = values.tolist()
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        distinct = np.fromiter(index, object, len(index))
        codes: Array = np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
    else:
        distinct, codes = np.unique(values, return_inverse=True)
    present = np.array([not is_missing(cell) for cell in distinct], bool)
    renumbered = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
    return distinct[present], renumbered[codes]
