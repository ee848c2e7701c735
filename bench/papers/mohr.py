"""The experiments of Mohr et al. 2023."""

import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from .. import data
from ..data import Array, Rows
from ..measures import Figures, error
from ..prequential import follow
from ..suites import bike, drift
from ..systems import FrozenKeepfit, Keepfit, System, coded, two_columns
from .experiment import Experiment
from .large import READERS

Maker = Callable[[int], System]  # given the seed
Splits = Callable[[int], list[tuple[Rows, Rows]]]

RATES = (0.1, 0.3, 0.5, 0.9)
GRID_NETWORKS = (2, 5, 10, 20)
GRID_TREES = (10, 50, 200, 800)
STOPPING_NETWORKS = (10, 40)

BRIEF = {"extend": False, "epochs": 1, "learning_rate": 1e-4}
# Without `keep`, the fast layer would come on by itself, and the paper has none.
ADD = {
    "keep": False,
    "retrain": False,
    "extend": True,
    "epochs": 500,
    "learning_rate": 0.1,
    "fast_layer": "off",
}
UPDATES: dict[str, list[dict[str, Any]]] = {
    "alone": [],
    "retrain": [{"extend": False}],
    "add": [ADD],
    "all": [{}],
    "brief": [BRIEF],
    "brief-add": [BRIEF, ADD],
}


class Trees(System):
    """XGBoost on label-encoded categories, as in the paper. It is never updated."""

    def __init__(self, rounds: int, rate: float) -> None:
        self.rounds, self.parameters = rounds, {"eta": rate, "max_depth": 6, "nthread": 1}

    def learn(self, rows: Rows) -> None:
        objective = {"objective": "binary:logistic"} if rows.classes else {}
        matrix = xgboost.DMatrix(coded(rows.X), rows.y, nthread=1)
        self.booster = xgboost.train(self.parameters | objective, matrix, self.rounds)

    def predict(self, rows: Rows) -> Array:
        return two_columns(rows, self.booster.inplace_predict(coded(rows.X)))


class PlainNetwork(System):
    """The paper's layers of 20, 15, 10, 5 and 1 units. A second batch goes on from the first."""

    def __init__(self, seed: int) -> None:
        self.network = MLPRegressor(
            hidden_layer_sizes=(20, 15, 10, 5), max_iter=700, warm_start=True, random_state=seed
        )
        self.scaler: StandardScaler | None = None

    def learn(self, rows: Rows) -> None:
        if self.scaler is None:
            self.scaler = StandardScaler().fit(rows.X)
            self.mean, self.spread = rows.y.mean(), rows.y.std()
        self.network.best_loss_ = np.inf  # or the last batch's loss would stop this one at once
        self.network._no_improvement_count = 0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.network.fit(self.scaler.transform(rows.X), (rows.y - self.mean) / self.spread)

    def predict(self, rows: Rows) -> Array:
        assert self.scaler
        scores = self.network.predict(self.scaler.transform(rows.X))
        return np.asarray(self.mean + self.spread * scores)


def default(seed: int) -> System:
    return Keepfit(seed=seed)


def mann(**settings: Any) -> Maker:
    return lambda seed: Keepfit(preset="mann", seed=seed, **settings)


def trees(rounds: int, rate: float) -> Maker:
    return lambda _: Trees(rounds, rate)


bike_split = functools.cache(bike.split)


def heart(seed: int) -> list[tuple[Rows, Rows]]:
    frame = data.read("papers/heart")
    rows = data.to_rows(frame.assign(num=frame["num"] > 0), "num", "classification")
    folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(rows.X, rows.y)
    return [(rows[train], rows[test]) for train, test in folds]


def rain(seed: int) -> list[tuple[Rows, Rows]]:
    frame = data.read("papers/rain").drop(columns=["RISK_MM", "Date"])
    rows = data.to_rows(frame, "RainTomorrow", "classification")
    tested = np.random.default_rng(seed).random(len(rows)) < 0.2
    return [(rows[~tested], rows[tested])]


def train_and_test(splits: Splits, make: Maker, seed: int) -> Figures:
    """RMSE, or the share of right classes, as the paper gives them."""
    figures = []
    for train, test in splits(seed):
        (system := make(seed)).learn(train)
        errors = np.array([error(rows, system.predict(rows)) for rows in (train, test)])
        networks = system.model.info()["networks"] if isinstance(system, Keepfit) else 0
        auc = roc_auc_score(test.y, system.predict(test)[:, 1]) if train.classes else np.nan
        figures.append([*(1 - errors if train.classes else errors), networks, auc])
    keys = ("train", "test", "networks", "auc")
    return dict(zip(keys, np.mean(figures, axis=0).tolist(), strict=True))


