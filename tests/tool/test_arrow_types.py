"""The tool and Python learn and predict the same from every type of Arrow's."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from keepfit import KeepfitRegressor, load

pytestmark = pytest.mark.usefixtures("with_converter")

ROWS, VALUES = 90, 3
UNITS = ["s", "ms", "us", "ns"]
ZONES = [None, "UTC", "America/New_York", "Australia/Lord_Howe", "+05:30"]
WORDS = st.text('abÄİ ,"\n=', min_size=1, max_size=20).map("w{}".format)
TIMES = st.datetimes(datetime.datetime(1800, 1, 1), datetime.datetime(2200, 1, 1))


def integers(name):
    limits = np.iinfo(name)
    return pa.from_numpy_dtype(name), st.integers(int(limits.min), int(limits.max))


def decimals(kind):
    digits = st.integers(1 - 10**kind.precision, 10**kind.precision - 1)
    return kind, digits.map(lambda each: decimal.Decimal(f"{each}e{-kind.scale}"))


TYPES = [
    *(integers(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    (pa.float16(), st.integers(-99, 99).map(lambda each: np.float16(each / 8))),
    (pa.float32(), st.floats(-1e6, 1e6, width=32)),
    (pa.float64(), st.floats(-1e300, 1e300)),
    *map(decimals, [pa.decimal128(9, 3), pa.decimal128(25, 0), pa.decimal256(50, 40)]),
    (pa.bool_(), st.booleans()),
    (pa.null(), st.none()),
    *((kind, WORDS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, st.binary(min_size=5)) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    (pa.binary(5), st.binary(min_size=5, max_size=5)),
    (pa.uuid(), st.uuids().map(lambda each: each.bytes)),
    *((kind, TIMES.map(datetime.datetime.date)) for kind in (pa.date32(), pa.date64())),
    *((pa.timestamp(unit, zone), TIMES) for unit, zone in zip(UNITS * 2, ZONES, strict=False)),
    *((kind, st.times()) for kind in (pa.time32("s"), pa.time64("us"), pa.time64("ns"))),
    *((pa.duration(unit), st.integers(-(10**12), 10**12)) for unit in UNITS),
    (pa.month_day_nano_interval(), st.tuples(*[st.integers(0, 999)] * 3)),
]


def in_a_dictionary(entries, picks):
    if entries.type == pa.uuid():  # which pyarrow writes so, but cannot read back
        return plainly(entries, picks)
    return pa.DictionaryArray.from_arrays(pa.array(picks, pa.int16()), entries)


def in_runs(entries, picks):
    try:
        return pc.run_end_encode(plainly(entries, picks))
    except pa.ArrowNotImplementedError:
        return plainly(entries, picks)


def plainly(entries, picks):
    return pa.concat_arrays([entries[at : at + 1] for at in picks])


@st.composite
def tables(draw):
    """A column of each type, in any layout, with nulls. The target depends on them all."""
    random, columns, y = np.random.default_rng(draw(st.integers(0, 99))), {}, np.zeros(ROWS)
    for at, (kind, values) in enumerate(TYPES):
        cells = draw(
            st.lists(values, min_size=1 + (kind != pa.null()), max_size=VALUES, unique=True)
        )
        entries = pa.array([*(cells * VALUES)[:VALUES], None], kind)
        picks = random.integers(VALUES + draw(st.booleans()), size=ROWS)
        layout = draw(st.sampled_from([plainly, in_a_dictionary, in_runs]))
        columns[f"c{at}"], y = layout(entries, picks.tolist()), y + picks * random.normal()
    return pa.table(columns), y


def assert_both_agree(keepfit, path, table, y):
    theirs = load(keepfit.train(path, "y", "--set", "series=none"))
    ours = KeepfitRegressor(effort="fast", max_networks=4, series="none").fit(table, y)
    assert theirs.info()["columns"] == ours.info()["columns"]
    printed = [
        row["prediction"] for row in keepfit.json("predict", "model.kf", path)["predictions"]
    ]
    # The sanitized tool is another compiler's build, and rounds differently.
    expected = pytest.approx(printed, abs=1e-3) if keepfit.is_sanitized else printed
    for model in theirs, ours:
        assert model.predict(table).tolist() == expected
    assert len(set(printed)) > ROWS / 2
    return ours


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(tables())
def test_any_type_in_any_layout(keepfit, drawn):
    table, y = drawn
    whole = table.append_column("y", pa.array(y))
    with pa.ipc.new_stream("data.arrows", whole.schema) as writer:
        writer.write_table(whole, max_chunksize=40)
    model = assert_both_agree(keepfit, "data.arrows", table, y)
    assert len(model.info()["columns"]) == len(TYPES)
    assert model.predict(table.to_reader(7)).tolist() == model.predict(table).tolist()


def test_what_pandas_writes_is_read_as_its_frame(keepfit):
    k = np.random.default_rng(0).integers(4, size=(6, ROWS))
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-01", periods=4, freq="M")[k[0]],
            "bin": pd.interval_range(0, 2, 4)[k[1]],
            "grade": pd.Categorical(k[2]),
            "at": pd.date_range("2040-07-01", periods=4, freq="h", tz="Europe/Paris")[k[3]],
            "count": pd.array([None, 1, 2, 3], "Int64")[k[4]],
            "flag": k[5] > 1,
        },
        index=np.arange(ROWS) % 7,
    )
    y = k.sum(axis=0) + 0.5
    frame.assign(y=y).to_parquet("data.parquet")
    model = assert_both_agree(keepfit, "data.parquet", frame, y)
    from_arrow = model.predict(pq.read_table("data.parquet"))
    assert from_arrow.tolist() == model.predict(frame).tolist()


def test_a_uuid_is_its_text():
    ids = [uuid.UUID(int=7**n) for n in range(4)] * 20
    model = KeepfitRegressor(effort="fast").fit({"id": [*map(str, ids)]}, np.arange(80) % 4 + 0.5)
    stored = pa.table({"id": pa.array([each.bytes for each in ids[:4]], pa.uuid())})
    assert model.predict(stored) == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=0.2)


def test_old_timestamps_and_delta_encodings_are_read(keepfit, regressor, sample):
    table = pa.Table.from_pylist(sample(3))
    table = table.append_column("until", pa.array([datetime.datetime(9999, 12, 31)] * 3))
    options = {"use_dictionary": False, "column_encoding": {"colour": "DELTA_BYTE_ARRAY"}}
    pq.write_table(table, "data.parquet", use_deprecated_int96_timestamps=True, **options)
    rows = keepfit.rows("predict", regressor, "data.parquet", "--keep=until", "--keep=colour")
    assert [row["colour"] for row in rows] == table["colour"].to_pylist()
    assert rows[0]["until"] == "9999-12-31 00:00:00"
