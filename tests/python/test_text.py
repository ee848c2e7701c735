"""Columns of text: finding them, learning them, and all that a model does afterwards."""

import pickle

import numpy as np
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRIPTS = {
    "latin": (LATIN, " "),
    "cyrillic": ("".join(map(chr, range(0x430, 0x450))), " "),
    "chinese": ("".join(map(chr, range(0x4E00, 0x4F00))), ""),
    "thai": ("".join(map(chr, range(0xE01, 0xE2F))), ""),
}


def vocabulary(count, seed=0, script="latin"):
    random, letters = np.random.default_rng(seed), list(SCRIPTS[script][0])
    return ["".join(random.choice(letters, 5)) for _ in range(count)]


def reviews(count, seed, script="latin", known=0):
    """Each has one of 20 words that adds its index to the target, among six that say nothing."""
    random = np.random.default_rng(seed)
    telling, idle = vocabulary(20, 100 + known, script), vocabulary(300, 1, script)
    index, x = random.integers(20, size=count), random.normal(size=count)
    words = [random.permutation([telling[i], *random.choice(idle, 6)]) for i in index]
    X = pd.DataFrame({"review": [SCRIPTS[script][1].join(each) for each in words], "x": x})
    return X, index + 2 * x + random.normal(0, 0.5, count)


def topics(count, seed, classes=5):
    """Each class has ten words of its own, and a title has two of them."""
    random = np.random.default_rng(seed)
    own, idle = np.reshape(vocabulary(10 * classes, 7), (classes, 10)), vocabulary(300, 1)
    y = random.integers(classes, size=count)
    titles = [" ".join([*random.choice(own[k], 2), *random.choice(idle, 4)]) for k in y]
    return pd.DataFrame({"title": titles}), y


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def types(model):
    return {each["name"]: (each["type"], "words" in each) for each in model.info()["columns"]}


@pytest.fixture(scope="module")
def regressor(quick):
    return KeepfitRegressor(**quick).fit(*reviews(2000, 0))


@pytest.fixture(scope="module")
def classifier(quick):
    return KeepfitClassifier(**quick).fit(*topics(1000, 0))


@pytest.mark.parametrize("script", SCRIPTS)
def test_words_are_learned_in_any_script(quick, script):
    model = KeepfitRegressor(**quick).fit(*reviews(2000, 0, script))
    assert types(model)["review"] == ("text", True)
    assert rmse(model, *reviews(500, 1, script)) < 2.2  # 5.8 without the words


def test_a_table_of_nothing_but_text_is_learned(classifier):
    assert classifier.score(*topics(500, 1)) > 0.98


def test_case_width_quotes_and_spacing_do_not_matter(regressor):
    X = reviews(20, 1)[0].assign(review=lambda X: X["review"] + " it's")
    wide = {ord(letter): ord(letter) + 0xFEE0 for letter in LATIN}
    for respelled in (
        X["review"].str.upper(),
        X["review"].str.translate(wide),
        X["review"].str.replace(" ", "\u00a0\n ").str.replace("'", "\u2019"),
    ):
        assert (regressor.predict(X.assign(review=respelled)) == regressor.predict(X)).all()


def test_settings_say_what_is_text(quick):
    X, y = reviews(600, 0)
    X["title"] = np.tile(X["review"][:150], 4)
    X["tags"] = X["review"].str.replace(" ", "|")
    X["size"] = np.tile(["very small indeed", "rather large one"], 300)
    found = types(KeepfitRegressor(**quick).fit(X, y))
    assert found == {
        "review": ("text", True),
        "x": ("number", False),
        "title": ("category", True),
        "size": ("category", False),
    }
    named = KeepfitRegressor(**quick, text=["tags"], ignore=["review"], categorical=["title"])
    found = types(named.fit(X, y))
    assert (found["tags"], found["title"]) == (("text", True), ("category", False))
    assert "review" not in found
    with pytest.raises(ValueError, match='"x" is a number, so it cannot be named as text'):
        named.set_params(text=["x"]).partial_fit(X, y)


