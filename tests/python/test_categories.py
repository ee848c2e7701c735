"""Columns of very many categories, and columns that become categories later."""

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

EFFECTS = np.random.default_rng(0).normal(0, 3, 20_000)


def sales(count, seed, items=range(3000)):
    """The noise has a deviation of 1, and the items one of 3."""
    random = np.random.default_rng(seed)
    item, price = random.choice(items, count), random.uniform(0, 3, count)
    X = pd.DataFrame({"price": price, "item": np.char.add("i", item.astype(str)).astype(object)})
    return X, 5 * np.sin(2 * price) + EFFECTS[item] + random.normal(size=count)


def rmse(model, rows):
    return model.evaluate(*rows)["rmse"]


@pytest.fixture(scope="module")
def model(quick):
    return KeepfitRegressor(**quick).fit(*sales(24_000, 1))


def test_each_has_an_effect_and_the_intervals_know_it(model):
    X, y = sales(5000, 2)
    low, high = model.predict_interval(X).T
    assert rmse(model, (X, y)) < 1.12
    assert 0.88 < np.mean((low <= y) & (y <= high)) < 0.93


def test_exports_have_the_effects(model, exported):
    X, _ = sales(300, 3, range(3100))
    for found in exported(model, X):
        np.testing.assert_allclose(found[:, 0], model.predict(X), atol=1e-4)


def test_a_category_takes_a_few_bytes(quick, saved):
    sizes = [
        len(saved(KeepfitRegressor(**quick, memory_bytes=0).fit(*sales(60_000, 1, range(count)))))
        for count in (10_000, 20_000)
    ]
    assert 0 < sizes[1] - sizes[0] < 30 * 9000


def test_effects_of_noise_shrink_away(quick):
    def unrelated(count, seed):
        X, y = sales(count, seed, [0])
        return X.assign(item=sales(count, seed + 1)[0]["item"]), y

    assert rmse(KeepfitRegressor(**quick).fit(*unrelated(12_000, 1)), unrelated(5000, 5)) < 1.03


