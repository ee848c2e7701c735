"""The estimators work wherever scikit-learn's own do."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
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
