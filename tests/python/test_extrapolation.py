"""Predictions outside the data, and below a target that is never negative."""

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitRegressor


@pytest.fixture(scope="module", params=["whole", "slim"])
def line(request, quick, tmp_path_factory):
    """The target is 2 x + noise, over two years."""
    random = np.random.default_rng(7)
    X = pd.DataFrame(random.uniform(0, 100, (730, 2)), columns=["x", "idle"])
    X["day"] = pd.date_range("2022-01-01", periods=730)
    model = KeepfitRegressor(**quick).fit(X, 2 * X["x"] - 50 + random.normal(size=730))
    if request.param == "whole":
        return model
    model.export(path := tmp_path_factory.mktemp("slim") / "model.kf", "slim")
    return keepfit.load(path)


def rows(x=50.0, idle=50.0, day="2023-06-01"):
    return pd.DataFrame({"x": np.atleast_1d(x), "idle": idle, "day": pd.Timestamp(day)})


def width(model, X):
    return np.diff(model.predict_interval(X))[:, 0]


@pytest.mark.parametrize("x", [[100, 110, 150, 400], [0, -10, -50, -300]])
def test_intervals_widen_with_the_distance_and_hold_the_truth(line, x):
    low, high = line.predict_interval(rows(x)).T
    assert (np.diff(high - low) > 0).all()
    assert ((low < 2 * np.array(x) - 50) & (2 * np.array(x) - 50 < high))[1:].all()
    assert width(line, rows()) < 6


def test_a_column_that_does_not_matter_widens_them_far_less(line):
    assert width(line, rows()) < width(line, rows(idle=150)) < width(line, rows(x=150)) / 10


def test_the_next_periods_of_a_date_are_not_outside(line):
    last, soon, late = (width(line, rows(day=day)) for day in ("2023-12-31", "2024-12-01", "2034"))
    assert soon < 1.5 * last
    assert late > 3 * last


@pytest.mark.parametrize(
    ("X", "named"),
    [
        (rows([50, 110, np.nan], day="2024-03-01"), []),
        (rows([50, 150]), ["x"]),
        (rows(idle=-40, day="2034"), ["idle", "day"]),
    ],
)
def test_predict_names_the_columns_that_are_far_out(line, caplog, X, named):
    line.predict(X)
    assert [
        message.split('"')[1] for message in caplog.messages if "far outside" in message
    ] == named


@pytest.mark.parametrize("learner", ["boost", "dual"])
def test_no_answer_is_negative_until_a_target_is(make_rows, exported, learner, tmp_path):
    X, y = make_rows(1000)
    model = KeepfitRegressor(learner=learner, settings={"link": "identity"})
    model.fit(X, np.maximum(y - 2, 0) ** 2)
    model.partial_fit(X, np.maximum(y - 2, 0) ** 2).export(tmp_path / "slim.kf", "slim")
    slim = keepfit.load(tmp_path / "slim.kf")
    one_by_one = [model.predict_one(row) for row in X.to_dict("records")]
    for found in (model.predict(X), slim.predict_interval(X), one_by_one, *exported(model, X)):
        assert np.min(found) == 0
    model.partial_fit(X[:50], np.minimum(y[:50], 0) / 100)
    assert model.predict_interval(X).min() < 0


def test_a_corner_that_no_row_has_reached_stays_near_the_targets(quick, exported):
    """Each row has one column at 1, so with all at 1 the effects would add up."""
    X = pd.DataFrame(np.tile(np.eye(8, 6), (100, 1))).add_prefix("x")
    model = KeepfitRegressor(**quick).fit(X, 10 * X.sum(axis=1) + 100)
    corner = pd.DataFrame(np.ones((1, 6)), columns=X.columns)
    for found in (model.predict(corner), *exported(model, corner)):
        assert found.item() == 112.5
