"""Under the default loss, rows that are held back choose between amounts and their logarithms."""

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitRegressor

LEVELS = np.geomspace(2, 20000, 20)


def products(count, seed):
    """Rows, their counts and the means of those."""
    draw = np.random.default_rng(seed)
    item, offer = draw.integers(0, 20, count), draw.integers(0, 2, count)
    mean = LEVELS[item] * (1 + 0.5 * offer)
    y = draw.poisson(mean * draw.gamma(50, 1 / 50, count)).astype(float)
    return pd.DataFrame({"item": [f"k{index}" for index in item], "offer": offer}), y, mean


def miss_on_small_ones(model):
    X, _, mean = products(2000, seed=99)
    return np.mean(abs(model.predict(X) / mean - 1)[mean < 20])


@pytest.fixture
def model(quick):
    return KeepfitRegressor(**quick).fit(*products(3000, seed=0)[:2])


def test_small_categories_keep_their_level_through_updates_and_merges(model, quick):
    assert model.info()["link"] == "log"
    assert miss_on_small_ones(model) < 0.15
    for seed, count in enumerate([500, 20, 4000], 1):
        model.update(*products(count, seed)[:2])
        assert miss_on_small_ones(model) < 0.15
    large, small = (KeepfitRegressor(**quick).fit(*products(n, n)[:2]) for n in (2000, 150))
    assert miss_on_small_ones(keepfit.merge([large, model])) < 0.15
    assert small.info()["link"] == "identity"
    assert keepfit.merge([small, model]).info()["link"] == "log"


def test_the_prediction_is_still_the_mean(quick):
    draw = np.random.default_rng(0)
    x = draw.uniform(0, 9, (8000, 1))
    model = KeepfitRegressor(**quick).fit(x, np.exp(x[:, 0]) * draw.gamma(2, 0.5, 8000))
    assert model.info()["link"] == "log"
    assert np.mean(model.predict(x) / np.exp(x[:, 0])) == pytest.approx(1, abs=0.05)


def test_effects_that_add_up_keep_the_identity_link(quick):
    draw = np.random.default_rng(0)
    X = draw.exponential(size=(3000, 3))
    y = X.sum(axis=1) + draw.uniform(0, 0.2, 3000)
    assert KeepfitRegressor(**quick).fit(X, y).info()["link"] == "identity"


def test_the_setting_keeps_the_identity_link(quick):
    model = KeepfitRegressor(**quick, settings={"link": "identity"})
    assert model.fit(*products(3000, seed=0)[:2]).info()["link"] == "identity"


def test_a_refund_leaves_the_link_but_a_negative_level_ends_it(model):
    X, y, _ = products(1500, seed=1)
    model.update(X, np.r_[-5, y[1:]])
    assert model.info()["link"] == "log"
    assert miss_on_small_ones(model) < 0.15
    X, y, _ = products(1500, seed=2)
    is_new = X["item"] == "k0"
    model.update(X.mask(is_new, X.assign(item="returns")), np.where(is_new, -3000, y))
    assert model.info()["link"] == "identity"
    assert model.predict_one({"item": "returns", "offer": 0}) == pytest.approx(-3000, rel=0.2)
