"""Entities, late labels and corrections."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

START = pd.Timestamp("2025-01-01")


def payments(days=60, seed=0, daily=150):
    """Fraud is an amount far above the customer's usual, or at a shop in one of its bad spells."""
    random = np.random.default_rng(seed)
    count = days * daily
    day = np.sort(random.uniform(0, days, count))
    customer, shop = random.integers(200, size=count), random.integers(40, size=count)
    is_large = random.random(count) < 0.04
    amount = 1.03**customer * random.uniform(0.8, 1.2, count) * np.where(is_large, 4, 1)
    is_bad = (day + 17 * shop) % 120 < 15
    X = pd.DataFrame(
        {
            "id": np.arange(count),
            "customer": [f"c{each}" for each in customer],
            "shop": shop,
            "time": START + pd.to_timedelta((86400 * day).round(), "s"),
            "amount": amount.round(2),
        }
    )
    is_fraud = is_large | (is_bad & (random.random(count) < 0.7))
    return X, pd.Series(np.where(is_fraud, "yes", "no"))


def between(X, first, end):
    return ((X["time"] - START).dt.days.between(first, end - 1)).to_numpy()


def classifier(quick, **more):
    return KeepfitClassifier(**quick, entity=["customer", "shop"], settings={"key": "id"}, **more)


@pytest.fixture(scope="module")
def fitted(quick):
    X, y = payments()
    return classifier(quick).fit(X[between(X, 0, 40)], y[between(X, 0, 40)])


def loss(model, X, y):
    return log_loss(y, model.predict_proba(X))


def test_an_entitys_past_is_learned_from(quick, fitted):
    X, y = payments()
    old, new = between(X, 0, 40), between(X, 40, 43)
    plain = KeepfitClassifier(**quick, ignore=["id", "customer"]).fit(X[old], y[old])
    assert loss(fitted, X[new], y[new]) < 0.7 * loss(plain, X[new], y[new])
    assert fitted.info()["events"]["entities"] == [
        {"name": "customer", "count": 200},
        {"name": "shop", "count": 40},
    ]


def test_scoring_a_table_equals_scoring_and_observing_each_row(fitted):
    X, _ = payments()
    X, model, each = X[between(X, 40, 41)], copy.copy(fitted), []
    for row in X.to_dict("records"):
        each.append(model.predict_proba_one(row)["yes"])
        model.learn_one(row, None)
    assert fitted.predict_proba(X)[:, 1].tolist() == each
    assert fitted.predict_proba(X[::-1])[::-1, 1].tolist() == each
    assert model.info()["events"]["waiting_rows"] == len(X)
    assert model.info()["rows_seen"] == fitted.info()["rows_seen"]


@pytest.mark.parametrize("key", ["id", None])
def test_rows_that_were_observed_are_learned_as_if_they_had_come_labelled(quick, key):
    X, y = payments(20)
    old, new, last = between(X, 0, 15), between(X, 15, 18), between(X, 18, 20)
    parameters = {"entity": ["customer"], "settings": {"key": key} if key else {"ignore": "id"}}
    direct = KeepfitClassifier(**quick, **parameters).fit(X[old], y[old])
    late = copy.copy(direct).observe(X[new]).partial_fit(X[new], y[new])
    direct.partial_fit(X[new], y[new])
    assert (late.predict_proba(X[last]) == direct.predict_proba(X[last])).all()
    assert late.info()["events"]["waiting_rows"] == 0


def test_a_nightly_export_of_the_last_weeks_is_safe(quick):
    """Fraud is reported after five days, so the newest rows all say no."""
    X, y = payments(45)
    told, blank = classifier(quick, label_delay="7d"), classifier(quick, label_delay="7d")
    for day in range(35, 44):
        rows = between(X, day - 14 if day > 35 else 0, day)
        is_reported = between(X, 0, day - 5)
        told.partial_fit(X[rows], y.where(is_reported, "no")[rows])
        blank.partial_fit(X[rows], y.where(is_reported)[rows])
    final = X["time"] <= X["time"][rows].max() - pd.Timedelta(days=7)
    assert told.info()["rows_seen"] == final.sum()
    assert told.info()["events"]["waiting_rows"] == between(X, 0, 43).sum() - final.sum()
    ahead = X[between(X, 43, 45)]
    assert (told.predict_proba(ahead) == blank.predict_proba(ahead)).all()
    assert told.update(X[rows], y[rows])["action"] == "duplicate"


