"""The two scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from ._calls import Run
from ._cells import Array
from ._estimator import KeepfitEstimator
from ._forecast import Shares, Spread, forecast
from ._labels import flatten, split_labels
from ._row import Row
from ._settings import SettingsArgument

SHARED_PARAMETERS = """\
    time : str or int
        The column that holds the dates of series or events.
    entity : list of str or int
        Columns that name whom a row is about. What each did before becomes inputs.
    label_delay : str or float
        How long it takes until a label is final, such as "7d". A newer row is only observed.
    learner : {"boost", "dual", "learnpp"}
        Boosted small networks, one network with dual weights, or Learn++ (classes only).
    preset : str
        A named list of settings, such as "mann". What is set by name wins over it.
    effort : {"fast", "normal", "best"}
        How much time to spend for a lower error.
    max_networks : int
        The most networks in the model. An update that needs more rebuilds the model.
    memory_bytes : int
        The most bytes for the summary of past rows. 0 keeps none.
    keep_rows : int
        Real past rows to keep as well, drawn evenly from all that were seen.
    past : {"auto", "keep", "forget"}
        Whether an update forgets only where new rows contradict the past, nowhere, or everywhere.
    pending_rows : int
        The most real rows that wait in the model until there are enough to retrain on.
    fast_layer : {"auto", "on", "off"}
        A linear correction that learns each batch at once and fades.
    learning_rate : float
        The optimizer's step size.
    shrinkage : float
        The share of each new network that is added to its chain.
    depth : int
        Hidden layers in each network.
    width : int
        Units in each hidden layer.
    epochs : int
        The most passes over the rows for one network.
    chains : int
        Boosted chains of networks whose scores are averaged.
    patience : int
        Boosting stops after this many rounds without a lower validation loss.
    validation_share : float
        The share of rows that each chain holds back.
    missing : list of str or float
        Words and numbers that stand for a missing value, besides the usual ones.
    not_missing : list of str
        Usual missing words, such as "NA", that are categories here.
    categorical : list of str or int
        Columns whose numbers stand for categories, by name or position.
    text : list of str or int
        Columns whose words are to be learned. Most are found without this.
    ignore : list of str or int
        Columns to leave out, by name or position.
    increasing : list of str or int
        Columns with which the prediction, or the positive class's probability, may only rise.
    decreasing : list of str or int
        Columns with which it may only fall.
    settings : dict or path
        Any setting that `keepfit.describe_settings` lists, or a settings file. Keywords win.
    random_state : int or RandomState
        The seed. None is a fixed seed too: equal data and settings give an equal model.
    n_jobs : int
        Threads. None and -1 use what joblib and the container allow. Results never depend on it.
    verbose : bool
        Show a progress bar while learning.
