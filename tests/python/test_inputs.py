"""However a table is held, it gives the same model."""

import datetime
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from dateutil import tz
from numpy.testing import assert_array_equal

from keepfit import KeepfitRegressor

SMALL = np.random.default_rng(0).integers(0, 9, (200, 3))
TARGET = SMALL @ [3.0, -2.0, 1.0]


def unaligned(values):
    shifted = np.empty(values.size * 8 + 1, np.uint8)[1:].view(float).reshape(values.shape)
    shifted[:] = values
    return shifted


NUMERIC_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "g", ">f8", "O", "U"]
MATRICES = {name: lambda X, name=name: X.astype(name) for name in NUMERIC_TYPES} | {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "csr": scipy.sparse.csr_array,
    "dok": scipy.sparse.dok_matrix,
    "unnamed frame": pd.DataFrame,
}


@pytest.fixture(scope="module")
def on_matrix(quick):
    return KeepfitRegressor(**quick).fit(SMALL.astype(float), TARGET)


@pytest.mark.parametrize("convert", MATRICES.values(), ids=MATRICES)
def test_matrices(convert, on_matrix, quick):
    model = KeepfitRegressor(**quick).fit(convert(SMALL), TARGET)
    assert_array_equal(model.predict(convert(SMALL)), on_matrix.predict(SMALL))


def test_a_broadcast_row_is_repeated(on_matrix):
    repeated = np.broadcast_to(SMALL[0], (5, 3))
    assert_array_equal(on_matrix.predict(repeated), on_matrix.predict(repeated.copy()))


def test_a_mask_means_missing(on_matrix):
    masked, missing = np.ma.masked_equal(SMALL, 4), np.where(SMALL == 4, np.nan, SMALL)
    assert_array_equal(on_matrix.predict(masked), on_matrix.predict(missing))


@pytest.mark.parametrize("hold", [np.asarray, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_numbers_are_not_copied(hold, dtype, on_matrix):
    X = hold(np.tile(SMALL, (500, 1)).astype(dtype))
    tracemalloc.start()
    predictions = on_matrix.predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.25 * predictions.nbytes


@pytest.fixture(scope="module")
def cells():
    """Columns of plain values, each with gaps, and a target that depends on all."""
    random, count = np.random.default_rng(1), 300
    size, count_of, flag, town, hour = (random.integers(0, n, count) for n in (50, 9, 2, 3, 999))
    start = datetime.datetime(2024, 1, 1)
    columns = {
        "size": (size / 4).tolist(),
        "count": count_of.tolist(),
        "flag": flag.astype(bool).tolist(),
        "town": [["Zürich", "Genève", "Bern"][at] for at in town],
        "when": [start + datetime.timedelta(hours=at) for at in hour.tolist()],
    }
    for first, column in enumerate(columns.values()):
        column[first::20] = [None] * len(column[first::20])
    return columns, size / 10 + count_of + 4 * flag + 3 * town + hour % 24 / 4


def zoned(frame):
    return frame.assign(when=frame["when"].dt.tz_localize("Asia/Tokyo"))


def arrow_with(columns, name, change):
    return pa.table(columns | {name: change(pa.array(columns[name]))})


FRAMES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas category": lambda columns: pd.DataFrame(columns).astype({"town": "category"}),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas zoned": lambda columns: zoned(pd.DataFrame(columns)),
    "polars": pl.DataFrame,
    "polars category": lambda columns: pl.DataFrame(columns).cast({"town": pl.Categorical}),
    "polars zoned": lambda columns: pl.from_pandas(zoned(pd.DataFrame(columns))),
    "arrow": pa.table,
    "arrow chunks": lambda columns: pa.concat_tables(
        [pa.table(columns)[:99], pa.table(columns)[99:]]
    ),
    "arrow batch": pa.record_batch,
    "arrow dictionary": lambda columns: arrow_with(columns, "town", pa.Array.dictionary_encode),
    "arrow zoned": lambda columns: pa.table(zoned(pd.DataFrame(columns))),
    "records": lambda columns: pa.table(columns).to_pylist(),
    "structured": lambda columns: pd.DataFrame(columns).to_records(index=False),
}


@pytest.fixture(scope="module")
def on_cells(cells, quick):
    model = KeepfitRegressor(**quick).fit(*cells)
    assert [column["name"] for column in model.info()["columns"]] == list(cells[0])
    return model


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(convert, cells, on_cells, quick):
    (columns, y), expected = cells, on_cells.predict(cells[0])
    assert_array_equal(on_cells.predict(convert(columns)), expected)
    model = KeepfitRegressor(**quick).fit(convert(columns), y)
    assert_array_equal(model.predict(columns), expected)
    assert list(model.feature_names_in_) == list(columns)


def test_columns_match_by_name_and_others_are_left_alone(cells, on_cells):
    frame = pd.DataFrame(cells[0]).iloc[:, ::-1].assign(tags=[["any", "thing"]] * 300)
    assert_array_equal(on_cells.predict(frame), on_cells.predict(cells[0]))


def test_categories_match_by_value(cells, on_cells):
    towns = [unicodedata.normalize("NFD", town) if town else None for town in cells[0]["town"]]
    order = ["Lugano", *sorted(set(towns) - {None}, reverse=True)]
    frame = pd.DataFrame(cells[0]).assign(town=pd.Categorical(towns, order))
    assert_array_equal(on_cells.predict(frame), on_cells.predict(cells[0]))


def test_one_row_predicts_as_in_a_table(cells, on_cells):
    frame, expected = pd.DataFrame(cells[0]).convert_dtypes(), on_cells.predict(cells[0])
    records = pa.table(cells[0]).to_pylist()
    forms = [
        records,
        [dict(reversed(record.items()), extra=[]) for record in records],
        [tuple(record.values()) for record in records],
        [row for _, row in frame.iterrows()],
        frame.to_numpy(),
    ]
    for rows in forms:
        assert_array_equal([on_cells.predict_one(row) for row in rows], expected)


def test_one_numeric_row_skips_ignored_columns(on_matrix, quick):
    for model in on_matrix, KeepfitRegressor(ignore=[1], **quick).fit(SMALL, TARGET):
        for rows in SMALL, SMALL.astype(np.float32), SMALL.tolist():
            assert_array_equal([model.predict_one(row) for row in rows], model.predict(SMALL))


@pytest.mark.parametrize("row", [[1, 2], np.ones(1), np.ones(4), np.ones((1, 3))])
def test_a_row_of_another_width_is_refused(row, on_matrix):
    with pytest.raises(ValueError, match="3 are expected"):
        on_matrix.predict_one(row)


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"size": [1.0] * 299 + ["12,5O"]}, ValueError, "row 299, column 'size'.*12,5O.*missing"),
        ({"size": [{}] * 300}, TypeError, "column 'size'"),
        ({"size": np.ones(300, complex)}, ValueError, "column 'size'.*complex"),
        ({"town": ["a\0b"] * 300}, ValueError, "column 'town'.*zero character"),
        ({"town": ["Bern"]}, ValueError, "'town' has 1 rows"),
    ],
)
def test_bad_cells_are_named(change, kind, message, cells, on_cells):
    with pytest.raises(kind, match=message):
        on_cells.predict(cells[0] | change)


