"""Inputs that could be taken for something else are read rightly, or there is a notice."""

import datetime
import pickle
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

KIND = np.arange(120) % 4


def column_of(*cells):
    return pd.DataFrame({"c": np.array(cells, object)[KIND % len(cells)]})


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.kf")
    return keepfit.load(tmp_path / "model.kf")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["00417", "10115", "80331", "NA"], "category"),
        (["007", "42"], "category"),
        (["01", "02", "11"], "number"),
        (["007.5", "012.5"], "number"),
        (["012", *map(str, range(5, 200, 5))], "number"),
    ],
)
def test_leading_zeros_make_codes(cells, kind, quick):
    X = {"c": (cells * 120)[:120]}
    assert KeepfitRegressor(**quick).fit(X, KIND).info()["columns"][0]["type"] == kind


def test_a_last_zero_counts_only_where_it_tells_labels_apart(quick, tmp_path):
    model = KeepfitRegressor(categorical=["c"], **quick).fit(column_of("3.10", "012", "12.0"), KIND)
    assert model.info()["columns"][0]["categories"] == 2
    assert model.new_categories({"c": [3.1, 12]}) == {"columns": []}

    X = column_of("3.1", "3.10", "3.100", "12")
    model = reloaded(model.partial_fit(X, KIND), tmp_path).partial_fit(X, KIND)
    assert model.info()["columns"][0]["categories"] == 4


def test_classes_that_spell_one_number_stay_apart(quick, tmp_path):
    y = column_of("3.1", "3.10")["c"]
    model = KeepfitClassifier(**quick).fit(KIND[:, None], y)
    for each in model, reloaded(model, tmp_path):
        assert_array_equal(each.predict(KIND[:, None]), y)


def test_a_model_from_format_1_keeps_its_types_and_labels(root, tmp_path):
    rows = pd.read_csv(root / "tests/fixtures/v1/learned.csv")
    model = keepfit.load(shutil.copy(root / "tests/fixtures/v1/models/boost-value.kf", tmp_path))
    before = {column["name"]: column for column in model.info()["columns"]}
    number, category = (
        next(name for name in before if before[name]["type"] == kind)
        for kind in ("number", "category")
    )
    batch = rows.assign(**{number: "007", category: np.resize(["3.1", "3.10"], len(rows))})
    for _ in range(2):
        model = reloaded(model, tmp_path)
        model.update(batch, force=True)
    after = {column["name"]: column for column in model.info()["columns"]}
    assert after[number] == before[number]
    assert after[category]["categories"] == before[category]["categories"] + 1


@pytest.mark.parametrize(
    "hold",
    [
        lambda ids: [[int(each), 0.5] for each in ids],
        lambda ids: np.column_stack([ids, ids % 1]).astype(np.uint64),
        lambda ids: np.ma.masked_equal(np.column_stack([ids, ids % 1]), 0),
    ],
    ids=["rows", "uint64", "masked"],
)
def test_a_matrix_keeps_every_digit(hold, quick):
    X = hold(2**60 + KIND)
    model = KeepfitRegressor(categorical=[0], **quick).fit(X, KIND)
    assert model.info()["columns"][0]["categories"] == 4
    if not np.ma.is_masked(X):
        assert_allclose([model.predict_one(row) for row in X[:4]], model.predict(X)[:4])


def test_na_may_be_a_category_while_it_is_a_gap_among_numbers(quick, tmp_path):
    X = column_of("NA", "ZA", None, "BW").assign(size=column_of("1.5", "2", "NA")["c"])
    model = reloaded(KeepfitRegressor(not_missing=["NA"], **quick).fit(X, KIND), tmp_path)
    assert [column.get("categories") for column in model.info()["columns"]] == [3, None]
    assert model.score(X, KIND) > 0.9
    inputs = {"numbers": np.array([[1.5]]), "texts": np.array([["NA"]], object)}
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    assert session.run(None, inputs)[0].item() == pytest.approx(model.predict(X)[0], abs=1e-4)


TIMES = pd.date_range("2024-02-15", periods=240, freq="5h", tz="America/New_York")
HOURS = TIMES.hour.to_numpy(float)


@pytest.mark.parametrize(
    "zone", ["UTC", "Asia/Kolkata", datetime.timezone(datetime.timedelta(hours=3))]
)
def test_times_are_converted_to_the_zone_of_the_model(zone, quick, tmp_path, caplog):
    X, elsewhere = pd.DataFrame({"t": TIMES}), pd.DataFrame({"t": TIMES.tz_convert(zone)})
    model = reloaded(KeepfitRegressor(**quick).fit(X, HOURS), tmp_path)
    assert model.info()["columns"][0]["time_zone"] == "America/New_York"
    expected = model.predict(X)
    caplog.clear()
    for table in (
        elsewhere,
        elsewhere.astype(object),
        pa.table(elsewhere),
        X["t"].dt.tz_localize(None).to_frame(),
    ):
        assert_array_equal(model.predict(table), expected)
    assert_array_equal(
        model.predict(pl.from_pandas(X).with_columns(pl.col("t").dt.convert_time_zone("UTC"))),
        expected,
    )
    assert_allclose([model.predict_one([time]) for time in elsewhere["t"]], expected)
    assert not caplog.messages


