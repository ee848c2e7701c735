"""A sheet of an .xlsx workbook, a row at a time, as the CSV that a spreadsheet would save."""

import csv
import datetime
import io
import zipfile
from typing import Any, BinaryIO

from . import Options, RefusalError, check_expansion, listed, write_notice

MOST_ROWS = 1_048_576  # of a sheet. Rows that a file leaps over are read as empty ones.


def read(source: BinaryIO, sink: BinaryIO, options: Options) -> None:
    _check_archive(source)
    import openpyxl  # only now, since another kind of archive needs another message

    book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
    sheet, notice = _choose_sheet(book, options.sheet)
    write_notice(sink, notice)
    sheet.reset_dimensions()  # some programs state them wrongly
    mark = "," if options.decimal == "comma" else "."
    text = io.TextIOWrapper(sink, "utf-8", newline="")
    writer, width = csv.writer(text), 0
    for count, row in enumerate(sheet.iter_rows(min_row=1, min_col=1)):
        if count == MOST_ROWS:
            raise RefusalError(f"the sheet has more than {MOST_ROWS} rows, the limit")
        cells = [_spell(cell, mark) for cell in row]
        width = max(width, len(cells))
        writer.writerow(cells + [""] * (width - len(cells)) if any(cells) else [])
    text.detach()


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
        found = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if not found:
            raise RefusalError(f"there is no sheet {listed([wanted])}; it has {listed(names)}")
        return book[found[0]], ""
    first, *others = [name for name in names if book[name].sheet_state == "visible"] or names
    notice = f"Sheet {listed([first])} is read, and not {listed(others)}: --sheet NAME chooses."
    return book[first], notice if others else ""


def _spell(cell: Any, mark: str) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).replace(".", mark)
    if type(value) is int and not (layout := cell.number_format).strip("0"):
        return str(value).zfill(len(layout))  # a code, such as 00417
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
