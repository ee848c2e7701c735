"""Columns from any library that speaks the Arrow C interface, as numpy arrays.

https://arrow.apache.org/docs/format/CDataInterface.html specifies the structs and the formats.
"""

import ctypes
import datetime
import sys
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from ._cells import EPOCH, Array

NUMBERS = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))
TIME_UNITS = {"D": "D", "s": "s", "m": "ms", "u": "us", "n": "ns"}
INLINE_BYTES = 12  # text of this length lies in its view


class _Schema(Structure):
    pass


class _Array(Structure):
    pass


def _tree_of(node: type[Structure]) -> list[tuple[str, Any]]:
    """How both of those structs end."""
    links = [("children", POINTER(POINTER(node))), ("dictionary", POINTER(node))]
    return [*links, ("release", CFUNCTYPE(None, POINTER(node))), ("private_data", c_void_p)]


_Schema._fields_ = [
    *((name, c_char_p) for name in ("format", "name", "metadata")),
    *((name, c_int64) for name in ("flags", "n_children")),
    *_tree_of(_Schema),
]
_Array._fields_ = [
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", POINTER(c_void_p)),
    *_tree_of(_Array),
]


class _Stream(Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, POINTER(_Schema))),
        ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(_Array))),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
    )


_address_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Received:
    """The schema and the arrays of a stream, which are ours to release."""

    def __init__(self, capsule: object) -> None:
        self.schema, self.arrays = _Schema(), list[_Array]()
        address = _address_in(capsule, b"arrow_array_stream")
        stream = _Stream.from_address(address)
        failed = stream.get_schema(address, self.schema)
        while not (failed := failed or stream.get_next(address, array := _Array())):
            if not array.release:
                return
            self.arrays.append(array)
        cause = (stream.get_last_error(address) or b"").decode(errors="replace")
        raise ValueError(f"The Arrow stream failed: {cause}")

    def __del__(self) -> None:
        for struct in (self.schema, *self.arrays):
            if struct.release:
                struct.release(struct)


@dataclass(frozen=True)
class _Memory:
    """Lets numpy view bytes in place, and keeps their owner alive for as long."""

    __array_interface__: dict[str, Any]
    owner: object