def test_one_wrong_date_makes_no_label_final_and_stops_no_entity(quick):
    X, y = payments(30)
    old, new = between(X, 0, 25), between(X, 25, 26)
    model = classifier(quick, label_delay="7d").fit(X[old], y[old])
    stray = X[:1].assign(id=-1, time=pd.Timestamp("2099-01-01"))
    expected = model.predict_proba(X[new])
    for _ in range(6):
        model.partial_fit(pd.concat([X[old], stray]), [*y[old], "no"])
    assert (model.predict_proba(X[new]) == expected).all()


def test_a_late_row_is_judged_by_what_was_predicted_at_its_time(quick):
    X, y = payments(50)
    old, week = between(X, 0, 30), between(X, 30, 32)
    model = classifier(quick, label_delay="7d").fit(X[old], y[old])
    then = loss(model, X[week], y[week])
    model.observe(X[week]).observe(X[between(X, 32, 40)])
    model.partial_fit(X[between(X, 20, 30)], y[between(X, 20, 30)]).flush()
    assert model.update(X[week], y[week])["score"]["before"] == pytest.approx(then, 1e-4)


def test_a_backtest_honours_the_delay(quick):
    X, y = payments()
    losses = [
        keepfit.backtest(
            classifier(quick, label_delay=delay), X, y, batch_by="time", period="day", warm_up=40
        ).report["overall"]["log_loss"]
        for delay in (None, "14d")
    ]
    assert losses[1] > 1.3 * losses[0]


def test_rows_that_share_a_date_move_the_time_on(quick):
    weeks = START + pd.to_timedelta(np.repeat(np.arange(8), 30), "W")
    X = pd.DataFrame({"week": weeks, "shop": ["a", "b", "c"] * 80})
    model = KeepfitRegressor(**quick, time="week", label_delay="7d").fit(X, np.arange(240) % 3)
    assert model.report_["rows"] == 7 * 30


def test_evolution_learns_each_label_once_it_is_final(quick):
    """Each batch is a new shop's, and is shorter than the delay. So none is final when it comes."""
    day = np.repeat(np.r_[np.linspace(0, 9, 5), 10:30], 40)
    shop = np.where(day < 10, 0, day).astype(int)
    X = pd.DataFrame({"day": day, "shop": [f"s{each}" for each in shop], "batch": shop})
    y = 10.0 * (shop % 2) + np.random.default_rng(0).normal(size=len(X))
    settings = {"evolve_population": 4, "pending_rows": 0}
    model = KeepfitRegressor(**quick, settings=settings, time="day", label_delay=1.5)
    found = keepfit.evolve(model, X, y, batch_by="batch", generations=1)
    assert found.unevolved_error < 3.5  # 6.3 if only the first batch is learned


def test_old_rows_are_not_told_their_future(fitted):
    X, _ = payments()
    rows = X[between(X, 10, 12)]
    renamed = rows.assign(customer=rows["customer"] + "x", shop=rows["shop"] + 1000)
    assert (fitted.predict_proba(rows) == fitted.predict_proba(renamed)).all()


def test_every_way_to_predict_agrees(fitted, exported_c, tmp_path):
    X, _ = payments()
    X = X[between(X, 40, 41)].drop_duplicates("customer").drop_duplicates("shop")
    X.iloc[:3, 1] = [None, "stranger", X.iloc[2, 1].upper()]
    expected = fitted.predict_proba(X)
    fitted.export(tmp_path / "slim.kf", "slim")
    for model in (keepfit.load(tmp_path / "slim.kf"), pickle.loads(pickle.dumps(fitted))):
        assert (model.predict_proba(X) == expected).all()
    in_seconds = X.assign(time=(X["time"] - pd.Timestamp(0)).dt.total_seconds())
    np.testing.assert_allclose(exported_c(fitted, in_seconds), expected, atol=1e-4)
    found = fitted.explain(X)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(expected)
    with pytest.raises(NotImplementedError, match='entities of column "customer"'):
        fitted.to_onnx()


def test_merging_joins_the_entities(quick, fitted):
    X, y = payments()
    old, new, is_even = between(X, 0, 40), between(X, 40, 43), X["shop"] % 2 == 0
    parts = [classifier(quick).fit(X[old & own], y[old & own]) for own in (is_even, ~is_even)]
    merged, *others = (loss(model, X[new], y[new]) for model in (keepfit.merge(parts), *parts))
    assert merged < 0.85 * min(others)
    with pytest.raises(NotImplementedError, match="differ in entity"):
        keepfit.merge([fitted, classifier(quick, label_delay="1d").fit(X[old], y[old])])


