"""Parquet, Arrow, JSON Lines and .xlsx give what the same table does as CSV."""

import datetime
import decimal
import gzip
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from keepfit import load

MEGABYTE = 1 << 20


pytestmark = pytest.mark.usefixtures("with_converter")


@pytest.fixture(scope="module")
def table(sample):
    rows, start = sample(120), datetime.datetime(2024, 3, 1)
    for n, row in enumerate(rows):
        row["when"] = start + datetime.timedelta(hours=7 * n)
        row |= {"day": row["when"].date(), "clock": row["when"].time(), "flag": n % 3 == 0}
        row |= {"code": f"00{n % 4}7", "count": n % 7, "note": ["a, b", 'c"', "é\nf"][n % 3]}
        row[list(row)[n % 12]] = row["y"] if n % 12 == 4 else None
    return pa.Table.from_pylist(rows)


def save_arrow(new_writer):
    def save(table, path):
        with new_writer(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=50)

    return save


def save_xlsx(table, path, above=()):
    book = openpyxl.Workbook()
    for row in [*above, table.column_names, *(list(row.values()) for row in table.to_pylist())]:
        book.active.append(row)
    book.save(path)


def save_json_lines(table, path):
    Path(path).write_text("".join(json.dumps(row, default=str) + "\n" for row in table.to_pylist()))


SAVERS = {
    "jsonl": save_json_lines,
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=50),
    "arrow": save_arrow(pa.ipc.new_file),
    "arrows": save_arrow(pa.ipc.new_stream),
    "xlsx": save_xlsx,
}


def saved(table, format="parquet"):
    SAVERS[format](table, f"data.{format}")
    return f"data.{format}"


@pytest.mark.parametrize("format", SAVERS)
def test_it_gives_what_csv_does(keepfit, table, format):
    pyarrow.csv.write_csv(table, "data.csv")
    expected = keepfit("predict", keepfit.train("data.csv", "y"), "data.csv").stdout
    assert len(set(expected.splitlines())) > 100
    model = keepfit.train(data := saved(table, format), "y")
    assert keepfit("predict", model, "data.csv").stdout == expected
    piped = keepfit("predict", model, "-", input=Path(data).read_bytes(), encoding=None)
    assert piped.stdout.decode() == expected


@pytest.mark.parametrize(
    "command",
    [
        "train DATA --target y -o new.kf --chunk-rows 70 --valid DATA --set effort=fast",
        "update MODEL DATA --check DATA --dry-run",
        "eval MODEL DATA",
        "explain MODEL DATA",
        "backtest DATA --target y --batches 2 --set effort=fast",
        "evolve DATA --target y --batches 2 --learner dual --generations 1 -o best "
        "--set evolve_population=4 --set dual_epochs=2",
    ],
    ids=lambda command: command.split()[0],
)
def test_every_command_reads_it(keepfit, regressor, sample, command):
    table = pa.Table.from_pylist(sample(120, seed=1))
    pyarrow.csv.write_csv(table, "data.csv")

    def report(data):
        words = [{"DATA": data, "MODEL": regressor}.get(word, word) for word in command.split()]
        return {key: value for key, value in keepfit.json(*words).items() if key != "seconds"}

    assert report(saved(table)) == report("data.csv")


def test_types_count(keepfit):
    n = range(60)
    columns = {
        "grade": pa.array([i % 3 for i in n]).dictionary_encode(),
        "shop": pa.array([2**63 + i % 5 for i in n], pa.uint64()).dictionary_encode(),
        "price": [decimal.Decimal(i) / 8 for i in n],
        "wait": pa.array(n, pa.duration("ms")),
        "at": pa.array([3600 * i for i in n], pa.timestamp("s", "Asia/Tokyo")),
        "tags": [[1, 2]] * 60,
        "y": [i / 2 for i in n],
    }
    done = keepfit("train", saved(pa.table(columns), "arrow"), "--target", "y", "-o", "model.kf")
    assert 'are left out: "tags"' in done.stderr
    assert [
        list(column.values())[1:] for column in keepfit.json("info", "model.kf")["columns"]
    ] == [
        ["category", 3],
        ["category", 5],
        ["number"],
        ["number"],
        ["date", "Asia/Tokyo", ["+09:00"]],
    ]


