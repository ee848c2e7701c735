"""Predicting one row, where each tenth of a microsecond shows."""

import struct
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_double, c_size_t
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from ._calls import call, exception
from ._cells import TEXT_TYPES, encode, number, spell
from ._header import Error, WorkspaceHandle, library
from ._model import Model

Row = Mapping[str, Any] | Sequence[Any] | np.ndarray[Any, Any]

KNOWN_TEXTS = 100_000  # the most encoded texts that a thread remembers


class RowPredictor(threading.local):
    """Each thread that uses it gets buffers and a workspace of its own."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self.predict = _predictor(model, _Cells(model.columns, names))


def _getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: [row[key] for key in keys]


class _Cells:
    """Picks the cells that the model reads out of a row, in the model's order."""

    def __init__(self, columns: Sequence[str], names: Sequence[str]) -> None:
        position_of = {encode(name.strip()): at for at, name in enumerate(names)}
        positions = [position_of[encode(column.strip())] for column in columns]
        self.count, self.width = len(columns), len(names)
        self.in_order = positions == list(range(len(names)))
        self.by_position = _getter(positions)
        self.by_name = _getter([names[at] for at in positions])

    def pick(self, row: Any) -> Sequence[Any]:
        if type(row) is not list and hasattr(row, "keys"):
            return self.by_name(row)
        if len(row) != self.width:
            raise ValueError(f"The row has {len(row)} values, but {self.width} are expected.")
        return row if self.in_order else self.by_position(row)


def _predictor(model: Model, cells: _Cells) -> Callable[[Row], list[float]]:
    count, pick = cells.count, cells.pick
    numbers, texts = (c_double * count)(), (c_char_p * count)()
    out, error = (c_double * model.outputs)(), Error()
    workspace = WorkspaceHandle()
    workspace.borrows = model
    call("kf_workspace_new", model, workspace)

    # Without declared types, ctypes passes these arguments as they are and checks nothing.
    undeclared = library["kf_predict_row"]
    rest = c_size_t(count), workspace, byref(out), c_size_t(len(out)), byref(error)
    predict_numbers = partial(undeclared, model, byref(numbers), None, *rest)
    predict_mixed = partial(undeclared, model, byref(numbers), byref(texts), *rest)

    pack = partial(struct.Struct(f"{count}d").pack_into, numbers, 0)
    as_array, results = np.ctypeslib.as_array(numbers), memoryview(out).cast("B").cast("d").tolist
    copyable = (count,) if cells.in_order else None
    known: dict[str | bytes, bytes] = {}
    has_text = False  # rows resemble each other, and a failed `pack` is slow

    def fill(values: Sequence[Any]) -> bool:
        found = False
        for at, cell in enumerate(values):
            if type(cell) is float or type(cell) is int:
                numbers[at], texts[at] = cell, None
            elif isinstance(cell, TEXT_TYPES):
                if (text := known.get(cell)) is None:
                    text = encode(spell(cell))
                    if len(known) < KNOWN_TEXTS:
                        known[cell] = text
                texts[at], found = text, True
            else:
                numbers[at], texts[at] = number(cell), None
        return found

    def predict(row: Any) -> Any:
        nonlocal has_text
        if type(row) is np.ndarray and row.shape == copyable and row.dtype.kind in "fiub":
            as_array[...] = row
            status = predict_numbers()
        elif has_text:
            has_text = fill(pick(row))
            status = predict_mixed()
        else:
            values = pick(row)
            try:
                pack(*values)
                status = predict_numbers()
            except struct.error:
                has_text = fill(values)
                status = predict_mixed()
        if status:
            raise exception(error)
        return results()

    return predict