def test_an_update_can_name_a_column_that_was_left_out(quick):
    def tagged(seed):
        X, y = reviews(1500, seed)
        return X.assign(review=X["review"].str.replace(" ", "|")), y

    model = KeepfitRegressor(**quick).fit(*tagged(0))
    assert "review" not in types(model)
    model.set_params(text=["review"]).partial_fit(*tagged(1))
    assert rmse(model, *tagged(2)) < 3


def test_titles_that_all_come_again_become_categories_too(quick):
    X, y = reviews(60, 0)
    model = KeepfitRegressor(**quick).fit(X, y)
    assert types(model)["review"] == ("text", True)
    model.partial_fit(X.assign(x=-X["x"]), y - 4 * X["x"])
    assert types(model)["review"] == ("category", True)


def test_random_words_change_nothing(quick, make_rows):
    X, y = make_rows(1000)
    worded = X.assign(comment=reviews(1000, 5)[0]["review"])
    plain = KeepfitRegressor(**quick).fit(X, y).predict(X)
    model = KeepfitRegressor(**quick).fit(worded, y)
    assert (model.predict(worded) == plain).all()
    assert (model.predict(X) == plain).all()


@pytest.mark.parametrize("length", [1, 4])
def test_copies_of_a_row_do_not_make_random_words_look_useful(quick, make_rows, length):
    X, y = make_rows(400)
    X["comment"] = reviews(400, 5)[0]["review"] * length
    model = KeepfitRegressor(**quick).fit(pd.concat([X] * 3), np.tile(y, 3))
    assert model.explain(X[:20]).words == {}


@pytest.mark.parametrize("size", [1, 40, 1000])
def test_updates_learn_new_words_and_keep_the_old(regressor, size):
    model, (X, y) = pickle.loads(pickle.dumps(regressor)), reviews(2000, 2, known=1)
    assert rmse(model, X, y) > 5
    for at in range(0, len(y), size):
        if size == 1:
            model.learn_one(X.iloc[at].to_dict(), y[at])
        else:
            assert model.update(X[at : at + size], y[at : at + size])["action"] != "refused"
    assert rmse(model, *reviews(500, 3, known=1)) < 2.2
    assert rmse(model, *reviews(500, 3)) < 2.2


def test_a_first_batch_of_one_row_is_enough_to_start(quick):
    model, (X, y) = KeepfitRegressor(**quick), reviews(2000, 0)
    for first, end in [(0, 1), (1, 5), (5, 50), (50, 500), (500, 2000)]:
        model.partial_fit(X[first:end], y[first:end])
    assert rmse(model, *reviews(500, 1)) < 2.2


def test_classes_that_never_share_a_batch_are_told_apart(quick):
    model, (X, y) = KeepfitClassifier(**quick), topics(2000, 0)
    for label in range(5):
        model.partial_fit(X[y == label], y[y == label])
    assert model.score(*topics(500, 1)) > 0.97


def test_merging_joins_words_and_classes(quick):
    parts = [KeepfitRegressor(**quick).fit(*reviews(2000, seed, known=seed)) for seed in (0, 1)]
    merged = keepfit.merge(parts)
    assert max(rmse(merged, *reviews(500, 3, known=known)) for known in (0, 1)) < 2.5
    X, y = topics(2000, 0)
    parts = [KeepfitClassifier(**quick).fit(X[own], y[own]) for own in (y >= 2, y < 3)]
    assert keepfit.merge(parts).score(*topics(500, 1)) > 0.97


def test_the_guards_know_text(regressor, classifier):
    model = pickle.loads(pickle.dumps(regressor))
    assert model.update(*reviews(2000, 0))["action"] == "duplicate"
    for fitted, (X, y) in ((model, reviews(200, 4)), (classifier, topics(200, 4))):
        with pytest.warns(UserWarning, match="wholly missing"):
            fitted.update(X.assign(**{X.columns[0]: None}), y, dry_run=True)
    X, y = reviews(2000, 5, known=1)
    X_check, y_check = reviews(300, 6, known=1)
    report = model.update(X, y, X_check=X_check, y_check=y_check)
    assert report["check"]["after"] == pytest.approx(rmse(model, X_check, y_check))


