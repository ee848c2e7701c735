"""Parquet and Arrow, a batch at a time, as the text that tool/read/typed.c describes."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from pyarrow import types

from .. import _zones
from .._header import Buffer, ModelHandle, function
from . import MEGABYTE, MOST_COLUMNS, Options, RefusalError, check_expansion, listed, write_notice

BATCH_CELLS, BATCH_BYTES = 250_000, 32 * MEGABYTE
TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    type: Any  # of its values
    is_category: bool
    zone: str | None  # that its times are shown in

    def declaration(self) -> list[str]:
        kind = "category" if self.is_category else ""
        spelled_type = "string" if self.is_category and self.zone else str(self.type)
        return [self.name.strip(), kind, self.zone or "", spelled_type]


def read(source: BinaryIO, sink: BinaryIO, options: Options) -> None:
    schema, batches = _open(source)
    if len(schema) > MOST_COLUMNS:
        raise RefusalError(f"there are more than {MOST_COLUMNS} columns, the limit")
    columns = list(_columns_of(schema, options.model_path))
    nested = [column.name for column in columns if not _is_flat(column.type)]
    notice = f"Columns of lists, records or ids in bytes are left out: {listed(nested)}."
    write_notice(sink, notice if nested else "")
    columns = [column for column in columns if _is_flat(column.type)]

    header = io.StringIO()
    header.write(f"@columns {len(columns)}\n")
    writer = csv.writer(header, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows(column.declaration() for column in columns)
    sink.write(header.getvalue().encode())
    for batch in batches:
        for part in _slices(batch):
            _write_rows(part, columns, options.decimal == "comma", sink)


def _open(source: BinaryIO) -> tuple[Any, Iterable[Any]]:
    signature = source.read(4)
    source.seek(0)
    if signature == b"PAR1":
        return _open_parquet(source)
    if signature == b"ARRO":
        file = pa.ipc.open_file(source)
        return file.schema, map(file.get_batch, range(file.num_record_batches))
    stream = pa.ipc.open_stream(source)
    return stream.schema, stream


def _open_parquet(source: BinaryIO) -> tuple[Any, Iterable[Any]]:
    """Text stays in its dictionary until `_slices` has seen how much of it there is."""
    first = pyarrow.parquet.ParquetFile(source)
    metadata, schema = first.metadata, first.schema_arrow
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_expansion(sum(group.total_byte_size for group in groups), source.seek(0, io.SEEK_END))
    texts = [field.name for field in schema if _is_text(field.type)]
    file = pyarrow.parquet.ParquetFile(
        source, metadata=metadata, read_dictionary=texts, buffer_size=1 << 16, pre_buffer=False
    )
    return schema, file.iter_batches(BATCH_CELLS // max(len(schema), 1) + 1, use_threads=False)


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _is_flat(kind: Any) -> bool:
    is_raw = types.is_fixed_size_binary(kind) and not types.is_decimal(kind)
    return not (types.is_nested(kind) or is_raw or types.is_interval(kind))


def _columns_of(schema: Any, model_path: str) -> Iterator[Column]:
    """But for an index of pandas' that has no name, which a frame has not as a column either."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    categories = {each["field_name"] for each in described if each["pandas_type"] == "categorical"}
    learned = None
    for position, field in enumerate(schema):
        if described and field.name.startswith("__index_level_"):
            continue
        is_dictionary = types.is_dictionary(field.type)
        kind = field.type.value_type if is_dictionary else field.type
        kind = getattr(kind, "storage_type", kind)
        if zone := _zones.name_of(getattr(kind, "tz", None)):
            learned = _learned_zones(model_path) if learned is None else learned
            zone = learned.get(field.name.strip().casefold(), zone)
        yield Column(position, field.name, kind, is_dictionary or field.name in categories, zone)


def _learned_zones(model_path: str) -> dict[str, str]:
    """It calls the core itself, since `Model` would bring all of scikit-learn in."""
    model, described = ModelHandle(), Buffer()
    if function("kf_model_load")(os.fsencode(model_path), model, None):
        return {}  # there is none, or the tool says why when it loads the model itself
    if function("kf_model_describe")(model, described, None):
        raise MemoryError
    columns = described.json()["columns"]
    return {each["name"].casefold(): each["time_zone"] for each in columns if "time_zone" in each}


def _slices(batch: Any) -> Iterator[Any]:
    """Parts that stay small even if each row has the longest text of each dictionary."""
    row_bytes = 1
    for array in batch.columns:
        if types.is_dictionary(array.type) and _is_text(array.type.value_type):
            lengths = pc.binary_length(array.dictionary.cast(pa.large_binary()))
            row_bytes += pc.max(lengths).as_py() or 0
    rows = min(BATCH_BYTES // row_bytes, BATCH_CELLS // max(batch.num_columns, 1)) + 1
    return (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def _write_rows(batch: Any, columns: list[Column], has_commas: bool, sink: BinaryIO) -> None:
    cells = []
    for column in columns:
        try:
            cells.append(_spell(batch.column(column.position), column, has_commas))
        except pa.ArrowException as error:
            raise RefusalError(f"column {listed([column.name])}: {error}") from None
    text = pa.BufferOutputStream()
    table = pa.table(cells, names=[str(column.position) for column in columns])
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False))
    sink.write(text.getvalue())


def _spell(array: Any, column: Column, has_commas: bool) -> Any:
    """An array whose CSV the core reads as it does the column in Python."""
    kind = column.type
    if types.is_dictionary(array.type):
        array = array.dictionary.cast(_widened(kind)).take(array.indices)
    array = getattr(array, "storage", array)
    if _is_text(kind):
        return _as_text(array)
    if types.is_timestamp(kind):
        return _as_times(array, column)
    if types.is_time(kind):
        return _without_idle_fraction(array.cast(pa.string()))
    if types.is_duration(kind):
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        array = pc.divide(ticks, TICKS_A_SECOND[kind.unit])
    elif types.is_float16(kind):
        array = pa.array(array.to_numpy(zero_copy_only=False).astype("f4"))
    if has_commas and (types.is_floating(array.type) or types.is_decimal(kind)):
        return pc.replace_substring(array.cast(pa.string()), ".", ",")
    return array


def _widened(kind: Any) -> Any:
    return pa.large_binary() if _is_text(kind) else kind


def _as_text(array: Any) -> Any:
    """Bytes that are no UTF-8, as those of an id may be, are shown in hexadecimal."""
    try:
        return array.cast(pa.large_binary()).cast(pa.large_string()).cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array(map(_shown, array.cast(pa.large_binary()).to_pylist()), pa.string())


def _shown(cell: bytes | None) -> str | None:
    if cell is None:
        return None
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return cell.hex()


def _without_idle_fraction(times: Any) -> Any:
    return pc.replace_substring_regex(times, r"\.0+([^0-9]|$)", r"\1")


def _as_times(array: Any, column: Column) -> Any:
    if column.zone:
        array = array.cast(pa.timestamp(column.type.unit, column.zone))
    if column.zone and column.is_category:  # a label has no offset
        array = pc.local_timestamp(array)
    return _without_idle_fraction(array.cast(pa.string()))
