"""Pending rows, the fast layer and learn_one."""

import threading

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

SHIFTS = {"red": 2.0, "green": -2.0, "blue": 0.0}


def rmse(model, X, y):
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


def pending(model):
    return model.info()["pending_rows"]


def shifted(make_rows, count, seed):
    """Each colour has moved to a level of its own."""
    X, y = make_rows(count, seed)
    return X, y + X["colour"].map(SHIFTS)


@pytest.fixture
def model(make_rows, quick):
    return KeepfitRegressor(**quick).fit(*make_rows(1500))


@pytest.fixture
def drifted(model, make_rows):
    for seed in range(1, 9):
        model.partial_fit(*shifted(make_rows, 40, seed))
    return model


def test_rows_wait_until_there_are_enough(model, make_rows):
    reports = [model.update(*make_rows(350, seed)) for seed in range(1, 4)]
    assert [report["action"] for report in reports] == ["kept", "kept", "retrained"]
    assert [report["pending_rows"] for report in reports] == [350, 700, 0]
    assert [report["rows_seen"] for report in reports] == [1850, 2200, 2550]
    assert model.update(*make_rows(400, 4))["pending_rows"] == 0


def test_a_young_model_does_not_wait_for_more_than_it_knows(make_rows, quick):
    model = KeepfitRegressor(**quick).fit(*make_rows(50))
    assert [pending(model.partial_fit(*make_rows(30, seed))) for seed in (1, 2)] == [30, 0]


def test_a_new_class_or_column_does_not_wait(make_rows, quick):
    model = KeepfitClassifier(**quick, settings={"extra_columns": "learn"})
    model.fit(*make_rows(classes="ab"))
    assert pending(model.partial_fit(*make_rows(20, 1, classes="ab"))) == 20
    assert pending(model.partial_fit(*make_rows(30, 2, classes="abc"))) == 0
    X, y = make_rows(30, 3, classes="abc")
    assert pending(model.partial_fit(X.assign(extra=X["a"] ** 2), y)) == 0


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"pending_rows": 0}, 0),
        ({"memory_bytes": 0}, 0),
        ({"memory_bytes": 0, "pending_rows": 60}, 20),
        ({"preset": "mann", "epochs": 2}, 0),
        ({"learner": "dual"}, 0),
    ],
)
def test_who_keeps_pending_rows(make_rows, settings, expected):
    model = KeepfitRegressor(n_jobs=1, settings=settings).fit(*make_rows(100))
    assert pending(model.partial_fit(*make_rows(20, 1))) == expected


def test_a_pending_cell_takes_four_bytes(model, make_rows):
    before = model.partial_fit(*make_rows(100, 1)).partial_fit(*make_rows(100, 2)).info()["bytes"]
    grown = model.partial_fit(*make_rows(350, 3)).info()["bytes"] - before
    assert grown == pytest.approx(350 * 5 * 4, rel=0.1)


def test_a_flush_learns_the_pending_rows_once(drifted, saved):
    seen = drifted.info()["rows_seen"]
    assert (pending(drifted.flush()), drifted.info()["rows_seen"]) == (0, seen)
    assert drifted.report_["action"] == "retrained"
    assert saved(drifted) == saved(drifted.flush())


def test_a_saved_model_goes_on_as_it_would_have(drifted, make_rows, saved, tmp_path):
    drifted.save(tmp_path / "model.kf")
    loaded = keepfit.load(tmp_path / "model.kf")
    for model in (drifted, loaded):
        model.partial_fit(*shifted(make_rows, 40, 20)).flush()
    assert saved(loaded) == saved(drifted)


def test_merging_and_slimming_leave_no_row_behind(drifted, make_rows, tmp_path):
    X, y = shifted(make_rows, 500, 20)
    drifted.export(tmp_path / "slim.kf", "slim")
    slim, merged = keepfit.load(tmp_path / "slim.kf"), keepfit.merge([drifted, drifted])
    assert (pending(drifted), pending(slim), pending(merged)) == (320, 0, 0)
    np.testing.assert_array_equal(slim.predict(X), drifted.predict(X))
    assert merged.info()["rows_seen"] == 2 * drifted.info()["rows_seen"]
    assert rmse(merged, X, y) < 0.6