def by_year(rows: Rows) -> list[Rows]:
    return [rows[(rows.X["yr"] == year).to_numpy()].without("yr") for year in (0, 1)]


def learn_years(make: Maker, updates: bool, seed: int) -> Figures:
    """The RMSE on 2011 and on 2012, before and after 2012 is learned."""
    (train, test), system = map(by_year, bike_split()), make(seed)
    figures: Figures = {}
    for stage, batch in zip(("frozen", "updated"), train[: 1 + updates], strict=False):
        system.learn(batch)
        figures[stage] = [error(rows, system.predict(rows)) for rows in test]
    return figures


def learn_2012(steps: list[dict[str, Any]], seed: int) -> Figures:
    """MANN learns 2011, and then 2012 once with each of `steps`. With none, it learns 2012 only."""
    train, test = map(by_year, bike_split())
    settings: dict[str, Any] = {"preset": "mann", "stop_error": 1}
    system = Keepfit(seed=seed, **settings)
    system.learn(train[0 if steps else 1])
    for step in steps:
        system.model.set_params(settings=settings | step)
        system.model.update(train[1].X, train[1].y, force=True)
    networks = system.model.info()["networks"]
    return {"test": error(test[1], system.predict(test[1])), "networks": networks}


def follow_stream(name: str, make: Maker, seed: int) -> Figures:
    loss = follow(system := make(seed), *data.drifting(name, "batch"))["loss"]
    assert isinstance(system, Keepfit)
    return {"loss": loss, "networks": system.model.info()["networks"]}


def update_steps() -> Iterator[Experiment]:
    """What each step of the paper's update adds."""
    for name, steps in UPDATES.items():
        yield Experiment("2012", name, 5, partial(learn_2012, steps))
    makers: dict[str, Maker] = {
        "frozen": lambda seed: FrozenKeepfit(preset="mann", seed=seed),
        "retrain": mann(extend=False),
        "all": mann(),
    }
    for stream, (name, make) in product(drift.NAMES, makers.items()):
        yield Experiment("streams", f"{stream}-{name}", 1, partial(follow_stream, stream, make))


def on(task: str, splits: Splits, **systems: tuple[int, Maker]) -> Iterator[Experiment]:
    for system, (runs, make) in systems.items():
        yield Experiment(task, system, runs, partial(train_and_test, splits, make))


def on_bike(task: str, **systems: tuple[int, Maker]) -> Iterator[Experiment]:
    return on(task, lambda _: [bike_split()], **systems)


def experiments() -> Iterator[Experiment]:
    as_published = mann(stop_error=1)
    yield from on_bike(
        "bike",
        mann=(3, as_published),
        xgboost=(1, trees(200, 0.2)),
        network=(3, PlainNetwork),
        keepfit=(3, default),
    )
    years = Experiment("years", "mann", 5, partial(learn_years, as_published, True))
    yield years
    for system, runs, make, updates in [
        ("mann-retrain", 5, mann(stop_error=1, extend=False), True),
        ("xgboost", 1, trees(200, 0.2), False),
        ("network", 2, PlainNetwork, True),
        ("keepfit", 3, default, True),
    ]:
        yield replace(years, system=system, runs=runs, measure=partial(learn_years, make, updates))
    yield from update_steps()
    yield from on(
        "heart",
        heart,
        mann=(10, mann(shrinkage=0.6, max_networks=18, epochs=400)),
        xgboost=(10, trees(100, 0.3)),
        keepfit=(3, default),
    )
    yield from on(
        "rain",
        rain,
        mann=(2, mann(shrinkage=0.5, max_networks=18, categories="label")),
        xgboost=(2, trees(600, 0.4)),
        keepfit=(2, default),
    )
    yield from on(
        "higgs",
        lambda _: [data.table("higgs")],
        mann=(3, mann()),
        xgboost=(1, trees(100, 0.3)),
        keepfit=(3, default),
    )
    for rate in RATES:
        for networks, rounds in zip(GRID_NETWORKS, GRID_TREES, strict=True):
            grid = {
                f"mann-{rate}-{networks}": (1, mann(shrinkage=rate, max_networks=networks)),
                f"xgboost-{rate}-{rounds}": (1, trees(rounds, rate)),
            }
            yield from on_bike("grid", **grid)
    for networks in STOPPING_NETWORKS:
        unchecked = mann(patience=0, epoch_patience=0, max_networks=networks)
        yield from on_bike("stopping", **{f"mann-{networks}": (1, unchecked)})


def experiments_on(task: str, path: Path) -> Iterator[Experiment]:
    """Table 1, for one of `large.READERS`."""
    split = functools.cache(partial(READERS[task], path))
    return on(
        task,
        lambda _: [split()],
        mann=(1, mann()),
        xgboost=(1, trees(600, 0.2)),
        network=(1, PlainNetwork),
        keepfit=(1, default),
    )
