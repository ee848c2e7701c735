"""One odd batch cannot erase the past, and a few stragglers cannot undo a change that lasts."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from keepfit import KeepfitClassifier, KeepfitRegressor

pytestmark = pytest.mark.filterwarnings("ignore:The batch was learned")

ODDITIES = {
    "cents": lambda y: 100 * y,
    "thousands": lambda y: y / 1000,
    "tenfold": lambda y: 10 * y,
    "shifted": lambda y: y + 20,
    "mirrored": lambda y: 42 - y,
}


@pytest.fixture(scope="module")
def rows(make_rows):
    def make(count, seed, first_day=None):
        X, y = make_rows(count, seed)
        if first_day is not None:
            X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(first_day + X.index // 20, "D")
        return X, y + 20 + np.random.default_rng(seed).normal(0, 0.5, count)

    return make


@pytest.fixture(scope="module")
def first(rows, quick):
    return KeepfitRegressor(**quick).fit(*rows(2000, 0))


def rmse(model, X, y):
    return model.evaluate(X, y)["rmse"]


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize(("odd_rows", "ordinary_rows"), [(500, 500), (1500, 200)])
def test_ordinary_batches_bring_the_old_accuracy_back(first, rows, oddity, odd_rows, ordinary_rows):
    (X, y), test = rows(odd_rows, 1), rows(1000, 9)
    model = copy.deepcopy(first).partial_fit(X, ODDITIES[oddity](y))
    assert rmse(model, *test) > 5 * rmse(first, *test)
    model = pickle.loads(pickle.dumps(model))
    reports = [model.update(*rows(ordinary_rows, seed)) for seed in (2, 3, 4)]
    assert [report["fell_back"] for report in reports] == [True, False, False]
    assert rmse(model, *test) < 1.2 * rmse(first, *test)
    assert model.info()["rows_seen"] == 2000 + odd_rows + 3 * ordinary_rows


def test_the_past_comes_back_where_the_ordinary_batch_has_no_rows(first, rows):
    (X, y), (X_next, y_next), (X_test, y_test) = rows(500, 1), rows(600, 2), rows(1000, 9)
    model = copy.deepcopy(first).partial_fit(X, 100 * y)
    model.update(X_next[X_next.colour != "red"], y_next[X_next.colour != "red"])
    red = X_test[X_test.colour == "red"], y_test[X_test.colour == "red"]
    assert rmse(model, *red) < 1.2 * rmse(first, *red)


@pytest.mark.parametrize("oddity", ["cents", "thousands"])
def test_days_in_other_units_are_set_aside_once_the_old_ones_return(rows, quick, oddity):
    clean = KeepfitRegressor(**quick).fit(*rows(2000, 0, 0))
    X, y = rows(500, 1, 100)
    model = copy.deepcopy(clean).partial_fit(X, ODDITIES[oddity](y))
    for each in model, clean:
        assert each.update(*rows(500, 2, 125))["refusal"] is None
    assert rmse(model, *rows(400, 9, 150)) < 1.3 * rmse(clean, *rows(400, 9, 150))


def test_a_classifier_recovers_from_swapped_labels(make_rows, quick):
    def labelled(count, seed):
        return make_rows(count, seed, classes=[0, 1])

    first = KeepfitClassifier(**quick).fit(*labelled(2000, 0))
    (X, y), test = labelled(1000, 1), labelled(2000, 9)
    model = copy.deepcopy(first).partial_fit(X, 1 - y)
    assert model.score(*test) < 0.3
    assert model.update(*labelled(200, 2))["fell_back"]
    assert model.score(*test) > first.score(*test) - 0.02


def test_a_learner_without_a_memory_learns_the_old_units_again(rows):
    first = KeepfitRegressor(learner="dual", n_jobs=1).fit(*rows(600, 0))
    (X, y), test = rows(300, 1), rows(1000, 9)
    model = copy.deepcopy(first).partial_fit(X, 100 * y)
    assert not any(model.update(*rows(300, seed))["refusal"] for seed in range(2, 8))
    assert rmse(model, *test) < 2 * rmse(first, *test)


@pytest.mark.parametrize("oddity", ["cents", "shifted"])
@pytest.mark.parametrize("late_rows", [12, 100])
def test_stragglers_do_not_undo_a_change_that_lasts(first, rows, oddity, late_rows):
    model, change = copy.deepcopy(first), ODDITIES[oddity]
    for seed in range(1, 5):
        X, y = rows(500, seed)
        assert model.update(X, change(y), force=seed == 1)["refusal"] is None
    assert not model.update(*rows(late_rows, 5))["fell_back"]
    X, y = rows(500, 6)
    assert model.update(X, change(y))["rows_seen"] == 4500 + late_rows
    X, y = rows(1000, 9)
    assert rmse(model, X, change(y)) < 0.2 * rmse(first, X, change(y))


def test_a_large_backfill_does_not_either(rows, quick):
    model = KeepfitRegressor(**quick).fit(*rows(2000, 0, 0))
    X, y = rows(1000, 1, 100)
    report = model.partial_fit(X, 100 * y).update(*rows(600, 2, 30))
    assert (report["refusal"], report["fell_back"]) == (None, False)
    X, y = rows(200, 9, 150)
    assert rmse(model, X, 100 * y) < 0.2 * 100 * y.mean()


def test_forgetting_on_request_is_for_good(first, rows):
    X, y = rows(500, 1)
    model = copy.deepcopy(first).set_params(past="forget").partial_fit(X, 42 - y)
    assert not model.set_params(past="auto").update(*rows(500, 2))["fell_back"]
