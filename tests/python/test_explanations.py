"""Explanations and plots in Python."""

import io

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor, plots


def test_contributions_follow_the_order_of_classes(make_rows, quick):
    model = KeepfitClassifier(**quick).fit(*make_rows(classes=["m", "z"]))
    X, y = make_rows(seed=1, classes=["z", "m", "a"])
    found = model.partial_fit(X, y).explain(X[:10])
    assert found.contributions.shape == (10, 4, 3)
    total = found.base + found.contributions.sum(axis=1)
    np.testing.assert_allclose(total, model.predict_proba(X[:10]), atol=1e-12)


def test_a_row_is_explained_alike_in_any_company(make_rows, quick):
    X, y = make_rows()
    model = KeepfitRegressor(**quick).fit(X, y)
    many, one = model.explain(X[:20]), model.explain(X[7:8])
    np.testing.assert_array_equal(many.contributions[7], one.contributions[0])
    assert many.base == pytest.approx(y.mean(), abs=0.1 * y.std())
    assert many.importances["a"] == pytest.approx(np.abs(many.contributions[:, 0]).mean())
    assert model.explain(X[:20], contributions=False).importances == many.importances


def test_a_date_is_one_column(make_rows, quick):
    X, y = make_rows(800)
    X["day"] = pd.to_datetime(np.random.default_rng(0).integers(0, 700, len(X)), unit="D")
    model = KeepfitRegressor(**quick).fit(X, y + 20 * (X["day"].dt.day_of_week > 4))
    assert list(model.explain(X[:30]).importances) == ["day", "a", "b", "colour", "noise"]


def test_the_column_that_an_update_moved_comes_first(make_rows, quick):
    old = KeepfitRegressor(**quick, past="forget").fit(*make_rows())
    X, y = make_rows(seed=1)
    new = KeepfitRegressor(**quick, past="forget").fit(*make_rows()).partial_fit(X, y + X["noise"])
    found = new.explain(X[:30], against=old)
    assert next(iter(found.importances)) == "noise"
    change = new.predict(X[:30]) - old.predict(X[:30])
    np.testing.assert_allclose(found.base + found.contributions.sum(axis=1), change, atol=1e-12)


def drawn(plot, source):
    ax = plot(source, matplotlib.figure.Figure().subplots())
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax


def test_plots_of_a_regressor(make_rows, quick):
    X, y = make_rows()
    X = X.rename(columns={"a": r"$\broken$"})
    model = KeepfitRegressor(**quick).fit(X, y)
    curve = drawn(plots.learning_curves, model.report_).lines[0].get_ydata()
    assert list(curve) == model.report_["curves"]["valid"]
    dots = drawn(plots.predicted_against_actual, model.evaluate(X, y)).collections[0].get_offsets()
    assert sorted(dots[:, 0]) == sorted(y)
    found = model.explain(X[:20])
    bars = drawn(plots.importances, found).patches
    assert [bar.get_width() for bar in bars] == list(found.importances.values())
    with pytest.raises(ValueError, match="classifier"):
        plots.confusion(model.evaluate(X, y))


def test_plots_of_a_classifier(make_rows):
    X, y = make_rows(classes=["low", "high"])
    model = KeepfitClassifier(learner="dual")
    scores = model.fit(X, y).evaluate(X, y)
    assert drawn(plots.confusion, scores).images[0].get_array().tolist() == scores["confusion"]
    observed = drawn(plots.calibration, scores).lines[0].get_ydata()
    assert list(observed) == [each["observed"] for each in scores["calibration"]]
    result = keepfit.backtest(model, X, y, batches=3, X_test=X, y_test=y)
    lines = drawn(plots.backtest, result).lines
    np.testing.assert_array_equal(
        [line.get_ydata() for line in lines], [result.batches["error"], result.batches["frozen"]]
    )
    cells = drawn(plots.forgetting, result).images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(cells, result.matrix)


def test_plots_of_an_evolution():
    history = [
        {
            "generation": 1 + at,
            "best": 3 - at,
            "median": 4,
            "unevolved": None,
            "genes": {"g": 10**at},
        }
        for at in range(3)
    ]
    report = {"metric": "rmse", "history": history, "genes": [{"name": "g", "scale": "log"}]}
    assert [line.get_label() for line in drawn(plots.evolution, report).lines] == ["best", "median"]
    np.testing.assert_allclose(drawn(plots.genes, report).images[0].get_array(), [[0, 0.5, 1]])
