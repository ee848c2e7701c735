"""A file as people save it gives the same result as the clean one, or a message with the cause."""

import datetime
import gzip
import random
import re
import unicodedata
from pathlib import Path

import pytest

NAMES = ["day", "city", "rooms", "area", "price"]


def _rows():
    draw = random.Random(0)
    for index in range(60):
        day = datetime.date(2023, 1, 25) + datetime.timedelta(days=7 * index)
        city = draw.choice(["Zürich", "New York", 'Pier 5" wide'])
        rooms, area = draw.randint(1, 4), draw.randint(200, 2000) / 10
        price = round(30 * area + 500 * rooms + 900 * (city == "Zürich"), 2)
        yield [str(day), city, str(rooms) if index % 9 else "", str(area), str(price)]


ROWS = list(_rows())


def saved(cell=str, separator=",", end="\n", names=NAMES):
    rows = [names, *([cell(value) for value in row] for row in ROWS)]
    return "".join(separator.join(row) + end for row in rows)


def quoted(value):
    return '"' + value.replace('"', '""') + '"'


def dated(layout):
    def cell(value):
        return f'"{datetime.date.fromisoformat(value):{layout}}"' if "-" in value else value

    return saved(cell)


def german(value):
    if not re.fullmatch(r"\d+\.\d+", value):
        return value
    return f"{float(value):,}".translate(str.maketrans(",.", ".,"))


