"""One column, from whichever library holds it, in a layout that the core reads."""

from collections.abc import Iterable
from ctypes import Array as CArray
from ctypes import c_char_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cells import TEXT_TYPES, TIME_TYPES, Array, encode, factorize, number, seconds, spell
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
    values: Array
    texts: "CArray[c_char_p] | None" = None  # the labels of codes, or what text points into


def library_of(data: object) -> str:
    """The name of the table library that `data` comes from, or "". None of them is imported."""
    roots = (base.__module__.partition(".")[0] for base in type(data).__mro__)
    return next((root for root in roots if root in ("pandas", "polars", "pyarrow")), "")


def to_column(data: Any) -> Column:
    match library_of(data):
        case "pandas":
            return _from_pandas(data)
        case "polars":
            return _from_polars(data)
        case "pyarrow":
            return _from_arrow(data)
    return _from_array(to_array(data))


def to_array(data: Any) -> Array:
    """Like numpy.asarray, but a mask means missing, and numbers beside text stay numbers."""
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float if data.dtype.kind in "biuf" else object), np.nan)
    values = np.asarray(data)
    if values.dtype.kind in "US" and isinstance(data, list | tuple):
        return np.asarray(data, object)
    return values


def readable(numbers: Array) -> Array:
    """`numbers` itself if the core can read it in place, else a copy."""
    if numbers.dtype not in IN_PLACE:
        return numbers.astype(np.float32 if numbers.itemsize <= 2 else np.float64)
    if not numbers.flags.aligned or 0 in numbers.strides:
        return numbers.copy()
    return numbers


def categories(labels: Iterable[Any], codes: Array) -> Column:
    return Column(Type.CODES, readable(codes.astype(np.int32, copy=False)), c_texts(labels))


def c_texts(cells: Iterable[Any]) -> "CArray[c_char_p]":
    texts = [encode(spell(cell)) for cell in cells]
    return (c_char_p * len(texts))(*texts)


def _from_array(values: Array) -> Column:
    if values.ndim != 1:
        raise ValueError(f"A column must have one dimension, but its shape is {values.shape}.")
    match values.dtype.kind:
        case "b" | "i" | "u" | "f":
            values = readable(values)
            return Column(IN_PLACE[values.dtype], values)
        case "M":
            return Column(Type.TIME, seconds(values))
        case "m":
            return Column(Type.FLOAT64, seconds(values))
        case "O":
            return _from_objects(values)
        case "U" | "S" | "T":
            return _text(values)
    raise ValueError(f"Values of type {values.dtype} are not supported.")


def _from_objects(values: Array) -> Column:
    types = set(map(type, values))
    if any(issubclass(kind, TEXT_TYPES) for kind in types):
        return _text(values)
    is_time = any(issubclass(kind, TIME_TYPES) for kind in types)
    numbers = np.fromiter(map(number, values), np.float64, len(values))
    return Column(Type.TIME if is_time else Type.FLOAT64, numbers)


def _text(values: Array) -> Column:
    """Encodes each distinct text once. Code -1 picks the NULL that is appended."""
    distinct, codes = factorize(values)
    texts = c_texts(distinct)
    pointers = np.append(np.frombuffer(memoryview(texts), np.uintp), np.uintp(0))
    return Column(Type.TEXT, pointers[codes], texts)


def _from_pandas(data: Any) -> Column:
    import pandas

    series = data if isinstance(data, pandas.Series) else pandas.Series(data, copy=False)
    dtype = series.dtype
    if dtype.name == "category":
        return categories(dtype.categories, series.array.codes)
    if isinstance(dtype, np.dtype):
        return _from_array(series.to_numpy())
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(series.array.__arrow_array__())
    if dtype.kind in "biuf":
        return _from_array(series.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind == "M":
        return _from_array(series.dt.tz_localize(None).to_numpy())
    return _text(series.to_numpy(object, na_value=None))


def _from_polars(series: Any) -> Column:
    if series.dtype.base_type().__name__ in ("Categorical", "Enum"):
        return categories(*factorize(series.to_numpy()))
    if getattr(series.dtype, "time_zone", None):
        series = series.dt.replace_time_zone(None)
    return _from_array(series.to_numpy())


def _from_arrow(array: Any) -> Column:
    import pyarrow.compute

    if pyarrow.types.is_dictionary(array.type):
        return categories(*factorize(np.array(array.to_pylist(), object)))
    if getattr(array.type, "tz", None):
        array = pyarrow.compute.call_function("local_timestamp", [array])
    return _from_array(array.to_numpy(zero_copy_only=False))
