"""A broken batch is refused, or does no harm and is named."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

pytestmark = pytest.mark.filterwarnings("ignore:The update was refused")


def rmse(model, X, y):
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


def refusal(model, *batch, **options):
    found = model.update(*batch, dry_run=True, **options)["refusal"]
    return found and found["check"]


def frauds(count, seed):
    """About 6% are positive."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(count, 3)), columns=["a", "b", "c"])
    return X, pd.Series(1 * (random.logistic(size=count) < 1.5 * X["a"] - 3.5), name="fraud")


@pytest.fixture(scope="module")
def prices(make_rows):
    def make(count, seed):
        X, y = make_rows(count, seed)
        return X.assign(b=X["b"] + 50), y + 20

    return make


@pytest.fixture(scope="module")
def _models(prices, quick):
    return (
        KeepfitRegressor(**quick).fit(*prices(1500, 0)),
        KeepfitClassifier(**quick).fit(*frauds(3000, 0)),
    )


@pytest.fixture
def model(_models):
    return copy.deepcopy(_models[0])


@pytest.fixture
def detector(_models):
    return copy.deepcopy(_models[1])


@pytest.mark.parametrize(
    ("factor", "check"),
    [(100, "other_units"), (0.01, "other_units"), (0, "other_units"), (3, None), (0.3, None)],
)
def test_a_target_in_other_units(model, prices, factor, check):
    X, y = prices(200, 1)
    assert refusal(model, X, factor * y) == check


def test_a_run_of_zeros_is_usual_where_most_targets_are(make_rows, quick):
    X, y = make_rows(2000)
    model = KeepfitRegressor(**quick).fit(X, y * (X.index % 20 == 0) * (y > 0))
    assert refusal(model, X[:40], 0 * y[:40]) is None


def test_other_units_show_in_a_skewed_target_too(make_rows, quick):
    X, y = make_rows(2000)
    model = KeepfitRegressor(**quick, loss="poisson").fit(X[60:], np.exp(y[60:]))
    assert refusal(model, X[:60], np.exp(y[:60]) / 100) == "other_units"


def test_broken_columns(model, prices):
    X, y = prices(200, 1)
    assert refusal(model, X.assign(a=100 * X["a"], b=100 * X["b"]), y) == "other_units"
    assert refusal(model, X.assign(a=X["b"], b=X["a"]), y) == "swapped_columns"
    assert refusal(model, X.assign(b=X["b"] + 10), y) is None


@pytest.mark.parametrize(("rows", "factor"), [(5, 100), (5, 1e-3), (15, 10), (15, 60), (200, 100)])
def test_a_column_in_other_units_shows_in_few_rows(make_rows, quick, rows, factor):
    X, y = make_rows(1000 + rows)
    X["a"] += 3
    model = KeepfitRegressor(**quick).fit(X[rows:], y[rows:])
    assert refusal(model, X[:rows].assign(a=factor * X["a"]), y[:rows]) == "other_units"


def test_copies_of_one_odd_row_are_no_swap(make_rows, quick):
    X, y = make_rows(1000)
    X = X.join(pd.DataFrame(np.random.default_rng(0).random((1000, 40))).add_prefix("x"))
    X["a"] += 6
    model = KeepfitRegressor(**quick).fit(X, y)
    group = X.iloc[60 * [0]].assign(a=X["b"][0], b=X["a"][0])
    assert refusal(model, pd.concat([group, X[1:13]]), pd.concat([y[60 * [0]], y[1:13]])) is None
    assert refusal(model, X[:60].assign(a=X["b"], b=X["a"]), y[:60]) == "swapped_columns"


def test_swapped_and_renamed_labels(detector):
    X, y = frauds(1000, 1)
    assert [refusal(detector, X, labels) for labels in (y, 1 - y, y + 2)] == [
        None,
        "relabelled",
        "relabelled",
    ]


