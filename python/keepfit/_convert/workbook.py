"""A sheet of an .xlsx workbook, a row at a time, as the CSV that a spreadsheet would save."""

import csv
import datetime
import functools
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

from . import Options, RefusalError, check_expansion, folded, listed
from .sheet import Oddities, find_oddities

MOST_ROWS = 1_048_576  # of a sheet. Rows that a file leaps over are read as empty ones.
MOST_TITLE_ROWS = 100


def read(source: BinaryIO, sink: BinaryIO, options: Options) -> None:
    """The first line that it writes holds notices, or nothing."""
    _check_archive(source)
    import openpyxl  # only now, since another kind of archive needs another message

    book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
    sheet, notice = _choose_sheet(book, options.sheet)
    oddities = find_oddities(source, sheet._worksheet_path)
    text = io.TextIOWrapper(sink, "utf-8", newline="")
    text.write(" ".join(f"{notice} {oddities.notice()}".replace("\0", " ").split()) + "\n")
    writer, width = csv.writer(text), 0
    for cells in _rows(sheet, oddities, options):
        width = max(width, len(cells))
        writer.writerow(cells + [""] * (width - len(cells)) if any(cells) else [])
    text.detach()


def _rows(sheet: Any, oddities: Oddities, options: Options) -> Iterator[list[str]]:
    mark = "," if options.decimal == "comma" else "."
    titles: dict[int, set[str]] = defaultdict(set)  # by column: any of these may be its name

    @functools.cache
    def numbers() -> set[str]:
        """It loads the model, so it waits for a duration."""
        return {name for name, own in options.learned_columns().items() if own["type"] == "number"}

    def in_seconds(column: int, cell: Any) -> bool:
        """The model has numbers there, as Python gives durations."""
        return isinstance(cell.value, datetime.timedelta) and bool(numbers() & titles[column])

    sheet.reset_dimensions()  # some programs state them wrongly
    for number, row in enumerate(sheet.iter_rows(min_row=1, min_col=1), 1):
        if number > MOST_ROWS:
            raise RefusalError(f"the sheet has more than {MOST_ROWS} rows, the limit")
        cells = [_spell(cell, mark, in_seconds(at, cell)) for at, cell in enumerate(row)]
        if number <= MOST_TITLE_ROWS:
            for at, text in enumerate(cells):
                titles[at].add(folded(text))
        yield oddities.mend(number, cells)


def _check_archive(source: BinaryIO) -> None:
    """zipfile gives no more bytes than a member declares."""
    with zipfile.ZipFile(source) as archive:
        members = archive.infolist()
    if not any(member.filename == "xl/workbook.xml" for member in members):
        raise RefusalError(
            "this is an .ods or .xlsb workbook or a zip archive: save the table as CSV or .xlsx, "
            "or unpack it"
        )
    check_expansion(sum(member.file_size for member in members), source.seek(0, io.SEEK_END))


def _choose_sheet(book: Any, wanted: str) -> tuple[Any, str]:
    """The sheet, and a notice if the choice was not the user's."""
    names = [sheet.title for sheet in book.worksheets]
    if wanted:
        found = [name for name in names if folded(name) == folded(wanted)]
        if not found:
            raise RefusalError(f"there is no sheet {listed([wanted])}; it has {listed(names)}")
        return book[found[0]], ""
    first, *others = [name for name in names if book[name].sheet_state == "visible"] or names
    notice = f"Sheet {listed([first])} is read, and not {listed(others)}: --sheet NAME chooses."
    return book[first], notice if others else ""


def _duration(span: datetime.timedelta) -> str:
    """As the format [h]:mm:ss shows it."""
    minutes, seconds = divmod(round(abs(span.total_seconds()), 3), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return "-" * (span.days < 0) + clock


def _spell(cell: Any, mark: str, in_seconds: bool) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds() if in_seconds else _duration(value)
    if isinstance(value, float):
        return repr(value).replace(".", mark)
    if type(value) is int and not (layout := cell.number_format).strip("0"):
        return str(value).zfill(len(layout))  # a code, such as 00417
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