def test_the_fast_layer_follows_each_level_and_survives_a_flush(drifted, make_rows):
    X, y = shifted(make_rows, 500, 20)
    assert rmse(drifted, X, y) < 0.4
    assert rmse(drifted.flush(), X, y) < 0.4


def test_without_it_pending_rows_change_nothing(make_rows, quick):
    model = KeepfitRegressor(**quick, settings={"fast_layer": "off"}).fit(*make_rows())
    X, _ = make_rows(50, 20)
    before = model.predict(X)
    for seed in range(1, 4):
        model.partial_fit(*shifted(make_rows, 40, seed))
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("loss", ["huber", "quantile", "poisson", "tweedie"])
def test_it_follows_under_every_loss(make_rows, quick, loss):
    def rows(count, seed, factor):
        X, y = make_rows(count, seed)
        return X, factor * (y + 12)

    model = KeepfitRegressor(**quick, loss=loss).fit(*rows(1500, 0, 1))
    before = rmse(model, *rows(500, 20, 1.2))
    for seed in range(1, 16):
        model.partial_fit(*rows(40, seed, 1.2))
    assert pending(model) == 600
    assert rmse(model, *rows(500, 20, 1.2)) < before / 2


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_it_follows_a_boundary_that_moves(make_rows, quick, classes):
    def rows(count, seed, shift):
        X, y = make_rows(count, seed, classes)
        return X.assign(a=X["a"] + shift), y

    model = KeepfitClassifier(**quick).fit(*rows(1500, 0, 0))
    before = model.evaluate(*rows(1000, 30, 0.4))["log_loss"]
    for seed in range(1, 19):
        model.partial_fit(*rows(40, seed, 0.4))
    assert pending(model) == 720
    assert model.evaluate(*rows(1000, 30, 0.4))["log_loss"] < before / 2


def test_intervals_and_explanations_include_it(drifted, make_rows):
    X, y = shifted(make_rows, 500, 20)
    low, high = drifted.predict_interval(X, 0.9).T
    assert np.mean((low <= y) & (y <= high)) > 0.85
    explanation = drifted.explain(X[:20])
    found = explanation.base + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(found, drifted.predict(X[:20]), atol=1e-4)


@pytest.mark.parametrize("by", ["a", "y"])
def test_sorted_rows_do_not_mislead_it(make_rows, quick, by):
    """The last batches lie at one end of a column, or hold one class."""
    X, y = make_rows(2400, classes="abc")
    order, losses = np.argsort(X.assign(y=y)[by].to_numpy(), kind="stable"), []
    for fast_layer in ("on", "off"):
        model = KeepfitClassifier(**quick, settings={"fast_layer": fast_layer})
        for chosen in np.array_split(order, 8):
            model.partial_fit(X.iloc[chosen], y.iloc[chosen])
        losses.append(model.flush().evaluate(*make_rows(2000, 1, "abc"))["log_loss"])
    assert losses[0] < 1.05 * losses[1]


def test_a_few_rows_beyond_the_data_do_not_mislead_it(model, make_rows):
    (X, y), test = make_rows(40, 1), make_rows(500, 20)
    before = rmse(model, *test)
    model.partial_fit(X.assign(a=X["a"] + 4.1), y - 3 * X["a"])
    assert rmse(model, *test) < 1.05 * before


def test_growth_that_the_networks_have_learned_does_not_count_twice(model, make_rows):
    def grown(seed):
        X, y = make_rows(1500, seed)
        return X, 1.7 * y

    assert rmse(model.partial_fit(*grown(1)), *grown(2)) < 1


