"""Features of two columns: pairs of categories, and the time between dates."""

import copy

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

EFFECT = np.random.default_rng(0).normal(size=(70, 60))


def visits(count, seed):
    random = np.random.default_rng(seed)
    role, resource, site = (random.integers(most, size=count) for most in (70, 60, 20))
    X = pd.DataFrame({"role": role, "site": site, "resource": resource}).map("n{}".format)
    return X.assign(x=random.normal(size=count)), EFFECT[role, resource] + random.normal(
        0, 0.3, count
    )


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module")
def paired(quick):
    return KeepfitRegressor(**quick).fit(*visits(15_000, 0))


def test_the_pair_that_matters_is_found_and_goes_on_learning(paired):
    assert paired.info()["pairs"] == [["role", "resource"]]
    assert rmse(paired, *visits(5000, 1)) < 0.6
    later = copy.copy(paired).partial_fit(*visits(15_000, 2))
    assert rmse(later, *visits(5000, 1)) < 0.42


def test_columns_that_only_add_up_make_no_pair(quick):
    X, _ = visits(8000, 0)
    y = X["role"].str.len() + X["site"].str.len() + np.random.default_rng(0).normal(size=len(X))
    twice = KeepfitRegressor(**quick).fit(pd.concat([X, X]), np.tile(y, 2))
    assert twice.info()["pairs"] == []


def test_merging_joins_the_pairs(quick, paired):
    X, y = visits(15_000, 3)
    other = KeepfitRegressor(**quick).fit(X[X["role"] != "n0"], y[X["role"] != "n0"])
    assert rmse(keepfit.merge([other, paired]), *visits(5000, 1)) < 0.48


@pytest.mark.parametrize("classes", [0, 3])
def test_every_way_to_predict_agrees(quick, paired, classes, exported, tmp_path):
    X, y = visits(15_000, 0)
    model = KeepfitClassifier(**quick).fit(X, np.digitize(y, [-0.5, 0.5])) if classes else paired
    assert model.info()["pairs"]
    X, _ = visits(200, 1)
    X.iloc[:2, 0] = ["NA", "new"]
    method = "predict_proba" if classes else "predict"
    expected = getattr(model, method)(X)
    model.export(tmp_path / "slim.kf", "slim")
    assert (getattr(keepfit.load(tmp_path / "slim.kf"), method)(X) == expected).all()
    assert [model.predict_one(row) for row in X.to_dict("records")] == model.predict(X).tolist()
    for found in exported(model, X):
        np.testing.assert_allclose(found.squeeze(), expected, atol=1e-4)


def test_the_time_between_two_dates_is_an_input(quick, exported):
    random = np.random.default_rng(0)
    booked, wait = random.integers(2000, size=3000), random.integers(10, size=3000)
    days = pd.DataFrame({"booked": booked, "visit": booked + wait}) + 18_000
    X, y = days.apply(pd.to_datetime, unit="D"), wait % 3 + random.normal(0, 0.1, 3000)
    model = KeepfitRegressor(**quick, series="none").fit(X[:2500], y[:2500])
    assert rmse(model, X[2500:], y[2500:]) < 0.15
    X.iloc[0, 0], seconds = pd.NaT, 86400.0 * days
    seconds.iloc[0, 0] = np.nan
    for found in exported(model, seconds[:50]):
        np.testing.assert_allclose(found[:, 0], model.predict(X[:50]), atol=1e-4)