CLEAN = saved()
SAME = {
    "semicolons": saved(separator=";"),
    "tabs": saved(separator="\t"),
    "bars": saved(separator="|"),
    "crlf": saved(end="\r\n"),
    "cr": saved(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + saved(quoted, names=list(map(quoted, NAMES))),
    "line break in quotes": saved(lambda value: quoted(value.replace(" ", "\r\n"))),
    "bare quote in quotes": saved(lambda value: f'"{value}"'),
    "spaces": saved(lambda value: f" {value}\u00a0", names=[f'" {name} "' for name in NAMES]),
    "capital names": saved(names=[name.upper() for name in NAMES]),
    "capital labels": CLEAN[:400] + CLEAN[400:].upper(),
    "empty rows and columns": "\n" + saved(end=",,\n\n,,,,,,\n"),
    "sep line": "sep=;\r\n" + saved(separator=";"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "12.0": saved(lambda value: value + ".0" * value.isdigit()),
    "decimal commas": saved(german, separator=";"),
    "thousands": saved(lambda value: f'"${float(value):,}"' if "." in value else value),
    "day first": dated("%d.%m.%Y"),
    "month first": dated("%m/%d/%y"),
    "named months": dated("%a, %b %d, %Y 00:00"),
    "total row": CLEAN + "Total,,150,6000,250000\n",
    "row names": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    **{word: saved(lambda value, word=word: value or word) for word in ("NA", "?", "#N/A")},
}


def write(content, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture(scope="module")
def clean(keepfit, tmp_path_factory):
    """A model of the clean file, and its predictions for that file."""
    folder = tmp_path_factory.mktemp("clean")
    data = write(CLEAN, folder / "clean.csv")
    model = keepfit.train(data, "price", "--categorical", "rooms", model=folder / "clean.kf")
    predictions = keepfit("predict", model, data).stdout
    assert len(set(predictions.splitlines())) > 30
    return model, predictions


@pytest.mark.parametrize("form", SAME)
def test_same_result(keepfit, clean, form):
    model, predictions = clean
    data = write(SAME[form])
    assert keepfit("predict", model, data).stdout == predictions
    again = keepfit.train(data, "price", "--categorical", "rooms")
    assert keepfit("predict", again, write(CLEAN)).stdout == predictions


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (gzip.compress(CLEAN[:500].encode()) + gzip.compress(CLEAN[500:].encode()), []),
        (CLEAN.encode("cp1252"), ["--encoding", "windows-1252"]),
        (gzip.compress(CLEAN.encode("utf-16")), ["--encoding", "UTF-16"]),
        (b"Prices\n\n" + CLEAN.encode(), ["--skip", "2"]),
        (saved(separator="^").encode(), ["--separator", "^"]),
        (saved(lambda value: value or "-9").encode(), ["--missing", "-9.0"]),
    ],
    ids=["gzip", "windows-1252", "utf-16", "skip", "separator", "missing"],
)
def test_same_result_from_a_pipe_with_options(keepfit, clean, content, options):
    model, predictions = clean
    done = keepfit("predict", model, "-", *options, input=content, encoding=None)
    assert done.stdout.decode() == predictions


def with_line(number, line):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


REFUSED = {
    "empty": ("", "empty"),
    "title": ("Prices, by day\nsource\n\n" + CLEAN, "line 1", "--skip 3"),
    "padded title": ("Prices,,,,\n" + CLEAN, "--skip 1"),
    "units": (with_line(2, ",,,m2,EUR"), "line 2", "holds units"),
    "no header": (CLEAN.split("\n", 1)[1], "--no-header"),
    "duplicate names": (CLEAN.replace("rooms", "area"), 'two columns are named "area"'),
    "unnamed column": (CLEAN.replace("rooms", ""), "column 3", "no name"),
    "short row": (with_line(9, "2023-01-01,Oslo,1"), "line 9", "3 fields"),
    "long row": (with_line(9, "2023-01-01,Oslo,1,20,5,700"), "line 9", "6 fields"),
    "open quote at the end": (CLEAN + '2023-01-01,"Oslo,1,2,3\n', "line 62", "not closed"),
    "open quote": (with_line(9, '2023-01-01,"Oslo,1,2,3'), "line 9", "not closed"),
    "stray word": (
        with_line(9, '2023-01-01,"two\nlines",1,2,3\n\n2023-01-01,Oslo,1,"12,5O",3'),
        'line 12, column "area"',
        "--missing '12,5O'",
    ),
    "infinity": (with_line(9, "2023-01-01,Oslo,1,inf,3"), "line 9", "finite"),
    "unclear date": (dated("01/%m/%Y"), "ambiguous", "--date-order"),
    "unclear comma": ("a;price\n1,234;7\n5;9\n", "ambiguous", "--decimal"),
    "windows-1252": (CLEAN.encode("cp1252"), "not UTF-8", "--encoding"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding UTF-16"),
    "zero byte": (with_line(9, "2023-01-01,O\0slo,1,2,3"), "line 9", "zero byte"),
    "xlsx": (b"PK\x03\x04\x14\x00", ".xlsx", "CSV"),
    "parquet": (b"PAR1\x15\x04", "Parquet", "CSV"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-4], "cut short"),
    "damaged gzip": (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "damaged"),
    "libsvm word": ("1 1:2 3:4\n0 2:x\n", "line 2", '"2:x"'),
    "libsvm repeat": ("1 1:2 3:4\n0 2:1 2:3\n", "line 2", "twice"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_message(keepfit, form):
    content, *parts = REFUSED[form]
    done = keepfit("train", write(content), "--target", "price", "-o", "model.kf", status=1)
    for part in ["data.csv", *parts]:
        assert part in done.stderr
    assert not Path("model.kf").exists()


@pytest.mark.parametrize(
    ("line", "notice"),
    [
        (",Total,,900,9000", "Line 9 looks like a row of totals"),
        ('2023-01-01,"Oslo,1,2,3\n2023-01-02,Pier 5",1,2,3', "Lines 9 to 10 are read as one row"),
        (",,,,", "Empty rows are skipped, such as line 9"),
        ("2023-01-01,New York.,1,2,3", '"New York." is kept apart'),
    ],
)
def test_notice_of_what_may_be_a_slip(keepfit, line, notice):
    data = write(with_line(9, line))
    done = keepfit("train", data, "--target", "price", "-o", "model.kf", *keepfit.quick)
    assert notice in done.stderr


def test_libsvm_is_a_table_with_zeros(keepfit):
    draw = random.Random(1)
    rows = [[draw.choice([0, 0, 1, 2.5]) for _ in range(4)] for _ in range(80)]

    def both(rows):
        labelled = [(int(row[0] + row[3] > 1), row) for row in rows]
        sparse = "".join(
            f"{label} " + " ".join(f"{j}:{x}" for j, x in enumerate(row, 1) if x) + " # note\n"
            for label, row in labelled
        )
        dense = "".join(",".join(map(str, [label, *row])) + "\n" for label, row in labelled)
        return write(sparse, "sparse.txt"), write("label,f1,f2,f3,f4\n" + dense)

    sparse, dense = both(rows)
    model = keepfit.train(sparse, "label")
    assert model.read_bytes() == keepfit.train(dense, "label", model="dense.kf").read_bytes()
    sparse, dense = both([[*row[:2], 0, 0] for row in rows])
    assert keepfit.rows("predict", model, sparse) == keepfit.rows("predict", model, dense)


def test_no_header_numbers_the_columns(keepfit, clean):
    data = write(CLEAN.split("\n", 1)[1])
    model = keepfit.train(data, "x4", "--no-header", "--categorical", "x2")
    assert keepfit("predict", model, data, "--no-header").stdout == clean[1]
