"""Tables as users hold them, and the core's view of one."""

from collections.abc import Mapping, Sequence
from ctypes import c_char_p
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import check_array

from ._arrays import library_of, speaks_arrow, to_array
from ._calls import call
from ._cells import Array, encode
from ._columns import IN_PLACE, Column, Learned, encoded, readable, to_column
from ._header import ColumnOptions, TableHandle, Type

UNLEARNED = Learned()


@dataclass(frozen=True)
class Frame:
    """The user's columns, not yet converted."""

    rows: int
    names: list[str] | None  # None if they only have positions
    columns: Sequence[Any] | Array  # an array holds a column in each of its rows
    aliases: tuple[str, ...] = ()  # names that are integers, which a model does not take over


def to_frame(X: Any) -> Frame:
    if isinstance(X, Frame):
        return X
    library = library_of(X)
    if library == "pandas" and X.ndim == 2:
        return _frame(len(X), X.columns, [column for _, column in X.items()])
    if library == "polars" and hasattr(X, "get_columns"):
        return _frame(len(X), X.columns, X.get_columns())
    if library in ("", "pyarrow") and speaks_arrow(X):
        from ._arrow import columns_of  # pyarrow is an extra

        if columns := columns_of(X):
            return _frame(len(columns[0]), [column.name for column in columns], columns)
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _frame(len(X), X.dtype.names, [X[name] for name in X.dtype.names])
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        names = dict.fromkeys(name for row in X for name in row)
        return _frame(len(X), names, [[row.get(name) for row in X] for name in names])
    if scipy.sparse.issparse(X):  # before Mapping, since one of its formats is a dict
        X = X.toarray()
    if isinstance(X, Mapping):
        return _frame(len(next(iter(X.values()), ())), X, list(X.values()))
    matrix = to_array(X)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind == "c":
        check_array(matrix, dtype=None, ensure_all_finite=False)  # raises, in the usual words
    return Frame(len(matrix), None, matrix.T)


def _frame(rows: int, names: Any, columns: list[Any]) -> Frame:
    spelled = [str(name) for name in names]
    if any(isinstance(name, str) for name in names):
        return Frame(rows, spelled, columns)
    are_aliases = all(isinstance(name, int | np.integer) for name in names)
    return Frame(rows, None, columns, tuple(spelled) if are_aliases else ())


def _c_texts(texts: list[bytes]) -> Any:
    return (c_char_p * len(texts))(*texts)


class Table(TableHandle):
    """A kf_table, which keeps alive the arrays that it borrows."""

    borrows: list[object]

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.rows = rows
        self.borrows = []
        self.zones: dict[str, str] = {}  # of the columns that have one
        call("kf_table_new", rows, self)

    def add(
        self, name: str, data: Any, learned: Learned = UNLEARNED, alias: str | None = None
    ) -> None:
        try:
            column = data if isinstance(data, Column) else to_column(data, learned)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"column {name!r}: {error}") from error
        values, labels = column.values, _c_texts(column.labels)
        if column.type == Type.TEXT:  # the code -1 picks the NULL that is appended
            values = np.append(np.frombuffer(bytes(labels), np.uintp), np.uintp(0))[values]
        if len(values) != self.rows:
            raise ValueError(f"{name!r} has {len(values)} rows, but the table has {self.rows}.")
        options = ColumnOptions(
            name=encode(name), type=column.type, values=values.ctypes.data, stride=values.strides[0]
        )
        if column.type == Type.CODES:
            options.labels, options.label_count = labels, len(labels)
        if column.zone:
            options.time_zone, self.zones[name] = encode(column.zone), column.zone
        if column.offsets is not None:
            options.utc_offsets = column.offsets.ctypes.data
            options.utc_offset_count = len(column.offsets)
        options.alias = None if alias is None else encode(alias)
        self.borrows.append((column, values, labels, options))
        call("kf_table_add_column", self, options)

    def add_matrix(self, names: Sequence[str], columns: Array) -> None:
        """`columns` holds numbers, and a column in each of its rows."""
        matrix = readable(columns.T)
        self.borrows.append(matrix)
        shape = len(names), *matrix.strides
        kind, address = IN_PLACE[matrix.dtype], matrix.ctypes.data
        call("kf_table_add_matrix", self, kind, address, *shape, _c_texts(encoded(names)))

    def respell(self, settings: Mapping[str, Sequence[str]]) -> None:
        """Says how this table is written, whatever a model remembers."""
        for name, values in settings.items():
            for value in values:
                call("kf_table_set", self, encode(name), encode(value))
