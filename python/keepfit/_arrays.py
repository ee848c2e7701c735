"""Whatever holds a column or a matrix, as numpy arrays that have lost nothing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _zones
from ._arrow import ArrowColumn
from ._cells import EXACT_INTEGERS, Array, factorize


@dataclass(frozen=True)
class Values:
    cells: Array
    zone: str | None = None  # with one, the cells are datetime64 in UTC
    codes: Array | None = None  # of categories: each row's index among the cells, or -1


def library_of(data: object) -> str:
    """The name of the table library that `data` comes from, or "". None of them is imported."""
    roots = (base.__module__.partition(".")[0] for base in type(data).__mro__)
    return next((root for root in roots if root in ("pandas", "polars", "pyarrow")), "")


def values_of(data: Any) -> Values:
    library = library_of(data)
    if library == "pandas":  # it would need pyarrow to speak Arrow
        return _of_pandas(data)
    column = data if isinstance(data, ArrowColumn) else ArrowColumn.of(data)
    if column is not None and (column.is_supported or not library):
        return _of_arrow(column)
    return _of_objects(data) if library else Values(to_array(data))


def to_array(data: Any) -> Array:
    """Like numpy.asarray, but a mask means missing, and a list's cells keep their types."""
    if isinstance(data, np.ma.MaskedArray):
        return _unmasked(np.asarray(data), np.ma.getmaskarray(data))
    values = np.asarray(data)
    if isinstance(data, list | tuple) and _may_be_coerced(values):
        return np.asarray(data, object)
    return values


def _may_be_coerced(values: Array) -> bool:
    return values.dtype.kind in "USm" or (values.dtype.kind == "f" and _has_long(values))


def _has_long(numbers: Array) -> bool:
    return bool(((numbers >= float(EXACT_INTEGERS)) | (numbers <= -float(EXACT_INTEGERS))).any())


def _unmasked(values: Array, missing: Array) -> Array:
    if not missing.any():
        return values
    kind = values.dtype.kind
    if kind in "mM":
        return np.where(missing, np.array("NaT", values.dtype), values)
    if kind in "bf" or (kind in "iu" and not _has_long(values[~missing])):
        return np.where(missing, np.nan, values if kind == "f" else values.astype(float))
    cells = values.astype(object)
    cells[missing] = None
    return cells


def _of_arrow(column: ArrowColumn) -> Values:
    values = Values(to_array(column.to_numpy()), _zones.name_of(column.zone))
    if not column.is_dictionary:
        return values
    cells, codes = factorize(values.cells)
    return replace(values, cells=cells, codes=codes)


def _of_objects(series: Any) -> Values:
    """A type that Arrow lacks, or a polars or pyarrow from before its C interface."""
    cells = series.to_pylist() if hasattr(series, "to_pylist") else series.to_list()
    values = np.fromiter(cells, object, len(cells))
    kind = str(series.type if hasattr(series, "type") else series.dtype)
    if not kind.startswith(("dictionary", "Categorical", "Enum")):
        return Values(values)
    distinct, codes = factorize(values)
    return Values(distinct, codes=codes)


def _of_pandas(data: Any) -> Values:
    import pandas

    series = data if isinstance(data, pandas.Series) else pandas.Series(data, copy=False)
    dtype = series.dtype
    if dtype.name == "category":
        return replace(_of_pandas(dtype.categories), codes=series.array.codes)
    if isinstance(dtype, np.dtype):
        return Values(series.to_numpy())
    if hasattr(dtype, "pyarrow_dtype"):
        return values_of(series.array.__arrow_array__())
    if dtype.kind in "iu" and hasattr(dtype, "numpy_dtype"):
        integers = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return Values(_unmasked(integers, series.isna().to_numpy()))
    if isinstance(dtype, pandas.SparseDtype):
        return Values(np.asarray(series))
    if dtype.kind in "bf":
        floats = np.float32 if dtype.itemsize == 4 else np.float64
        return Values(series.to_numpy(floats, na_value=np.nan))
    if dtype.kind == "M" and (zone := _zones.name_of(dtype.tz)):
        return Values(series.dt.tz_convert(None).to_numpy(), zone)
    return Values(series.to_numpy(object))