def test_updates_and_validation_rows_are_converted_too(quick, saved):
    def learned(zone):
        later = {"t": TIMES[120:].tz_convert(zone)}, HOURS[120:]
        model = KeepfitRegressor(**quick)
        model.fit({"t": TIMES[:120]}, HOURS[:120], X_val=later[0], y_val=later[1])
        return saved(model.partial_fit(*later))

    assert learned("Asia/Tokyo") == learned(TIMES.tz)


def test_models_of_two_zones_are_not_merged(quick):
    parts = [
        KeepfitRegressor(**quick).fit({"t": times}, HOURS)
        for times in (TIMES, TIMES.tz_convert("UTC"))
    ]
    with pytest.raises(ValueError, match="America/New_York in one model and UTC in another"):
        keepfit.merge(parts)


@pytest.mark.parametrize("hold", [list, pd.to_datetime])
def test_another_offset_gets_a_notice(hold, quick, caplog):
    def at(offset):
        return {"t": hold([f"{time:%Y-%m-%dT%H:%M}{offset}" for time in TIMES])}

    model = KeepfitRegressor(**quick).fit(at("+01:00"), HOURS)
    caplog.clear()
    model.predict(at("+01:00"))
    assert not caplog.messages
    for call in model.predict, lambda X: model.partial_fit(X, HOURS):
        caplog.clear()
        call(at("+09:00"))
        assert sum("UTC+09:00" in message for message in caplog.messages) == 1


@pytest.mark.parametrize("names", [[30, 10, 20], [0, 1, 2]])
def test_integer_names_match_if_they_are_the_fitted_ones(names, make_rows, quick, tmp_path):
    X, y = make_rows()
    X = X.iloc[:, :3].set_axis(names, axis=1)
    model = KeepfitRegressor(**quick).fit(X, y)
    expected = model.predict(X)
    for each in model, reloaded(model, tmp_path), pickle.loads(pickle.dumps(model)):
        assert_array_equal(each.predict(X.iloc[:, ::-1]), expected)
        assert_array_equal(each.predict(X.set_axis([7, 2, 1], axis=1)), expected)
        assert each.predict_one(X.iloc[0, ::-1].to_dict()) == pytest.approx(expected[0])


def test_a_loaded_model_takes_arrays_with_or_without_the_columns_left_out(
    make_rows, quick, tmp_path
):
    X, y = make_rows()
    X.insert(1, "id", range(len(X)))
    model = KeepfitRegressor(**quick).fit(X, y)
    loaded, expected = reloaded(model, tmp_path), model.predict(X)
    for array in X.to_numpy(), X.drop(columns="id").to_numpy():
        assert_array_equal(loaded.predict(array), expected)
        assert loaded.predict_one(array[0]) == pytest.approx(expected[0])


@pytest.mark.parametrize("learner", ["boost", "dual"])
def test_infinity_predicts_as_the_most_extreme_value(learner, caplog):
    X = np.linspace(-1, 1, 200).reshape(100, 2)
    model = KeepfitRegressor(learner=learner, effort="fast").fit(X, X[:, 0])
    rows = np.array([[np.inf, 0], [0.5, 0], [-np.inf, 0]])
    expected = model.predict(np.clip(rows, -1e9, 1e9))
    assert_allclose(model.predict(rows), expected)
    assert "infinite values" in caplog.text
    assert_allclose([model.predict_one(row) for row in rows], expected)
    with pytest.raises(ValueError, match="finite"):
        model.partial_fit(rows, [1, 2, 3])


def test_the_remedy_of_an_error_serves_for_predicting(make_rows, quick):
    X, y = make_rows()
    model, gappy = KeepfitRegressor(missing=["none"], **quick).fit(X, y), X.assign(b="-")
    with pytest.raises(ValueError, match=r"pass settings=\{'missing': '-'\}"):
        model.predict(gappy)
    model.set_params(settings={"missing": "-"})
    assert_array_equal(model.predict(gappy), model.predict(X.assign(b="none")))


def test_onnx_has_a_column_for_a_class_that_is_only_declared(quick):
    X = KIND[:, None] * 1.0
    model = KeepfitClassifier(**quick).partial_fit(X, 2 * KIND, classes=range(-1, 8))
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    assert_allclose(session.run(None, {"numbers": X})[0], model.predict_proba(X), atol=1e-5)