def test_a_constraint_holds_beside_the_usual_values(quick):
    X, y = payments(30)
    model = classifier(quick, decreasing=["amount"]).fit(X, y)
    row = X.iloc[-1].to_dict() | {"time": START + pd.Timedelta(days=31)}
    risks = [model.predict_proba_one(row | {"amount": 1.5**n})["yes"] for n in range(20)]
    assert (np.diff(risks) <= 1e-9).all()


def test_times_may_be_numbers_and_targets_values(quick):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"user": random.integers(300, size=6000), "step": np.arange(6000)})
    y = 1e6 + np.sin(X["user"] ** 2) + random.normal(0, 0.2, 6000)
    model = KeepfitRegressor(**quick, entity=["user"], time="step", label_delay=100)
    model.fit(X[:5000], y[:5000])
    assert model.info()["rows_seen"] == 4900
    assert np.std(model.predict(X[5000:]) - y[5000:]) < 0.3


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"label_delay": "7"}, "one of s, m, h, d and w"),
        ({"label_delay": "9w"}, "no label is final yet"),
        ({"entity": ["shop"], "ignore": ["time"]}, "need the setting time"),
        ({"entity": ["shop"], "ignore": ["shop"]}, "cannot be named as an entity"),
        ({"entity": ["shopp"]}, 'no column "shopp"'),
    ],
)
def test_a_wrong_setting_is_explained(parameters, message):
    with pytest.raises(ValueError, match=message):
        KeepfitClassifier(**parameters).fit(*payments(3))


def claims(count, seed, rate):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(count, 4)), columns=list("abcd"))
    odds = rate * np.exp(1.5 * X["a"] - X["b"] ** 2 + 1)
    return X.assign(id=seed * 10**6 + X.index), random.random(count) < odds / (1 + odds)


@pytest.mark.parametrize("rate", [0.02, 0.4])
@pytest.mark.parametrize("sends_all", [True, False])
def test_a_month_of_wrong_labels_can_be_corrected(quick, rate, sends_all):
    first = KeepfitClassifier(**quick, settings={"key": "id"}).fit(*claims(6000, 0, rate))
    X, y = claims(6000, 1, rate)
    right = copy.copy(first).partial_fit(X, y)
    wrong = copy.copy(first).partial_fit(X, np.zeros_like(y))
    before = copy.copy(wrong)
    report = wrong.update(X, y) if sends_all else wrong.update(X[y], y[y])
    assert (report["rows_corrected"], report["refusal"]) == (y.sum(), None)
    losses = [loss(model, *claims(40_000, 2, rate)) for model in (before, wrong, right)]
    if sends_all:
        assert losses[1] < min(1.03 * losses[2], losses[0])
    else:  # the rows whose labels were right are known only from the memory
        assert losses[1] < max(1.05 * losses[2], 0.75 * losses[0])
    assert wrong.update(X, y)["action"] == "duplicate"


def test_a_value_can_be_corrected(quick, make_rows):
    (X, y), (more, truth) = make_rows(1500), make_rows(1500, 1)
    more = more.assign(id=more.index + 10_000)
    model = KeepfitRegressor(**quick, settings={"key": "id"}).fit(X.assign(id=X.index), y)
    model.partial_fit(more, truth - 3 * (more["a"] > 0))
    assert model.update(more, truth)["rows_corrected"] == (more["a"] > 0).sum()
    X, y = make_rows(1000, 2)
    assert np.sqrt(np.mean((model.predict(X) - y) ** 2)) < 0.4


def test_one_correction_is_learned_and_counted(fitted):
    X, y = payments()
    rows, ratios = X[between(X, 38, 39) & (y == "no")], []
    for i in range(9):
        row = rows[i : i + 1]
        model, later = copy.copy(fitted), row.assign(time=START + pd.Timedelta(days=40))
        report = model.update(row, ["yes"])
        assert (report["rows"], report["rows_corrected"], report["rows_repeated"]) == (1, 1, 0)
        ratios.append(model.predict_proba(later)[0, 1] / fitted.predict_proba(later)[0, 1])
    assert np.median(ratios) > 1
