"""A column of keys, in which no two different times may become one."""

import datetime
from typing import Any

import numpy as np

from . import _zones
from ._arrays import values_of
from ._cells import TIME_TYPES, Array, is_missing, seconds

REPEATED = " again"  # marks the second pass of the hour in which clocks go back


def exact_keys(data: Any) -> Any:
    """`data` itself, or text if it has times that microseconds on the wall cannot tell apart.

    The core spells a time in the same way, so a key is the same in either form.
    """
    values = values_of(data)
    cells = values.cells
    if cells.dtype.kind == "M":
        times, repeated = _on_wall(cells, values.zone)
    elif cells.dtype == object and _are_times(cells):
        times = np.array([_wall_time(cell) for cell in cells])
        repeated = np.array([_is_repeated(cell) for cell in cells])
    else:
        return data
    is_fine = times[~np.isnat(times)] != times[~np.isnat(times)].astype("M8[us]")
    if values.codes is None and not is_fine.any() and not repeated.any():
        return data
    texts = np.array([*map(_spell, times, repeated), None], object)
    return texts[:-1] if values.codes is None else texts[values.codes]


def _are_times(cells: Array) -> bool:
    present = (cell for cell in cells if not is_missing(cell))
    return isinstance(next(present, None), TIME_TYPES) and all(
        isinstance(cell, TIME_TYPES) for cell in present
    )


def _on_wall(instants: Array, zone: str | None) -> tuple[Array, Array]:
    if not zone:
        return instants, np.zeros(len(instants), bool)
    at = seconds(instants)
    offsets = _zones.offsets_at(at, zone)
    set_back = np.maximum(_zones.offsets_at(at - _zones.DAY, zone) - offsets, 0)
    repeated = _zones.offsets_at(at - set_back, zone) != offsets
    return instants + offsets.astype(np.int64).astype("m8[s]"), repeated


def _wall_time(cell: Any) -> np.datetime64:
    if is_missing(cell):
        return np.datetime64("NaT", "s")
    if isinstance(cell, datetime.datetime):
        cell = cell.replace(tzinfo=None).isoformat()
    time: np.datetime64 = np.datetime64(cell)
    return time


def _is_repeated(cell: Any) -> bool:
    if is_missing(cell) or not getattr(cell, "fold", 0):
        return False
    return bool(cell.replace(fold=0).utcoffset() != cell.utcoffset())


def _spell(time: np.datetime64, is_repeated: bool) -> str | None:
    if np.isnat(time):
        return None
    microseconds = time.astype("M8[us]")
    text = str(microseconds if microseconds == time else time).rstrip("0").removesuffix(".")
    return text.removesuffix("T00:00:00").replace("T", " ") + REPEATED * bool(is_repeated)
