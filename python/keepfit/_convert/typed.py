"""Typed data as the columns that Python would hand to the core, for tool/read/typed.c."""

import json
import logging
import logging.handlers
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from .._arrow import ArrowColumn, columns_of
from .._cells import is_missing, label
from .._columns import Column, Learned, to_column
from .._keys import exact_keys
from . import MEGABYTE, MOST_COLUMNS, Options, RefusalError, check_expansion, folded, listed
from .sources import Source, open_source

# As in tool/read/format.h and refusal.h.
CHUNK_CELLS, CHUNK_BYTES, TABLE_GRACE_BYTES = 2_000_000, 32 * MEGABYTE, 64 * MEGABYTE


def read(format: str, file: BinaryIO, sink: BinaryIO, options: Options) -> None:
    source = open_source(format, file, options.path)
    if len(source.schema) > MOST_COLUMNS:
        raise RefusalError(f"there are more than {MOST_COLUMNS} columns, the limit")
    logging.getLogger("keepfit").addHandler(log := logging.handlers.BufferingHandler(MOST_COLUMNS))
    has_zones = any(
        getattr(each.value_type, "tz", None) for each in _columns(_no_rows(source), source)
    )
    zones = options.learned_zones() if has_zones else {}
    done = 0
    for table in _chunks(source, options.rows):
        columns = _columns(table, source)
        parts = [_describe(each, zones, source, options) for each in columns if each.is_flat]
        notices = {record.getMessage().removeprefix("keepfit: ") for record in log.buffer}
        if nested := [column.name for column in columns if not column.is_flat]:
            notices.add(f"Columns of lists or records are left out: {listed(nested)}.")
        log.flush()
        head = {"rows": len(table), "notices": [] if done else sorted(notices)}
        done += len(table)
        head |= {"progress": done / source.rows if source.rows else 0.0}
        sink.write(json.dumps(head | {"columns": [part[0] for part in parts]}).encode() + b"\n")
        sink.writelines(buffer for _, buffers in parts for buffer in buffers)


def _no_rows(source: Source) -> Any:
    return pa.Table.from_batches([], source.schema)


def _columns(table: Any, source: Source) -> list[ArrowColumn]:
    return columns_of(table, source.schema) or []


def _chunks(source: Source, most_rows: int) -> Iterator[Any]:
    """Tables of so many rows, or fewer if they are very wide. With 0, one of all rows."""
    most_rows = min(most_rows, CHUNK_CELLS // max(len(source.schema), 1) + 1)
    waiting: list[Any] = []
    rows = size = sent = 0
    for table in source.tables():
        row_bytes = table.get_total_buffer_size() / max(len(table), 1)
        while most_rows and len(table) and (rows + len(table) >= most_rows or size >= CHUNK_BYTES):
            yield pa.concat_tables([*waiting, table[: most_rows - rows]])
            table, waiting, rows, size, sent = table[most_rows - rows :], [], 0, 0, sent + 1
        waiting.append(table)
        rows, size = rows + len(table), size + round(row_bytes * len(table))
        if not most_rows:
            check_expansion(size, source.size, TABLE_GRACE_BYTES)
    if rows or not sent:
        yield pa.concat_tables(waiting) if rows else _no_rows(source)


def _describe(
    own: ArrowColumn, zones: dict[str, str | None], source: Source, options: Options
) -> tuple[dict[str, Any], list[Any]]:
    """A column's entry in the line of JSON, and the buffers that follow that line."""
    name = folded(own.name)
    try:
        cells = exact_keys(own) if name == folded(options.key) else own
        column = to_column(cells, Learned(zones.get(name)))
        is_shown = options.shows_all or name in map(folded, options.shown)
        shown = _joined(_spelled(own)) if is_shown else b""
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise RefusalError(f"column {listed([own.name])}: {error}") from None
    if max(map(len, column.labels), default=0) > MEGABYTE:
        raise RefusalError(f"column {listed([own.name])}: a field is longer than 1 MB, the limit")
    if not options.rows:
        check_expansion(_text_bytes(column), source.size, TABLE_GRACE_BYTES)
    values, labels = np.ascontiguousarray(column.values), _joined(column.labels)
    entry = {"name": own.name.strip(), "type": column.type, "arrow_type": _kept_type(own)}
    entry |= {
        "zone": column.zone,
        "offsets": [] if column.offsets is None else column.offsets.tolist(),
    }
    entry |= {"values": values.nbytes, "labels": len(labels), "shown": len(shown)}
    return entry, [values.data, labels, shown]


def _kept_type(column: ArrowColumn) -> str:
    """A period is stored as a number, but spelled as text."""
    return "string" if column.extension[0] else str(column.value_type)


def _joined(texts: list[bytes]) -> bytes:
    return b"\0".join([*texts, b""])


def _text_bytes(column: Column) -> int:
    """What the core will read: each row's label anew."""
    lengths = np.array([*map(len, column.labels), 0])
    return int(lengths[column.values].sum()) if column.labels else 0


def _spelled(column: ArrowColumn) -> list[bytes]:
    """The cells as `--keep` writes them. Numbers and dates can be cast back without loss."""
    kind = column.value_type
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_date, types.is_timestamp
    if any(test(kind) for test in tests) and not column.extension[0]:
        texts = column.plain().cast(pa.string())
        if types.is_timestamp(kind):
            texts = pc.replace_substring_regex(texts, r"\.0+([^0-9]|$)", r"\1")
        return list(texts.fill_null("").cast(pa.binary()).to_pylist())
    values = column.values()
    cells = [b"" if is_missing(cell) else label(cell).encode() for cell in values.cells]
    return cells if values.codes is None else [*np.array([*cells, b""], object)[values.codes]]
