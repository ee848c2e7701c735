"""One model file serves Python and the tool."""

import io
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor


@pytest.fixture
def tool(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        program = os.environ.get("KEEPFIT_TOOL", root / "build/keepfit")
        done = subprocess.run([program, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def write_batch(make_rows):
    """Writes a CSV with dates, booleans and gaps, and returns it as pandas reads it."""

    def write(name, seed, classes):
        X, y = make_rows(seed=seed, classes=classes)
        when = pd.Timestamp("2024-01-01") + pd.to_timedelta((X["b"] * 999).round(), "h")
        frame = X.assign(when=when, big=X["a"] > 1, noise=X["noise"].where(X["b"] > -1), y=y)
        frame.to_csv(name, index=False)
        return pd.read_csv(name, parse_dates=["when"])

    return write


def assert_same_predictions(tool, path, frame):
    theirs = pd.read_csv(io.StringIO(tool("predict", path, "second.csv")))
    model = keepfit.load(path)
    if isinstance(model, KeepfitRegressor):
        assert_allclose(model.predict(frame), theirs["prediction"], rtol=1e-6)
    else:
        assert_array_equal(model.predict(frame), theirs["prediction"])
        columns = [f"p_{label}" for label in model.classes_]
        assert_allclose(model.predict_proba(frame), theirs[columns], atol=1e-6)


@pytest.mark.parametrize("classes", [None, ["low", "mid", "high"], [False, True]], ids=str)
def test_models_pass_between_python_and_the_tool(classes, tool, write_batch, quick):
    first, second = write_batch("first.csv", 0, classes), write_batch("second.csv", 1, classes)
    tool("train", "first.csv", "--target", "y", "-o", "tool.kf", "--set", "effort=fast")
    kind = KeepfitClassifier if classes else KeepfitRegressor
    kind(**quick).fit(first.drop(columns="y"), first["y"]).save("python.kf")
    assert_same_predictions(tool, "tool.kf", second)
    assert_same_predictions(tool, "python.kf", second)

    keepfit.update_file("tool.kf", second)
    tool("update", "python.kf", "second.csv")
    ours, theirs = keepfit.load("tool.kf"), keepfit.load("python.kf")
    assert ours.info()["rows_seen"] == theirs.info()["rows_seen"] == 800
    assert_array_equal(ours.predict(second), theirs.predict(second))


def test_a_stop_to_save_and_load_changes_nothing(make_rows, quick, saved, tmp_path):
    model = KeepfitRegressor(settings={"width": 8}, random_state=3, **quick).fit(*make_rows())
    model.save(tmp_path / "model.kf")
    loaded, batch = keepfit.load(tmp_path / "model.kf"), make_rows(seed=1)
    assert loaded.get_params() == model.get_params() | {"n_jobs": None}
    assert saved(clone(loaded).fit(*make_rows())) == saved(model)
    assert saved(loaded.partial_fit(*batch)) == saved(model.partial_fit(*batch))


def test_a_model_of_a_matrix_takes_a_matrix_after_loading(quick, tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 12))
    model = KeepfitRegressor(ignore=[2], **quick).fit(X, X[:, 10])
    model.save(tmp_path / "model.kf")
    loaded = keepfit.load(tmp_path / "model.kf")
    assert not hasattr(loaded, "feature_names_in_")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.predict_one(X[0]) == model.predict(X)[0]


def test_updates_of_one_file_take_turns(make_rows, quick, tmp_path):
    KeepfitRegressor(**quick).fit(*make_rows()).save(path := tmp_path / "model.kf")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda seed: keepfit.update_file(path, *make_rows(seed=seed)), (1, 2, 3)))
    assert keepfit.load(path).info()["rows_seen"] == 1600
    assert keepfit.rollback(path)["rows_seen"] == 1200


def test_update_file_takes_settings(make_rows, quick, tmp_path):
    KeepfitRegressor(**quick).fit(*make_rows()).save(path := tmp_path / "model.kf")
    keepfit.update_file(path, *make_rows(seed=1), settings={"past": "keep"})
    assert keepfit.load(path).past == "keep"


def test_file_errors_are_the_fitting_exceptions(make_rows, quick, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        keepfit.load(tmp_path / "absent.kf")
    with pytest.raises(FileNotFoundError):
        KeepfitRegressor(**quick).fit(*make_rows()).save(tmp_path / "no/such/folder.kf")
    (tmp_path / "notes.txt").write_text("not a model, but long enough to be taken for one")
    with pytest.raises(ValueError, match="model"):
        keepfit.load(tmp_path / "notes.txt")
