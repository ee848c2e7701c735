"""Effort follows what it can gain."""

import pickle

import numpy as np

from keepfit import KeepfitRegressor


def rows(count, seed, columns=6):
    X = np.random.default_rng(seed).uniform(-1, 1, (count, columns))
    return X, np.sin(6 * X[:, 0] * X[:, 1]) + X[:, 2]


def error(model, X, truth):
    return np.sqrt(np.mean((model.predict(X) - truth) ** 2))


def test_noise_gets_fewer_networks_than_a_signal_that_is_hard_to_fit():
    X, y = rows(40_000, 0)
    noise = np.random.default_rng(1).normal(size=len(y))
    exact, noisy = KeepfitRegressor().fit(X, y), KeepfitRegressor().fit(X, y + noise / 2)
    assert noisy.info()["networks"] <= exact.info()["networks"] / 2
    assert error(noisy, *rows(5000, 2)) < 0.1


def test_a_dropped_column_has_no_effect_until_it_comes_to_matter():
    X, y = rows(6000, 0, columns=40)
    model = KeepfitRegressor(settings={"fast_layer": "off"}).fit(X, y)
    X, y = rows(6000, 1, columns=40)
    assert error(model, X, y) < 0.1
    assert np.array_equal(model.predict(X), model.predict(np.c_[X[:, :39], -X[:, 39]]))
    assert np.array_equal(model.predict(X), pickle.loads(pickle.dumps(model)).predict(X))
    model.partial_fit(X, y + 2 * X[:, 39])
    X, y = rows(2000, 2, columns=40)
    assert error(model, X, y + 2 * X[:, 39]) < 0.7


def test_a_large_table_gives_one_model_on_any_number_of_threads():
    X, y = rows(400_000, 0, columns=3)
    order = np.argsort(X[:, 0])  # each replica must still get rows from all over
    one, five = (KeepfitRegressor(effort="fast", n_jobs=n).fit(X[order], y[order]) for n in (1, 5))
    X, y = rows(5000, 1, columns=3)
    assert np.array_equal(one.predict(X), five.predict(X))
    assert one.info()["networks"] <= 2
    assert error(one, X, y) < 0.03
    assert error(one.partial_fit(X, y).flush(), *rows(5000, 2, columns=3)) < 0.03
