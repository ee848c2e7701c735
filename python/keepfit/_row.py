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
from ._cells import (
    TEXT_TYPES,
    TIME_TYPES,
    encode,
    is_long,
    is_missing,
    is_text,
    label,
    number,
    spell,
)
from ._header import Error, Report, WorkspaceHandle, library
from ._layout import Layout
from ._model import Model

Row = Mapping[str, Any] | Sequence[Any] | np.ndarray[Any, Any]

KNOWN_TEXTS = 100_000  # the most encoded categories that a thread remembers

# In nanoseconds these pass for floats, though the core counts seconds.
TICKS = frozenset((np.datetime64, np.timedelta64))

# Without declared types, ctypes passes arguments as they are and checks nothing.
_PREDICT_ROW = library["kf_predict_row"]


class RowReader(threading.local):
    """Makes a row into the cells of a model, or of any later one with the same columns.

    Each thread that uses it gets buffers of its own.
    """

    def __init__(self, columns: Sequence[Report], layout: Layout) -> None:
        self.cells = _Cells(columns)
        self.read = _reader(self.cells, [column["name"] for column in columns], layout)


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

    def __init__(self, columns: Sequence[Report]) -> None:
        self.types = [column["type"] for column in columns]
        self.is_category = is_category = [kind in ("category", "entity") for kind in self.types]
        self.zones = [column.get("time_zone") for column in columns]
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
        has_no_ticks = TICKS.isdisjoint

        def fill(row: Any) -> None:
            try:
                pack_numbers(*(numbers := get_numbers(row)))
                pack_texts(*map(address_of, get_texts(row)))
                if has_no_ticks(map(type, numbers)):
                    return
            except (KeyError, TypeError, struct.error):
                pass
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
                self._fill_other(at, cell)
                continue
            self.texts[at] = text = encode(spell(cell))
            is_new = self.types[at] == "category" and cell not in self.addresses
            if is_new and len(self.buffers) < KNOWN_TEXTS:
                self.buffers.append(buffer := create_string_buffer(text))
                self.addresses[cell] = addressof(buffer)

    def _fill_other(self, at: int, cell: Any) -> None:
        kind, zone = type(cell), self.zones[at]
        is_label = self.is_category[at] and (
            issubclass(kind, (*TIME_TYPES, tuple)) or is_long(cell)
        )
        if kind is not float and (is_label or is_text(kind)) and not is_missing(cell):
            self.texts[at] = encode(label(cell, zone))
        else:
            self.numbers[at], self.texts[at] = number(cell, zone), None


def _positions(columns: Sequence[str], names: Sequence[str]) -> list[int]:
    position_of = {encode(name.strip()): at for at, name in enumerate(names)}
    return [position_of[encode(column.strip())] for column in columns]


def _with_defaults(fill: Callable[[Any], None], optional: Sequence[str]) -> Callable[[Any], None]:
    return (lambda row: fill(dict.fromkeys(optional) | dict(row))) if optional else fill


def _filler_by_position(
    cells: _Cells, columns: Sequence[str], order: Sequence[str], optional: Sequence[str]
) -> Callable[[Any], None]:
    lacking = [name for name in optional if name not in order]
    fill = cells.filler(_positions(columns, [*order, *lacking]))
    return (lambda row: fill([*row, *[None] * len(lacking)])) if lacking else fill


def _reader(cells: _Cells, columns: Sequence[str], layout: Layout) -> Callable[[Row], bool]:
    """Makes a function that fills the cells, and tells whether their texts count."""
    names, positions = layout.names, _positions(columns, layout.names)
    by_name = _with_defaults(cells.filler([names[at] for at in positions]), layout.optional)
    by_width = {
        width: _filler_by_position(cells, columns, order, layout.optional)
        for width, order in layout.orders().items()
    }
    aliases = [int(layout.aliases[at]) for at in positions if at < len(layout.aliases)]
    by_alias = cells.filler(aliases) if len(aliases) == len(columns) else None
    as_array = np.ctypeslib.as_array(cells.numbers)
    is_in_order = _positions(columns, layout.orders()[len(names)]) == list(range(len(names)))
    copyable = (len(names),) if is_in_order else None
    exact_kinds = "fb" if any(cells.is_category) else "fiub"  # a long label keeps its digits

    def read(row: Any) -> bool:
        if type(row) is np.ndarray and row.shape == copyable and row.dtype.kind in exact_kinds:
            as_array[...] = row
            return False
        if type(row) is not list and hasattr(row, "keys"):
            (by_alias if by_alias and aliases[0] in row else by_name)(row)
        elif by_position := by_width.get(len(row)):
            by_position(row)
        else:
            raise ValueError(f"The row has {len(row)} values, but {len(names)} are expected.")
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
            error.remedy = b""  # it would be a setting, and a single row takes none
            raise exception(error)
        return results()

    return predict
