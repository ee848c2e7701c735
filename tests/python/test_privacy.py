"""An export holds nothing that one row alone determines."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor
from tests.fixtures.make_release import draw

STORED = Path(__file__).parents[1] / "fixtures/release-0.2/stored"


@pytest.fixture
def exports(tmp_path):
    """The bytes of every export, one after the other."""

    def read(model, formats=("slim", "c", "graph")):
        for format in formats:
            model.export(tmp_path / format, format)
        return b"".join((tmp_path / format).read_bytes() for format in formats)

    return read


def visits(guests, seed=0):
    """Each guest has a level of their own."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"guest": guests, "age": random.uniform(20, 60, len(guests))})
    level = [np.random.default_rng(list(guest.encode())).normal(0, 10) for guest in guests]
    return X, (X.age + level + random.normal(size=len(X))).rename("y")


REGULARS = [f"regular-{at % 40}" for at in range(400)]
SINGLES = [f"single-{at}" for at in range(60)]


@pytest.mark.parametrize("learner", ["boost", "dual"])
def test_a_label_of_one_row_has_no_name_or_level(exports, exported, quick, learner):
    model = KeepfitRegressor(**quick, learner=learner).fit(*visits(REGULARS + SINGLES[:30]))
    model.update(*visits(SINGLES[30:] + REGULARS[:30], 1))
    held = exports(model)
    assert b"regular-7" in held
    assert b"single-" not in held
    X = pd.DataFrame({"guest": ["stranger", *SINGLES], "age": 40.0})
    predicted = model.predict(X)
    assert len(set(predicted)) == 1
    for found in exported(model, X):
        assert_allclose(found[:, 0], predicted, rtol=1e-4)


def test_a_label_counts_from_its_second_row_whenever_that_comes(quick):
    model = KeepfitRegressor(**quick).fit(*visits(REGULARS + SINGLES))
    model.learn_one({"guest": "late", "age": 30}, 30)
    model = keepfit.merge([pickle.loads(pickle.dumps(model))])
    again = visits(["late", "SINGLE-3", "stranger"], 1)
    assert model.new_categories(again[0])["columns"][0]["rows"] == 3
    model.update(*again)
    assert model.new_categories(again[0])["columns"][0]["rows"] == 1


@pytest.mark.parametrize("how", ["duplicate", "known key", "no target", "no weight"])
def test_a_row_that_is_not_learned_is_no_second_row(exports, quick, how):
    X, y = visits(REGULARS + SINGLES)
    X = X.assign(id=X.index, share=1.0)
    settings = {"weight": "share"} | ({"key": "id"} if how == "known key" else {"ignore": "id"})
    model = KeepfitRegressor(**quick, settings=settings).fit(X[:430], y[:430])
    model.update(X[430:], y[430:])
    if how == "duplicate":
        assert model.update(X[430:], y[430:])["action"] == "duplicate"
    else:
        X.loc[0, "id"] = -1
        X.loc[1:, "share"] = float(how != "no weight")
        report = model.update(X, y.where((y.index == 0) | (how != "no target")))
        assert report["rows"] == 1
    assert b"single-" not in exports(model)


def test_a_batch_is_known_again_once_its_labels_have_names(quick):
    model = KeepfitRegressor(**quick).fit(*visits(REGULARS))
    for seed in 1, 2:
        model.update(*visits(SINGLES + REGULARS[:60], seed))
    assert model.update(*visits(SINGLES + REGULARS[:60], 1))["action"] == "duplicate"


@pytest.mark.parametrize("learner", ["boost", "dual", "learnpp"])
def test_a_column_may_have_no_category_yet(exported, quick, learner):
    X, y = visits(SINGLES)
    model = KeepfitClassifier(**quick, learner=learner, categorical=["guest"]).fit(X, y > 40)
    assert model.info()["columns"][0]["categories"] == 0
    if learner != "learnpp":
        for found in exported(model, X):
            assert_allclose(found, model.predict_proba(X), atol=1e-4)
    strangers, targets = visits([f"other-{at}" for at in range(20)], 1)
    assert model.update(strangers, targets > 40)["rows"] == 20
    model = pickle.loads(pickle.dumps(model))
    for seed in range(2, 10):
        X, y = visits(SINGLES, seed)
        assert model.update(X, y > 40)["refusal"] is None
    assert model.info()["columns"][0]["categories"] == len(SINGLES)


def test_a_class_of_one_row_is_still_a_class(make_rows, quick):
    X, y = make_rows(classes=["low", "high"])
    assert "rare" in KeepfitClassifier(**quick).fit(X, y.mask(y.index == 0, "rare")).classes_


@pytest.mark.parametrize("rows", [25, 60, 2000])
def test_no_number_of_a_row_is_held(exports, quick, rows):
    random = np.random.default_rng(rows)
    X = pd.DataFrame({"income": random.lognormal(10, 1, rows), "age": random.uniform(20, 60, rows)})
    X["bonus"] = X.income.where(X.index == 3) / 7
    y = X.income / 1000 + X.age
    model = KeepfitRegressor(**quick).fit(X[:-1], y[:-1])
    error = model.update(X[-1:], y[-1:])["before"]
    held = exports(model)
    for value in [*X.stack().dropna(), *y, error]:
        assert struct.pack("<d", value) not in held
        assert repr(float(value))[:11].encode() not in held


def test_a_slim_model_does_not_depend_on_the_ids(make_rows, exports, quick):
    X, y = make_rows()
    tables = (X.assign(who=[f"{prefix}{at * 7919}" for at in X.index]) for prefix in "pq")
    first, second = (exports(KeepfitRegressor(**quick).fit(each, y), ["slim"]) for each in tables)
    assert first == second


def test_a_model_of_format_2_loses_such_names_at_its_first_update(exports):
    model, (X, y) = keepfit.load(STORED / "nightly.kf.versions/1.kf"), draw(300, 0)
    rows_of = X.guest.value_counts()
    single = rows_of.index[rows_of == 1].to_series().pipe(lambda each: each[each.str.len() > 5])
    model = pickle.loads(pickle.dumps(model))
    assert all(name.encode() in exports(model, ["slim"]) for name in single)
    model.learn_one({"size": 1, "colour": "red", "guest": single.iloc[0]}, 4)
    held = exports(model)
    assert [name for name in single if name.encode() in held] == [single.iloc[0]]
    assert model.update(X, y)["action"] == "duplicate"
