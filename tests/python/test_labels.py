"""Labels come back as they went in."""

import datetime
import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import keepfit
from keepfit import KeepfitClassifier


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


LABELS = [
    [10, -2],
    [2**62 + 1, 2**62],
    [3.0, 1.0],
    [True, False],
    ["10", "9"],
    ["007", "1.50"],
    ["a", "A"],
    ["NA", "None"],
    [" padded ", "?"],
    ["Zu\u0308rich", "東京"],
    [b"yes", b"no"],
    [datetime.date(2024, 5, 1), datetime.date(2023, 1, 1)],
    [(1, "a"), (0, "b")],
    [Size.SMALL, Size.LARGE],
]


@pytest.mark.parametrize("labels", LABELS, ids=str)
def test_labels_of_any_type(labels, make_rows, quick):
    X, y = make_rows(classes=labels)
    model = pickle.loads(pickle.dumps(KeepfitClassifier(**quick).fit(X, y)))
    predicted = model.predict(X).tolist()
    assert {(type(label), label) for label in predicted} == {(type(x), x) for x in labels}
    assert np.mean([given == guess for given, guess in zip(y, predicted, strict=True)]) > 0.9


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, bool, "U1", "datetime64[D]"])
def test_the_dtype_is_kept(dtype, make_rows, quick):
    X, y = make_rows(classes=[0, 1])
    y = y.to_numpy().astype(dtype)
    assert KeepfitClassifier(**quick).fit(X, y).predict(X).dtype == y.dtype


@pytest.mark.parametrize("hold", [list, pl.Series, pa.array, pd.array, pd.Categorical])
def test_rows_without_a_label_are_skipped(hold, make_rows, quick):
    X, y = make_rows(classes=[5, 7])
    model = KeepfitClassifier(**quick).fit(X, hold([None, *y.tolist()[1:]]))
    assert (model.report_["rows"], model.report_["rows_skipped"]) == (399, 1)
    assert model.classes_.tolist() == [5, 7]
    assert model.classes_.dtype.kind == "i"


def test_classes_stay_sorted_when_one_is_added(make_rows, quick):
    X, y = make_rows(900, classes=[10, 2, 30])
    model = KeepfitClassifier(**quick).partial_fit(X[y != 2], y[y != 2])
    assert model.classes_.tolist() == [10, 30]
    model.partial_fit(X[y == 2], y[y == 2])
    assert model.classes_.tolist() == [2, 10, 30]
    assert model.score(X, y) > 0.85

    probabilities, rows = model.predict_proba(X), X.to_dict("records")
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))
    assert_array_equal([model.predict_one(row) for row in rows], model.predict(X))
    assert model.predict_proba_one(rows[0]) == dict(zip([2, 10, 30], probabilities[0], strict=True))


def test_declared_classes_are_listed_before_their_rows_arrive(make_rows, quick):
    X, y = make_rows(classes=["b", "c"])
    model = KeepfitClassifier(**quick).partial_fit(X, y, classes=["c", "b", "a"]).partial_fit(X, y)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert not model.predict_proba(X)[:, 0].any()


@pytest.mark.parametrize("labels", [[10, 9], [True, False], ["b", "a"], ["007", "010"]], ids=str)
def test_labels_survive_the_model_file(labels, make_rows, quick, tmp_path):
    X, y = make_rows(classes=labels)
    model = KeepfitClassifier(**quick).fit(X, y)
    model.save(tmp_path / "model.kf")
    assert_array_equal(
        keepfit.load(tmp_path / "model.kf").predict(X), model.predict(X), strict=True
    )


def test_class_weight_favours_a_class(make_rows, quick):
    X, y = make_rows(classes=[0, 1])
    noise = X[["noise"]]
    plain = KeepfitClassifier(**quick).fit(noise, y).predict_proba(noise)[:, 0].mean()
    heavy = KeepfitClassifier(class_weight={0: 9}, **quick).fit(noise, y)
    expected = 9 * plain / (9 * plain + 1 - plain)
    assert heavy.predict_proba(noise)[:, 0].mean() == pytest.approx(expected, abs=0.05)


def test_a_class_that_weighs_nothing_is_listed_and_never_predicted(quick):
    x = np.linspace(0, 3, 300, endpoint=False)
    model = KeepfitClassifier(**quick, class_weight={2: 0}).fit({"x": x}, x.astype(int))
    assert list(model.classes_) == [0, 1, 2]
    assert set(model.predict({"x": x})) == {0, 1}


def test_declared_classes_outlast_a_merge(quick):
    x = np.linspace(0, 2, 100, endpoint=False)
    first = KeepfitClassifier(**quick).partial_fit({"x": x}, x.astype(int), classes=[0, 1, 2])
    second = KeepfitClassifier(**quick).fit({"x": x[::2]}, x[::2].astype(int))
    assert list(keepfit.merge([first, second]).classes_) == [0, 1, 2]