def test_no_text_is_stored_and_the_words_take_a_fixed_size(quick, saved):
    sizes = []
    for count in (300, 3000):
        X, y = reviews(count, 0)
        model = KeepfitRegressor(**quick, memory_bytes=20_000).fit(X, y)
        model.partial_fit(*reviews(10, 1))
        assert model.info()["pending_rows"] == 10
        content = saved(model)
        assert not any(word.encode() in content for word in vocabulary(300, 1))
        sizes.append(len(content))
    assert sizes[1] < 1.05 * sizes[0]


def test_a_word_counts_from_its_second_row(quick):
    X, y = reviews(1000, 0)
    X.loc[:2, "review"] = ["\u4e00", "\u4e01", "\u4e01 \u4e03"]
    y[:3] = 19
    probes = pd.DataFrame({"review": ["\u4e00", "\u4e01", "\u4e02"], "x": 0})
    once, twice, never = KeepfitRegressor(**quick).fit(X, y).predict(probes)
    assert once == never < twice


def test_a_text_past_the_limit_is_refused(regressor):
    X = pd.DataFrame({"review": ["a b", "long " * 220_000], "x": 0})
    for call in (regressor.predict, lambda X: regressor.predict_one(X.iloc[1].to_dict())):
        with pytest.raises(ValueError, match="at most 1048576 bytes"):
            call(X)


def test_explanations_name_the_column_and_its_words(regressor, classifier):
    telling = vocabulary(20, 100)
    idle = " ".join(vocabulary(6, 1))
    X = pd.DataFrame({"review": [f"{idle} {telling[19].upper()}", f"{telling[0]} {idle}", None]})
    found = regressor.explain(X.assign(x=0))
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(
        regressor.predict(X.assign(x=0))
    )
    high, low, blank = found.words["review"]
    assert next(iter(high.items())) == (telling[19].upper(), pytest.approx(9.5, abs=3))
    assert next(iter(low.items())) == (telling[0], pytest.approx(-9.5, abs=3))
    assert blank == {}
    X, _ = topics(5, 1)
    for title, words in zip(X["title"], classifier.explain(X).words["title"], strict=True):
        assert next(iter(words)) in title.split()[:2]


def test_a_change_is_explained_with_each_models_own_words(regressor):
    later = pickle.loads(pickle.dumps(regressor)).partial_fit(*reviews(1000, 2, known=1))
    X, _ = reviews(30, 3, known=1)
    found = later.explain(X, against=regressor)
    change = later.predict(X) - regressor.predict(X)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(change)
    assert next(iter(found.importances)) == "review"


@pytest.mark.parametrize("classifies", [False, True])
def test_every_way_to_predict_agrees(regressor, classifier, classifies, exported_c, tmp_path):
    model, (X, _) = (classifier, topics(60, 1)) if classifies else (regressor, reviews(60, 1))
    X.iloc[:5, 0] = [None, "NA", "?!", "\u4e2d\u6587 \U0001f600", X.iloc[5, 0].upper() + "."]
    method = "predict_proba" if classifies else "predict"
    expected = getattr(model, method)(X)
    model.export(tmp_path / "slim.kf", "slim")
    assert (getattr(keepfit.load(tmp_path / "slim.kf"), method)(X) == expected).all()
    assert (tmp_path / "slim.kf").stat().st_size < 1e6
    rows = [getattr(model, f"{method}_one")(row) for row in X.to_dict("records")]
    assert ([list(row.values()) for row in rows] if classifies else rows) == expected.tolist()
    np.testing.assert_allclose(exported_c(model, X).squeeze(), expected, atol=1e-4)
    with pytest.raises(NotImplementedError, match=f'words of column "{X.columns[0]}"'):
        model.to_onnx()


def test_threads_do_not_change_the_model(saved):
    X, y = topics(1500, 0)
    one, two = (KeepfitClassifier(effort="fast", n_jobs=n).fit(X, y) for n in (1, 2))
    assert saved(one) == saved(two)


def test_the_names_of_series_stay_categories(quick):
    names = reviews(120, 0)[0]["review"]
    X = pd.MultiIndex.from_product(
        [pd.date_range("2020", periods=30), names], names=["day", "shop"]
    ).to_frame(index=False)
    y = np.tile(np.arange(120), 30) + np.random.default_rng(0).normal(size=len(X))
    model = KeepfitRegressor(**quick).fit(X, y)
    assert types(model)["shop"] == ("category", False)
    assert len(model.forecast(1)["shop"]) == 120
