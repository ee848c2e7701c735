"""The experiments of Bullinaria 2009, and the speed of learning row by row."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import keepfit

from ..measures import Figures
from . import digits
from .evolutions import record_of
from .experiment import Experiment

Settings = dict[str, Any]


def percent_right(errors: Any) -> Any:
    return (100 * (1 - np.array(errors, float))).tolist()


def learn_digits(protocol: str, settings_for: Callable[[int], Settings], seed: int) -> Figures:
    X, y, batch = digits.as_one_table(digits.for_final_run(protocol, seed))
    test = digits.load()[1]
    X_test = test.X.to_numpy(float)
    learner = keepfit.KeepfitClassifier(settings=settings_for(seed), random_state=seed, n_jobs=1)
    if not batch.any():
        return {"test": [100 * learner.fit(X, y).score(X_test, test.y)]}
    found = keepfit.backtest(learner, X, y, batch_by=batch, X_test=X_test, y_test=test.y)
    return {"test": percent_right(found.batches["test"]), "matrix": percent_right(found.matrix)}


def given(protocol: str, system: str, runs: int, **settings: Any) -> Experiment:
    return Experiment(protocol, system, runs, partial(learn_digits, protocol, lambda _: settings))


def evolved(protocol: str, system: str, evolution: str) -> Experiment:
    """The runs take turns among the best tenth of the evolution's last population."""

    def settings_for(seed: int) -> Settings:
        fittest = record_of(evolution)["fittest"]
        return dict(fittest[seed % len(fittest)])

    return Experiment(protocol, system, 100, partial(learn_digits, protocol, settings_for))


def fittest(protocol: str, system: str, evolution: str) -> Experiment:
    """The genome that is shipped, as a preset or a settings file."""
    return given(protocol, f"{system}-fittest", 100, **record_of(evolution)["fittest"][0])


def rows_a_second(learner: Any, epochs: int) -> float:
    rows = digits.unseen()
    X = rows.X.to_numpy(float)
    started = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        learner.fit(X, rows.y)
    return epochs * len(rows) / (time.process_time() - started)


def race_scikit_learn(seed: int) -> Figures:
    """With no tolerance and so low a rate, no row is learned well enough to be skipped."""
    rates = {
        f"dual_{part}_rate": 1e-5 for part in ("input", "hidden_bias", "output", "output_bias")
    }
    ours = keepfit.KeepfitClassifier(
        settings={"preset": "backprop", "dual_epochs": 500} | rates, random_state=seed, n_jobs=1
    )
    theirs = MLPClassifier(
        100,
        "logistic",
        solver="sgd",
        batch_size=1,
        momentum=0,
        learning_rate_init=1e-5,
        max_iter=3,
        random_state=seed,
    )
    speeds = {"keepfit": rows_a_second(ours, 500), "scikit-learn": rows_a_second(theirs, 3)}
    return speeds | {"ratio": speeds["keepfit"] / speeds["scikit-learn"]}


EXPERIMENTS = [
    given("six", "backprop", 20, preset="backprop"),
    given("six", "standardised", 2, preset="backprop", dual_inputs="standardised"),
    given("six", "learnpp", 30, learner="learnpp"),
    evolved("six", "evolved", "evolved"),
    evolved("six", "evolved-dual", "evolved-dual"),
    fittest("six", "evolved", "evolved"),
    fittest("six", "evolved-dual", "evolved-dual"),
    given("six", "keepfit", 5, pending_rows=0),
    given("varying", "backprop", 5, preset="backprop"),
    given("varying", "learnpp", 20, learner="learnpp"),
    given("varying", "learnpp-mt", 20, learner="learnpp", learnpp_voting="mt"),
    evolved("varying", "evolved", "varying"),
    evolved("varying", "evolved-dual", "varying-dual"),
    fittest("varying", "evolved", "varying"),
    fittest("varying", "evolved-dual", "varying-dual"),
    given("varying", "keepfit", 5, pending_rows=0),
    evolved("200", "evolved", "ceiling-200"),
    given("200", "keepfit", 10),
    evolved("1200", "evolved", "ceiling-1200"),
    given("1200", "keepfit", 10),
    Experiment("speed", "dual", 5, race_scikit_learn),
]