@pytest.mark.parametrize("size", [300, 6000])
def test_effects_last_through_updates_that_lack_them(quick, size):
    model = KeepfitRegressor(**quick).fit(*sales(12_000, 1, range(1500)))
    old, new = sales(5000, 2, range(1500)), sales(5000, 3, range(1500, 3000))
    first = rmse(model, old)
    for seed in range(18_000 // size):
        model.partial_fit(*sales(size, 10 + seed, range(1500, 3000)))
    assert rmse(model, old) < 1.03 * first
    assert rmse(model.flush(), new) < 1.12


def test_a_category_that_loses_its_slot_keeps_its_level(quick):
    model = KeepfitRegressor(**quick).fit(*sales(600, 1, range(50)))
    for seed in range(4):
        model.partial_fit(*sales(12_000, 10 + seed, range(50, 1500)))
    assert rmse(model, sales(2000, 2, range(50))) < 1.35


def test_a_merge_adds_up_the_effects(quick):
    parts = [sales(12_000, 1, range(2000)), sales(12_000, 2, range(1000, 3000))]
    merged = keepfit.merge([KeepfitRegressor(**quick).fit(*part) for part in parts])
    assert rmse(merged, sales(5000, 3)) < 1.16


@pytest.mark.parametrize("classes", [2, 4])
def test_classes_have_effects_too(quick, classes):
    def labelled(count, seed):
        X, y = sales(count, seed)
        return X, np.digitize(y, [0] if classes == 2 else [-3, 0, 3])

    (X, y), test = labelled(24_000, 1), labelled(5000, 2)
    with_items = KeepfitClassifier(**quick).fit(X, y).evaluate(*test)
    without = KeepfitClassifier(**quick, ignore=["item"]).fit(X, y).evaluate(*test)
    assert with_items["log_loss"] < 0.8 * without["log_loss"]


def month(seed, numbered=False):
    """One row for each of 40 stores."""
    random = np.random.default_rng(seed)
    stores = np.arange(40) * 7 + 100
    names = stores if numbered else [f"store {store}" for store in stores]
    X = pd.DataFrame({"store_id": names, "rain": random.random(40)})
    return X, 10 * EFFECTS[:40] + 5 * X["rain"] + random.normal(size=40)


def kinds(model):
    return {column["name"]: column["type"] for column in model.info()["columns"]}


@pytest.mark.parametrize("numbered", [False, True])
def test_an_id_is_learned_once_it_recurs(quick, numbered, tmp_path):
    KeepfitRegressor(**quick).fit(*month(0, numbered)).save(tmp_path / "first.kf")
    model = keepfit.load(tmp_path / "first.kf")
    assert kinds(model) == {"rain": "number"}
    for seed in range(1, 12):
        model.partial_fit(*month(seed, numbered))
    assert kinds(model) == {"rain": "number", "store_id": "category"}
    assert model.info()["ignored_columns"] == []
    assert rmse(model, month(20, numbered)) < 5
    assert model.update(*month(0, numbered))["action"] == "duplicate"


def test_labels_that_one_table_has_twice_do_not_recur_when_it_is_sent_again(quick):
    X, y = sales(400, 1, [0])
    X = X.assign(item=[f"order {row % 320}" for row in range(400)])
    assert kinds(KeepfitRegressor(**quick).fit(X, y).partial_fit(X, y)) == {"price": "number"}


def test_an_id_recurs_in_any_letter_case(quick):
    model, (X, y) = KeepfitRegressor(**quick).fit(*month(0)), month(1)
    assert "store_id" in kinds(model.partial_fit(X.assign(store_id=X["store_id"].str.upper()), y))


def test_calls_that_lack_a_late_column_keep_working(quick, tmp_path):
    fitted = KeepfitRegressor(**quick).fit(*month(0)).partial_fit(*month(1))
    fitted.save(tmp_path / "model.kf")
    X, y = month(2)
    for model in (fitted, keepfit.load(tmp_path / "model.kf")):
        without = model.predict(X.assign(store_id=None))
        np.testing.assert_array_equal(model.predict(X[["rain"]]), without)
        np.testing.assert_array_equal(model.predict(X[["rain"]].to_numpy()), without)
        assert model.predict_one({"rain": X["rain"][0]}) == without[0]
        assert model.predict_one([X["rain"][0]]) == without[0]
        assert model.predict_one(list(X.iloc[0])) == model.predict(X)[0] != without[0]
        assert model.update(X[["rain"]], y, dry_run=True)["refusal"] is None
        model.learn_one({"rain": 0.5}, 3.0)


def test_an_id_stays_out_if_rows_are_only_sent_again_or_counted(quick):
    X, y = sales(300, 1, [0])
    X = X.assign(item=[f"order {row}" for row in range(300)])
    model = KeepfitRegressor(**quick).fit(X[:200].assign(id=range(200)), y[:200])
    model.partial_fit(X.assign(id=range(300)), y)
    model.partial_fit(sales(200, 2, [0])[0][["price"]].assign(id=range(200)), y[:200])
    assert kinds(model) == {"price": "number"}


@pytest.mark.parametrize(("setting", "learned"), [("categorical", True), ("ignore", False)])
def test_a_setting_decides_at_once(quick, setting, learned):
    model = KeepfitRegressor(**quick).fit(*month(0)).set_params(**{setting: ["store_id"]})
    model.partial_fit(*(part[:3] for part in month(1)))
    assert ("store_id" in kinds(model)) == learned
    assert ("store_id" in kinds(model.partial_fit(*month(2)))) == learned


def test_a_number_can_become_a_category(quick, exported, tmp_path):
    def coded(count, seed):
        X, y = sales(count, seed, range(500))
        return X.assign(item=X["item"].str[1:].astype(int)), y

    number = KeepfitRegressor(**quick).fit(*coded(2000, 1))
    model = KeepfitRegressor(**quick).fit(*coded(2000, 1)).set_params(categorical=["item"])
    model.partial_fit(*coded(5000, 2)).save(tmp_path / "model.kf")
    model, (X, y) = keepfit.load(tmp_path / "model.kf"), coded(500, 3)
    assert kinds(model) == {"price": "number", "item": "category"}
    assert rmse(model, (X, y)) < 1.3 < 2 < rmse(number.partial_fit(*coded(5000, 2)), (X, y))
    assert model.predict_one(list(X.iloc[0])) == model.predict(X)[0]
    for found in exported(model, X):
        np.testing.assert_allclose(found[:, 0], model.predict(X), atol=1e-4)
    explained = model.explain(X[:5])
    totals = explained.contributions.sum(axis=1) + explained.base
    np.testing.assert_allclose(totals, model.predict(X[:5]), atol=1e-6)
    for models in ([model, number], [number, model]):
        assert kinds(keepfit.merge(models)) == kinds(model)
    assert np.isfinite(model.predict(pd.DataFrame({"price": [1], "item": ["A7"]}))).all()
