"""The tool's converter, for the formats that need Python's libraries.

The tool (tool/read/converter.c) runs it between standard input and output. If it fails, the last
line of its standard error is the message.
"""

import json
import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._header import Buffer, ModelHandle, function

# As in tool/read/refusal.h. Here they are applied before a library unpacks anything.
MEGABYTE = 2**20
MOST_COLUMNS, MOST_EXPANSION, EXPANSION_GRACE_BYTES = 100_000, 200, 16 * MEGABYTE

# What each is called in a message, and the extra that brings its library.
FORMATS = {
    "parquet": ("Parquet", "parquet"),
    "folder": ("a folder of Parquet", "parquet"),
    "arrow": ("Arrow", "parquet"),
    "json": ("JSON Lines", "parquet"),
    "xlsx": (".xlsx", "excel"),
    "write-parquet": ("Parquet", "parquet"),
    "write-onnx": ("ONNX", "onnx"),
}


class RefusalError(Exception):
    """Its text is for the user as it stands."""


@dataclass(frozen=True)
class Options:
    """Those of the command. One that was not given is empty."""

    path: str
    sheet: str
    model_path: str
    zones: str  # JSON: those of the table that a model is about to learn
    decimal: str
    key: str
    rows: int  # in one table; 0 for all
    shows_all: bool
    shown: list[str]  # the columns whose cells the tool is going to write

    @classmethod
    def of(cls, words: list[str]) -> "Options":
        path, sheet, model_path, zones, decimal, key, rows, shows_all, *shown = words
        return cls(path, sheet, model_path, zones, decimal, key, int(rows), bool(shows_all), shown)

    def learned_zones(self) -> dict[str, str | None]:
        """The zone that each column's times are converted to, by folded name."""
        if self.zones:
            return {folded(name): zone for name, zone in json.loads(self.zones).items()}
        return {name: column.get("time_zone") for name, column in self.learned_columns().items()}

    def learned_columns(self) -> dict[str, Any]:
        """By folded name. It calls the core itself, since `Model` would bring scikit-learn in."""
        model, described = ModelHandle(), Buffer()
        if function("kf_model_load")(os.fsencode(self.model_path), model, None):
            return {}  # there is none, or the tool says why when it loads the model itself
        if function("kf_model_describe")(model, described, None):
            raise MemoryError
        return {folded(column["name"]): column for column in described.json()["columns"]}


def folded(name: str) -> str:
    return name.strip().casefold()


def check_expansion(unpacked: int, packed: int, grace: int = EXPANSION_GRACE_BYTES) -> None:
    if unpacked > max(grace, MOST_EXPANSION * packed):
        raise RefusalError(
            f"the data expands more than {MOST_EXPANSION} times, the limit. If you trust it, "
            "convert it to CSV"
        )


def listed(names: list[str]) -> str:
    """A few of them, short enough for a message."""
    shown = ", ".join(f'"{name[:31]}"' for name in names[:5])
    return shown + (f" and {len(names) - 5} more" if len(names) > 5 else "")


class _WithoutPandas:
    """A finder of modules, for sys.meta_path."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _keep_pandas_from_pyarrow() -> None:
    """pyarrow looks for pandas once, and importing it takes longer than reading most files."""
    sys.meta_path.insert(0, finder := _WithoutPandas())
    import pyarrow

    pyarrow.array([])
    sys.meta_path.remove(finder)


def _convert(format: str, options: Options, source: BinaryIO, sink: BinaryIO) -> None:
    if format == "write-onnx":
        from .. import load

        sink.write(load(options.model_path).to_onnx().SerializeToString())
    elif format == "xlsx":
        from . import workbook

        workbook.read(source, sink, options)
    elif format == "write-parquet":
        _keep_pandas_from_pyarrow()
        from . import to_parquet

        to_parquet.write(source, sink)
    else:
        _keep_pandas_from_pyarrow()
        from . import typed

        typed.read(format, source, sink, options)


def _complaint(format: str, error: Exception) -> str:
    description, extra = FORMATS[format]
    if isinstance(error, RefusalError):
        return str(error)
    if isinstance(error, ImportError):
        package = error.name if error.name == "pandas" else f"'keepfit[{extra}]'"
        return f"{description} needs {error.name}: pip install {package}"
    action = "write" if format.startswith("write") else "read"
    return f"cannot {action} it as {description}: {(str(error) or type(error).__name__)[:300]}"


def main(format: str, *options: str) -> None:
    """It ends without tidying up, since pyarrow's threads can abort a Python that does."""
    warnings.simplefilter("ignore")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start threads that nothing here uses
    try:
        _convert(format, Options.of([*options]), sys.stdin.buffer, sys.stdout.buffer)
        sys.stdout.flush()
    except Exception as error:  # a damaged file may raise anything in the libraries
        print(*_complaint(format, error).split(), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