def in_zone(zone):
    times = pa.array([18_000 * n for n in range(200)], pa.timestamp("s", zone))
    return saved(pa.table({"t": times, "y": [5 * n % 24 for n in range(200)]}))


@pytest.mark.parametrize(
    "command", [("train", "-o", "m.kf", "--valid"), ("backtest", "--batches", 2, "--test")]
)
def test_rows_that_judge_a_new_model_are_converted_to_its_zone(keepfit, command):
    os.rename(in_zone("America/New_York"), "learned.parquet")
    name, *options = command
    words = name, "learned.parquet", "--target", "y", "--task", "regression", *options
    same, other = (keepfit.json(*words, path) for path in ("learned.parquet", in_zone("UTC")))
    key = "held_back" if name == "train" else "batches"
    assert other[key] == same[key]


def test_times_are_converted_to_the_zone_of_the_model(keepfit):
    model = keepfit.train(in_zone("America/New_York"), "y", "--task", "regression")
    expected = keepfit("predict", model, "data.parquet").stdout
    done = keepfit("predict", model, in_zone("UTC"))
    assert (done.stdout, done.stderr) == (expected, "")


def test_a_row_of_nulls_is_a_row_and_numbers_have_no_decimal_mark(keepfit, regressor):
    table = pa.table(
        {"a": [1.234, None], "b": [None, None], "noise": ["0,5", None], "colour": ["red", None]}
    )
    Path("data.csv").write_text("a,b,noise,colour\n1.234,,0.5,red\nNA,,,\n")
    found = keepfit.rows("predict", regressor, saved(table), "--decimal", "comma")
    assert found == keepfit.rows("predict", regressor, "data.csv")


def test_predict_writes_parquet_with_the_types_of_kept_columns(keepfit, classifier, table):
    more = {
        "id": pa.array(range(2**60, 2**60 + 120)),
        "formula": pa.array(["=1+1"] * 120),
        "at": table["when"].cast(pa.timestamp("us", "Europe/Paris")),
        "price": pa.array([decimal.Decimal("1.50")] * 120),
    }
    table = pa.table(dict(zip(table.column_names, table.columns, strict=True)) | more)
    kept = ["a", "when", "day", "flag", "code", "note", *more]
    keepfit(
        "predict",
        classifier,
        saved(table),
        "-o",
        "out.parquet",
        *(f"--keep={name}" for name in kept),
    )
    written = pq.read_table("out.parquet")
    assert written.select(kept).equals(table.select(kept))
    expected = keepfit.json("predict", classifier, "data.parquet")["predictions"]
    assert written.drop_columns(kept).to_pylist() == expected

    keepfit("predict", classifier, saved(table.slice(0, 0)), "-o", "out.parquet")
    assert pq.read_table("out.parquet").shape == (0, 3)


def test_a_workbook_has_sheets_titles_and_formats(keepfit, regressor, table):
    save_xlsx(table, "data.xlsx", above=[["Report"], []])
    book = openpyxl.load_workbook("data.xlsx")
    book.create_sheet("Notes", 0).append(["read me"])
    book["Sheet"]["K4"].number_format = "000"
    book.save("data.xlsx")

    def predict(*options, status=1):
        return keepfit("predict", regressor, "data.xlsx", *options, status=status)

    assert 'Sheet "Notes" is read, and not "Sheet"' in predict().stderr
    assert 'no sheet "Other"; it has "Notes", "Sheet"' in predict("--sheet", "Other").stderr
    assert "--skip 2" in predict("--sheet", "sheet").stderr
    lines = predict(
        "--sheet", "sheet", "--skip", 2, "--keep", "count", status=0
    ).stdout.splitlines()
    assert (len(lines), lines[1][:4]) == (121, "000,")


def parquet_of(columns, **options):
    pq.write_table(
        columns if isinstance(columns, pa.Table) else pa.table(columns),
        sink := io.BytesIO(),
        **options,
    )
    return sink.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return sink.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])


