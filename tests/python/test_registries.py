"""skops and MLflow store an estimator, given the trusted types that the docs list."""

import re
from pathlib import Path

import mlflow.sklearn
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal

from keepfit import KeepfitClassifier, KeepfitRegressor

PAGE = Path(__file__).resolve().parents[2] / "docs/python.md"
TRUSTED = re.findall(r'^    "(keepfit\.[\w.]+)",$', PAGE.read_text(), re.MULTILINE)


@pytest.fixture(params=[KeepfitRegressor, KeepfitClassifier])
def fitted(request, make_rows, quick):
    X, y = make_rows(classes=["low", "high"] if request.param is KeepfitClassifier else None)
    X["at"] = pd.date_range("2024", periods=len(X), freq="7h", tz="Europe/Paris")
    return request.param(**quick).fit(X[:300], y[:300]), X, y


def assert_is_whole(loaded, model, X, y):
    X = X.assign(at=X["at"].dt.tz_convert("UTC"))
    assert_array_equal(loaded.predict(X), model.predict(X))
    both = [each.partial_fit(X[300:], y[300:]).predict(X) for each in (loaded, model)]
    assert_array_equal(*both)


def test_skops(fitted):
    assert_is_whole(skops.io.loads(skops.io.dumps(fitted[0]), trusted=TRUSTED), *fitted)


def test_mlflow(fitted, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow.set_tracking_uri((tmp_path / "runs").as_uri())
    mlflow.set_experiment("test")
    with mlflow.start_run():
        logged = mlflow.sklearn.log_model(
            fitted[0], name="model", skops_trusted_types=TRUSTED, pip_requirements=["keepfit"]
        )
    assert logged.flavors["sklearn"]["serialization_format"] == "skops"
    assert_is_whole(mlflow.sklearn.load_model(logged.model_uri), *fitted)
