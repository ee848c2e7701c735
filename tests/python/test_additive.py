"""The head as an additive model beside the networks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from keepfit import KeepfitClassifier


def loans(count, seed):
    """About 5% are bad, and each of 20 columns tells a little."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 20))
    return X, random.random(count) < 1 / (1 + np.exp(3.4 - 0.22 * X.sum(axis=1)))


def matches(count, seed):
    """The stronger of 60 teams is likelier to win, wherever they play."""
    strength, random = np.random.default_rng(0).normal(size=60), np.random.default_rng(seed)
    home, away, city = random.integers(0, 60, (3, count))
    won = random.logistic(size=count) < strength[home] - strength[away]
    return pd.DataFrame({"home": home, "away": away, "city": city}).astype("category"), won


@pytest.mark.parametrize("seed", range(4))
def test_a_small_table_with_rare_positives_is_ranked(quick, seed):
    X, y = loans(5000, 100)
    model = KeepfitClassifier(**quick).fit(*loans(750, seed))
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.62


def test_it_helps_a_noisy_stream_of_many_categories(quick):
    losses = {}
    for fast_layer in ("on", "off"):
        model = KeepfitClassifier(**quick, settings={"fast_layer": fast_layer})
        for seed in range(1, 21):
            model.partial_fit(*matches(400, seed))
        losses[fast_layer] = model.evaluate(*matches(5000, 100))["log_loss"]
    assert losses["on"] < 0.99 * losses["off"]


def test_the_order_of_a_first_table_does_not_matter(quick):
    (X, y), test = matches(4000, 1), matches(5000, 100)
    order = np.argsort(y, kind="stable")
    shuffled = KeepfitClassifier(**quick).fit(X, y).evaluate(*test)
    by_class = KeepfitClassifier(**quick).fit(X.iloc[order], y[order]).evaluate(*test)
    assert by_class["log_loss"] == pytest.approx(shuffled["log_loss"], rel=0.02)