REFUSED = {
    "cut short": (lambda: parquet_of({"y": [1.5]})[:-9], "cannot read it as Parquet"),
    "stray word": (
        lambda: parquet_of({"y": ["a\nb"] * 30, "x": [*map(str, range(29)), "z"]}),
        "row 30",
    ),
    "two names": (lambda: parquet_of(pa.table([[1], [2]], ["y", "y "])), "two columns are named"),
    "zero byte": (lambda: parquet_of({"y": ["a\0b"]}), "zero character"),
    "field": (lambda: parquet_of({"y": [1, 2], "x": ["x" * (MEGABYTE + 1), "z"]}), "1 MB"),
    "columns": (lambda: too_wide(), "100000 columns"),
    "bomb of pages": (
        lambda: parquet_of({"y": ["x" * MEGABYTE] * 20}, use_dictionary=False, compression="zstd"),
        "more than 200 times",
    ),
    "bomb of a dictionary": (
        lambda: parquet_of({"y": repeated("x" * 100_000, 10**6)}, store_schema=False),
        "more than 200 times",
    ),
    "bomb of a workbook": (lambda: zipped("xl/workbook.xml", bytes(20 * MEGABYTE)), "200 times"),
    "bomb of runs": (lambda: parquet_of({"y": pa.repeat(0.5, 10**7)}), "more than 200 times"),
    "bomb of lines": (lambda: gzip.compress(b'{"y": 1}\n' * 3_000_000), "more than 200 times"),
    "a number and then a text": (lambda: b'{"y": 1}\n{"y": "a"}\n', "from number to string"),
    "a JSON array": (lambda: b'[{"y": 1}]', "convert it to JSON Lines"),
    "another archive": (lambda: zipped("data.csv", "y\n1\n"), "unpack it"),
}


def too_wide():
    schema = pa.schema((f"c{j}", pa.int8()) for j in range(100_001))
    return schema.serialize().to_pybytes()


@pytest.mark.parametrize("case", REFUSED)
def test_refused(keepfit, case):
    make, message = REFUSED[case]
    Path("data").write_bytes(make())
    assert message in keepfit("train", "data", "--target", "y", "-o", "model.kf", status=1).stderr
    assert os.listdir() == ["data"]


@pytest.mark.parametrize("format", SAVERS)
def test_a_damaged_file_is_read_or_refused_in_words(keepfit, regressor, table, format):
    whole, draw = Path(saved(table, format)).read_bytes(), random.Random(0)
    for _ in range(int(os.environ.get("KEEPFIT_MUTATIONS", "4"))):
        damaged = bytearray(whole)
        for _ in range(draw.choice([1, 3, 30])):
            damaged[draw.randrange(8, len(whole))] = draw.randrange(256)
        Path("data").write_bytes(damaged)
        done = keepfit("predict", regressor, "data", "-o", "out.csv", status=None, errors="replace")
        assert done.returncode in (0, 1)
        assert Path("out.csv").exists() == (done.returncode == 0)
        assert done.returncode == 0 or "keepfit: data" in done.stderr
        assert "Traceback" not in done.stderr
        Path("out.csv").unlink(missing_ok=True)


def test_a_file_that_fails_halfway_is_not_taken_for_a_shorter_one(keepfit, table):
    Path("data").write_bytes(Path(saved(table, "arrows")).read_bytes()[:-300])
    done = keepfit("train", "data", "--target", "y", "-o", "model.kf", status=1)
    assert "cannot read it as Arrow" in done.stderr


def peak_megabytes(command):
    """Of the tool or its converters, whichever is the largest."""
    program = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
    )
    return int(subprocess.check_output([sys.executable, "-c", program, *command]))


def test_predict_streams(keepfit, regressor):
    def peak(rows):
        note = pa.array(os.urandom(500).hex() for _ in range(rows))
        columns = dict.fromkeys(["a", "b", "noise"], pa.repeat(0.5, rows))
        pq.write_table(pa.table(columns | {"colour": note}), "data.parquet", row_group_size=20_000)
        command = "predict", regressor, "data.parquet", "--keep", "colour", "-o", "out.parquet"
        return peak_megabytes(keepfit.command(*command))

    assert peak(160_000) < peak(60_000) + 50  # the further rows are 100 MB


