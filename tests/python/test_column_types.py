"""For every type of column, a table, one row, a loaded model and ONNX predict the same."""

import datetime
import decimal
import json
import uuid
import zoneinfo

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import keepfit

LEVELS, START = 4, datetime.datetime(2024, 3, 8)
ZONE = zoneinfo.ZoneInfo("America/New_York")

# Each makes a cell from a number between 0 and 99.
CELLS = {
    "integer": lambda n: n,
    "long": lambda n: 2**60 + n,
    "longest": lambda n: 2**63 + n,
    "real": lambda n: (n + 1) / 10,
    "eighths": lambda n: n / 8,
    "decimal": lambda n: decimal.Decimal(n + 1) / 100,
    "truth": lambda n: n % 2 == 1,
    "word": lambda n: f"wörd {'long' * (n % 5)}{n}",
    "bytes": lambda n: f"b{n}".encode(),
    "date": lambda n: START.date() + datetime.timedelta(days=9 * n),
    "datetime": lambda n: START + datetime.timedelta(hours=7 * n),
    "zoned": lambda n: datetime.datetime.fromtimestamp(1_709_900_000 + 25_200 * n, ZONE),
    "time": lambda n: datetime.time(n // 5, n % 5 * 10),
    "duration": lambda n: datetime.timedelta(minutes=90 * n),
    "period": lambda n: pd.Period("2020-01", "M") + n,
    "interval": lambda n: pd.Interval(n / 2, n + 1.0),
    "uuid": lambda n: uuid.UUID(int=2**127 + 2**125 + n),
}
PLAIN = [
    "integer",
    "long",
    "real",
    "truth",
    "word",
    "date",
    "datetime",
    "zoned",
    "time",
    "duration",
    "decimal",
]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def in_numpy(dtype):
    def hold(cells):
        missing = np.array([cell is None for cell in cells])
        values = np.array([cells[0] if cell is None else cell for cell in cells], dtype)
        table = {"c": np.ma.masked_array(values, missing) if missing.any() else values}
        return table, [None if gap else cell for cell, gap in zip(values, missing, strict=True)]

    return hold


def in_pandas(dtype):
    def hold(cells):
        series = pd.Series(cells, dtype=object if dtype == "category" else dtype).astype(dtype)
        is_lossless = series.to_numpy().dtype.kind != "f"
        return series.to_frame("c"), list(
            series.to_numpy() if is_lossless else series.astype(object)
        )

    return hold


def in_polars(dtype=None):
    return lambda cells: (table := pl.DataFrame(pl.Series("c", cells, dtype)), table["c"].to_list())


def in_arrow(kind=None, encode=False):
    def hold(cells):
        array = pa.array([cells[0], *cells], kind)
        array = array.dictionary_encode() if encode else array
        table = pa.table({"c": pa.chunked_array([array[1:12], array[12:]])})
        return table, table["c"].to_pylist()

    return hold


class Stream:
    """A table of a library that keepfit knows only by the Arrow C interface."""

    def __init__(self, table):
        self.__arrow_c_stream__ = table.__arrow_c_stream__


def in_stream(cells):
    return Stream(in_arrow()(cells)[0]), cells


def _columns():
    for dtype in INTEGERS:
        yield f"numpy {dtype}", "integer", in_numpy(dtype)
        yield f"pandas {dtype}", "integer", in_pandas(dtype.title().replace("Ui", "UI"))
        yield f"arrow {dtype}", "integer", in_arrow(dtype)
    for cell, dtype in [
        ("long", "i8"), ("long", "u8"), ("longest", "u8"), ("eighths", "f2"), ("real", "f4"),
        ("real", "f8"), ("truth", "?"), ("word", "U"), ("bytes", "S"), ("date", "M8[D]"),
        ("datetime", "M8[s]"), ("datetime", "M8[ns]"), ("duration", "m8[m]"),
        ("duration", "m8[ns]"),
    ]:  # fmt: skip
        yield f"numpy {dtype} {cell}", cell, in_numpy(dtype)
    for cell, dtype in [
        ("long", "Int64"), ("longest", "UInt64"), ("long", "int64[pyarrow]"), ("real", "Float32"),
        ("real", "Sparse[float]"), ("truth", "boolean"), ("word", "string"),
        ("period", "period[M]"),
        ("datetime", "M8[ns]"), ("zoned", f"datetime64[ns, {ZONE}]"), ("duration", "m8[ns]"),
    ]:  # fmt: skip
        yield f"pandas {dtype} {cell}", cell, in_pandas(dtype)
    for cell, kind in [
        ("longest", pa.uint64()), ("real", pa.float32()), ("word", pa.large_string()),
        ("word", pa.string_view()), ("bytes", pa.binary()), ("date", pa.date64()),
        ("time", pa.time32("s")), ("datetime", pa.timestamp("ns")), ("duration", pa.duration("s")),
    ]:  # fmt: skip
        yield f"arrow {kind} {cell}", cell, in_arrow(kind)
    for cell, dtype in [("word", pl.Categorical), ("real", pl.Float32), ("uuid", pl.Object)]:
        yield f"polars {dtype} {cell}", cell, in_polars(dtype)
    for cell in CELLS:
        yield f"objects {cell}", cell, in_pandas(object)
        yield f"pandas category {cell}", cell, in_pandas("category")
    for cell in PLAIN:
        yield f"list {cell}", cell, lambda cells: ({"c": cells}, cells)
        yield f"polars {cell}", cell, in_polars()
        yield f"arrow {cell}", cell, in_arrow()
        yield f"arrow dictionary {cell}", cell, in_arrow(encode=True)
        yield f"stream {cell}", cell, in_stream


COLUMNS = {name: (cell, hold) for name, cell, hold in _columns()}


def number_for_onnx(cell):
    """As docs/exporting.md asks."""
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(START, cell)
    if isinstance(cell, datetime.date):
        cell = pd.Timestamp(cell).tz_localize(None) - pd.Timestamp(0)
    return cell.total_seconds() if isinstance(cell, datetime.timedelta) else float(cell)


def label_for_onnx(cell, labels):
    """One of the model's labels that spells the cell."""
    spellings = {cell.decode() if isinstance(cell, bytes) else str(cell)}
    if isinstance(cell, datetime.date):
        spellings = {str(cell)[:19].removesuffix(" 00:00:00")}
    elif isinstance(cell, datetime.timedelta | bool | float | decimal.Decimal):
        spellings.add(f"{number_for_onnx(cell):.9g}")
        spellings.add(f"{number_for_onnx(cell):.2f}")
    return min(spellings & set(labels))


def onnx_predictions(model, cells):
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    if session.get_inputs()[0].name == "numbers":
        inputs = {
            "numbers": np.array(
                [[np.nan if cell is None else number_for_onnx(cell)] for cell in cells]
            )
        }
    else:
        labels = json.loads(model._fitted.model.export("graph"))["features"][0]["labels"]
        texts = [["" if cell is None else label_for_onnx(cell, labels)] for cell in cells]
        inputs = {"texts": np.array(texts, object)}
    return session.run(None, inputs)[0][:, 0]


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("as_category", [False, True])
@settings(max_examples=2, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(st.lists(st.integers(0, 99), min_size=LEVELS, max_size=LEVELS, unique=True), st.booleans())
def test_all_ways_to_predict_agree(column, as_category, tmp_path_factory, numbers, without_gaps):
    kind, hold = COLUMNS[column]
    distinct = list(dict.fromkeys(map(CELLS[kind], [*numbers, 0, 1])))
    distinct += [] if without_gaps else [None]
    cells, y = distinct * 12, np.tile(np.arange(len(distinct), dtype=float), 12)
    table, row_cells = hold(cells)
    as_category |= kind.startswith("long")  # as numbers, they differ by nothing
    model = keepfit.KeepfitRegressor(
        effort="fast", max_networks=1, width=4, n_jobs=1, categorical=["c"] if as_category else None
    ).fit(table, y)
    expected, count = model.predict(table), len(distinct)
    (described,) = model.info()["columns"]
    assert described.get("categories") in (None, count - (not without_gaps))
    assert np.ptp(expected) > 0.01

    model.save(path := tmp_path_factory.getbasetemp() / "column.kf")
    for each in model, keepfit.load(path):
        assert_allclose(each.predict(table), expected, atol=1e-6)
        assert_allclose(each.predict({"c": distinct}), expected[:count], atol=1e-4)
        for rows in row_cells[:count], distinct:
            assert_allclose(
                [each.predict_one([cell]) for cell in rows], expected[:count], atol=1e-4
            )
    assert_allclose(onnx_predictions(model, distinct), expected[:count], atol=1e-4)
