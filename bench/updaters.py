"""The ways that users have to keep a model up to date, and every system by name."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from river import forest
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

from .data import Array, Rows, join
from .suite import Job
from .systems import (
    CatBoost,
    FrozenKeepfit,
    Keepfit,
    LightGBM,
    StoppedLightGBM,
    System,
    XGBoost,
    XGBoostInOnnx,
    numbered,
)

MEMORY_BYTES = 1_000_000  # keepfit's default


class Retrained(System):
    """Trains afresh on the rows that it has kept: here, all."""

    def __init__(self, make: Callable[[], System]) -> None:
        self.make = make
        self.kept: list[Rows] = []

    def keep(self, batch: Rows) -> None:
        self.kept.append(batch)

    def learn(self, rows: Rows) -> None:
        self.learn_each([rows])

    def learn_each(self, batches: list[Rows]) -> None:
        for batch in batches[:-1]:
            self.keep(batch)
        self.model = self.make()
        self.model.learn(join([*self.kept, batches[-1]]))
        self.keep(batches[-1])

    def predict(self, rows: Rows) -> Array:
        return self.model.predict(rows)


class LastBatch(Retrained):
    def keep(self, batch: Rows) -> None:
        self.kept = []


class Reservoir(Retrained):
    """Keeps an even sample of the past that fits `budget` bytes as float32."""

    def __init__(self, budget: int, seed: int) -> None:
        super().__init__(XGBoost)
        self.budget, self.random, self.tickets = budget, np.random.default_rng(seed), np.empty(0)

    def keep(self, batch: Rows) -> None:
        tickets = np.append(self.tickets, self.random.random(len(batch)))
        winners = np.argsort(tickets)[: self.budget // batch[:1].float32_bytes]
        self.kept, self.tickets = [join([*self.kept, batch])[winners]], tickets[winners]


class MLP(System):
    """20 passes of `partial_fit` over each batch, on the scales of the first."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.model: Any = None

    def learn(self, rows: Rows) -> None:
        if self.model is None:
            self.model = (MLPClassifier if rows.classes else MLPRegressor)(random_state=self.seed)
            self.scaler = StandardScaler().fit(pd.get_dummies(rows.X, dtype=float))
            self.mean, self.deviation = rows.y.mean(), rows.y.std() or 1.0
        inputs = self.inputs(rows)
        for _ in range(20):
            if rows.classes:
                self.model.partial_fit(inputs, rows.y, classes=np.arange(rows.classes))
            else:
                self.model.partial_fit(inputs, (rows.y - self.mean) / self.deviation)

    def predict(self, rows: Rows) -> Array:
        if rows.classes:
            return np.asarray(self.model.predict_proba(self.inputs(rows)))
        return np.asarray(self.model.predict(self.inputs(rows)) * self.deviation + self.mean)

    def inputs(self, rows: Rows) -> Array:
        return np.asarray(np.nan_to_num(self.scaler.transform(pd.get_dummies(rows.X, dtype=float))))


class RiverForest(System):
    """Categories go in as codes: declaring them nominal raised its error on avocado_prices."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.model: Any = None

    def learn(self, rows: Rows) -> None:
        if self.model is None:
            kind = forest.ARFClassifier if rows.classes else forest.ARFRegressor
            self.model = kind(seed=self.seed)
        for row, target in zip(self.records(rows), rows.y.tolist(), strict=True):
            self.model.learn_one(row, target)

    def predict(self, rows: Rows) -> Array:
        if not rows.classes:
            return np.array([self.model.predict_one(row) for row in self.records(rows)])
        votes = map(self.model.predict_proba_one, self.records(rows))
        return np.array([[vote.get(at, 0.0) for at in range(rows.classes)] for vote in votes])

    @staticmethod
    def records(rows: Rows) -> list[dict[str, Any]]:
        records = numbered(rows.X).to_dict("records")
        return [{name: cell for name, cell in row.items() if cell == cell} for row in records]


def keepfit_for(job: Job, **settings: Any) -> Keepfit:
    return Keepfit(**{"seed": job.seed, **job.settings, **settings})


# Each takes the job, and the bytes of memory that a small system has.
MAKERS: dict[str, Callable[[Job, int], System]] = {
    "keepfit": lambda job, _: keepfit_for(job),
    "keepfit-fast": lambda job, _: keepfit_for(job, effort="fast"),
    "keepfit-best": lambda job, _: keepfit_for(job, effort="best"),
    "keepfit-mann": lambda job, _: keepfit_for(job, preset="mann", stop_error=1),
    "keepfit-small": lambda job, memory: keepfit_for(job, memory_bytes=memory),
    "keepfit-frozen": lambda job, _: FrozenKeepfit(1, **{"seed": job.seed, **job.settings}),
    "catboost": lambda *_: CatBoost(),
    "lightgbm": lambda *_: LightGBM(),
    "lightgbm-stopped": lambda job, _: StoppedLightGBM(job.seed),
    "lightgbm-history": lambda job, _: StoppedLightGBM(job.seed),
    "xgboost": lambda *_: XGBoost(),
    "xgboost-onnx": lambda *_: XGBoostInOnnx(),
    "xgboost-continued": lambda *_: XGBoost(),
    "xgboost-gentle": lambda *_: XGBoost(eta=0.03, max_depth=4),
    "xgboost-all-rows": lambda *_: Retrained(XGBoost),
    "xgboost-last-batch": lambda *_: LastBatch(XGBoost),
    "xgboost-reservoir": lambda job, _: Reservoir(MEMORY_BYTES, job.seed),
    "xgboost-reservoir-small": lambda job, memory: Reservoir(memory, job.seed),
    "sklearn-mlp": lambda job, _: MLP(job.seed),
    "river-forest": lambda job, _: RiverForest(job.seed),
}


def make_system(job: Job, small_memory: int = 0) -> System:
    return MAKERS[job.system](job, small_memory)
