"""keepfit and its peers behind one interface, each at its defaults and on one thread."""

import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import pandas as pd
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType

import keepfit

from .data import Array, Rows

# A function that predicts one row, and each row in the form that it takes most quickly.
RowCalls = tuple[Callable[[Any], object], Sequence[Any]]


class System(ABC):
    @abstractmethod
    def learn(self, rows: Rows) -> None:
        """Learns the first batch, or one more."""

    @abstractmethod
    def predict(self, rows: Rows) -> Array:
        """A number for each row, or a probability for each row and class."""

    def intervals(self, rows: Rows, level: float) -> Array | None:
        """A lower and an upper end for each row, if the system gives them."""
        return None

    def flush(self) -> None:
        """Learns the rows that it has put off. Most systems put off none."""
        return

    def learn_each(self, batches: list[Rows]) -> None:
        for batch in batches:
            self.learn(batch)
        self.flush()


class Library(System):
    """A system whose file and latency are measured too."""

    @abstractmethod
    def save(self, path: Path) -> None: ...

    @abstractmethod
    def row_calls(self, rows: Rows) -> RowCalls: ...

    def file_mb(self) -> float:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model"))
            return path.stat().st_size / 1e6


def categorical(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes("category"))


def numbered(X: pd.DataFrame) -> pd.DataFrame:
    """Each category as its code, for peers that take no text, or no missing category."""
    return X.assign(**{name: X[name].cat.codes for name in categorical(X)})


def coded(X: pd.DataFrame) -> Array:
    return np.ascontiguousarray(numbered(X), np.float32)


def by_class(rows: Rows, probabilities: Array, classes: Array) -> Array:
    """Makes room for the classes that a model has not seen."""
    widened = np.zeros((len(rows), rows.classes))
    widened[:, classes] = probabilities
    return widened


def two_columns(rows: Rows, predicted: Any) -> Array:
    return np.asarray(np.c_[1 - predicted, predicted] if rows.classes == 2 else predicted)


class Keepfit(Library):
    """A batch that `update` refuses is counted, and learned all the same."""

    def __init__(self, threads: int = 1, **settings: Any) -> None:
        self.parameters: dict[str, Any] = {"n_jobs": threads, "settings": settings}
        self.model: Any = None
        self.refused = 0

    def estimator(self, rows: Rows) -> keepfit.KeepfitClassifier | keepfit.KeepfitRegressor:
        kind = keepfit.KeepfitClassifier if rows.classes else keepfit.KeepfitRegressor
        return kind(**self.parameters)

    def learn(self, rows: Rows) -> None:
        if self.model is None:
            self.model = self.estimator(rows).fit(rows.X, rows.y)
            return
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The update was refused")
            refused = self.model.update(rows.X, rows.y)["action"] == "refused"
        if refused:
            self.refused += 1
            self.model.partial_fit(rows.X, rows.y)

    def flush(self) -> None:
        if hasattr(self.model, "flush"):  # the first release has no pending rows
            self.model.flush()

    def intervals(self, rows: Rows, level: float) -> Array | None:
        return None if rows.classes else np.asarray(self.model.predict_interval(rows.X, level))

    def predict(self, rows: Rows) -> Array:
        if rows.classes:
            return by_class(rows, self.model.predict_proba(rows.X), self.model.classes_)
        return np.asarray(self.model.predict(rows.X))

    def save(self, path: Path) -> None:
        self.model.save(path)

    def row_calls(self, rows: Rows) -> RowCalls:
        cells = rows.X.to_numpy()
        return self.model.predict_one, cells.tolist() if categorical(rows.X) else list(cells)


class FrozenKeepfit(Keepfit):
    """Learns the first batch and no other, which shows what updating gains."""

    def learn(self, rows: Rows) -> None:
        if self.model is None:
            super().learn(rows)


