"""Single Python values as the core takes them: numbers, timestamps and NFC text."""

import datetime
import math
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TEXT_TYPES = (str, bytes)
TIME_TYPES = (datetime.date, np.datetime64)
SPAN_TYPES = (datetime.timedelta, np.timedelta64)

EPOCH = datetime.datetime(1970, 1, 1)
SECOND = np.timedelta64(1, "s")


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"The text {text!r} holds a zero character.")
    return unicodedata.normalize("NFC", text).encode()


def is_missing(cell: Any) -> bool:
    """None, NaN, NaT or pandas.NA."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def number(cell: Any) -> float:
    """A time counts seconds from 1970 on its own wall clock, so that 9:00 is morning anywhere."""
    if is_missing(cell):
        return math.nan
    if isinstance(cell, datetime.datetime):
        return (cell.replace(tzinfo=None) - EPOCH).total_seconds()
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
