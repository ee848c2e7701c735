"""The settings `increasing` and `decreasing` hold exactly, whatever the data say."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

CONSTRAINED = {"increasing": ["up"], "decreasing": ["down"], "effort": "fast", "n_jobs": 1}
VARIANTS = {
    "default": {},
    "classes": {},
    "poisson": {"loss": "poisson"},
    "quantile": {"loss": "quantile", "depth": 1, "width": 5},
    "mann": {"preset": "mann", "epochs": 10, "max_networks": 6},
    "fast weights": {"depth": 3, "settings": {"fast_scale": 2}},
}


def contrary(count, seed, shift=0.0, classes=False):
    """The target goes against both constraints in places. `shift` moves "up" and the level on."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-2, 2, (count, 3)), columns=["up", "down", "free"])
    X["up"] += shift
    X["shop"] = random.choice(list("abc"), count).astype(object)
    y = X["up"] * (1 + X["free"]) + 2 * np.sin(3 * X["up"]) - X["down"] + np.cos(4 * X["down"])
    y += (X["shop"] == "a") * X["down"] * 3 - 2 * shift + random.normal(size=count)
    X.loc[::17, "up"] = np.nan
    return X, y > 0 if classes else (y + 12).clip(0)


def sweeps(column):
    """Twelve rows, each at rising values of one column, of which some lie very close."""
    near = 0.3 + np.arange(100) * 2e-7
    values = np.sort([-1e300, *np.linspace(-3, 9, 198), *near, 1e300])
    X = contrary(12, 99)[0]
    return X.loc[X.index.repeat(len(values))].assign(**{column: np.tile(values, 12)})


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]


def assert_monotone(predict):
    for column, direction in (("up", 1), ("down", -1)):
        steps = direction * np.diff(predict(sweeps(column))[:, -1].reshape(12, -1))
        assert steps.min() >= 0
        assert steps.max() > 0


@pytest.fixture(scope="module", params=VARIANTS)
def model(request):
    """It is checked after each of its steps: small batches, a large one, and a merge."""
    classes = request.param == "classes"
    kind = KeepfitClassifier if classes else KeepfitRegressor
    first = kind(**CONSTRAINED | VARIANTS[request.param]).fit(*contrary(800, 0, 0, classes))
    models = [first, kind(**first.get_params()).fit(*contrary(500, 1, 1, classes))]
    model = first if request.param == "mann" else keepfit.merge(models)
    for seed, count in enumerate([40, 40, 500, 40, 40, 40, 40], 2):
        assert_monotone(lambda X: outputs(model, X))
        model.partial_fit(*contrary(count, seed, seed / 2, classes))
    return model


def test_in_the_library_and_its_file(model, tmp_path):
    model.save(tmp_path / "model.kf")
    assert_monotone(lambda X: outputs(keepfit.load(tmp_path / "model.kf"), X))


@pytest.mark.parametrize("export", [0, 1], ids=["c", "onnx"])
def test_in_exports(model, exported, export):
    assert_monotone(lambda X: exported(model, X)[export])


NUMBERS = st.floats(-4, 8) | st.floats(allow_nan=False)


@settings(deadline=None, max_examples=300)
@given(
    st.tuples(NUMBERS, NUMBERS), st.tuples(NUMBERS, NUMBERS), st.floats(), st.sampled_from("abz")
)
def test_for_any_two_rows(model, ups, downs, free, shop):
    rows = {"up": sorted(ups), "down": sorted(downs, reverse=True), "free": free, "shop": shop}
    lower, higher = outputs(model, pd.DataFrame(rows))[:, -1]
    assert lower <= higher


def test_without_constraints_the_same_data_break_them(quick):
    model = KeepfitRegressor(**quick).fit(*contrary(800, 0))
    with pytest.raises(AssertionError):
        assert_monotone(lambda X: outputs(model, X))


def test_a_true_constraint_costs_little():
    X = np.random.default_rng(0).random((9000, 5))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 10 * X[:, 2] * X[:, 3] - 5 * X[:, 4]
    y += np.random.default_rng(1).normal(size=len(y))
    free, bound = (
        KeepfitRegressor(**given).fit(X[:4000], y[:4000]).evaluate(X[4000:], y[4000:])["rmse"]
        for given in ({}, {"increasing": [2, 3], "decreasing": [4]})
    )
    assert bound < 1.03 * free


def test_they_are_about_the_positive_class():
    X, y = contrary(600, 0, classes=True)
    model = KeepfitClassifier(**CONSTRAINED, positive="bad").fit(X, np.where(y, "bad", "good"))
    assert_monotone(lambda X: model.predict_proba(X)[:, :1])


def test_an_update_can_add_one(quick):
    model = KeepfitRegressor(**quick).fit(*contrary(800, 0)).set_params(**CONSTRAINED)
    with pytest.raises(ValueError, match="needs new rows"):
        model.flush()
    model.partial_fit(*contrary(5, 1))
    assert_monotone(lambda X: outputs(model, X))


def test_a_second_class_may_come_later_but_no_third():
    X, y = contrary(900, 0, classes=True)
    model = KeepfitClassifier(**CONSTRAINED).fit(X[~y][:50], y[~y][:50].astype(int))
    model.partial_fit(X, y.astype(int))
    assert_monotone(model.predict_proba)
    with pytest.warns(UserWarning, match="increasing and decreasing need two classes"):
        assert model.update(X[:90], np.arange(90) % 3)["refusal"]["check"] == "new_class"


def test_models_with_other_constraints_are_not_merged(quick):
    models = [KeepfitRegressor(**given).fit(*contrary(100, 0)) for given in (quick, CONSTRAINED)]
    with pytest.raises(NotImplementedError, match="differ in what is increasing"):
        keepfit.merge(models)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"increasing": ["upp"]}, 'names "upp", which is no column'),
        ({"increasing": ["up"], "ignore": ["up"]}, 'names "up", which is no column'),
        ({"decreasing": ["shop"]}, '"shop" is a category'),
        ({"increasing": ["up"], "decreasing": [0]}, "both increasing and decreasing"),
        ({"increasing": ["up"], "learner": "dual"}, "need the learner boost"),
    ],
)
def test_what_cannot_be_constrained(given, message):
    with pytest.raises(ValueError, match=message):
        KeepfitRegressor(**given).fit(*contrary(50, 0))


def test_three_classes_cannot_be_constrained():
    with pytest.raises(ValueError, match='two classes to predict, and "target" has 3'):
        KeepfitClassifier(**CONSTRAINED).fit(contrary(60, 0)[0], np.arange(60) % 3)