@pytest.mark.parametrize(
    ("format", "library", "extra"),
    [("parquet", "pyarrow", "parquet"), ("xlsx", "openpyxl", "excel")],
)
def test_without_its_library_the_message_names_the_extra(
    keepfit, regressor, table, monkeypatch, format, library, extra
):
    data, advice = saved(table, format), f"pip install 'keepfit[{extra}]'"
    Path("hiding").mkdir()
    Path("hiding/sitecustomize.py").write_text(f"import sys; sys.modules[{library!r}] = None")
    monkeypatch.setenv("PYTHONPATH", "hiding", prepend=":")
    assert advice in keepfit("predict", regressor, data, status=1).stderr
    monkeypatch.delenv("KEEPFIT_PYTHON")
    assert advice in keepfit("predict", regressor, data, status=1).stderr


def test_a_failure_to_write_parquet_leaves_the_old_file(
    keepfit, regressor, sample, write_csv, monkeypatch
):
    Path("out.parquet").write_text("old")
    monkeypatch.setenv("KEEPFIT_PYTHON", "false")
    keepfit("predict", regressor, write_csv("data.csv", sample()), "-o", "out.parquet", status=1)
    assert Path("out.parquet").read_text() == "old"


def test_the_module_runs_the_tool_and_not_files_that_lie_about(keepfit, regressor, table):
    Path("pyarrow.py").write_text("raise SystemExit('This is no library.')")
    command = [sys.executable, "-m", "keepfit", "predict", regressor, saved(table)]
    environment = os.environ | {"KEEPFIT_TOOL": str(keepfit.path), "KEEPFIT_PYTHON": ""}
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed == keepfit("predict", regressor, "data.parquet").stdout


def test_json_lines_may_gain_columns_and_keep_their_hours(keepfit):
    """The later lines lie in another block."""
    first = {"x": 1, "when": "2024-03-01T09:00:00+09:00", "note": "a" * 100}
    lines = [first] * 40_000 + [{"x": 1.5, "new": "b", "when": None}]
    text = "\ufeff" + "".join(json.dumps(line) + "\r\n" for line in lines)
    Path("train.csv").write_text("x,y\n" + "1,2\n2,4.5\n3,7\n" * 9)
    Path("data.gz").write_bytes(gzip.compress(text.encode()))
    kept = "--keep=x", "--keep=when", "--keep=new"
    rows = keepfit.rows("predict", keepfit.train("train.csv", "y"), "data.gz", *kept)
    assert [list(row.values())[:3] for row in rows[-2:]] == [
        ["1", first["when"], ""],
        ["1.5", "", "b"],
    ]


def test_reasons_show_the_cells_of_a_typed_file(keepfit, regressor, sample, write_csv):
    def reasons(data):
        return keepfit.rows("predict", regressor, data, "--reasons", 3)

    assert reasons(saved(pa.Table.from_pylist(sample(20)))) == reasons(
        write_csv("a.csv", sample(20))
    )


def test_the_command_writes_onnx(keepfit, regressor, monkeypatch):
    keepfit("export", regressor, "--format", "onnx", "-o", "model.onnx")
    assert Path("model.onnx").read_bytes() == load(regressor).to_onnx().SerializeToString()
    monkeypatch.delenv("KEEPFIT_PYTHON")
    done = keepfit("export", regressor, "--format", "onnx", "-o", "model.onnx", status=1)
    assert "keepfit[onnx]" in done.stderr
    assert Path("model.onnx").stat().st_size > 1000


def test_the_command_does_not_start_itself_for_ever():
    Path("command").write_text(f'#!/bin/sh\nexec {sys.executable} -m keepfit "$@"\n')
    Path("command").chmod(0o700)
    environment = os.environ | {"KEEPFIT_TOOL": "./command"}
    done = subprocess.run(
        ["./command"], env=environment, capture_output=True, text=True, timeout=60
    )
    assert "must name the compiled tool" in done.stderr
