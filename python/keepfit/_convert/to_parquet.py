"""The tool's results as Parquet. It sends a line of JSON with Arrow's types, and then CSV."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet

from . import MEGABYTE

GROUP_CELLS, GROUP_BYTES = 500_000, 32 * MEGABYTE


def write(source: BinaryIO, sink: BinaryIO) -> None:
    kinds = [_type_named(name) for name in json.loads(source.readline())]
    csv.field_size_limit(2 * MEGABYTE)
    rows = csv.reader(line.decode() for line in source)
    schema = pa.schema(zip(next(rows), kinds, strict=True))
    with pyarrow.parquet.ParquetWriter(sink, schema) as writer:
        for group in _groups(rows):
            columns = zip(zip(*group, strict=True), kinds, strict=True)
            writer.write_table(pa.table([_parse(*column) for column in columns], schema=schema))


def _type_named(name: str) -> Any:
    """The type of a column that is kept, or text where the tool's spelling does not lead back."""
    if zoned := re.fullmatch(r"timestamp\[(\w+), tz=(.+)\]", name):
        return pa.timestamp(*zoned.groups())
    if decimal := re.fullmatch(r"(decimal\d+)\((\d+), (-?\d+)\)", name):
        return getattr(pa, decimal[1])(int(decimal[2]), int(decimal[3]))
    if re.fullmatch(r"bool|u?int\d+|(half)?float|double|date\d+.*|timestamp\[\w+\]", name):
        return pa.type_for_alias(name)
    return pa.string()


def _groups(rows: Iterator[list[str]]) -> Iterator[list[list[str]]]:
    group, size = [], 0
    for row in rows:
        group.append(row or [""])  # one empty cell makes an empty line
        size += sum(map(len, row))
        if len(group) * len(row) >= GROUP_CELLS or size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _parse(cells: tuple[str, ...], kind: Any) -> Any:
    return pa.array([cell or None for cell in cells], pa.string()).cast(kind)
