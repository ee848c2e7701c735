"""Predicting and learning one row, where each tenth of a microsecond shows."""

import struct
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import addressof, byref, c_char_p, c_double, c_size_t, create_string_buffer
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from ._calls import Run, call, exception
from ._cells import TEXT_TYPES, encode, number, spell
from ._header import Error, Report, WorkspaceHandle, library
from ._model import Model

Row = Mapping[str, Any] | Sequence[Any] | np.ndarray[Any, Any]

KNOWN_TEXTS = 100_000  # the most encoded categories that a thread remembers

# Without declared types, ctypes passes arguments as they are and checks nothing.
_PREDICT_ROW = library["kf_predict_row"]


class RowReader(threading.local):
    """Makes a row into the cells of a model, or of any later one with the same columns.

    Each thread that uses it gets buffers of its own.
    """

    def __init__(self, columns: Sequence[Report], names: Sequence[str]) -> None:
        position_of = {encode(name.strip()): at for at, name in enumerate(names)}
        positions = [position_of[encode(column["name"].strip())] for column in columns]
        self.cells = _Cells([column["type"] == "category" for column in columns])
        self.read = _reader(self.cells, positions, names)


class RowPredictor(threading.local):
    """Each thread that uses it gets a workspace of its own."""

    def __init__(self, model: Model, reader: RowReader) -> None:
        self.predict = _predictor(model, reader)


def learn_row(model: Model, reader: RowReader, row: Row, target: Any, run: Run) -> Model:
    """The model that stands afterwards: this one, if the target is missing."""
    texts = reader.cells.texts if reader.read(row) else None
    text = encode(spell(target)) if isinstance(target, TEXT_TYPES) else None
    numbers, value, updated = reader.cells.numbers, number(target) if text is None else 0, Model()
    run.call_briefly("kf_learn_row", model, numbers, texts, len(numbers), value, text, run, updated)
    return updated or model


def _getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """Like itemgetter, but it gives a tuple for any number of keys."""
    if len(keys) > 1:
        return itemgetter(*keys)
    return (lambda row: (row[keys[0]],)) if keys else lambda row: ()


class _Cells:
    """The `numbers` and `texts` of kf_predict_row."""

    def __init__(self, is_category: Sequence[bool]) -> None:
        self.is_category = is_category
        self.numbers, self.texts = (c_double * len(is_category))(), (c_char_p * len(is_category))()
        self.addresses: dict[object, int] = {}
        self.buffers: list[object] = []

    def filler(self, keys: Sequence[Any]) -> Callable[[Any], None]:
        """Makes a function that puts `row[keys[j]]` in cell j.

        Most rows have numbers and known categories where the model expects them. Those are packed
        with no loop in Python.
        """
        kinds = list(zip(keys, self.is_category, strict=True))
        get_all, address_of = _getter(keys), self.addresses.__getitem__
        get_numbers = _getter([key for key, is_category in kinds if not is_category])
        get_texts = _getter([key for key, is_category in kinds if is_category])
        pack_numbers = self._packer(self.numbers, "d", False)
        pack_texts = self._packer(self.texts, "P", True)

        def fill(row: Any) -> None:
            try:
                pack_numbers(*get_numbers(row))
                pack_texts(*map(address_of, get_texts(row)))
            except (KeyError, TypeError, struct.error):
                self._fill_each(get_all(row))

        return fill

    def _packer(self, buffer: Any, code: str, categories: bool) -> Callable[..., None]:
        """Writes the cells of one kind, and zeroes the others."""
        padding = f"{struct.calcsize(code)}x"
        layout = "".join(code if kind == categories else padding for kind in self.is_category)
        return partial(struct.Struct(layout).pack_into, buffer, 0)

    def _fill_each(self, cells: Sequence[Any]) -> None:
        for at, cell in enumerate(cells):
            if not isinstance(cell, TEXT_TYPES):
                self.numbers[at], self.texts[at] = number(cell), None
                continue
            self.texts[at] = text = encode(spell(cell))
            is_new = self.is_category[at] and cell not in self.addresses
            if is_new and len(self.buffers) < KNOWN_TEXTS:
                self.buffers.append(buffer := create_string_buffer(text))
                self.addresses[cell] = addressof(buffer)


def _reader(cells: _Cells, positions: list[int], names: Sequence[str]) -> Callable[[Row], bool]:
    """Makes a function that fills the cells, and tells whether their texts count."""
    by_position, by_name = cells.filler(positions), cells.filler([names[at] for at in positions])
    width, as_array = len(names), np.ctypeslib.as_array(cells.numbers)
    copyable = (width,) if positions == list(range(width)) else None

    def read(row: Any) -> bool:
        if type(row) is np.ndarray and row.shape == copyable and row.dtype.kind in "fiub":
            as_array[...] = row
            return False
        if type(row) is not list and hasattr(row, "keys"):
            by_name(row)
        elif len(row) == width:
            by_position(row)
        else:
            raise ValueError(f"The row has {len(row)} values, but {width} are expected.")
        return True

    return read


def _predictor(model: Model, reader: RowReader) -> Callable[[Row], list[float]]:
    cells, read = reader.cells, reader.read
    out, error, workspace = (c_double * model.outputs)(), Error(), WorkspaceHandle()
    results = memoryview(out).cast("B").cast("d").tolist
    workspace.borrows = model
    call("kf_workspace_new", model, workspace)

    undeclared = partial(_PREDICT_ROW, model, byref(cells.numbers))
    rest = c_size_t(len(cells.numbers)), workspace, byref(out), c_size_t(len(out)), byref(error)
    predict_numbers = partial(undeclared, None, *rest)
    predict_cells = partial(undeclared, byref(cells.texts), *rest)

    def predict(row: Any) -> Any:
        if predict_cells() if read(row) else predict_numbers():
            raise exception(error)
        return results()

    return predict
