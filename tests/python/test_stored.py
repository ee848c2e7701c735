"""What users stored with release 0.2 opens whole. tests/fixtures/make_release.py made it."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import keepfit
from tests.fixtures.make_release import KEYS, draw, keyed

STORED = Path(__file__).parents[1] / "fixtures/release-0.2/stored"
PREDICTIONS = json.loads((STORED / "predictions.json").read_text())


def opened(name):
    path = STORED / name
    return keepfit.load(path) if path.suffix == ".kf" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_it_predicts_what_it_did_even_once_saved_anew(name):
    unseen, model = pd.read_csv(STORED / "unseen.csv"), opened(name)
    for each in model, pickle.loads(pickle.dumps(model)):
        assert_allclose(each.predict(unseen), PREDICTIONS[name], atol=1e-3)


@pytest.mark.parametrize(("name", "shift"), [("regressor.pickle", 0), ("overturned.kf", 20)])
def test_it_learns_on(name, shift):
    model = opened(name)
    rows = model.info()["rows_seen"]
    X, y = draw(500, 7, shift)
    model.learn_one(X.iloc[0].to_dict(), y[0]).update(X[1:], y[1:])
    assert model.info()["rows_seen"] == rows + 500
    assert model.evaluate(*draw(500, 8, shift))["rmse"] < 1


def test_a_pickled_classifier_keeps_the_type_of_its_labels():
    model, (X, y) = opened("classifier.pickle"), draw(100, 7)
    model.partial_fit(X, (y > 4).astype(int) + (y > 7))
    assert model.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", KEYS)
def test_its_keys_are_still_known(kind):
    model = opened(f"{kind}-keys.kf")
    assert model.update(*keyed(kind, 80))["rows_repeated"] == 60
    report = model.update(*keyed(kind, 90))  # with other labels, which format 2 did not keep
    assert (report["rows_repeated"], report["rows_corrected"]) == (60, 20)


def test_its_versions_can_be_rolled_back_to(tmp_path):
    path = shutil.copytree(STORED, tmp_path / "stored") / "nightly.kf"
    keepfit.update_file(path, *draw(30, 3))
    assert [keepfit.rollback(path)["rows_seen"] for _ in range(3)] == [360, 330, 300]
