"""Reasons for each prediction, and monitoring without labels."""

import numpy as np
import pandas as pd
import pytest

from keepfit import KeepfitClassifier, KeepfitRegressor


@pytest.mark.parametrize("columns", [5, 150])
def test_reasons_name_the_columns_that_are_unusual_and_matter(quick, columns):
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (4000, columns))).add_prefix("x")
    last = X.columns[-1]
    model = KeepfitRegressor(**quick).fit(X, 5 * X["x1"] - 3 * X[last] + X["x2"])
    rows = X[:2].assign(**{"x1": [0.9, 0], last: [0.9, -0.9], "x2": [0, 0.9], "x0": 1})
    first, second = model.reasons(rows, 2)
    assert list(first) == ["x1", last]
    assert list(second) == [last, "x2"]
    assert list(first.values()) == pytest.approx([4.5, -2.7], abs=0.7)


def test_reasons_are_about_the_positive_class(quick, make_rows):
    X, y = make_rows(1000, classes=["low", "top"])
    row = X[:1].assign(a=2.0)
    for positive, sign in (("top", 1), ("low", -1)):
        model = KeepfitClassifier(**quick, positive=positive).fit(X, y)
        ((name, effect),) = model.reasons(row, 1)[0].items()
        assert (name, np.sign(effect)) == ("a", sign)


@pytest.mark.parametrize("classes", [None, ["low", "top"], ["a", "b", "c"]])
def test_usual_rows_raise_no_alert_and_changed_ones_do(quick, make_rows, classes):
    kind = KeepfitClassifier if classes else KeepfitRegressor
    model = kind(**quick).fit(*make_rows(2000, classes=classes))
    for seed, count in enumerate([1, 12, 50, 50, 300, 300, 5000], 1):
        assert not model.monitor(make_rows(count, seed)[0])["alert"]
    X, _ = make_rows(500, 9)
    report = model.monitor(X.assign(noise=np.nan))
    assert (report["alert"], report["drifted_columns"]) == (True, ["noise"])
    assert not report["predictions"]["drifted"]
    report = model.monitor(X[X["a"] > -0.5])
    assert (report["alert"], report["drifted_columns"]) == (True, [])
    assert report["predictions"]["drifted"]


def test_the_share_flagged_is_that_of_the_threshold(quick, make_rows):
    X, y = make_rows(3000)
    noise = np.random.default_rng(1).normal(0, 2, len(y))
    model = KeepfitClassifier(**quick, threshold="recall=0.9").fit(X, y + noise > 6)
    X, y = make_rows(3000, 1)
    flagged = model.monitor(X)["flagged"]
    assert flagged["now"] == [model.predict(X).mean()]
    assert flagged["before"] == pytest.approx(flagged["now"], abs=0.04)
    assert model.monitor(X[X["a"] < 1])["flagged"]["drifted"]
    truth = y + noise > 6
    found = (model.predict(X) & truth).sum()
    report = model.update(X, truth, dry_run=True)
    assert report["recall"] == pytest.approx(found / truth.sum())
    assert report["precision"] == pytest.approx(found / model.predict(X).sum())
