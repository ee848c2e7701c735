"""What users stored with each release opens whole. tests/fixtures/make_release.py made it."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import keepfit
from tests.fixtures.make_release import KEYS, draw, keyed, late

FOLDERS = sorted((Path(__file__).parents[1] / "fixtures").glob("release-*/stored"))
NAMES = list(json.loads((FOLDERS[0] / "predictions.json").read_text()))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.parent.name)
def stored(request):
    return request.param


def opened(path):
    return keepfit.load(path) if path.suffix == ".kf" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("name", NAMES)
def test_it_predicts_what_it_did_even_once_saved_anew(stored, name):
    unseen, model = pd.read_csv(stored / "unseen.csv"), opened(stored / name)
    expected = json.loads((stored / "predictions.json").read_text())[name]
    for each in model, pickle.loads(pickle.dumps(model)):
        assert_allclose(each.predict(unseen), expected, atol=1e-3)


@pytest.mark.parametrize(("name", "shift"), [("regressor.pickle", 0), ("overturned.kf", 20)])
def test_it_learns_on(stored, name, shift):
    model = opened(stored / name)
    rows = model.info()["rows_seen"]
    X, y = draw(500, 7, shift)
    model.learn_one(X.iloc[0].to_dict(), y[0]).update(X[1:], y[1:])
    assert model.info()["rows_seen"] == rows + 500
    assert model.evaluate(*draw(500, 8, shift))["rmse"] < 1


def test_a_pickled_classifier_keeps_the_type_of_its_labels(stored):
    model, (X, y) = opened(stored / "classifier.pickle"), draw(100, 7)
    model.partial_fit(X, (y > 4).astype(int) + (y > 7))
    assert model.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", KEYS)
def test_its_keys_are_still_known(stored, kind):
    model = opened(stored / f"{kind}-keys.kf")
    X, y = keyed(kind)
    assert model.update(X[:50], y[:50])["rows_repeated"] == 50
    report = model.update(*keyed(kind, 80))  # with other labels, which 0.2 did not keep
    skipped = 60 if stored.parent.name == "release-0.2" else 0
    assert (report["rows_repeated"], report["rows_corrected"]) == (skipped, 60 - skipped)
    report = model.update(*keyed(kind, 90))
    assert (report["rows_repeated"], report["rows_corrected"]) == (skipped, 80 - skipped)


def test_its_versions_can_be_rolled_back_to(stored, tmp_path):
    path = shutil.copytree(stored, tmp_path / "stored") / "nightly.kf"
    keepfit.update_file(path, *draw(30, 3))
    assert [keepfit.rollback(path)["rows_seen"] for _ in range(3)] == [360, 330, 300]


@pytest.mark.parametrize("stored", FOLDERS[1:], ids=lambda folder: folder.parent.name)
def test_its_waiting_rows_are_learned_when_their_labels_come(stored):
    model, (X, y) = opened(stored / "late-labels.kf"), late(400)
    facts = json.loads((stored / "late-labels.json").read_text())
    assert model.info()["events"]["waiting_rows"] == facts["waiting_rows"] > 50
    assert_allclose(model.predict(X[300:]), facts["predictions"], atol=1e-3)
    report = model.update(X, y)
    assert {key: report[key] for key in facts["update"]} == pytest.approx(facts["update"], 1e-3)
