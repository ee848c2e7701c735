"""Rows that were given more than once are held back together."""

import numpy as np
import pandas as pd
import pytest

from keepfit import KeepfitRegressor


def table(rows, seed, shops):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    if shops:
        X["shop"] = [f"s{shop}" for shop in random.integers(0, shops, rows)]
    return X, X.a + random.normal(size=rows)


@pytest.mark.parametrize(("rows", "times", "shops"), [(400, 2, 0), (200, 6, 0), (2400, 2, 800)])
def test_copies_leave_the_model_and_its_intervals_honest(rows, times, shops):
    (X, y), (test, truth) = table(rows, 0, shops), table(3000, 1, shops)
    again = np.random.default_rng(2).permutation(np.tile(np.arange(rows), times))
    model = KeepfitRegressor(effort="fast", n_jobs=1).fit(X.iloc[again], y.iloc[again])
    lower, upper = model.predict_interval(test, level=0.9).T
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.8
    assert np.std(model.predict(test) - truth) < 1.2


def test_rows_that_are_equal_by_chance_are_no_copies():
    random = np.random.default_rng(0)
    X = random.integers(0, 5, (2000, 2))
    y = random.normal(size=(5, 5))[X[:, 0], X[:, 1]]
    model = KeepfitRegressor(effort="fast", n_jobs=1).fit(X, y)
    assert np.std(model.predict(X) - y) < 0.1
