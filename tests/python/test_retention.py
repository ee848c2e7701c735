"""Nothing drifts in these sources, so an update may only help."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from keepfit import KeepfitClassifier, KeepfitRegressor

FIRST, LATER, TEST = 600, 1800, 6000
SOURCES = [(task, columns) for task in ("value", "class") for columns in ("numbers", "categories")]
for_each_source = pytest.mark.parametrize("source", SOURCES, ids="-".join)


@cache
def rows_of(source):
    """Friedman's first function, plus the effects of shops or of a sixth number."""
    (task, columns), random = source, np.random.default_rng(SOURCES.index(source))
    count = FIRST + LATER + TEST
    X = pd.DataFrame(random.random((count, 6)), columns=list("abcdef"))
    y = 10 * np.sin(np.pi * X.a * X.b) + 20 * (X.c - 0.5) ** 2 + 10 * X.d + 5 * X.e
    if columns == "categories":
        shop = (80 * X.pop("f") ** 2).astype(int)
        X["shop"], y = shop.map("s{}".format), y + random.normal(0, 3, 80)[shop]
    y += random.normal(0, 1 if task == "value" else 2, count)
    return X, y if task == "value" else (y > 14).astype(int)


def fitted(source, count, **settings):
    X, y = rows_of(source)
    kind = KeepfitRegressor if source[0] == "value" else KeepfitClassifier
    return kind(n_jobs=1, settings=settings).fit(X[:count], y[:count])


def updated(source, size, count=LATER, **settings):
    (X, y), model = rows_of(source), fitted(source, FIRST, **settings)
    for start in range(FIRST, FIRST + count, size):
        end = min(start + size, FIRST + count)
        model.partial_fit(X[start:end], y[start:end])
    return model


def error(source, model):
    X, y = (part[-TEST:] for part in rows_of(source))
    if source[0] == "class":
        return log_loss(y, model.predict_proba(X))
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


@cache
def error_of_fit(source, count):
    return error(source, fitted(source, count))


@for_each_source
@pytest.mark.parametrize(("size", "count"), [(1, 200), (10, 500), (100, LATER), (1000, LATER)])
def test_updates_do_no_harm(source, size, count):
    assert error(source, updated(source, size, count)) < 1.02 * error_of_fit(source, FIRST)


@for_each_source
@pytest.mark.parametrize(("size", "count"), [(1, 60), (100, 400), (1000, LATER)])
def test_nor_do_they_without_pending_rows(source, size, count):
    model = updated(source, size, count, pending_rows=0)
    assert error(source, model) < 1.02 * error_of_fit(source, FIRST)


@for_each_source
def test_ten_rows_at_a_time_close_half_the_gap_to_retraining(source):
    frozen, retrained = error_of_fit(source, FIRST), error_of_fit(source, FIRST + LATER)
    assert retrained < 0.97 * frozen
    assert error(source, updated(source, 10, pending_rows=0)) < (frozen + retrained) / 2


@pytest.mark.parametrize("source", [SOURCES[0], SOURCES[3]], ids="-".join)
def test_tiny_batches_do_no_harm_without_a_memory(source):
    model = updated(source, 10, 600, memory_bytes=0)
    assert error(source, model) < 1.05 * error_of_fit(source, FIRST)
