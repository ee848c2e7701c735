"""Every way to teach a model treats its rows alike, and accounts for each of them."""

import logging
import os
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

SMALL = {"effort": "fast", "n_jobs": 1, "chains": 1, "max_networks": 1, "epochs": 3}


def each_row(model, X, y):
    for row, target in zip(X.to_dict("records"), y, strict=True):
        model.learn_one(row, target)


def each_batch_of_one(model, X, y):
    for at in range(len(X)):
        model.partial_fit(X[at : at + 1], y[at : at + 1])


@pytest.mark.parametrize(
    ("settings", "extra"),
    [
        ({}, {}),
        ({"key": "id"}, {"id": lambda X: X.index % 410}),
        ({"weight": "share"}, {"share": lambda X: X.index % 3}),
        ({"extra_columns": "learn"}, {"late": lambda X: X.a.where(X.index >= 400)}),
        ({}, {"empty": lambda X: X.b.where(X.index >= 410)}),
        ({}, {"guest": lambda X: [f"g{at % 400}" for at in X.index]}),
    ],
    ids=["plain", "key", "weight", "new column", "empty column", "ids that recur"],
)
def test_learn_one_is_partial_fit(make_rows, saved, settings, extra):
    X, y = make_rows(430)
    X, y = X.assign(**extra), y.mask(y.index == 405, 1e6)
    first = X[:400].drop(columns="late", errors="ignore"), y[:400]
    models = [KeepfitRegressor(**SMALL, settings=settings).fit(*first) for _ in range(2)]
    for model, teach in zip(models, (each_row, each_batch_of_one), strict=True):
        teach(model, X[400:420], y[400:420])
        model.set_params(pending_rows=3)
        teach(model, X[420:], y[420:])
    assert models[0].info()["pending_rows"] < 3
    assert saved(models[0]) == saved(models[1])


@pytest.mark.parametrize("target", [1e9, None])
def test_learn_one_says_what_it_leaves_out(make_rows, caplog, target):
    X, y = make_rows()
    model, row = KeepfitRegressor(**SMALL).fit(X, y), X.iloc[0].to_dict()
    caplog.clear()
    with caplog.at_level(logging.WARNING, "keepfit"):
        model.learn_one(row, 1.0)
        assert not caplog.records
        model.learn_one(row, target)
    assert "no row to learn" in caplog.text


