"""Sheets as people lay them out, and the dates of ARFF."""

import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from keepfit import KeepfitRegressor

pytestmark = pytest.mark.usefixtures("with_converter")

HEADER = ["colour", "a", "b", "noise"]


def sheet(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("data.xlsx")
    return "data.xlsx"


def cells(keepfit, model, data, column, *options):
    return [
        row[column] for row in keepfit.rows("predict", model, data, f"--keep={column}", *options)
    ]


def test_a_merged_cell_holds_for_all_its_rows(keepfit, regressor):
    rows = [[colour, 1, 2, 3] for colour in ("red", None, None, None, "blue", None)]
    data = sheet(["Title"], HEADER, *rows, merged=["A1:D1", "A3:A5", "A7:A8"])
    found = cells(keepfit, regressor, data, "colour", "--skip=1")
    assert found == ["red", "red", "red", "", "blue", "blue"]


def test_a_duration_is_as_it_is_shown_unless_the_model_has_seconds(keepfit, regressor):
    spans = [datetime.timedelta(minutes=90), datetime.timedelta(hours=30, seconds=1.5)]
    data = sheet([*HEADER, "wait"], *(["red", 1, 2, 3, span] for span in spans))
    assert cells(keepfit, regressor, data, "wait") == ["1:30:00", "30:00:01.500"]
    KeepfitRegressor().fit({"wait": spans * 9}, [1, 2] * 9).save("seconds.kf")
    assert cells(keepfit, "seconds.kf", data, "wait") == ["5400.0", "108001.5"]


def save_formulas_with(*values):
    with zipfile.ZipFile("data.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = "xl/worksheets/sheet1.xml"
    members[name] = members[name].replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
    for value in values:
        members[name] = members[name].replace(b"<v></v>", b"<v>%d</v>" % value, 1)
    with zipfile.ZipFile("data.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("values", [(), (0, 0), (0, 4)], ids=["openpyxl", "XlsxWriter", "saved"])
def test_a_formula_needs_a_saved_value(keepfit, regressor, values):
    data = sheet(HEADER, ["red", "=C2*2", 0, 3], ["red", "=C3*2", 2, 3])
    save_formulas_with(*values)
    if any(values):
        assert cells(keepfit, regressor, data, "a") == ["0", "4"]
    else:
        assert "in B2 have no saved value" in keepfit("predict", regressor, data, status=1).stderr


@pytest.mark.parametrize(
    "total",
    [
        ["red Total", 2, 4, 6],
        ["Subtotal", 2, 4, 6],
        ["Total", None, None, 6],
        [None, "Subtotal:", 4, 6],
    ],
    ids=str,
)
def test_subtotals_are_left_out(keepfit, regressor, total):
    red, blue = ["red", 1, 2, 3], ["blue", 1, 2, 3]
    data = sheet(HEADER, red, red, total, blue, blue, ["Grand Total", 4, 8, 12])
    assert cells(keepfit, regressor, data, "colour") == ["red", "red", "blue", "blue"]
    assert "Line 4 is left out" in keepfit("predict", regressor, data).stderr


def test_a_category_that_ends_in_total_is_data(keepfit, regressor):
    colours = ["red", "Colgate Total", "Total", "red"]
    data = sheet(HEADER, *([colour, 1, 2, 3] for colour in colours))
    assert cells(keepfit, regressor, data, "colour") == colours


def test_the_suggested_skip_reaches_the_header(keepfit, regressor):
    notes = [["Sales"], ["By finance", None, None, "draft"], ["Unit", "EUR"], []]
    data = sheet(*notes, HEADER, *[["red", 1, 2, 3]] * 3)
    assert "--skip 4" in keepfit("predict", regressor, data, status=1).stderr


def arff(pattern, cell):
    names = "".join(f"@attribute {name} numeric\n" for name in HEADER)
    Path("a.arff").write_text(
        f'@relation r\n@attribute d date "{pattern}"\n{names}@data\n"{cell}",1,1,1,1\n'
    )
    return "a.arff"


@pytest.mark.parametrize(
    ("pattern", "cell", "meant"),
    [
        ("MM/dd/yyyy", "02/10/2022", "2022-02-10 00:00:00"),
        ("dd-MMM-yy h:mm a", "03-Feb-22 6:30 PM", "2022-02-03 18:30:00"),
        (
            "yyyy-MM-dd'T'HH:mm:ss.SSSZ",
            "2022-02-03T04:05:06.789+0100",
            "2022-02-03 04:05:06.789+0100",
        ),
        ("ddMMyyyy", "03022022", "2022-02-03 00:00:00"),
        ("HH:mm", "18:30", "18:30"),
    ],
)
def test_an_arff_date_follows_its_format(keepfit, regressor, pattern, cell, meant):
    assert cells(keepfit, regressor, arff(pattern, cell), "d") == [meant]


def test_an_arff_date_in_another_format_is_refused(keepfit, regressor):
    done = keepfit("predict", regressor, arff("MM/dd/yyyy", "25/10/2022"), status=1)
    assert "line 8" in done.stderr
    assert "does not follow" in done.stderr
    assert "not supported" in keepfit("predict", regressor, arff("yyyy-MM G", ""), status=1).stderr
