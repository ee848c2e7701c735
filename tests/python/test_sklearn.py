"""The estimators work wherever scikit-learn's own do."""

import joblib
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keepfit import KeepfitClassifier, KeepfitRegressor

EXPECTED_FAILURES = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "A weight of 2 is not exactly a repeated row: batches and held-back rows are drawn by row.",
)


@parametrize_with_checks(
    [KeepfitRegressor(), KeepfitClassifier()],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipeline(make_rows, quick):
    scaler = make_column_transformer((StandardScaler(), ["a", "b"]), remainder="passthrough")
    pipeline = make_pipeline(scaler, KeepfitRegressor(**quick)).fit(*make_rows())
    assert pipeline.score(*make_rows(seed=1)) > 0.9


def test_grid_search_in_two_processes(make_rows, quick):
    grid = {"ignore": [["a"], ["noise"]]}
    search = GridSearchCV(KeepfitRegressor(**quick), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(*make_rows()).best_params_ == {"ignore": ["noise"]}


def test_calibration(make_rows, quick):
    calibrated = CalibratedClassifierCV(KeepfitClassifier(**quick), cv=2)
    calibrated.fit(*make_rows(classes=["low", "high"]))
    X, y = make_rows(seed=1, classes=["low", "high"])
    assert calibrated.score(X, y) > 0.9
    assert calibrated.predict_proba(X).sum(axis=1) == pytest.approx(np.ones(len(X)))


def test_a_grid_search_reaches_the_common_settings(make_rows, quick):
    grid = {"learning_rate": [1e-6, 0.01], "width": [8]}
    search = GridSearchCV(KeepfitRegressor(**quick), grid, cv=2).fit(*make_rows())
    assert (
        search.best_estimator_.info()["settings"].items()
        >= {"learning_rate": 0.01, "width": 8}.items()
    )


def test_feature_importances(make_rows, quick):
    X, y = make_rows()
    model = KeepfitRegressor(ignore=["b"], **quick).fit(X, y)
    a, b, noise, colour = model.feature_importances_
    assert a > colour > noise > b == 0
    assert a + colour + noise == pytest.approx(1)
    assert list(
        SelectFromModel(KeepfitRegressor(**quick), threshold=0.5)
        .fit(X[["b", "a"]], y)
        .get_support()
    ) == [False, True]
    assert not hasattr(KeepfitRegressor(), "feature_importances_")
    assert not hasattr(KeepfitRegressor(memory_bytes=0, **quick).fit(X, y), "feature_importances_")


def test_threads_follow_joblib(monkeypatch):
    def threads_for(n_jobs):
        return KeepfitRegressor(n_jobs=n_jobs)._run.threads

    for name in "OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT":
        monkeypatch.delenv(name, raising=False)
    assert threads_for(None) == threads_for(-1) == 0
    with joblib.parallel_config(n_jobs=3):
        assert (threads_for(None), threads_for(5)) == (3, 5)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        tasks = (joblib.delayed(threads_for)(n_jobs) for n_jobs in (None, -1, 4))
        assert joblib.Parallel(n_jobs=2)(tasks) == [1, 1, 4]
