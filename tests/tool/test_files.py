"""A file as people save it gives the same result as the clean one, or a message with the cause."""

import datetime
import gzip
import random
import re
import shlex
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


def table_of(cell, separator):
    return saved(cell, separator, names=list(map(cell, NAMES)))


def from_r(separator):
    """As write.table does: text in quotes, and no name above the rows' names."""
    rows = ([quoted(str(7 * n)), day, quoted(city), rooms or "NA", *rest]
            for n, (day, city, rooms, *rest) in enumerate(ROWS))  # fmt: skip
    return "".join(separator.join(row) + "\n" for row in [map(quoted, NAMES), *rows])


def arff(join):
    types = [
        "date yyyy-MM-dd",
        "{Zürich, 'New York', 'Pier 5\\\" wide'}",
        "INTEGER",
        "real",
        "numeric",
    ]
    header = "".join(
        f"@Attribute '{name}'\t{kind}\n" for name, kind in zip(NAMES, types, strict=True)
    )
    rows = ([repr(value) if " " in value else value or "?" for value in row] for row in ROWS)
    return f"% Flats\n@RELATION flats\n\n{header}@data\n" + "".join(
        f"{join(row)} % a row\n" for row in rows
    )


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
    "gap at the end": saved(end=",\n", names=[*NAMES, "note"]).replace("note,", "note"),
    "accounting": saved(lambda value: f'" $  {float(value):,} "' if "." in value else value),
    "iso basic": dated("%Y%m%dT000000Z"),
    "iso week": dated("%G-W%V-%u"),
    "iso ordinal": dated("%Y-%jt00"),
    "aligned": table_of(
        lambda value: f"{quoted(value) if ' ' in value else value or 'NA':>17}", ""
    ),
    "single spaces": saved(lambda value: quoted(value) if " " in value else value or "NA", " "),
    "from R": from_r(","),
    "from R, with spaces": from_r(" "),
    "arff": arff(lambda row: ",".join(row)),
    "sparse arff": arff(lambda row: "{" + ", ".join(f"{j} {x}" for j, x in enumerate(row)) + "}"),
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
        (gzip.compress(CLEAN.encode()) + bytes(100_000), []),
        (CLEAN.encode("cp1252"), ["--encoding", "windows-1252"]),
        (gzip.compress(CLEAN.encode("utf-16")), ["--encoding", "UTF-16"]),
        (b"Prices\n\n" + CLEAN.encode(), ["--skip", "2"]),
        (saved(separator="^").encode(), ["--separator", "^"]),
        (saved(lambda value: value or "-9").encode(), ["--missing", "-9.0"]),
    ],
    ids=["gzip", "padded gzip", "windows-1252", "utf-16", "skip", "separator", "missing"],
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
    "note at the end": (CLEAN + "Source: the land registry\n", "line 62", "ends in a note"),
    "aligned gap": (
        "a    b    price\n" + "1    2    3\n" * 40 + "4         6\n",
        "line 42",
        "as NA",
    ),
    "comma in each name": (
        "name,price\nLi, A,1\nNg, B,2\nOz, C,3\nWu, D,4\n",
        "line 2",
        "3 fields",
    ),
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
    "multilabel": ("1,2 1:2 3:4\n0 2:1\n", "line 1", "multilabel"),
    "later multilabel": ("1 1:2 3:4\n0,2 2:1\n", "line 2", "multilabel"),
    "arff relation": ("@relation r\n@attribute bag relational\n", "line 2", "not supported"),
    "arff short row": (SAME["arff"] + "2023-01-01,Oslo\n", "line 70", "2 of the 5"),
    "arff weight": (SAME["arff"] + "2023-01-01,Oslo,1,2,3,{5}\n", "line 70", "weight"),
    "arff index": (SAME["arff"] + "{5 1}\n", "line 70", "below 5"),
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
        (",Total,,900,9000", "Line 9 is left out: it is a row of totals"),
        ('2023-01-01,"Oslo,1,2,3\n2023-01-02,Pier 5",1,2,3', "Lines 9 to 10 are read as one row"),
        ("2023-01-01,Oslo,1", "Line 9 has only 3 of 5 fields"),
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


HINTED = {
    **{
        name: CLEAN.encode(name)
        for name in ("cp1252", "utf-16", "utf-16-be", "utf-32", "utf-32-le")
    },
    "title": "Prices\r\n\r\n" + CLEAN,
    "title and spaces": "Prices\n\n" + SAME["aligned"],
}


