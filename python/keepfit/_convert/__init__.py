"""The tool's converter: Parquet, Arrow and .xlsx to the text that it reads, and text to Parquet.

The tool (tool/read/converter.c) runs it between standard input and output. What it writes for the
tool starts with a line that holds a notice or nothing. If it fails, the last line of its standard
error is the message.
"""

import sys
import warnings
from dataclasses import dataclass
from typing import BinaryIO

# As in tool/read/refusal.h. Here they are applied before a library unpacks anything.
MEGABYTE = 2**20
MOST_COLUMNS, MOST_EXPANSION, EXPANSION_GRACE_BYTES = 100_000, 200, 16 * MEGABYTE

DESCRIPTIONS = {"parquet": "Parquet", "arrow": "Arrow", "xlsx": ".xlsx", "write-parquet": "Parquet"}


class RefusalError(Exception):
    """Its text is for the user as it stands."""


@dataclass(frozen=True)
class Options:
    """Those of the command. One that was not given is empty."""

    sheet: str
    model_path: str
    decimal: str


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(EXPANSION_GRACE_BYTES, MOST_EXPANSION * packed):
        raise RefusalError(
            f"the data expands more than {MOST_EXPANSION} times, the limit. If you trust it, "
            "convert it to CSV"
        )


def write_notice(sink: BinaryIO, sentence: str) -> None:
    sink.write(" ".join(sentence.replace("\0", " ").split()).encode() + b"\n")


def listed(names: list[str]) -> str:
    """A few of them, short enough for a message."""
    shown = ", ".join(f'"{name[:31]}"' for name in names[:5])
    return shown + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _convert(format: str, options: Options, source: BinaryIO, sink: BinaryIO) -> None:
    if format == "write-parquet":
        from .to_parquet import write

        write(source, sink)
        return
    source.seek(0)
    if format == "xlsx":
        from .workbook import read
    else:
        from .columnar import read
    read(source, sink, options)


def main(format: str, *options: str) -> None:
    warnings.simplefilter("ignore")
    description, extra = DESCRIPTIONS[format], "excel" if format == "xlsx" else "parquet"
    try:
        _convert(format, Options(*options), sys.stdin.buffer, sys.stdout.buffer)
        sys.stdout.flush()
    except RefusalError as error:
        sys.exit(" ".join(str(error).split()))
    except ImportError as error:
        sys.exit(f"{description} needs {error.name}: pip install 'keepfit[{extra}]'")
    except Exception as error:  # a damaged file may raise anything in the libraries
        action = "write" if format == "write-parquet" else "read"
        cause = " ".join((str(error) or type(error).__name__).split())[:300]
        sys.exit(f"cannot {action} it as {description}: {cause}")
