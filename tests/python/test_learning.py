"""Settings, updates, merging, intervals, export and backtests."""

import logging

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor


@pytest.fixture
def model(make_rows, quick):
    return KeepfitRegressor(**quick).fit(*make_rows())


def test_a_keyword_wins_over_settings_and_both_over_a_preset(make_rows):
    settings = {"epochs": 2, "keep": False, "max_networks": 9}
    model = KeepfitRegressor(preset="mann", max_networks=2, settings=settings, random_state=7)
    used = model.fit(*make_rows()).info()["settings"]
    expected = {"max_networks": 2, "epochs": 2, "keep": False, "memory_bytes": 0, "seed": 7}
    assert {name: used[name] for name in expected} == expected


def test_settings_may_be_a_file(make_rows, quick, tmp_path):
    (path := tmp_path / "best.settings").write_text("width=8\n")
    model = KeepfitRegressor(settings=path, **quick).fit(*make_rows())
    assert model.info()["settings"]["width"] == 8
    path.unlink()
    assert model.partial_fit(*make_rows(seed=1)).info()["rows_seen"] == 800


@pytest.mark.parametrize(
    ("parameters", "kind", "message"),
    [
        ({"effort": "heroic"}, ValueError, "heroic"),
        ({"settings": {"widht": 3}}, ValueError, "widht"),
        ({"ignore": [9]}, ValueError, "among the 4 columns"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"learner": "learnpp"}, NotImplementedError, "learnpp|Learn"),
    ],
)
def test_bad_parameters(parameters, kind, message, make_rows):
    with pytest.raises(kind, match=message):
        KeepfitRegressor(**parameters).fit(*make_rows())


def test_a_changed_parameter_holds_from_the_next_update(model, make_rows):
    model.set_params(past="keep").partial_fit(*make_rows(seed=1))
    assert model.info()["settings"]["past"] == "keep"
    with pytest.raises(ValueError, match="loss"):
        model.set_params(loss="huber").partial_fit(*make_rows(seed=2))


def test_validation_rows_are_the_ones_scored(make_rows, quick):
    X_val, y_val = make_rows(77, seed=1)
    model = KeepfitRegressor(**quick).fit(*make_rows(), X_val=X_val, y_val=y_val)
    assert model.report_["held_back"]["rows"] == 77


def test_weights_count_and_may_come_and_go(make_rows, quick):
    X, y = make_rows()
    shifted = np.arange(400) % 2 == 0
    model = KeepfitRegressor(**quick).fit(X, y + 10 * shifted, np.where(shifted, 0.01, 1))
    assert abs(np.mean(model.predict(X) - y)) < 1
    assert model.update(*make_rows(seed=1))["rows"] == 400

    unweighted = KeepfitRegressor(**quick).fit(X, y)
    assert unweighted.update(*make_rows(seed=1), sample_weight=shifted)["rows"] == 200
    assert unweighted.update(*make_rows(seed=2))["rows"] == 400


def test_update_skips_a_duplicate_but_partial_fit_learns_it(model, make_rows):
    batch = make_rows(seed=1)
    assert model.update(*batch)["rows_seen"] == 800
    assert model.update(*batch)["action"] == "duplicate"
    assert model.partial_fit(*batch).info()["rows_seen"] == 1200


def test_a_refused_update_warns_and_changes_nothing(model, make_rows, saved):
    (X, y), before = make_rows(seed=1), saved(model)
    shuffled = np.random.default_rng(0).permutation(y)
    with pytest.warns(UserWarning, match="refused"):
        report = model.update(X, shuffled)
    assert (report["action"], report["refusal"]["check"]) == ("refused", "no_signal")
    assert saved(model) == before
    assert model.update(X, shuffled, force=True)["rows_seen"] == 800


def test_check_rows_can_refuse_an_update(model, make_rows):
    (X, y), (X_check, y_check) = make_rows(seed=1), make_rows(seed=2)
    with pytest.warns(UserWarning, match="refused"):
        report = model.update(X, -y, X_check=X_check, y_check=y_check)
    assert report["refusal"]["check"] == "worse_on_check"