def test_an_absent_column_is_named(cells, on_cells):
    with pytest.raises(ValueError, match="town"):
        on_cells.predict(pd.DataFrame(cells[0]).drop(columns="town"))


def test_columns_may_have_the_names_that_y_and_the_weights_would_get(quick):
    X = pd.DataFrame(SMALL, columns=["target", "sample_weight", "Target_"])
    model = KeepfitRegressor(**quick).fit(X, TARGET, sample_weight=np.ones(200))
    assert len(model.info()["columns"]) == 3
    assert model.score(X, TARGET) > 0.9


def test_new_categories_are_reported_on_request(make_rows, quick):
    X, y = make_rows()
    model = KeepfitRegressor(**quick).fit(X, y)
    assert model.new_categories(X) == {"columns": []}
    later = X[:4].assign(colour=["red", "gren", None, "rde"])
    found = {"name": "colour", "rows": 2, "example": "gren"}
    assert model.new_categories(later) == {"columns": [found]}


def test_polars_needs_no_pyarrow(cells, on_cells, monkeypatch):
    frame = pl.DataFrame(cells[0]).cast({"town": pl.Categorical})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "keepfit._arrow", raising=False)
    assert_array_equal(on_cells.predict(frame), on_cells.predict(cells[0]))
    assert_array_equal(
        on_cells.predict(frame.drop_nulls()),
        on_cells.predict(frame.drop_nulls().to_dict(as_series=False)),
    )


def test_a_null_row_of_a_struct_is_missing(cells, on_cells):
    table = pa.record_batch(cells[0])[1:3]
    rows = pa.StructArray.from_arrays(
        table.columns, table.column_names, mask=pa.array([False, True])
    )
    expected = [on_cells.predict(table)[0], on_cells.predict_one([None] * 5)]
    assert_array_equal(on_cells.predict(rows), expected)


def test_the_zone_of_a_file_is_a_zone(cells, on_cells, tmp_path):
    (tmp_path / "localtime").write_bytes(Path(tz.gettz("Asia/Tokyo")._filename).read_bytes())
    frame = pd.DataFrame(cells[0])
    local = frame.assign(when=frame["when"].dt.tz_localize(tz.tzfile(str(tmp_path / "localtime"))))
    assert_array_equal(on_cells.predict(local), on_cells.predict(frame))
