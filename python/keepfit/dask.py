"""Fitting and predicting on a Dask DataFrame or Array.

Each partition trains a model where it lies, and the models are merged in a tree. Every step is a
plain, repeatable task, so Dask can schedule it anywhere and retry it.
"""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof

from ._calls import Run
from ._cells import Array
from ._estimator import Estimator, KeepfitEstimator
from ._estimators import KeepfitClassifier
from ._fitted import Fitted
from ._layout import Layout
from ._model import Model
from ._settings import Settings, Spelled
from ._table import Frame, to_frame

__all__ = ["fit", "partial_fit", "predict", "predict_proba"]

FAN_IN = 8  # each level of the tree loses a little, so it is kept shallow


def _bytes_of(fitted: Fitted) -> int:
    """The scheduler weighs this when it decides what to move."""
    return int(fitted.model.info["bytes"])


sizeof.register(Fitted, _bytes_of)


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fits `estimator` on the current Dask scheduler, and returns it.

    `y` and `sample_weight` are partitioned as X is. With a DataFrame they may name its columns.
    """
    X, y, sample_weight = _aligned(X, y, sample_weight)
    if isinstance(X, da.Array):
        columns, named_y = Frame(0, None, range(X.shape[1])), ()
    else:
        columns, named_y = to_frame(X._meta), y
    layout = estimator._first_layout(columns, named_y, sample_weight)
    estimator._state = _learn(estimator, layout, (X, y, sample_weight), None)
    return estimator


def partial_fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Merges what the partitions teach into `estimator`, or starts with them, and returns it."""
    if (old := estimator._state) is None:
        return fit(estimator, X, y, sample_weight)
    data = _aligned(X, y, sample_weight)
    estimator._state = _learn(estimator, old.layout.weighted(sample_weight), data, old)
    return estimator


def predict(estimator: KeepfitEstimator, X: Any) -> Any:
    """A lazy Series for a DataFrame, or a lazy Array for an Array."""
    labels = estimator._fitted.labels.classes
    empty = labels[:0] if isinstance(estimator, KeepfitClassifier) else np.empty(0)
    return _map(estimator, "predict", X, empty)


def predict_proba(estimator: KeepfitClassifier, X: Any) -> Any:
    """A lazy DataFrame or Array, with a column for each of `classes_`."""
    return _map(estimator, "predict_proba", X, np.empty((0, len(estimator.classes_))))


def _threads(estimator: KeepfitEstimator) -> int:
    """Dask already runs a task on each core."""
    return estimator.n_jobs or 1


def _whole_rows(X: Any) -> Any:
    if isinstance(X, dd.DataFrame):
        return X
    if isinstance(X, da.Array) and X.ndim == 2:
        return X.rechunk({1: -1})
    raise TypeError(f"X must be a Dask DataFrame or a 2D Dask Array, not {type(X).__name__}.")


def _aligned(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    X = _whole_rows(X)

    def align(name: str, column: Any) -> Any:
        if isinstance(X, dd.DataFrame) and isinstance(column, str):
            return X[column]
        if isinstance(X, da.Array) and isinstance(column, da.Array) and column.ndim == 1:
            return column if np.isnan(X.shape[0]) else column.rechunk((X.chunks[0],))
        is_series = isinstance(X, dd.DataFrame) and isinstance(column, dd.Series)
        if is_series and column.npartitions == X.npartitions:
            return column
        raise TypeError(f"{name} must be a Dask column of X's kind, partitioned as X is.")

    weights = None if sample_weight is None else align("sample_weight", sample_weight)
    named = [column for column in (y, sample_weight) if isinstance(column, str)]
    y = align("y", y)
    return X.drop(columns=named) if named else X, y, weights


def _learn(
    estimator: KeepfitEstimator, layout: Layout, data: tuple[Any, ...], old: Fitted | None
) -> Fitted:
    run, spelled = Run(_threads(estimator)), estimator._spell_settings(layout)
    parts = _on_partitions(partial(_train, layout, estimator._first_settings(layout), run), data)
    if old:
        parts.insert(0, delayed([old], traverse=False))
    while len(parts) > 1:
        groups = (parts[at : at + FAN_IN] for at in range(0, len(parts), FAN_IN))
        parts = [delayed(_merge)(run, *group) for group in groups]
    learned: list[Fitted] = parts[0].compute()
    if not learned:
        raise ValueError("No partition has a row to learn from.")
    return replace(learned[0], settings=spelled)


def _on_partitions(function: Any, data: tuple[Any, ...]) -> list[Delayed]:
    """Dask fuses a blockwise step with those that make its input, so no rows move."""
    X, *columns = (part for part in data if part is not None)
    if isinstance(X, dd.DataFrame):
        options = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False}
        return list(dd.map_partitions(function, X, *columns, **options).to_delayed())
    indexed = [item for column in columns for item in (column, "i")]
    options = {"concatenate": True, "align_arrays": False, "meta": np.empty(0, object)}
    return list(da.blockwise(function, "i", X, "ij", *indexed, **options).to_delayed())


def _train(
    layout: Layout, settings: Spelled, run: Run, X: Any, y: Any, sample_weight: Any = None
) -> list[Fitted]:
    """One model, or none if the partition has nothing to teach."""
    counted = np.asarray(pd.notna(y))
    if not (counted if sample_weight is None else counted & np.asarray(sample_weight != 0)).any():
        return []
    table = layout.examples(X, y, sample_weight)
    model, report = Model.train(table, None, Settings(settings), run)
    return [Fitted.of(model, layout, {}, report, [table.labels])]


def _merge(run: Run, *groups: list[Fitted]) -> list[Fitted]:
    parts = [part for group in groups for part in group]
    return [Fitted.merge(parts, run)] if len(parts) > 1 else parts


def _map(estimator: KeepfitEstimator, method: str, X: Any, empty: Array) -> Any:
    """The model is one node of the graph, so each worker receives it once."""
    X = _whole_rows(X)
    model = delayed(copy.copy(estimator).set_params(n_jobs=_threads(estimator)), traverse=False)
    if isinstance(X, dd.DataFrame):
        meta = _predict(X._meta, estimator, method, empty)
        return X.map_partitions(_predict, model, method, empty, meta=meta)
    chunks = (X.chunks[0], *((size,) for size in empty.shape[1:]))
    dropped = [1] if empty.ndim == 1 else []
    return X.map_blocks(
        _predict, model, method, empty, chunks=chunks, drop_axis=dropped, meta=empty
    )


def _predict(X: Any, estimator: KeepfitEstimator, method: str, empty: Array) -> Any:
    values = getattr(estimator, method)(X) if len(X) else empty
    if not isinstance(X, pd.DataFrame):
        return values
    if values.ndim == 1:
        return pd.Series(values, X.index, name="prediction")
    return pd.DataFrame(values, X.index, estimator.classes_)
