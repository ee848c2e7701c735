"""Parquet files and folders, Arrow files and JSON Lines, as small tables of one schema."""

import gzip
import io
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet

from .._arrow import is_text
from . import MEGABYTE, RefusalError, check_expansion, listed

BATCH_CELLS, BLOCK_BYTES, MOST_ROW_BYTES = 250_000, 4 * MEGABYTE, 16 * MEGABYTE

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

# The files of such a table also hold rows that were deleted or replaced.
LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class Source:
    schema: Any
    size: int  # in bytes
    rows: int  # 0 if they are not known beforehand
    tables: Callable[[], Iterable[Any]]  # each has all columns of the schema, in its order


def open_source(format: str, file: BinaryIO, path: str) -> Source:
    if format == "folder":
        return _folder(Path(path))
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return {"parquet": _parquet, "arrow": _arrow, "json": _json_lines}[format](file, size)


def _arrow(file: BinaryIO, size: int) -> Source:
    is_stream = file.read(4) != b"ARRO"
    file.seek(0)
    reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file)
    batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
    return Source(reader.schema, size, 0, lambda: map(pa.table, batches))


def _parquet(file: BinaryIO | str, size: int) -> Source:
    # In nanoseconds, the old timestamps of Spark and Hive wrap around after the year 2262.
    opened = partial(pyarrow.parquet.ParquetFile, file, coerce_int96_timestamp_unit="us")
    with opened() as first:
        metadata, schema = first.metadata, first.schema_arrow
    groups = [*map(metadata.row_group, range(metadata.num_row_groups))]
    check_expansion(sum(group.total_byte_size for group in groups), size)

    def tables() -> Iterator[Any]:
        texts = _texts_for_dictionaries(schema, groups)
        with opened(read_dictionary=texts, buffer_size=1 << 16, pre_buffer=False) as parquet:
            rows = BATCH_CELLS // max(len(schema), 1) + 1
            yield from map(pa.table, parquet.iter_batches(rows, use_threads=False))

    return Source(schema, size, metadata.num_rows, tables)


def _texts_for_dictionaries(schema: Any, groups: list[Any]) -> list[str]:
    """A text that repeats is then held once. pyarrow cannot do that for the delta encodings."""
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    deltas = {each.path_in_schema for each in chunks if "DELTA" in "".join(each.encodings)}
    return [field.name for field in schema if is_text(field.type) and field.name not in deltas]


def _joined(parts: list[Source]) -> Source:
    """Parts may lack columns, or have narrower types than the others."""
    schema = pa.unify_schemas([part.schema for part in parts], promote_options="permissive")

    def conform(table: Any, field: Any) -> Any:
        """Text is put in a dictionary, since most parts have it so."""
        column = table[field.name] if field.name in table.schema.names else pa.nulls(len(table))
        if not is_text(field.type):
            return column.cast(field.type)
        is_encoded = pa.types.is_dictionary(column.type)
        encoded = column if is_encoded else column.cast(field.type).dictionary_encode()
        return encoded.cast(pa.dictionary(pa.int32(), field.type))

    def tables() -> Iterator[Any]:
        for part in parts:
            for table in part.tables():
                yield pa.table([conform(table, field) for field in schema], schema.names)

    return Source(schema, sum(part.size for part in parts), sum(p.rows for p in parts), tables)


def _folder(folder: Path) -> Source:
    from pyarrow import dataset

    for pattern, system in LOGS.items():
        if any(folder.glob(pattern)):
            raise RefusalError(f"this is a table of {system}: export its present rows first")
    folder = folder.resolve()
    found = dataset.dataset(folder, pa.schema([]), "parquet").files
    if not found:
        raise RefusalError("the folder holds no Parquet file")
    return _joined([_part(Path(name), folder) for name in found])


def _part(path: Path, folder: Path) -> Source:
    """Folders on its way such as year=2024 are columns of text, as they would be in CSV."""
    try:
        part = _parquet(str(path), os.path.getsize(path))
    except pa.ArrowException as error:
        raise RefusalError(f"cannot read {listed([path.name])} as Parquet: {error}") from None
    steps = (step.partition("=") for step in path.relative_to(folder).parts[:-1])
    keys = {unquote(key): unquote(value) for key, mark, value in steps if mark}
    keys = {key: value for key, value in keys.items() if key not in part.schema.names}

    def with_keys(table: Any) -> Any:
        for key, value in keys.items():
            cell = pa.scalar(None if value == NULL_PARTITION else value, pa.string())
            table = table.append_column(key, pa.repeat(cell, len(table)))
        return table

    schema = with_keys(part.schema.empty_table()).schema
    return replace(part, schema=schema, tables=lambda: map(with_keys, part.tables()))


def _blocks_of_lines(file: BinaryIO, size: int) -> Iterator[bytes]:
    file.seek(0)
    is_zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    lines = gzip.GzipFile(fileobj=file) if is_zipped else file
    while block := lines.read(BLOCK_BYTES):
        rest = lines.readline(MOST_ROW_BYTES)
        if len(rest) == MOST_ROW_BYTES:
            raise RefusalError(f"a line is longer than {MOST_ROW_BYTES // MEGABYTE} MB, the limit")
        check_expansion(lines.tell(), size)
        yield block + rest


def _json_lines(file: BinaryIO, size: int) -> Source:
    """It is read twice, since any line may bring a new column or a wider type."""
    from pyarrow import json

    def parse(block: bytes, schema: Any = None) -> Any:
        whole = json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        return json.read_json(pa.BufferReader(block), whole, json.ParseOptions(schema))

    def dates_as_text(field: Any) -> Any:
        """Arrow would move a time with an offset to UTC, where the core keeps its hour."""
        return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field

    rows, schema = 0, pa.schema([])
    for table in map(parse, _blocks_of_lines(file, size)):
        own = pa.schema(map(dates_as_text, table.schema))
        rows, schema = (
            rows + len(table),
            pa.unify_schemas([schema, own], promote_options="permissive"),
        )
    return Source(
        schema, size, rows, lambda: (parse(block, schema) for block in _blocks_of_lines(file, size))
    )
