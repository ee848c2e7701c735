"""What Arrow's types mean in a table. Python and the tool's converter both go through here."""

import json
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import types
except ImportError as error:
    advice = "Arrow data needs pyarrow: pip install 'keepfit[parquet]'"
    raise ImportError(advice, name="pyarrow") from error

from . import _zones
from ._arrays import LazyColumn, Values, has_long, unmasked
from ._cells import Array, factorize

SECONDS_IN_A_MONTH = 30 * _zones.DAY  # of an interval, as databases count it


@dataclass(frozen=True)
class ArrowColumn(LazyColumn):
    field: Any  # as the column is declared
    array: Any  # chunked. Text may have come as a dictionary without being a category.
    is_category: bool

    @classmethod
    def of(cls, data: Any) -> "ArrowColumn":
        """`data` speaks the Arrow C interface. If it is a table, the column is a struct."""
        if not isinstance(data, pa.ChunkedArray):
            is_stream = hasattr(data, "__arrow_c_stream__")
            data = pa.chunked_array(data if is_stream else [pa.array(data)])
        return cls(pa.field("", data.type), data, types.is_dictionary(data.type))

    def __len__(self) -> int:
        return len(self.array)

    @property
    def name(self) -> str:
        return str(self.field.name)

    @property
    def value_type(self) -> Any:
        kind = self.field.type
        if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
            kind = kind.value_type
        return getattr(kind, "storage_type", kind)

    @property
    def extension(self) -> tuple[str, bytes]:
        """Its name and parameters. One that is not registered is only noted in the field."""
        kind, noted = self.field.type, self.field.metadata or {}
        kind = kind.value_type if types.is_dictionary(kind) else kind
        if isinstance(kind, pa.ExtensionType):
            return kind.extension_name, kind.__arrow_ext_serialize__()
        name = noted.get(b"ARROW:extension:name", b"").decode()
        return name, noted.get(b"ARROW:extension:metadata", b"")

    @property
    def is_flat(self) -> bool:
        return self.extension[0] == "pandas.interval" or not types.is_nested(self.value_type)

    def values(self) -> Values:
        if not self.is_flat:
            raise TypeError(f"Values of the Arrow type {self.field.type} are not supported.")
        zone = _zones.name_of(getattr(self.value_type, "tz", None))
        if not self.is_category and not self._is_spelled():
            return Values(_quantities(self.plain()), zone)
        entries, codes = _encoded(self._chunks())
        cells, renumbered = factorize(self._cells(entries))
        return Values(cells, zone, np.append(renumbered, -1)[codes], self.is_category)

    def as_target(self) -> Any:
        return self.array

    def plain(self) -> Any:
        """One array of the values themselves."""
        chunks = [_undone(chunk) for chunk in self._chunks()]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)

    def _chunks(self) -> list[Any]:
        return [_stored(chunk) for chunk in self.array.chunks or [pa.nulls(0, self.value_type)]]

    def _is_spelled(self) -> bool:
        kind = self.value_type
        is_pandas = self.extension[0] in ("pandas.period", "pandas.interval")
        return is_pandas or is_text(kind) or types.is_time(kind) or types.is_boolean(kind)

    def _cells(self, entries: Any) -> Array:
        name, parameters = self.extension
        if name in ("pandas.period", "pandas.interval"):
            cells = _pandas_cells(entries, json.loads(parameters or "{}"))
        elif is_text(entries.type):
            cells = _texts(entries)
        elif types.is_time(entries.type):
            cells = entries.cast(pa.time64("us"), safe=False).to_pylist()
        elif types.is_boolean(entries.type):
            cells = entries.cast(pa.string()).to_pylist()
        elif types.is_decimal(entries.type):
            cells = entries.to_pylist()
        else:
            return _quantities(entries)
        return np.fromiter(cells, object, len(cells))


