"""Whatever holds a column or a matrix, as numpy arrays that have lost nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from . import _zones
from ._cells import EXACT_INTEGERS, Array, factorize


@dataclass(frozen=True)
class Values:
    cells: Array
    zone: str | None = None  # with one, the cells are datetime64 in UTC
    codes: Array | None = None  # each row's index among the cells, or -1
    is_category: bool = True  # if it has codes; else they only save room


class LazyColumn(ABC):
    """A column of a table that is decoded only if it is used."""

    @abstractmethod
    def values(self) -> Values: ...

    @abstractmethod
    def as_target(self) -> Any:
        """An array of its own library, whose cells keep their types as classes."""


def library_of(data: object) -> str:
    """The name of the table library that `data` comes from, or "". None of them is imported."""
    roots = (base.__module__.partition(".")[0] for base in type(data).__mro__)
    return next((root for root in roots if root in ("pandas", "polars", "pyarrow")), "")


def speaks_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def values_of(data: Any) -> Values:
    library = library_of(data)
    if library == "pandas":  # it would need pyarrow to speak Arrow
        return _of_pandas(data)
    if library == "polars" and not (find_spec("pyarrow") and _is_known_to_arrow(data)):
        return _of_polars(data)
    if speaks_arrow(data):
        from ._arrow import ArrowColumn  # pyarrow is an extra

        data = ArrowColumn.of(data)
    return data.values() if isinstance(data, LazyColumn) else Values(to_array(data))


def to_array(data: Any) -> Array:
    """Like numpy.asarray, but a mask means missing, and a list's cells keep their types."""
    if isinstance(data, np.ma.MaskedArray):
        return unmasked(np.asarray(data), np.ma.getmaskarray(data))
    values = np.asarray(data)
    if isinstance(data, list | tuple) and _may_be_coerced(values):
        return np.asarray(data, object)
    return values


def _may_be_coerced(values: Array) -> bool:
    return values.dtype.kind in "USm" or (values.dtype.kind == "f" and has_long(values))


def has_long(numbers: Array) -> bool:
    return bool(((numbers >= float(EXACT_INTEGERS)) | (numbers <= -float(EXACT_INTEGERS))).any())


def unmasked(values: Array, missing: Array) -> Array:
    if not missing.any():
        return values
    kind = values.dtype.kind
    if kind in "mM":
        return np.where(missing, np.array("NaT", values.dtype), values)
    if kind in "bf" or (kind in "iu" and not has_long(values[~missing])):
        return np.where(missing, np.nan, values if kind == "f" else values.astype(float))
    cells = values.astype(object)
    cells[missing] = None
    return cells


def _is_known_to_arrow(series: Any) -> bool:
    return speaks_arrow(series) and str(series.dtype) not in ("Object", "Int128", "UInt128")


def _of_polars(series: Any) -> Values:
    """polars does not bring pyarrow along, so it must also do without."""
    kind = str(series.dtype)
    if kind.startswith(("Float", "Int", "UInt")) and "128" not in kind and not series.null_count():
        return Values(series.to_numpy())
    values = np.fromiter(series.to_list(), object, len(series))
    if not kind.startswith(("Categorical", "Enum")):
        return Values(values)
    distinct, codes = factorize(values)
    return Values(distinct, codes=codes)


def _as_categories(entries: Values, codes: Array) -> Values:
    codes = codes if entries.codes is None else np.append(entries.codes, -1)[codes]
    return replace(entries, codes=codes, is_category=True)


def _of_pandas(data: Any) -> Values:
    import pandas

    series = data if isinstance(data, pandas.Series) else pandas.Series(data, copy=False)
    dtype = series.dtype
    if dtype.name == "category":
        return _as_categories(_of_pandas(dtype.categories), series.array.codes)
    if isinstance(dtype, np.dtype):
        return Values(series.to_numpy())
    if hasattr(dtype, "pyarrow_dtype"):
        return values_of(series.array.__arrow_array__())
    if dtype.kind in "iu" and hasattr(dtype, "numpy_dtype"):
        integers = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return Values(unmasked(integers, series.isna().to_numpy()))
    if isinstance(dtype, pandas.SparseDtype):
        return Values(np.asarray(series))
    if dtype.kind in "bf":
        floats = np.float32 if dtype.itemsize == 4 else np.float64
        return Values(series.to_numpy(floats, na_value=np.nan))
    if dtype.kind == "M" and (zone := _zones.name_of(dtype.tz)):
        return Values(series.dt.tz_convert(None).to_numpy(), zone)
    return Values(series.to_numpy(object))
