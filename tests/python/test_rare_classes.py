"""What had few rows must outlast the updates that lack it."""

import numpy as np
import pandas as pd
import pytest

from keepfit import KeepfitClassifier, KeepfitRegressor

CENTRES = np.array([[0, 0, 0, 0], [7, 0, 0, 0], [0, 7, 0, 0], [7, 7, 0, 0]])


def blobs(random, *counts):
    labels = np.repeat(np.arange(len(counts)), counts)
    return CENTRES[labels] + random.normal(0, 0.6, (len(labels), 4)), labels


@pytest.mark.parametrize("rare", [2, 4])
def test_a_rare_class_outlasts_updates_without_it(rare):
    random = np.random.default_rng(rare)
    model = KeepfitClassifier(n_jobs=1).fit(*blobs(random, 500, 400, 300, rare))
    own, others = blobs(random, 0, 0, 0, 200), blobs(random, 200, 200, 200)
    assert model.score(*own) > 0.85
    for _ in range(15):
        model.partial_fit(*blobs(random, 200, 150, 100))
        assert model.score(*own) > 0.85
        assert model.score(*others) > 0.99


def test_batches_that_lack_a_common_class_do_not_move_its_border():
    random = np.random.default_rng(0)
    centres = random.normal(0, 1, (4, 40))
    centres[1] = centres[0] + random.normal(0, 0.6, 40)

    def rows(*counts):
        labels = random.permutation(np.repeat(np.arange(len(counts)), counts))
        return centres[labels] + random.normal(0, 1, (len(labels), 40)), labels

    model = KeepfitClassifier(effort="fast", n_jobs=1).fit(*rows(500, 500, 500))
    model.partial_fit(*rows(200, 200, 200, 400))
    lacking = rows(0, 500)
    before = model.score(*lacking)
    for _ in range(4):
        model.partial_fit(*rows(60, 0, 30, 30))
    assert model.score(*lacking) > before - 0.01


def sales(random, shops):
    X = pd.DataFrame({"shop": shops, "price": random.random(len(shops))})
    level = X.shop.map({"north": 10, "south": 14, "airport": 30})
    return X, level - 5 * X.price + random.normal(0, 0.5, len(X))


def test_a_rare_category_outlasts_updates_without_it():
    random, usual = np.random.default_rng(0), ["north", "south"] * 250
    model = KeepfitRegressor(n_jobs=1).fit(*sales(random, 2 * usual + 4 * ["airport"]))
    X, y = sales(random, 200 * ["airport"])
    for _ in range(15):
        model.partial_fit(*sales(random, usual))
        assert abs(np.mean(model.predict(X) - y)) < 2