"""


class KeepfitRegressor(RegressorMixin, KeepfitEstimator):
    __doc__ = f"""Predicts a number, and keeps learning from new batches without the old rows.

    A parameter that is None is left to the preset, or else to the core's default.

    Parameters
    ----------
    loss : {{"squared", "poisson", "tweedie", "huber", "quantile"}}
        What to minimise.
    quantile : float
        The quantile that loss="quantile" predicts.
    tweedie_power : float
        The variance power of loss="tweedie", between 1 and 2.
    huber_delta : float
        The error, in the target's units, past which loss="huber" grows linearly.
    series : list of str or int
        Columns that tell one series from another. By default they are found; "none" turns that off.
    horizon : int
        How many steps ahead a series is forecast from its history.
{SHARED_PARAMETERS}"""

    def __init__(
        self,
        *,
        loss: str | None = None,
        quantile: float | None = None,
        tweedie_power: float | None = None,
        huber_delta: float | None = None,
        series: str | Sequence[str | int] | None = None,
        horizon: int | None = None,
        time: str | int | None = None,
        entity: Sequence[str | int] | None = None,
        label_delay: str | float | None = None,
        learner: str | None = None,
        preset: str | None = None,
        effort: str | None = None,
        max_networks: int | None = None,
        memory_bytes: int | None = None,
        keep_rows: int | None = None,
        past: str | None = None,
        pending_rows: int | None = None,
        fast_layer: str | None = None,
        learning_rate: float | None = None,
        shrinkage: float | None = None,
        depth: int | None = None,
        width: int | None = None,
        epochs: int | None = None,
        chains: int | None = None,
        patience: int | None = None,
        validation_share: float | None = None,
        missing: Sequence[str | float] | None = None,
        not_missing: Sequence[str] | None = None,
        categorical: Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        ignore: Sequence[str | int] | None = None,
        increasing: Sequence[str | int] | None = None,
        decreasing: Sequence[str | int] | None = None,
        settings: SettingsArgument = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())

    def predict(self, X: Any) -> Array:
        """A value for each row. A row just ahead of a known series is forecast from its history."""
        return self._predict(self._fitted, X)[:, 0]

    def predict_one(self, row: Row) -> float:
        """Predicts a dict, or a sequence in the order of the columns that were fitted."""
        return (self._state or self._fitted).row.predict(row)[0]

    def predict_interval(self, X: Any, level: float = 0.9) -> Array:
        """A lower and an upper end for each row, meant to hold the target of a share `level`."""
        fitted = self._fitted
        table = self._features(fitted, X)
        return fitted.model.predict_spread(table, Spread(interval=level), Run(self.n_jobs))[:, 1:]

    def predict_quantiles(self, X: Any, quantiles: Shares = (0.1, 0.5, 0.9)) -> Array:
        """For each row and quantile, the value that this share of targets should stay below."""
        fitted = self._fitted
        table, spread = self._features(fitted, X), Spread(quantile=quantiles)
        return fitted.model.predict_spread(table, spread, Run(self.n_jobs))[:, 1:]

    def forecast(
        self,
        horizon: int | None = None,
        *,
        future: Any = None,
        interval: Shares = (),
        quantile: Shares = (),
        past: int = 0,
    ) -> dict[str, Array]:
        """The next `horizon` steps of each series, as columns for `pandas.DataFrame`.

        They are the series and the date under their own names, "step" and "prediction". One
        `interval` adds "lower" and "upper", and several add "lower_0.8" and so on. Each `quantile`
        adds one such as "q_0.95". A model that reads other columns needs `future`: the rows to
        forecast. `past` adds so many of each series' latest values, in the column "actual".
        """
        fitted = self._fitted
        table = None if future is None else self._features(fitted, future)
        return forecast(fitted.model, horizon, table, Spread(interval, quantile), past, self._run)


class KeepfitClassifier(ClassifierMixin, KeepfitEstimator):
    __doc__ = f"""Predicts a class, and keeps learning from new batches, new classes included.

    A parameter that is None is left to the preset, or else to the core's default.

    Parameters
    ----------
    class_weight : "balanced" or dict
        What each class's rows count for in training.
    threshold : float or str
        For two classes: the probability from which `predict` gives the positive one. With "f1",
        "precision=P" or "recall=R", each update finds it anew.
    positive : label
        The class that a threshold, precision, recall and constraints are about.
        By default it is the second.
{SHARED_PARAMETERS}"""

    def __init__(
        self,
        *,
        class_weight: str | Mapping[Any, float] | None = None,
        threshold: float | str | None = None,
        positive: Any = None,
        time: str | int | None = None,
        entity: Sequence[str | int] | None = None,
        label_delay: str | float | None = None,
        learner: str | None = None,
        preset: str | None = None,
        effort: str | None = None,
        max_networks: int | None = None,
        memory_bytes: int | None = None,
        keep_rows: int | None = None,
        past: str | None = None,
        pending_rows: int | None = None,
        fast_layer: str | None = None,
        learning_rate: float | None = None,
        shrinkage: float | None = None,
        depth: int | None = None,
        width: int | None = None,
        epochs: int | None = None,
        chains: int | None = None,
        patience: int | None = None,
        validation_share: float | None = None,
        missing: Sequence[str | float] | None = None,
        not_missing: Sequence[str] | None = None,
        categorical: Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        ignore: Sequence[str | int] | None = None,
        increasing: Sequence[str | int] | None = None,
        decreasing: Sequence[str | int] | None = None,
        settings: SettingsArgument = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())

    def partial_fit(  # type: ignore[override]  # scikit-learn puts `classes` third
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "KeepfitClassifier":
        """Also learns this batch, or starts with it. It never skips or refuses one.

        New classes may appear at any time. `classes` is optional: it lists labels in `classes_`
        ahead of their rows, with a probability of 0 until then.
        """
        declared = [] if classes is None else list(split_labels(flatten(classes))[0])
        self._learn(X, y, sample_weight, declared)
        return self

    @property
    def classes_(self) -> Array:
        """The labels, sorted. A new class takes its place among them."""
        return self._fitted.labels.classes

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row, or the positive class from `threshold` on."""
        fitted = self._fitted
        labels, outputs = fitted.labels, self._predict(fitted, X)
        if fitted.threshold is None:
            return np.asarray(labels.classes[labels.arrange(outputs).argmax(axis=1)])
        positive, threshold = fitted.threshold
        chosen = np.where(outputs[:, positive] >= threshold, positive, 1 - positive)
        return np.asarray(labels.classes[labels.positions[chosen]])

    def predict_proba(self, X: Any) -> Array:
        """A probability for each row and class, in the order of `classes_`."""
        fitted = self._fitted
        return fitted.labels.arrange(self._predict(fitted, X))

    def predict_one(self, row: Row) -> Any:
        """The class of a dict, or of a sequence in the order of the columns that were fitted."""
        fitted = self._state or self._fitted
        labels, outputs = fitted.outputs_by_class, fitted.row.predict(row)
        if not fitted.has_threshold:
            return labels[max(labels, key=outputs.__getitem__)]
        return labels[fitted.model.decide(outputs)]

    def predict_proba_one(self, row: Row) -> dict[Any, float]:
        """The probability of each class that the model has learned, for one row."""
        fitted = self._state or self._fitted
        probabilities = fitted.row.predict(row)
        return {label: probabilities[output] for output, label in fitted.outputs_by_class.items()}