def columns_of(data: Any, schema: Any = None) -> list[ArrowColumn] | None:
    """Of any Arrow table or stream, as `schema` declares them. None for a lone array."""
    if isinstance(data, pa.RecordBatchReader | pa.RecordBatch):
        data = pa.table(data)
    if not isinstance(data, pa.Table):
        rows = ArrowColumn.of(data).array
        if not types.is_struct(rows.type):
            return None
        data = pa.Table.from_arrays(rows.flatten(), schema=pa.schema(rows.type))
    schema = data.schema if schema is None else schema
    # Parquet keeps a dictionary only for text, so pandas notes its other categories aside.
    noted = (schema.pandas_metadata or {}).get("columns", [])
    categories = {each.get("field_name") for each in noted if each["pandas_type"] == "categorical"}
    return [
        ArrowColumn(field, array, types.is_dictionary(field.type) or field.name in categories)
        for field, array in zip(schema, data.columns, strict=True)
    ]


def is_text(kind: Any) -> bool:
    plain = str(kind).removeprefix("large_").removesuffix("_view")
    return plain in ("string", "binary") or plain.startswith("fixed_size_binary")


def _stored(array: Any) -> Any:
    """The same values without runs, views or an extension, which few of Arrow's functions take."""
    if types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    array = getattr(array, "storage", array)
    if types.is_string_view(array.type):
        return array.cast(pa.large_string())
    return array.cast(pa.large_binary()) if types.is_binary_view(array.type) else array


def _undone(array: Any) -> Any:
    return (
        _stored(array.dictionary).take(array.indices) if types.is_dictionary(array.type) else array
    )


def _codes(indices: Any) -> Array:
    codes: Array = indices.cast(pa.int64()).fill_null(-1).to_numpy()
    return codes


def _encoded(chunks: list[Any]) -> tuple[Any, Array]:
    """The values that occur, perhaps more than once, and each row's index among them, or -1."""
    entries, codes, count = [], [], 0
    for chunk in chunks:
        if types.is_dictionary(chunk.type):
            used = chunk.indices.dictionary_encode()
            own, indices = _stored(chunk.dictionary).take(used.dictionary), _codes(used.indices)
        elif is_text(chunk.type) or types.is_primitive(chunk.type):
            used = chunk.dictionary_encode()
            own, indices = used.dictionary, _codes(used.indices)
        else:
            own, indices = chunk, np.arange(len(chunk))
        entries.append(own)
        codes.append(np.where(indices < 0, -1, indices + count))
        count += len(own)
    return pa.concat_arrays(entries), np.concatenate(codes)


def _quantities(array: Any) -> Array:
    """Numbers without a null are not copied."""
    kind = array.type
    if types.is_null(kind):
        return np.full(len(array), np.nan)
    if types.is_decimal(kind):  # by way of text, since Arrow's own cast may round wrongly
        numbers = _quantities(array.cast(pa.string()).cast(pa.float64()))
        return np.array(array.to_pylist(), object) if has_long(numbers) else numbers
    if types.is_interval(kind):
        return np.array([*map(_seconds_in, array.to_pylist())], float)
    if types.is_integer(kind) and array.null_count:
        return unmasked(array.fill_null(0).to_numpy(), _quantities(array.is_null()))
    values: Array = array.to_numpy(zero_copy_only=False)
    return values


def _seconds_in(span: Any) -> float:
    if span is None:
        return np.nan
    return float(span.months * SECONDS_IN_A_MONTH + span.days * _zones.DAY + span.nanoseconds / 1e9)


def _texts(entries: Any) -> list[str | None]:
    cells: list[Any] = entries.to_pylist()
    if entries.type == pa.binary(16):
        return [cell and str(uuid.UUID(bytes=cell)) for cell in cells]
    return [_as_text(cell) if isinstance(cell, bytes) else cell for cell in cells]


def _as_text(cell: bytes) -> str:
    """Bytes that are no text, as those of an id or a shape, are given in hexadecimal."""
    try:
        return cell.hex() if b"\0" in cell else cell.decode()
    except UnicodeDecodeError:
        return cell.hex()


def _pandas_cells(entries: Any, parameters: dict[str, Any]) -> list[Any]:
    """Periods or intervals, which only pandas can spell."""
    import pandas

    def cell_of(stored: Any) -> Any:
        if isinstance(stored, dict):
            ends = (stored["left"], stored["right"])
            return None if None in ends else pandas.Interval(*ends, parameters["closed"])
        return None if stored is None else pandas.Period(ordinal=stored, freq=parameters["freq"])

    return [*map(cell_of, entries.to_pylist())]