def test_threads_take_turns(make_rows):
    model = KeepfitRegressor(**SMALL, pending_rows=100).fit(*make_rows())
    ways = [
        each_row,
        each_row,
        each_batch_of_one,
        lambda each, *_: [each.flush() for _ in range(9)],
    ]
    threads = [
        threading.Thread(target=way, args=(model, *make_rows(100, seed)))
        for seed, way in enumerate(ways, 1)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert model.info()["rows_seen"] == 700


@pytest.mark.parametrize("pending", [0, 20])
@pytest.mark.parametrize("occasion", ["flush", "small batch", "duplicate"])
def test_real_rows_go_as_soon_as_the_settings_say(make_rows, pending, occasion):
    model = KeepfitRegressor(**SMALL, keep_rows=300).fit(*make_rows())
    if pending:
        model.update(*make_rows(pending, 1))
    model.set_params(keep_rows=0, memory_bytes=1000)
    if occasion == "flush":
        model.flush()
    else:
        model.update(*(make_rows() if occasion == "duplicate" else make_rows(5, 2)))
    info = model.info()
    assert (info["settings"]["keep_rows"], info["pending_rows"]) == (0, 0)
    assert 0 < info["memory_bytes"] <= 1000


@pytest.mark.parametrize("learner", ["boost", "dual"])
def test_a_flush_takes_any_setting(make_rows, learner, tmp_path):
    X, y = make_rows()
    model = KeepfitRegressor(learner=learner, effort="fast", n_jobs=1).fit(X, y)
    gaps = model.predict(X.assign(a=np.nan))
    model.set_params(missing=[-99], settings={"keep_versions": 3}).flush().save(tmp_path / "m.kf")
    loaded = keepfit.load(tmp_path / "m.kf")
    assert loaded.info()["settings"]["keep_versions"] == 3
    np.testing.assert_array_equal(loaded.predict(X.assign(a=-99)), gaps)


START = pd.Timestamp("2024-10-27 00:00")
KEYS = {
    "milliseconds": START + pd.to_timedelta(np.arange(120), "ms"),
    "microseconds": START + pd.to_timedelta(np.arange(120), "us"),
    "nanoseconds": START + pd.to_timedelta(np.arange(120) * 50, "ns"),
    "clocks go back": pd.date_range(START, periods=120, freq="min", tz="UTC").tz_convert("CET"),
    "categories of times": pd.Categorical(START + pd.to_timedelta(np.arange(120), "ms")),
    "last zeros": [f"{i % 40}.1{'0' * (i // 40)}" for i in range(120)],
    "leading zeros": [f"{'0' * (i // 40)}{i % 40}" for i in range(120)],
    "long fractions": [f"1.{i:025}" for i in range(120)],
    "long integers": 2**62 + np.arange(120),
}


@pytest.mark.parametrize("kind", KEYS)
def test_keys_are_exact(make_rows, kind):
    X, y = make_rows(120)
    X["id"] = KEYS[kind]
    model = KeepfitRegressor(**SMALL, settings={"key": "id"}).fit(X[:60], y[:60])
    each_row(model, X[55:70], y[55:70])
    assert model.info()["rows_seen"] == 70
    assert model.update(X, y)["rows_repeated"] == 70


def test_equal_rows_under_other_keys_are_other_rows(make_rows):
    X, y = make_rows(50)
    model = KeepfitRegressor(**SMALL, settings={"key": "id"}).fit(X.assign(id=X.index), y)
    assert model.update(X.assign(id=X.index + 50), y)["rows_seen"] == 100


@pytest.mark.parametrize("rows", [1, 3, 19])
def test_a_small_batch_is_safe_to_repeat(make_rows, rows):
    model = KeepfitRegressor(**SMALL).fit(*make_rows())
    actions = [model.update(*make_rows(rows, 1))["action"] for _ in range(2)]
    assert (actions[1], model.info()["rows_seen"]) == ("duplicate", 400 + rows)


def test_rows_that_may_come_again_by_chance_are_learned_with_a_notice(make_rows):
    X, y = make_rows(classes=["no", "yes"])
    X = pd.DataFrame({"colour": X.colour, "size": X.a.round()})
    model = KeepfitClassifier(**SMALL).fit(X, y)
    report = [model.update(X[:2], y[:2]) for _ in range(2)][1]
    assert report["rows_seen"] == 404
    assert "equals an earlier one" in report["notices"][0]


@pytest.mark.parametrize(
    "column",
    [pa.array, lambda cells: pa.chunked_array([pa.array(cells)]), pd.Series],
    ids=["array", "chunked", "series"],
)
@pytest.mark.parametrize("labels", [["low", "high"], [3, 7]], ids=str)
def test_null_labels_are_no_class(make_rows, column, labels):
    X, y = make_rows(classes=labels)
    given = pd.Categorical(y.where(y.index % 3 == 0), categories=labels)
    model = KeepfitClassifier(**SMALL).fit(X, column(given))
    assert (model.report_["rows"], set(model.classes_)) == (134, set(labels))


def test_a_list_for_a_single_setting_is_an_error(make_rows):
    for parameters in {"quantile": [0.1, 0.9]}, {"settings": {"key": ("a", "b")}}:
        with pytest.raises(ValueError, match="takes one value"):
            KeepfitRegressor(**parameters).fit(*make_rows())


class Account:
    """Teaches a model file at random, and keeps its own count of what that must hold."""

    def __init__(self, make_rows, seed, path):
        self.random, self.path = np.random.default_rng(seed), path
        self.is_keyed = seed % 2 == 1
        X, self.y = make_rows(20_000, seed)
        self.X = X.assign(id=X.index) if self.is_keyed else X
        self.y = self.y.mask(self.random.random(len(X)) < 0.02)
        self.y = self.y.mask(self.random.random(len(X)) < 0.002, 1e7)
        self.next, self.level, self.offered = 0, 0, []
        self.fitted().save(path)
        self.states = [self.rows_seen()]
        self.known = [set(self.offered[0].index[self.offered[0].abs() < 1e6])]

    def rows_seen(self):
        return keepfit.load(self.path).info()["rows_seen"]

    def fresh(self, count, shift=None):
        y = self.y[self.next : self.next + count] + (self.level if shift is None else shift)
        self.next += count
        self.offered.append(y)
        return y

    def fitted(self):
        y = self.fresh(300)
        settings = {"key": "id" if self.is_keyed else None, "keep_versions": 100}
        model = KeepfitRegressor(**SMALL, pending_rows=300, settings=settings)
        report = model.fit(self.X.loc[y.index], y).report_
        assert report["rows"] + report["rows_skipped"] == len(y)
        return model

    def change(self, before, learned, rows):
        assert self.rows_seen() == self.states[-1] + learned
        if self.path.read_bytes() != before:
            self.states.append(self.states[-1] + learned)
            self.known.append(self.known[-1] | rows)

    def update(self, y):
        before = self.path.read_bytes()
        report = keepfit.update_file(self.path, self.X.loc[y.index], y)
        assert report["refusal"] is None
        assert report["rows"] + report["rows_skipped"] == len(y)
        learned = 0 if report["action"] == "duplicate" else report["rows"]
        assert learned == len(y) or report["notices"]
        wild = {y.index[each["row"]] for each in report["outliers"]}
        new = set(y.dropna().index) - self.known[-1] - wild
        assert learned == len(new) or (report["action"] == "duplicate" and len(new) <= sum(y > 1e6))
        self.change(before, learned, new if learned else set())

    def batch(self):
        if (y := self.fresh(self.random.choice([2, 15, 60, 400]))).notna().any():
            self.update(y)

    def shift(self):
        self.level += 10
        self.update(self.fresh(400))

    def late_batch(self):
        self.update(self.fresh(12, shift=0))

    def repeat(self):
        batches = [y for y in self.offered if y.notna().any() and len(y) > 1]
        y = batches[self.random.integers(len(batches))]
        self.update(pd.concat([y, self.fresh(5)]) if self.is_keyed else y)

    def single_rows(self, caplog):
        before, model, learned = self.path.read_bytes(), keepfit.load(self.path), set()
        for y in (self.fresh(1) for _ in range(10)):
            caplog.clear()
            each_row(model, self.X.loc[y.index], y)
            learned |= set() if "no row to learn" in caplog.text else set(y.index)
        model.save(self.path)
        self.change(before, len(learned), learned)

    def flush(self):
        before = self.path.read_bytes()
        model = keepfit.load(self.path).flush()
        assert model.info()["pending_rows"] == 0
        model.save(self.path)
        self.change(before, 0, set())

    def merge(self):
        before, other = self.path.read_bytes(), self.fitted()
        keepfit.merge([keepfit.load(self.path), other]).save(self.path)
        y = self.offered[-1]
        wild = {y.index[each["row"]] for each in other.report_["outliers"]}
        self.change(before, other.report_["rows"], set(y.dropna().index) - wild)

    def rollback(self):
        steps = min(self.random.integers(1, 3), len(self.states) - 1)
        if steps:
            del self.states[-steps:], self.known[-steps:]
            assert keepfit.rollback(self.path, steps)["rows_seen"] == self.states[-1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEEPFIT_SEEDS", 6))))
def test_every_row_is_learned_once_or_said_to_be_left_out(make_rows, seed, tmp_path, caplog):
    account = Account(make_rows, seed, tmp_path / "model.kf")
    steps = [account.batch, account.shift, account.late_batch, account.repeat, account.flush]
    steps += [account.merge, account.rollback, lambda: account.single_rows(caplog)]
    account.shift()
    for step in account.random.permutation(4 * steps):
        step()
    assert account.rows_seen() == len(account.known[-1])