def test_new_classes_and_a_wave_of_positives_are_no_relabelling(detector):
    X, y = frauds(1000, 1)
    assert refusal(detector, X, 2 + (X["b"] > 0)) is None
    assert refusal(detector, X[y == 1], y[y == 1]) is None
    assert refusal(detector, X, 1 * (X["a"] + X["b"] > -1)) is None


def test_drift_that_confuses_clear_classes_is_no_relabelling():
    random, corners = np.random.default_rng(0), np.eye(6)

    def rows(count, towards_next, noise):
        y = random.integers(0, 6, count)
        centres = corners[y] + towards_next * (corners[(y + 1) % 6] - corners[y])
        return centres + random.normal(0, noise, centres.shape), y

    model = KeepfitClassifier(effort="fast", n_jobs=1).fit(*rows(2000, 0, 0.2))
    assert refusal(model, *rows(300, 0.6, 0.25)) is None
    assert refusal(model, *rows(300, 1, 0.25)) == "relabelled"


@pytest.mark.parametrize(("zeros", "drifted"), [(0, ["sales"]), (0.95, [])])
def test_a_skewed_target_that_is_all_zero_is_named_unless_zeros_are_usual(quick, zeros, drifted):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.normal(size=2060), "holiday": np.arange(2060) < 600})
    y = pd.Series(np.exp(X["size"]) * (random.random(2060) >= zeros), name="sales")
    model = KeepfitRegressor(**quick).fit(X[:2000], y[:2000])
    report = model.update(X[2000:], 0 * y[2000:])
    assert (report["drifted_columns"], report["refusal"]) == (drifted, None)


def test_labels_that_are_not_in_yet_are_named(detector):
    X, y = frauds(1000, 1)
    assert detector.update(X, 0 * y)["drifted_columns"] == ["fraud"]


@pytest.mark.parametrize("wild", [-999, 1e9])
def test_a_wild_target_leaves_no_trace(model, prices, wild):
    X, y = prices(200, 1)
    clean = copy.deepcopy(model).partial_fit(X.drop(5), y.drop(5))
    report = model.update(X, y.mask(y.index == 5, wild))
    assert report["outliers"] == [{"row": 5, "column": "y", "value": wild}]
    np.testing.assert_array_equal(model.flush().predict(X), clean.flush().predict(X))
    np.testing.assert_array_equal(model.predict_interval(X), clean.predict_interval(X))


def test_a_first_table_is_screened_too_unless_asked(prices, quick):
    X, y = prices(500, 1)
    y[7], weights = 6e8, np.r_[1e12, np.ones(499)]
    model = KeepfitRegressor(**quick).fit(X, y, weights)
    assert [each["row"] for each in model.report_["outliers"]] == [7, 0]
    assert rmse(model, *prices(500, 9)) < 0.4
    model.set_params(settings={"outliers": "learn"}).fit(X, y)
    assert (model.report_["outliers"], model.report_["rows"]) == ([], 500)


def test_wild_rows_that_keep_coming_are_learned(model):
    seen = [model.learn_one([1, 50, 0, "red"], 1e6).info()["rows_seen"] for _ in range(7)]
    assert seen == [1500] * 5 + [1501, 1502]


def test_a_heavy_tail_is_no_fault(make_rows, quick):
    X, y = make_rows(12_000)
    y = np.exp(y / 6) * np.random.default_rng(0).lognormal(0, 1.5, len(y))
    model = KeepfitRegressor(**quick).fit(X[:4000], y[:4000])
    reports = [model.update(X[at : at + 500], y[at : at + 500]) for at in range(4000, 12_000, 500)]
    assert not any(r["refusal"] or r["outliers"] or r["forgotten"] > 0.05 for r in reports)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_many_noisy_columns_leave_the_mean_prediction_right(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((3000, 40))
    y = X[:, 0] + rng.normal(0, 3, len(X))
    model = KeepfitRegressor(effort="fast", n_jobs=1).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.02)


