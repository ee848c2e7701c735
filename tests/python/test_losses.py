"""Each loss beats squared error on its own metric, on data that is made for it."""

import numpy as np
import pytest
from sklearn import metrics

from keepfit import KeepfitClassifier, KeepfitRegressor

LEARNED = 3000
FLOOR = 1e-3  # squared error may predict a mean of 0 or less, which has no deviance


def claims(random, signal):
    return random.gamma(2 * random.poisson(np.exp(signal - 1)), 0.5)


def with_outliers(random, signal):
    return signal + random.normal(0, np.where(random.random(len(signal)) < 0.05, 30, 0.3))


def huber(y, predicted):
    size = np.abs(y - predicted)
    return np.mean(np.where(size <= 0.5, size**2 / 2, 0.5 * (size - 0.25)))


CASES = {
    "poisson_deviance": (
        {"loss": "poisson"},
        lambda random, signal: random.poisson(np.exp(signal)),
        metrics.mean_poisson_deviance,
    ),
    "tweedie_deviance": (
        {"loss": "tweedie", "tweedie_power": 1.4},
        claims,
        lambda y, predicted: metrics.mean_tweedie_deviance(y, predicted, power=1.4),
    ),
    "huber": ({"loss": "huber", "huber_delta": 0.5}, with_outliers, huber),
    "pinball": (
        {"loss": "quantile", "quantile": 0.9},
        lambda random, signal: signal + random.exponential(np.exp(signal / 3)),
        lambda y, predicted: metrics.mean_pinball_loss(y, predicted, alpha=0.9),
    ),
}


def rows(draw):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (3 * LEARNED, 4))
    return X, draw(random, 2 * X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 0])


@pytest.mark.parametrize("metric", CASES)
def test_a_loss_wins_on_its_own_metric_before_and_after_an_update(metric, quick):
    parameters, draw, measure = CASES[metric]
    X, y = rows(draw)
    own = KeepfitRegressor(**quick, **parameters)
    squared = KeepfitRegressor(**quick, settings={"link": "identity"})
    X_test, y_test = X[LEARNED:], y[LEARNED:]
    for batch in np.split(np.arange(LEARNED), 2):
        own.partial_fit(X[batch], y[batch])
        baseline = squared.partial_fit(X[batch], y[batch]).predict(X_test)
        baseline = baseline.clip(FLOOR) if "deviance" in metric else baseline
        error = own.evaluate(X_test, y_test)[metric]
        assert error == pytest.approx(measure(y_test, own.predict(X_test)))
        assert error < measure(y_test, baseline)


def test_balanced_class_weights_win_on_balanced_accuracy(quick):
    X, y = rows(lambda random, signal: signal + random.logistic(size=len(signal)) > 3.5)

    def accuracy(weights):
        model = KeepfitClassifier(**quick, class_weight=weights).fit(X[:LEARNED], y[:LEARNED])
        return metrics.balanced_accuracy_score(y[LEARNED:], model.predict(X[LEARNED:]))

    assert accuracy("balanced") > accuracy(None) + 0.1