@pytest.mark.parametrize("form", HINTED)
def test_following_the_hints_gives_the_clean_result(keepfit, clean, form):
    data, options = write(HINTED[form]), []
    for _ in range(3):
        done = keepfit("predict", clean[0], data, *options, status=None)
        if done.returncode:
            options += shlex.split(re.findall(r"pass (--.*)\.$", done.stderr, re.M)[-1])
    assert options
    assert done.stdout == clean[1]


def kept(keepfit, model, content, *options):
    rows = keepfit.rows("predict", model, write(content), "--keep", "colour", *options)
    return [row["colour"] for row in rows]


@pytest.mark.parametrize("cell", ['"Heroes" by Bowie', '"Weird Al', '"', '"a" "b" c'])
def test_a_quote_may_open_a_cell_of_tsv(keepfit, regressor, cell):
    content = f'colour\ta\tb\tnoise\n{cell}\t1\t2\t3\n"a\tb\nc"\t1\t2\t3\n'
    assert kept(keepfit, regressor, content, "--separator", "tab") == [cell, "a\tb\nc"]


def test_the_last_letter_of_a_stateful_encoding_is_read(keepfit, regressor):
    content = b"a,b,noise,colour\n1,2,3,red"
    assert kept(keepfit, regressor, content, "--encoding", "windows-1258") == ["red"]


def test_two_single_spaces_stand_around_an_empty_field(keepfit, regressor):
    assert kept(
        keepfit, regressor, "a colour b noise\n1  2 3\n4 red 5 6\n", "--separator", " "
    ) == ["", "red"]


def test_only_an_unknown_word_in_the_last_row_is_a_total(keepfit):
    rows = "".join(f"{how},{x},{x}\n" for x in range(20) for how in ("sum", "max"))
    model = keepfit.train(write("colour,x,y\n" + rows), "y")
    start = "colour,x\nmax,1\nmax,2\n"
    assert kept(keepfit, model, start + "Sum,3\n") == ["max", "max", "Sum"]
    assert kept(keepfit, model, start + "sum,3\nTotal,6\n") == ["max", "max", "sum"]


def regions(*spellings):
    return write("x,y\n" + "".join(f"{n % 4},{spellings[n % 4]}\n" for n in range(80)))


@pytest.mark.parametrize(
    ("data", "options", "classes", "rows"),
    [
        (['"EU"', '"NA"', '"AS"', "NA"], [], ["AS", "EU", "NA"], 60),
        (["EU", "NA", "AS", "?"], ["--not-missing", "NA"], ["AS", "EU", "NA"], 60),
        (["EU", "NA", "AS", "?"], ["--set", "not_missing=NA"], ["AS", "EU", "NA"], 60),
        (["EU", "NA", "AS", "?"], [], ["AS", "EU"], 40),
        (["0", '"NA"', "1", "1"], [], ["0", "1"], 60),
    ],
)
def test_na_is_a_class_in_quotes_or_on_request(keepfit, data, options, classes, rows):
    model = keepfit.train(regions(*data), "y", *options)
    assert keepfit.json("info", model)["classes"] == classes
    assert keepfit.json("eval", model, "data.csv")["rows"] == rows


def test_quotes_around_everything_say_nothing_of_na(keepfit):
    data = write('"x","y"\n' + '"0","EU"\n"1","NA"\n"2","AS"\n' * 20)
    done = keepfit("train", data, "--target", "y", "-o", "model.kf", *keepfit.quick)
    assert '"NA" counts as missing: if it is a class, set not_missing to NA' in done.stderr


def test_predict_tells_of_infinity_and_of_another_offset(keepfit):
    rows = "".join(f"2024-01-0{1 + n % 9}T{n % 24:02}:00+01:00,{n},{n}\n" for n in range(60))
    model = keepfit.train(write("t,x,y\n" + rows), "y")
    usual = keepfit("predict", model, write("t,x\n2024-01-01T09:00+01:00,59\n"))
    odd = keepfit("predict", model, write("t,x\n2024-01-01T09:00Z,inf\n"))
    assert (usual.stderr, odd.stdout) == ("", usual.stdout)
    assert 'Column "x" has infinite values' in odd.stderr
    assert "offset UTC+00:00, but the model learned from UTC+01:00" in odd.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_large_file_keeps_codes_apart_that_differ_by_a_last_zero(keepfit, order):
    """Each half has thousands of codes, and is over the size from which numbers are packed."""
    halves = [(".10", 1), (".1", 9)][::order]
    lines = (f"{n % 2000}{end},{y}\n" for end, y in halves for n in range(600_000))
    Path("codes.csv").write_text("code,y\n" + "".join(lines))
    model = keepfit.train("codes.csv", "y", "--task", "regression", "--set", "categorical=code")
    assert keepfit.json("info", model)["columns"][0]["categories"] == 4000