def test_a_dry_run_only_reports(model, make_rows):
    assert model.update(*make_rows(seed=1), dry_run=True)["rows_seen"] == 800
    assert model.info()["rows_seen"] == 400


def test_an_extra_column_is_noticed_or_learned(model, make_rows, caplog):
    X, y = make_rows(seed=1)
    wider = X.assign(bonus=X["a"] * X["b"])
    with caplog.at_level(logging.WARNING, "keepfit"):
        model.partial_fit(wider, y)
    assert "bonus" in caplog.text
    assert model.n_features_in_ == 4

    model.set_params(settings={"extra_columns": "learn"}).partial_fit(wider, y)
    assert list(model.feature_names_in_) == list(wider)
    assert model.predict_one(wider.iloc[0].tolist()) == model.predict(wider)[0]


def test_evaluate_agrees_with_score(model, make_rows):
    rows = make_rows(seed=1)
    assert model.evaluate(*rows)["r2"] == pytest.approx(model.score(*rows))


def test_quantile_loss(make_rows, quick):
    X, y = make_rows(2000)
    y += np.random.default_rng(1).normal(0, 3, 2000)
    model = KeepfitRegressor(loss="quantile", quantile=0.9, **quick).fit(X, y)
    assert np.mean(y < model.predict(X)) == pytest.approx(0.9, abs=0.04)
    assert model.evaluate(X, y)["metric"] == "pinball"


def test_intervals_cover_their_share(make_rows, quick):
    model, (X, y) = KeepfitRegressor(**quick).fit(*make_rows(3000)), make_rows(2000, seed=1)
    lower, upper = model.predict_interval(X, level=0.8).T
    assert np.mean((lower <= y) & (y <= upper)) == pytest.approx(0.8, abs=0.07)


def test_merge_joins_classes(make_rows, quick):
    X, y = make_rows(900, classes=[30, 20, 10])
    parts = [KeepfitClassifier(**quick).fit(X[rows], y[rows]) for rows in (y > 10, y == 10)]
    merged = keepfit.merge(parts)
    assert merged.classes_.tolist() == [10, 20, 30]
    assert merged.score(X, y) > 0.85
    assert merged.partial_fit(X, y).info()["rows_seen"] == 1800
    assert parts[0].classes_.tolist() == [20, 30]


def test_export(model, make_rows, tmp_path):
    X, y = make_rows(seed=1)
    model.export(tmp_path / "model.c", "c")
    assert '"green"' in (tmp_path / "model.c").read_text()
    model.export(tmp_path / "slim.kf", "slim")
    slim = keepfit.load(tmp_path / "slim.kf")
    assert_array_equal(slim.predict(X), model.predict(X))
    with pytest.raises(NotImplementedError, match="slim"):
        slim.partial_fit(X, y)


def test_backtest_matches_a_loop_of_partial_fit(make_rows, quick):
    (X, y), (X_test, y_test) = make_rows(600), make_rows(seed=1)
    model = KeepfitRegressor(**quick)
    result = keepfit.backtest(model, X, y, batches=3, X_test=X_test, y_test=y_test)
    table, errors = pd.DataFrame(result.batches), []
    for start in (0, 200, 400):
        model.partial_fit(X[start : start + 200], y[start : start + 200])
        errors.append(model.evaluate(X_test, y_test)["error"])
    assert table["test"].tolist() == pytest.approx(errors)
    assert table["error"].isna().tolist() == [True, False, False]
    assert result.overall["rows"] == 400
    assert_array_equal(np.isnan(result.matrix), np.tri(3, k=-1, dtype=bool))


def test_backtest_takes_a_column_or_its_values(make_rows, quick):
    (X, y), month = make_rows(), np.arange(400) % 2
    model = KeepfitRegressor(**quick)
    by_name = keepfit.backtest(model, X.assign(month=month), y, batch_by="month", retrain=True)
    by_values = keepfit.backtest(clone(model), X, y, batch_by=month, retrain=True)
    assert by_name.batches["rows"].tolist() == [200, 200]
    assert by_name.retrained["rows"] == 200
    assert by_name.overall == by_values.overall