def test_retraining_is_put_off_while_batches_hold_no_surprise(make_rows, quick):
    model = KeepfitRegressor(**quick, settings={"pending_rows": 100}).fit(*make_rows(10_000))
    reports = [model.update(*make_rows(350, seed)) for seed in (1, 2, 3)]
    assert [report["action"] for report in reports] == ["kept", "kept", "retrained"]
    assert [report["pending_rows"] for report in reports] == [0, 0, 0]
    assert reports[1]["before"] == pytest.approx(0.2, rel=0.2)
    assert model.update(*shifted(make_rows, 200, 4))["action"] == "retrained"


def test_the_turn_of_the_first_year_is_no_jump(quick):
    """Sales rise within each month, which month and trend could mimic by opposite slopes."""
    days = pd.DataFrame({"day": pd.date_range("2023-01-01", "2024-01-01").repeat(4)})
    y = days["day"].dt.day / 30 + np.random.default_rng(0).normal(0, 0.1, len(days))
    model = KeepfitRegressor(**quick).fit(days[:-4], y[:-4])
    assert -0.5 < model.predict(days[-1:])[0] < 1.5


def test_each_series_gets_intervals_of_its_own(quick):
    """One of 20 shops becomes ten times as noisy, and has one row a batch."""
    random, shops = np.random.default_rng(0), pd.DataFrame({"shop": [f"s{n}" for n in range(20)]})
    first = pd.concat([shops] * 60)
    model = KeepfitRegressor(**quick).fit(first, random.normal(size=len(first)))
    noise = np.where(shops.index == 0, 10, 1)
    for _ in range(40):
        model.partial_fit(shops, random.normal(0, noise))
    widths = np.diff(model.predict_interval(shops, 0.9)).ravel()
    assert widths[0] > 5 * np.median(widths)


@pytest.mark.parametrize("classes", [None, ["low", "high"], [0, 1, 2]])
def test_learn_one_is_partial_fit_of_one_row(make_rows, quick, classes):
    kind = KeepfitClassifier if classes else KeepfitRegressor
    one, many = (kind(**quick).fit(*make_rows(50, 0, classes)) for _ in range(2))
    X, y = make_rows(70, 1, classes)
    X.loc[3, "colour"], X.loc[5, "a"] = "pink", np.nan
    for at, row in enumerate(X.to_dict("records")):
        one.learn_one(row if at % 2 else list(row.values()), y[at])
        many.partial_fit(X[at : at + 1], y[at : at + 1])
    assert (one.info()["rows_seen"], pending(one)) == (120, 36 if classes == [0, 1, 2] else 20)
    predict = "predict_proba" if classes else "predict"
    np.testing.assert_array_equal(getattr(one, predict)(X), getattr(many, predict)(X))


def test_learn_one_starts_a_model_and_takes_a_new_class(quick):
    model = KeepfitClassifier(**quick)
    for x in [1, 2, 3] * 15:
        model.learn_one({"x": x}, 10 * x)
    assert list(model.classes_) == [10, 20, 30]
    assert [model.predict_one({"x": x}) for x in (1, 2, 3)] == [10, 20, 30]


def test_a_bad_row_changes_nothing(model, saved):
    before = saved(model)
    with pytest.raises(ValueError, match="3 values, but 4"):
        model.learn_one([1, 2, 3], 1)
    with pytest.raises(ValueError, match="many"):
        model.learn_one([1, 2, 3, "red"], "many")
    assert saved(model.learn_one([1, 2, 3, "red"], None)) == before


def test_threads_that_predict_see_one_model_or_the_next(model, make_rows):
    (X, y), row = shifted(make_rows, 200, 1), [1.0, 1.0, 0.0, "red"]
    stood, seen, done = {model.predict_one(row)}, set(), threading.Event()

    def predict():
        while not done.is_set():
            seen.add(model.predict_one(row))

    (thread := threading.Thread(target=predict)).start()
    for cells, target in zip(X.to_numpy().tolist(), y, strict=True):
        stood.add(model.learn_one(cells, target).predict_one(row))
    done.set()
    thread.join()
    assert seen
    assert seen <= stood
