"""The rules of the head, over generated streams of sales."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from keepfit import KeepfitClassifier, KeepfitRegressor

NOISE, FIRST_ROWS = 3, 2400
FEW = settings(deadline=None, max_examples=6, derandomize=True, phases=[Phase.generate])


@dataclass
class Stream:
    """A row for each store and day. It is `dated` if the model is told the day."""

    stores: int
    dated: bool
    seed: int

    def rows(self, start, days=1, shift=0.0):
        random = np.random.default_rng([self.seed, abs(start), days])
        day = np.repeat(np.arange(start, start + days), self.stores)
        store = np.tile(np.arange(self.stores), days)
        X = pd.DataFrame(
            {"store": [f"s{n}" for n in store], "price": random.uniform(5, 15, len(day))}
        )
        if self.dated:
            X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
        return X, 100 + 3 * (store % 20) - 4 * X["price"] + shift + random.normal(
            0, NOISE, len(day)
        )

    def days_of(self, rows):
        return -(-rows // self.stores)

    def start(self, weight=None):
        """A model that has followed the stream for a while, and the next day."""
        day = self.days_of(FIRST_ROWS)
        X, y = self.rows(0, day)
        model = KeepfitRegressor(effort="fast", n_jobs=1)
        model.fit(X, y, None if weight is None else np.full(len(y), weight))
        return model, day if weight else self.follow(model, day, 3)

    def follow(self, model, day, batches, shift=0.0):
        days = self.days_of(60)
        for batch in range(batches):
            model.partial_fit(*self.rows(day + batch * days, days, shift))
        return day + batches * days

    def ahead(self, day):
        """Enough rows to judge by, all of one day."""
        X = self.rows(day, self.days_of(200))[0]
        return X.assign(day=X["day"][0]) if self.dated else X


def streams(dated=None):
    return st.builds(
        Stream,
        st.sampled_from([5, 20, 100]),
        st.booleans() if dated is None else st.just(dated),
        st.integers(0, 1000),
    )


SHIFTS = st.sampled_from([-40, -10, 6, 15, 60])


def distance(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@FEW
@given(streams(), SHIFTS, st.sampled_from([20, 300, 1200]))
def test_no_correction_exceeds_its_evidence(stream, shift, count):
    model, day = stream.start()
    days = stream.days_of(count)
    X = stream.ahead(day + days)
    before = model.predict(X)
    model.partial_fit(*stream.rows(day, days, shift))
    assert 0 < np.mean(model.predict(X) - before) / shift < 1.1


@FEW
@given(streams(dated=True), SHIFTS, st.sampled_from([100, 350]))
def test_old_rows_do_not_move_the_present(stream, shift, count):
    model, day = stream.start()
    X = stream.ahead(day)
    before = model.predict(X)
    model.partial_fit(*stream.rows(-400, stream.days_of(count) - 1 or 1, shift))
    assert distance(model.predict(X), before) < NOISE / 2


@FEW
@given(streams(dated=True), st.sampled_from(["2099-01-01", "2031-05-05"]), st.integers(1, 3))
def test_a_wrong_date_does_not_carry_the_present_off(stream, date, wrong):
    model, day = stream.start()
    X, y = stream.rows(day, stream.days_of(60))
    X.loc[: wrong - 1, "day"] = pd.Timestamp(date)
    day = stream.follow(model.partial_fit(X, y), day + stream.days_of(60), 4, 20)
    X, y = stream.rows(day, stream.days_of(60), 20)
    assert distance(model.predict(X), y) < 2 * NOISE


@FEW
@given(streams(), SHIFTS, st.booleans())
def test_a_shift_of_one_store_leaves_the_others_alone(stream, shift, one_by_one):
    model, day = stream.start()
    X = stream.ahead(day)
    before, own = model.predict(X), X["store"] == "s1"
    batch, y = stream.rows(day, 50, shift)
    batch, y = batch[batch["store"] == "s1"], y[batch["store"] == "s1"]
    batch = batch.assign(day=X["day"][0]) if stream.dated else batch
    for rows in np.array_split(np.arange(50), 50 if one_by_one and abs(shift) > 3 * NOISE else 1):
        model.partial_fit(batch.iloc[rows], y.iloc[rows])
    moved = model.predict(X) - before
    assert np.mean(moved[own]) / shift > 0.6
    assert distance(moved[~own], 0) < NOISE / 2


@pytest.mark.parametrize("stores", [6, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_shift_of_all_rows_is_learned_whole_from_small_batches(stores, seed):
    stream = Stream(stores, False, seed)
    model, day = stream.start()
    X = stream.ahead(day)
    before = model.predict(X)
    for batch in range(12 // stores):
        model.partial_fit(*stream.rows(day + batch, 1, 40))
    assert distance(model.predict(X), before + 40) < NOISE


@pytest.mark.parametrize("days", [1, 2, 5])
@pytest.mark.parametrize("shift", [-40, 15])
def test_stragglers_move_nothing_unless_such_rows_come_again(days, shift):
    stream = Stream(6, False, days)
    model = KeepfitRegressor(effort="fast", n_jobs=1)
    for batch in range(6):
        model.partial_fit(*stream.rows(200 * batch, 200))
    X = stream.ahead(1200)
    before = model.predict(X)
    model.partial_fit(*stream.rows(1200, days, shift))
    assert distance(model.predict(X), before) < NOISE / 10
    assert model.info()["pending_rows"] == 6 * days
    model.partial_fit(*stream.rows(1210, 5, shift))
    assert distance(model.predict(X), before + shift) < NOISE


@FEW
@given(streams(), SHIFTS, st.sampled_from([1e-3, 1, 1e5]))
def test_a_row_counts_by_its_weight_relative_to_the_past(stream, shift, unit):
    moved = []
    for weight in (unit / 200, unit):
        model, day = stream.start(unit)
        X, (batch, y) = stream.ahead(day + 1), stream.rows(day, stream.days_of(200), shift)
        before = model.predict(X)
        model.partial_fit(batch, y, np.full(len(y), weight))
        moved.append(np.mean(model.predict(X) - before) / shift)
    assert moved[0] < 0.2 < 0.6 < moved[1]


def test_networks_that_met_a_wrong_date_go_on_following_a_trend(quick):
    stream, errors = Stream(10, True, 0), []
    for date in "2024-01-01", "2099-01-01":
        model = KeepfitRegressor(**quick, settings={"series": "none", "fast_layer": "off"})
        for batch in range(6):
            X, y = stream.rows(60 * batch, 60, shift=10 * batch)
            X.loc[0, "day"] = pd.Timestamp(date) if batch == 0 else X["day"][0]
            model.partial_fit(X, y)
        errors.append(model.evaluate(*stream.rows(360, 60, shift=50))["rmse"])
    assert errors[1] < 1.2 * errors[0]


@FEW
@given(streams(), SHIFTS)
def test_predictions_do_not_jump_when_the_networks_take_over(stream, shift):
    model, day = stream.start()
    X = stream.ahead(stream.follow(model, day, 6, shift))
    before = model.predict(X)
    assert model.info()["pending_rows"] > 0
    assert distance(model.flush().predict(X), before) < NOISE / 2 + abs(shift) / 20


def test_the_head_does_not_undo_what_the_networks_have_newly_learned(quick):
    def table(rows, seed):
        X = np.random.default_rng(seed).uniform(-1, 1, (rows, 12))
        return X, np.sin(3 * X).sum(axis=1) + (X * np.roll(X, 1, axis=1)).sum(axis=1)

    def error(seed, fast_layer):
        model = KeepfitRegressor(**quick, random_state=seed, settings={"fast_layer": fast_layer})
        model.fit(*table(1500, seed))
        assert not model.update(*table(1000, 10 + seed))["distilled"]
        return model.evaluate(*table(3000, 99))["rmse"]

    ratios = [error(seed, "on") / error(seed, "off") for seed in range(4)]
    assert np.mean(ratios) < 1.02


def test_a_row_without_a_weight_counts_as_an_ordinary_one():
    stream = Stream(20, False, 0)
    model, day = stream.start(1e4)
    X, y = stream.rows(day, 5, 30)
    for row, target in zip(X.to_dict("records"), y, strict=True):
        model.learn_one(row, target)
    X, y = stream.rows(day + 5, 5, 30)
    assert distance(model.predict(X), y) < 2 * NOISE


def test_a_date_of_birth_does_not_tell_the_time():
    def rows(seed, count, shift):
        random = np.random.default_rng(seed)
        born = pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(0, 18000, count), "D")
        X = pd.DataFrame({"born": born, "x": random.normal(size=count)})
        return X, 3 * X["x"] + shift + random.normal(size=count)

    model = KeepfitRegressor(effort="fast", n_jobs=1).fit(*rows(0, 3000, 0))
    for seed in range(1, 13):
        model.partial_fit(*rows(seed, 300, 0))
    model.partial_fit(*rows(13, 100, 8))
    X, y = rows(14, 500, 8)
    assert distance(model.predict(X), y) < 2


def test_batches_of_one_class_count_once_they_are_a_fair_sample_together():
    random = np.random.default_rng(0)
    X = random.normal(size=(9000, 15))
    y = random.random(9000) < 1 / (1 + np.exp(2.5 - 0.3 * X.sum(axis=1)))
    later = np.arange(1200, 2300)
    losses = []
    for batches in ([later[y[later]], later[~y[later]]], [later]):
        model = KeepfitClassifier(effort="fast", n_jobs=1).fit(X[:1200], y[:1200])
        for rows in batches:
            model.partial_fit(X[rows], y[rows])
        losses.append(model.flush().evaluate(X[3000:], y[3000:])["log_loss"])
    assert losses[0] < 1.03 * losses[1]


def coverage(model, X, y, level):
    lower, upper = model.predict_interval(X, level).T
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("stores", [50, 200])
@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_intervals_hold_for_a_new_store_and_a_first_blank(stores, loss):
    random = np.random.default_rng(stores)
    level = random.normal(200, 30, 2 * stores)

    def rows(first):
        store, area = random.integers(first, first + stores, 3000), random.normal(size=3000)
        X = pd.DataFrame({"store": [f"s{n}" for n in store], "area": area})
        return X, level[store] + 15 * area + random.normal(size=3000)

    model = KeepfitRegressor(effort="fast", n_jobs=1, loss=loss).fit(*rows(0))
    X, y = rows(0)
    assert 0.8 < coverage(model, X, y, 0.9) < 0.96
    assert 0.7 < coverage(model, X.assign(area=np.nan), y, 0.9) < 0.995
    assert coverage(model, *rows(stores), 0.9) > 0.7


@pytest.mark.parametrize(("level", "least"), [(0.9, 0.85), (0.99, 0.97)])
def test_intervals_from_25_rows_hold(level, least):
    random, shares = np.random.default_rng(0), []
    for _ in range(30):
        X = random.normal(size=(325, 3))
        y = X[:, 0] + random.normal(size=325)
        model = KeepfitRegressor(effort="fast", n_jobs=1).fit(X[:25], y[:25])
        shares.append(coverage(model, X[25:], y[25:], level))
    assert np.mean(shares) > least


@pytest.mark.parametrize("direction", [1, -1])
def test_what_is_learned_in_a_new_region_leaves_the_old_ones_alone(quick, direction):
    def stones(count, seed):
        random = np.random.default_rng(seed)
        size, grade = np.sort(random.uniform(0.2, 3, count)), random.integers(0, 5, count)
        X = pd.DataFrame({"size": direction * size, "grade": [f"g{n}" for n in grade]})
        return X, 100 * size**2 * (1 + grade / 4) + random.normal(0, 10, count)

    X, y = stones(8000, 0)
    errors = []
    for fast_layer in "on", "off":
        model = KeepfitRegressor(**quick, settings={"fast_layer": fast_layer, "link": "identity"})
        for start in range(0, len(y), 1000):
            model.partial_fit(X[start : start + 1000], y[start : start + 1000])
        errors.append(model.flush().evaluate(*stones(2000, 1))["rmse"])
    assert errors[0] < 1.15 * errors[1]


@pytest.mark.parametrize("together", [1, 2])
@pytest.mark.parametrize("known", [8, 24])
def test_shops_that_open_or_jump_in_turn_leave_the_others_alone(quick, known, together):
    random = np.random.default_rng(0)
    level = random.normal(0, 3, 24)

    def rows(shops):
        X = pd.DataFrame({"shop": [f"s{each}" for each in shops], "x": random.random(len(shops))})
        return X, level[shops] + 2 * X["x"] + random.normal(size=len(shops))

    model = KeepfitRegressor(**quick).fit(*rows(random.integers(known, size=2400)))
    others, _ = rows(np.arange(8))
    before = model.predict(others)
    for first in range(8, 24, together):
        level[first : first + together] += 10 * random.choice([-1, 1])
        model.partial_fit(*rows(first + np.arange(40) % together))
        assert np.abs(model.predict(others) - before).mean() < 0.5


@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_are_calibrated_again_soon_after_an_abrupt_change(quick, classes):
    random = np.random.default_rng(0)
    weights = random.normal(0, 2, (8, classes))

    def rows(count, sharpness):
        X = random.normal(size=(count, 8))
        return X, (sharpness * X @ weights + random.gumbel(size=(count, classes))).argmax(1)

    def overconfidence():
        probabilities = model.predict_proba(X)
        return probabilities.max(1).mean() - (probabilities.argmax(1) == y).mean()

    model, (X, y) = KeepfitClassifier(**quick).fit(*rows(10_000, 1)), rows(5000, 0.2)
    assert overconfidence() > 0.15
    for _ in range(20):
        model.partial_fit(*rows(100, 0.2))
    assert abs(overconfidence()) < 0.05