def test_known_keys_are_skipped(prices, quick, saved):
    X, y = prices(900, 1)
    X["id"] = np.arange(900) + 2**60
    model = KeepfitRegressor(**quick, settings={"key": "id"}).fit(X[:500], y[:500])
    once = copy.deepcopy(model).partial_fit(X[500:700], y[500:700])
    report = model.update(X[300:700].astype({"id": str}), y[300:700])
    assert (report["rows"], report["rows_repeated"]) == (200, 200)
    np.testing.assert_array_equal(model.predict(X.drop(columns="id")), once.predict(X))
    before = saved(model)
    assert model.update(X[690:693], y[690:693], force=True)["action"] == "duplicate"
    assert saved(model) == before
    other = KeepfitRegressor(**quick, settings={"key": "id"}).fit(X[700:], y[700:])
    assert keepfit.merge([model, other]).update(X[650:750], y[650:750])["rows"] == 0


def test_a_row_without_a_target_may_come_again(prices, quick):
    X, y = prices(300, 1)
    X["id"] = X.index
    model = KeepfitRegressor(**quick, settings={"key": "id"}).fit(X, y.mask(y.index >= 280))
    assert model.update(X, y)["rows"] == 20


def test_only_the_last_keys_are_known():
    X = pd.DataFrame({"id": np.arange(250_010), "x": np.arange(250_010) % 7})
    settings = {"key": "id", "learner": "dual", "dual_epochs": 1, "dual_units": 2}
    model = KeepfitRegressor(n_jobs=1, settings=settings).fit(X, X["x"].rename("y"))
    assert model.update(X[:30], X["x"][:30])["rows"] == 10


def test_an_overlap_without_a_key_is_named(model, prices):
    X, y = prices(900, 1)
    notices = [
        model.update(X[a:b], y[a:b])["notices"] for a, b in [(0, 400), (200, 600), (600, 900)]
    ]
    assert [any("set key" in notice for notice in each) for each in notices] == [False, True, False]


def test_the_check_sees_harm_that_leaves_the_error_rate_alone(detector):
    (X, y), (X_check, y_check) = frauds(6000, 1), frauds(4000, 2)
    report = detector.update(X, y * (X.index % 4 == 0), X_check=X_check, y_check=y_check)
    assert "log_loss on the check rows rises" in report["refusal"]["message"]
    assert report["check"]["after"] < 1.05 * report["check"]["before"]


