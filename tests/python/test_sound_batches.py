"""Batches that are unusual but sound are learned whole."""

import numpy as np
import pandas as pd
import pytest

from keepfit import KeepfitClassifier, KeepfitRegressor

STORES, FIRST_DAYS = 20, 100


def sales(first_day, days, seed, stores=range(STORES)):
    """Coupons have no effect, and a discount raises sales."""
    random = np.random.default_rng([seed, first_day])
    day, store = np.repeat(first_day + np.arange(days), len(stores)), np.tile(stores, days)
    X = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")})
    X["store"] = [f"s{each}" for each in store]
    X["price"] = random.uniform(5, 15, len(X)).round(2)
    X["coupons"] = random.gamma(2, 5, len(X))
    X["discount"] = random.gamma(2, 1, len(X)) * (random.random(len(X)) < 0.2)
    mean = 100 + 3 * (store % STORES) - 4 * X.price + 10 * (day % 7 >= 5) + 2 * X.discount
    return X, (mean + random.normal(0, 3, len(X))).round(2).rename("sales")


def promotion(X, y, random):
    discount = random.gamma(4, 10, len(X))
    return X.assign(discount=discount), y + 2 * (discount - X.discount)


def one_store(X, y, random):
    X = X.assign(store="s3", price=10.0, discount=0.0)[X.day.dt.day_of_week < 5]
    return X, 69 + random.normal(0, 3, len(X))


UNUSUAL = {
    "promotion": promotion,
    "idle coupons": lambda X, y, _: (X.assign(coupons=200 * X.coupons), y),
    "clearance": lambda X, y, _: (X.assign(price=X.price / 10), y + 3.6 * X.price),
    "holiday": lambda X, y, _: (X, 5 * y),
    "short stock": lambda X, y, random: (X, np.minimum(y, random.integers(20, 40, len(y)))),
    "sold out": lambda X, y, random: (X, np.minimum(y, random.integers(0, 4, len(y)))),
    "half closed": lambda X, y, _: (X, y * (X.index % 2)),
    "closed day": lambda X, y, _: (X[:STORES], 0 * y[:STORES]),
    "one store": one_store,
    "a large new store": lambda X, y, _: (X.assign(store="mall"), 45 * y),
    "a small new store": lambda X, y, _: (X.assign(store="kiosk"), y / 45),
    "a store that grows": lambda X, y, _: (X, y.mask(X.store == "s7", 300 * y)),
}


@pytest.fixture(scope="module", params=range(3))
def seed(request):
    return request.param


@pytest.fixture(scope="module")
def model(seed, quick):
    return KeepfitRegressor(**quick).fit(*sales(0, FIRST_DAYS, seed))


@pytest.mark.parametrize("kind", UNUSUAL)
@pytest.mark.parametrize("days", [3, 15])
def test_unusual_sales(model, seed, kind, days):
    batch = UNUSUAL[kind](*sales(FIRST_DAYS, days, seed), np.random.default_rng(seed))
    report = model.update(*batch, dry_run=True)
    assert (report["refusal"], report["rows_skipped"]) == (None, 0)


def flags(classes, rows, random):
    y = random.choice(classes, rows)
    return 1.0 * ((y[:, None] == np.arange(18) // 3) & (random.random((rows, 18)) < 0.8)), y


def blobs(classes, rows, random):
    y = random.choice(classes, rows)
    centres = np.array([[-3, 0], [3, 0], [0, -3], [-7, 4], [7, 4], [0, -9]])
    return centres[y] + random.normal(size=(rows, 2)) / 2, y


def columns_of_their_own(classes, rows, random):
    y = random.choice(classes, rows)
    return random.normal(size=(rows, 20)) + 4 * (y[:, None] == np.arange(20)), y


@pytest.mark.parametrize("draw", [flags, blobs, columns_of_their_own])
def test_new_classes_in_the_place_of_all_the_old(draw, seed, quick):
    random = np.random.default_rng(seed)
    model = KeepfitClassifier(**quick).fit(*draw([0, 1, 2], 300, random))
    assert model.update(*draw([3, 4, 5], 300, random))["refusal"] is None
    assert model.score(*draw(range(6), 1000, random)) > 0.9


def with_large_customer(first_day, days, large_from=0):
    X, y = sales(first_day, days, 0, range(200))
    return X, y.mask((X.store == "s7") & (first_day >= large_from), 60 * y)


def test_a_large_customer_of_the_first_table_is_learned(quick):
    model = KeepfitRegressor(**quick).fit(*with_large_customer(0, 10))
    assert model.report_["outliers"] == []


def test_a_customer_that_grows_is_learned_from_its_second_large_row(quick):
    model = KeepfitRegressor(**quick).fit(*with_large_customer(0, 10, large_from=10))
    left_out = [model.update(*with_large_customer(day, 1))["rows_skipped"] for day in range(10, 14)]
    assert left_out == [1, 0, 0, 0]


def test_a_mistake_that_now_and_then_hits_one_customer_is_still_left_out(quick):
    model = KeepfitRegressor(**quick).fit(*with_large_customer(0, 10, large_from=10))
    batches = [with_large_customer(day, 1, large_from=99 * (day % 2)) for day in range(10, 14)]
    assert [model.update(*batch)["rows_skipped"] for batch in batches] == [1, 0, 1, 0]
