"""Which of two classes is predicted."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import keepfit
from keepfit import KeepfitClassifier


def loans(count, seed, shift=0):
    """About 7% are "bad", which is the first class."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(count, 2)), columns=["a", "b"])
    bad = random.logistic(size=count) < 2 * X["a"] - 4 + shift
    return X, pd.Series(np.where(bad, "bad", "good"), name="loan")


@pytest.fixture
def fit(quick):
    def make(threshold, rows=3000):
        return KeepfitClassifier(**quick, threshold=threshold, positive="bad").fit(*loans(rows, 0))

    return make


def test_a_given_threshold_holds_wherever_a_class_is_predicted(fit, tmp_path):
    model, (X, y) = fit(0.1), loans(2000, 1)
    chance = model.predict_proba(X)[:, 0]
    predicted = np.where(chance >= 0.1, "bad", "good")
    model.export(tmp_path / "slim.kf", "slim")
    np.testing.assert_array_equal(keepfit.load(tmp_path / "slim.kf").predict(X), predicted)
    assert [model.predict_one(row) for row in X[:200].to_dict("records")] == list(predicted[:200])
    scores = model.evaluate(X, y)
    expected = metrics.precision_recall_fscore_support(y, predicted, labels=["bad"])
    assert [scores[key] for key in ("precision", "recall", "f1")] == pytest.approx(
        [each[0] for each in expected[:3]]
    )
    assert scores["confusion"] == metrics.confusion_matrix(y, predicted).tolist()
    assert scores["average_precision"] == pytest.approx(
        metrics.average_precision_score(y == "bad", chance)
    )


def test_exports_carry_it(fit, tmp_path):
    model = fit(0.1)
    model.export(tmp_path / "model.c", "c")
    assert (
        "(positive) = 0;\nconst double KEEPFIT_NAME(threshold) = 0.1;"
        in (tmp_path / "model.c").read_text()
    )
    metadata = {each.key: json.loads(each.value) for each in model.to_onnx().metadata_props}
    assert (metadata["positive"], metadata["threshold"]) == ("bad", 0.1)


@pytest.mark.parametrize(("measure", "wanted"), [("precision", 0.5), ("recall", 0.9)])
def test_a_wanted_measure_is_kept_up_under_drift(fit, measure, wanted):
    model = fit(f"{measure}={wanted}", 12_000)
    # About 250 held-back positives set the first, so its standard error is 0.03.
    assert model.evaluate(*loans(20_000, 100))[measure] == pytest.approx(wanted, abs=0.09)
    for seed in range(1, 16):
        model.partial_fit(*loans(1000, seed, 1.2))
    assert model.evaluate(*loans(20_000, 100, 1.2))[measure] == pytest.approx(wanted, abs=0.04)


def test_the_best_f1(fit):
    model, (X, y) = fit("f1", 12_000), loans(20_000, 1)
    precision, recall, _ = metrics.precision_recall_curve(y == "bad", model.predict_proba(X)[:, 0])
    best = (2 * precision * recall / (precision + recall + 1e-12)).max()
    assert model.evaluate(X, y)["f1"] > best - 0.02


def test_a_precision_out_of_reach_gets_a_notice(quick):
    X, y = loans(8000, 0, 2)
    model = KeepfitClassifier(**quick, threshold="precision=0.95", positive="bad").fit(X[["b"]], y)
    said = " ".join(model.report_["notices"])
    assert "no threshold is known to reach precision=0.95" in said
    assert "not clearly better than chance" in said


def test_it_can_be_changed_without_a_batch(fit):
    model, (X, _) = fit(None), loans(500, 1)
    chances = model.predict_proba(X)
    assert 0 < model.set_params(threshold="recall=0.9").flush().info()["threshold"] < 0.2
    np.testing.assert_array_equal(model.predict_proba(X), chances)
    assert model.set_params(threshold="none").flush().info()["threshold"] is None


@pytest.mark.filterwarnings("ignore:The update was refused")
def test_a_third_class_is_refused(fit):
    model, (X, y) = fit(0.2), loans(100, 1)
    y[0] = "pending"
    assert "a threshold needs two classes" in model.update(X, y)["refusal"]["message"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 1}, "threshold must be none, f1"),
        ({"threshold": "recall=90"}, "between 0 and 1"),
        ({"positive": "ugly"}, '"ugly" is not'),
    ],
)
def test_bad_settings(quick, settings, message):
    with pytest.raises(ValueError, match=message):
        KeepfitClassifier(**quick, **settings).fit(*loans(200, 0))


def test_the_curves_are_those_of_the_ranking(fit):
    model, (X, y) = fit(None), loans(3000, 1)
    scores = model.evaluate(X, y)
    curve = pd.DataFrame(scores["ranking"])
    assert 50 < len(curve) <= 102
    assert metrics.auc(curve["false_positive_rate"], curve["recall"]) == pytest.approx(
        scores["auc"], abs=0.003
    )
    assert curve["precision"].iloc[-1] == pytest.approx((y == "bad").mean())


@pytest.mark.parametrize("goal", ["recall=0.8", "precision=0.5"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_merge_meets_the_goal_on_the_rows_of_all(quick, goal, class_weight):
    def site(rows, base, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, 2))
        return X, random.logistic(size=rows) < base + 2 * X[:, 0]

    sites = (2000, -1), (8000, -4.5)
    parameters = quick | {"threshold": goal, "class_weight": class_weight}
    merged = keepfit.merge(KeepfitClassifier(**parameters).fit(*site(*each, 0)) for each in sites)
    X, y = map(np.concatenate, zip(*(site(5 * n, base, n) for n, base in sites), strict=True))
    measure, wanted = goal.split("=")
    assert merged.evaluate(X, y)[measure] == pytest.approx(float(wanted), abs=0.07)