SCORERS = {
    "log_loss": metrics.log_loss,
    "error_rate": lambda y, p: np.mean((p > 0.5) != y),
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


@pytest.mark.parametrize("metric", SCORERS)
def test_scores_are_in_the_chosen_metric(model, detector, prices, metric):
    model, rows = (model, prices) if metric in ("rmse", "mae") else (detector, frauds)
    X, y = rows(600, 1)
    found = model.predict(X) if rows is prices else model.predict_proba(X)[:, 1]
    expected = SCORERS[metric](y, found)
    report = model.set_params(settings={"metric": metric}).update(X, y, X_check=X, y_check=y)
    assert report["metric"] == ("rmse" if rows is prices else "error_rate")
    assert report["score"]["metric"] == metric
    assert report["score"]["before"] == report["score"]["check_before"] == pytest.approx(expected)
    assert report["score"]["running"] == pytest.approx(expected, rel=0.08)


def test_a_ranking_that_falls_is_refused(detector):
    (X, y), (X_check, y_check) = frauds(9000, 1), frauds(2000, 2)
    detector.set_params(settings={"metric": "auc"})
    assert refusal(detector, X, y, X_check=X_check, y_check=y_check) is None
    report = detector.update(X.assign(a=X["b"], b=X["a"]), y, X_check=X_check, y_check=y_check)
    assert "auc on the check rows falls" in report["refusal"]["message"]


def test_a_metric_must_suit_the_task(model, prices):
    with pytest.raises(ValueError, match="metric=auc does not suit a regression"):
        model.set_params(settings={"metric": "auc"}).update(*prices(50, 1))


def test_the_running_score_pools_single_rows(model, prices):
    X, y = prices(300, 1)
    errors = []
    for row, target in zip(X.to_dict("records"), y, strict=True):
        errors.append(model.predict_one(row) - target)
        model.learn_one(row, target)
    expected = np.sqrt(np.mean(np.square(errors)))
    assert model.info()["score"]["running"] == pytest.approx(expected, rel=0.03)


def test_backtests_and_evolution_judge_by_the_metric(quick):
    (X, y), settings = frauds(900, 1), {"metric": "auc", "evolve_population": 4}
    model = KeepfitClassifier(**quick, max_networks=2, settings=settings)
    found = keepfit.backtest(model, X, y, batches=3)
    assert found.overall["score"] == found.overall["auc"] > 0.7
    assert found.batches["updated_score"][1] > 0.7 > 0.2 > found.batches["error"][1]
    evolved = keepfit.evolve(model, X, y, batches=2, generations=1).report
    assert (evolved["metric"], evolved["error"] < 0.4) == ("one_minus_auc", True)
    model.set_params(settings=settings | {"evolve_fitness": "error"})
    assert keepfit.evolve(model, X, y, batches=2, generations=1).report["metric"] == "error_rate"


@pytest.mark.parametrize("first", ["no", "yes"])
def test_a_stray_label_is_named_and_leaves_the_auc(quick, first):
    X, y = frauds(2000, 1)
    y = y.map({0: "no", 1: "yes"})
    model = KeepfitClassifier(**quick).fit(X[:1000], y[:1000])
    report = model.update(X[1000:1200], y[1000:1200].mask(y.index[1000:1200] == 1000, "pending"))
    assert any('new class: "pending", in 1 of 200' in notice for notice in report["notices"])
    order = y[1200:].sort_values(ascending=first == "no").index
    scores, chance = model.evaluate(X.loc[order], y[order]), model.predict_proba(X[1200:])[:, 2]
    positive = y[1200:] == "yes"
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(positive, chance), abs=0.01)
    expected = metrics.average_precision_score(positive, chance)
    assert scores["average_precision"] == pytest.approx(expected, abs=0.03)


def test_new_classes_can_be_refused(detector, saved):
    (X, y), before = frauds(100, 1), saved(detector)
    y[3] = 7
    detector.set_params(settings={"new_classes": "refuse"})
    assert detector.update(X, y)["refusal"]["check"] == "new_class"
    with pytest.raises(ValueError, match='new class "7"'):
        detector.partial_fit(X, y)
    assert saved(detector) == before


def test_a_season_that_was_seen_is_no_drift(quick):
    days = pd.Series(pd.date_range("2023-01-01", "2024-12-31").repeat(4))
    random = np.random.default_rng(0)
    warmth = 10 - 12 * np.cos(days.dt.day_of_year / 58.1) + random.normal(size=len(days))
    X = pd.DataFrame({"day": days, "warmth": warmth, "month": days.dt.month_name()})
    y = (warmth + random.normal(size=len(days))).rename("sales")

    def drifted(known_until, month, shift=0):
        known, batch = days < known_until, days.dt.strftime("%Y-%m") == month
        model = KeepfitRegressor(**quick).fit(X[known], y[known])
        return model.update(X[batch].assign(warmth=warmth + shift), y[batch])["drifted_columns"]

    assert drifted("2023-05-01", "2023-07") == ["warmth", "month", "sales"]
    assert drifted("2024-01-01", "2024-07") == []
    assert drifted("2024-01-01", "2024-07", shift=12) == ["warmth"]


def test_a_rollback_in_python(model, prices, tmp_path):
    model.save(path := tmp_path / "model.kf")
    first = path.read_bytes()
    keepfit.update_file(path, *prices(50, 1), source="monday")
    assert keepfit.rollback(path)["rows_seen"] == 1500
    assert path.read_bytes() == first
    assert '"source":"monday"' in (tmp_path / "model.kf.log.jsonl").read_text()
    with pytest.raises(ValueError, match="has 0 earlier versions"):
        keepfit.rollback(path)
