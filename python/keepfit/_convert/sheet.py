"""What a sheet's cells do not show one by one: merged ranges, and formulas without a value.

openpyxl tells of both only if it holds the whole sheet, so they are found in a pass of their own.
"""

import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree

UNKNOWN = "#FORMULA!"  # which no column of numbers takes for missing

Place = tuple[int, int]  # a row from 1, and a column from 0


@dataclass
class Oddities:
    unsaved: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # by row
    first_unsaved: str = ""
    merged: dict[int, list[Place]] = field(default_factory=lambda: defaultdict(list))
    """By their first row: the last one, and the first column."""

    _held: dict[int, tuple[int, str]] = field(default_factory=dict)  # by column: until when, what

    def notice(self) -> str:
        return self.first_unsaved and (
            f"Formulas such as that in {self.first_unsaved} have no saved value, and are read as "
            f"{UNKNOWN}: open the workbook in a spreadsheet program, and save it."
        )

    def mend(self, row: int, cells: list[str]) -> list[str]:
        """Takes each row in turn. A merged cell holds for all its rows."""
        changes = dict.fromkeys(self.unsaved.get(row, ()), UNKNOWN)
        changes |= {column: text for column, (last, text) in self._held.items() if row <= last}
        for column, text in changes.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        for last, column in self.merged.get(row, ()):
            self._held[column] = last, "".join(cells[column : column + 1])
        return cells


def find_oddities(source: BinaryIO, member: str) -> Oddities:
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    found, empty, zero, has_values = Oddities(), [], [], False
    with zipfile.ZipFile(source) as archive, archive.open(member) as sheet:
        for _, element in ElementTree.iterparse(sheet):
            if element.tag.endswith("}mergeCell"):
                column, first, _, last = range_boundaries(element.attrib["ref"])
                found.merged[first].append((last, column - 1))
            elif element.tag.endswith("}row"):
                for cell in element.iterfind("{*}c[@r][{*}f]"):
                    value = cell.findtext("{*}v")
                    if value == "0":
                        zero.append(cell.attrib["r"])
                    elif value or cell.get("t") in ("str", "inlineStr"):
                        has_values = True
                    else:
                        empty.append(cell.attrib["r"])
                element.clear()
        # XlsxWriter gives every formula the value 0, and asks for them to be worked out on loading.
        is_stale = not has_values and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    for name in empty + zero * is_stale:
        row, column = coordinate_to_tuple(name)
        found.unsaved[row].append(column - 1)
        found.first_unsaved = found.first_unsaved or name
    return found