class XGBoost(Library):
    """Each batch adds 100 rounds, as many as its scikit-learn estimators fit."""

    def __init__(self, **parameters: Any) -> None:
        self.parameters = {"nthread": 1, **parameters}
        self.booster: Any = None

    def learn(self, rows: Rows) -> None:
        self.boost(xgboost.DMatrix(rows.X, rows.y, enable_categorical=True, nthread=1), rows)

    def boost(self, matrix: xgboost.DMatrix, rows: Rows) -> None:
        objectives: dict[int, dict[str, Any]] = {0: {}, 2: {"objective": "binary:logistic"}}
        many = {"objective": "multi:softprob", "num_class": rows.classes}
        parameters = self.parameters | objectives.get(rows.classes, many)
        self.booster = xgboost.train(parameters, matrix, 100, xgb_model=self.booster)

    def predict(self, rows: Rows) -> Array:
        return two_columns(rows, self.booster.inplace_predict(rows.X))

    def save(self, path: Path) -> None:
        path.write_bytes(self.booster.save_raw())

    def row_calls(self, rows: Rows) -> RowCalls:
        return self.booster.inplace_predict, list(coded(rows.X)[:, None])


class XGBoostInOnnx(XGBoost):
    """The converter takes no categorical splits, so categories are numbered."""

    def learn(self, rows: Rows) -> None:
        self.boost(xgboost.DMatrix(coded(rows.X), rows.y, nthread=1), rows)
        inputs = [("X", FloatTensorType([None, rows.X.shape[1]]))]
        converted = onnxmltools.convert_xgboost(self.booster, initial_types=inputs)
        self.content = converted.SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.content, options)
        self.outputs = [self.session.get_outputs()[-1].name]

    def predict(self, rows: Rows) -> Array:
        predicted = np.asarray(self.session.run(self.outputs, {"X": coded(rows.X)})[0])
        return predicted if rows.classes else predicted[:, 0]

    def save(self, path: Path) -> None:
        path.write_bytes(self.content)

    def row_calls(self, rows: Rows) -> RowCalls:
        run, outputs = self.session.run, self.outputs
        return lambda row: run(outputs, row), [{"X": row} for row in coded(rows.X)[:, None]]


class LightGBM(Library):
    def learn(self, rows: Rows) -> None:
        kind = lightgbm.LGBMClassifier if rows.classes else lightgbm.LGBMRegressor
        self.booster = kind(n_jobs=1, verbose=-1).fit(rows.X, rows.y).booster_

    def predict(self, rows: Rows) -> Array:
        return two_columns(rows, self.booster.predict(rows.X, num_threads=1))

    def save(self, path: Path) -> None:
        self.booster.save_model(path)

    def row_calls(self, rows: Rows) -> RowCalls:
        return lambda row: self.booster.predict(row, num_threads=1), list(coded(rows.X)[:, None])


class StoppedLightGBM(LightGBM):
    """As a careful user would run it: slower, regularised, and stopped on a random 12% of rows."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def learn(self, rows: Rows) -> None:
        held = np.random.default_rng(self.seed).random(len(rows)) < 0.12
        train, valid = rows[~held], rows[held]
        objectives = {0: "regression", 2: "binary"}
        parameters = {
            "objective": objectives.get(rows.classes, "multiclass"),
            "num_class": rows.classes if rows.classes > 2 else 1,
            "learning_rate": 0.06,
            "feature_fraction": 0.7,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
            "lambda_l2": 5,
            "early_stopping_round": 25,
            "seed": self.seed,
            "num_threads": 1,
            "verbose": -1,
        }
        table = lightgbm.Dataset(train.X, train.y)
        self.booster = lightgbm.train(
            parameters, table, 600, [table.create_valid(valid.X, valid.y)]
        )


class CatBoost(Library):
    def __init__(self, texts: Sequence[str] = ()) -> None:
        self.texts = list(texts) or None

    def learn(self, rows: Rows) -> None:
        kind = catboost.CatBoostClassifier if rows.classes else catboost.CatBoostRegressor
        self.model = kind(thread_count=1, verbose=False, allow_writing_files=False)
        self.model.fit(
            numbered(rows.X), rows.y, cat_features=categorical(rows.X), text_features=self.texts
        )

    def predict(self, rows: Rows) -> Array:
        if not rows.classes:
            return np.asarray(self.model.predict(numbered(rows.X), thread_count=1))
        probabilities = self.model.predict_proba(numbered(rows.X), thread_count=1)
        return by_class(rows, probabilities, self.model.classes_)

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))

    def row_calls(self, rows: Rows) -> RowCalls:
        cells = numbered(rows.X).astype(object).to_numpy().tolist()
        return lambda row: self.model.predict(row, thread_count=1), cells