@dataclass(frozen=True)
class _Chunk:
    array: _Array
    start: int
    rows: int
    owner: object

    @classmethod
    def whole(cls, array: _Array, owner: object) -> "_Chunk":
        return cls(array, array.offset, array.length, owner)

    def child(self, index: int) -> "_Chunk":
        array = self.array.children[index].contents
        return replace(self, array=array, start=self.start + array.offset)

    def buffer(self, index: int, dtype: Any, count: int) -> Array:
        if count == 0:
            return np.empty(0, dtype)
        data = self.array.buffers[index], True
        shape = (count * np.dtype(dtype).itemsize,)
        interface = {"version": 3, "typestr": "|u1", "shape": shape, "data": data}
        viewed: Array = np.asarray(_Memory(interface, self.owner)).view(dtype)
        return viewed

    def values(self, dtype: Any, more: int = 0) -> Array:
        count = self.start + self.rows + more if self.rows else 0
        return self.buffer(1, dtype, count)[self.start :]

    def bits(self, index: int) -> Array:
        packed = self.buffer(index, np.uint8, (self.start + self.rows + 7) // 8)
        bits = np.unpackbits(packed[self.start // 8 :], bitorder="little")
        return bits[self.start % 8 :][: self.rows].view(bool)

    def missing(self) -> Array:
        if self.array.null_count and self.array.n_buffers and self.array.buffers[0]:
            return ~self.bits(0)
        return np.zeros(self.rows, bool)


def _objects(cells: Iterator[Any], chunk: _Chunk) -> Array:
    return np.fromiter(cells, object, chunk.rows)


def _bytes(chunk: _Chunk, offset_type: str) -> Array:
    ends = chunk.values(offset_type, more=1)
    if not chunk.rows:
        return np.empty(0, object)
    data = chunk.buffer(2, np.uint8, ends[-1])[ends[0] :].tobytes()
    return _objects((data[a:b] for a, b in pairwise((ends - ends[0]).tolist())), chunk)


def _viewed_bytes(chunk: _Chunk) -> Array:
    """A view is a length, and then the text or else its start, its buffer and its offset."""
    views = chunk.values("V16")
    raw, parts = views.tobytes(), views.view(np.int32).reshape(-1, 4)
    lengths = np.where(chunk.missing(), 0, parts[:, 0])
    spans = zip(range(4, len(raw), 16), np.minimum(lengths, INLINE_BYTES).tolist(), strict=True)
    cells = _objects((raw[at : at + length] for at, length in spans), chunk)
    long = np.flatnonzero(lengths > INLINE_BYTES)
    for row, (length, _, index, offset) in zip(long.tolist(), parts[long].tolist(), strict=True):
        cells[row] = ctypes.string_at(chunk.array.buffers[2 + index] + offset, length)
    return cells


def _decimals(chunk: _Chunk, _precision: int, scale: int, bits: int = 128) -> Array:
    cells = chunk.values(f"V{bits // 8}").tolist()
    digits = (int.from_bytes(cell, sys.byteorder, signed=True) for cell in cells)
    return _objects((Decimal(f"{each}e{-scale}") for each in digits), chunk)


def _times_of_day(spans: Array) -> Array:
    distinct, codes = np.unique(spans.astype("m8[us]").view(np.int64), return_inverse=True)
    microseconds = (distinct % (86_400 * 10**6)).tolist()
    times = [(EPOCH + datetime.timedelta(microseconds=each)).time() for each in microseconds]
    return np.array(times, object)[codes]


def _temporal(chunk: _Chunk, format: str) -> Array:
    is_narrow = format in ("tdD", "tts", "ttm")
    ticks = chunk.values(np.int32 if is_narrow else np.int64).astype(np.int64)
    values = ticks.view(f"{'M' if format[1] in 'ds' else 'm'}8[{TIME_UNITS[format[2]]}]")
    return _times_of_day(values) if format[1] == "t" else values


def _decoder(format: str) -> Callable[[_Chunk], Array] | None:
    if format in NUMBERS:
        return lambda chunk: chunk.values(NUMBERS[format])
    if format in ("u", "z", "U", "Z"):
        return lambda chunk: _bytes(chunk, "q" if format.isupper() else "i")
    if format[:2] in ("td", "tt", "ts", "tD"):
        return lambda chunk: _temporal(chunk, format)
    if format[:2] == "d:":
        return lambda chunk: _decimals(chunk, *map(int, format[2:].split(",")))
    return {
        "n": lambda chunk: np.full(chunk.rows, np.nan),
        "b": lambda chunk: chunk.bits(1),
        "vu": _viewed_bytes,
        "vz": _viewed_bytes,
    }.get(format)


def _decode(schema: _Schema, chunk: _Chunk) -> Array:
    """A masked array, in which a dictionary's codes have given way to its values."""
    decoder = _decoder(format := schema.format.decode())
    if decoder is None:
        raise TypeError(f"Values of the Arrow format {format!r} are not supported.")
    values, missing = decoder(chunk), chunk.missing()
    if not schema.dictionary:
        return np.ma.masked_array(values, missing)
    entries = _Chunk.whole(chunk.array.dictionary.contents, chunk.owner)
    labels = _decode(schema.dictionary.contents, entries)
    padded = np.ma.concatenate([labels, np.ma.masked_array(np.zeros(1, labels.dtype), True)])
    return np.ma.asarray(padded[np.where(missing, len(labels), values.astype(np.int64))])


@dataclass(frozen=True)
class ArrowColumn:
    """A column, or as a struct a whole table. Nothing is decoded until it is asked for."""

    schema: _Schema
    chunks: list[_Chunk]
    owner: object

    @classmethod
    def of(cls, data: Any) -> "ArrowColumn | None":
        """None if `data` does not speak the interface."""
        if hasattr(data, "__arrow_c_stream__"):
            received = _Received(data.__arrow_c_stream__())
            chunks = [_Chunk.whole(array, received) for array in received.arrays]
            return cls(received.schema, chunks, received)
        if not hasattr(data, "__arrow_c_array__"):
            return None
        capsules = data.__arrow_c_array__()  # they release what they hold
        schema = _Schema.from_address(_address_in(capsules[0], b"arrow_schema"))
        array = _Array.from_address(_address_in(capsules[1], b"arrow_array"))
        return cls(schema, [_Chunk.whole(array, capsules)], capsules)

    def __len__(self) -> int:
        return sum(chunk.rows for chunk in self.chunks)

    @property
    def name(self) -> str:
        return str((self.schema.name or b"").decode())

    @property
    def is_table(self) -> bool:
        return bool(self.schema.format == b"+s")

    @property
    def is_dictionary(self) -> bool:
        return bool(self.schema.dictionary)

    @property
    def is_supported(self) -> bool:
        return _decoder(self._format) is not None

    @property
    def zone(self) -> str | None:
        """That of timestamps. If there is one, they count from 1970 in UTC."""
        return self._format[4:] or None if self._format.startswith("ts") else None

    @property
    def _format(self) -> str:
        values = self.schema.dictionary.contents if self.is_dictionary else self.schema
        return str(values.format.decode())

    def columns(self) -> list["ArrowColumn"]:
        return [
            ArrowColumn(
                self.schema.children[index].contents,
                [chunk.child(index) for chunk in self.chunks],
                self.owner,
            )
            for index in range(self.schema.n_children)
        ]

    def to_numpy(self) -> Array:
        """A masked array. Numbers in one chunk are not copied, and text is bytes."""
        parts = [_decode(self.schema, chunk) for chunk in self.chunks] or [np.ma.empty(0)]
        return parts[0] if len(parts) == 1 else np.ma.asarray(np.ma.concatenate(parts))
