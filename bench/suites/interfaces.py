"""The time of each feature, through C, Python and the tool."""

import copy
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import keepfit

from .. import data
from ..measures import Figures
from ..suite import Goal, Job, Results, Suite

SIZES = {"small": 2_000, "large": 200_000}
FEW_ROWS = 100
TOOL = data.ROOT / os.environ.get("KEEPFIT_TOOL", "build/keepfit")

Milliseconds = dict[str, float]
Features = Iterator[tuple[str, Callable[[], object]]]


def orders(count: int, seed: int) -> pd.DataFrame:
    """Twelve numbers, two categories and a date."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.lognormal(size=(count, 12)).round(3)).add_prefix("x")
    shop, kind = random.integers(200, size=count), random.integers(6, size=count)
    y = np.log1p(X["x0"] * X["x1"]) * (1 + kind % 3) + np.sin(shop) + np.tanh(X["x2"] - X["x3"])
    return X.assign(
        shop=pd.Categorical.from_codes(shop, [f"shop {at}" for at in range(200)]),
        kind=pd.Categorical.from_codes(kind, list("abcdef")),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(700, size=count), "D"),
        y=(y + random.normal(size=count)).round(3),
    )


def sales(count: int) -> pd.DataFrame:
    """200 days of each store."""
    store, day = np.divmod(np.arange(count), 200)
    return pd.DataFrame(
        {
            "store": [f"store {at}" for at in store],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "y": np.random.default_rng(0).poisson((5 + store % 40) * (1 + (day % 7 > 4))),
        }
    )


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    return table.drop(columns="y"), table["y"]


def in_python(first: pd.DataFrame, batch: pd.DataFrame) -> Features:
    (X, y), model = split(first), keepfit.KeepfitRegressor(n_jobs=1)
    few = X[:FEW_ROWS].to_dict("records")
    yield "train", lambda: model.fit(X, y)
    yield "update with a tenth more", lambda: copy.copy(model).partial_fit(*split(batch))
    learner = copy.copy(model)
    yield "learn 100 single rows", lambda: list(map(learner.learn_one, few, y))
    yield "predict", lambda: model.predict(X)
    yield "predict 100 single rows", lambda: list(map(model.predict_one, few))
    yield "intervals", lambda: model.predict_interval(X, 0.9)
    yield "explain 100 rows", lambda: model.explain(X[:FEW_ROWS])
    yield "monitor", lambda: model.monitor(X)
    other = keepfit.KeepfitRegressor(n_jobs=1).fit(*split(batch))
    yield "merge", lambda: keepfit.merge([model, other])
    yield "export as C", lambda: model.export("model.c", "c")
    yield "save", lambda: model.save("model.kf")
    yield "load", lambda: keepfit.load("model.kf")
    forecaster = keepfit.KeepfitRegressor(n_jobs=1, effort="fast").fit(*split(sales(len(X))))
    yield "forecast 28 steps", lambda: forecaster.forecast(28)


def write_files(first: pd.DataFrame, batch: pd.DataFrame) -> None:
    tables = {"first": first, "batch": batch, "few": first[:FEW_ROWS], "sales": sales(len(first))}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def in_c(first: pd.DataFrame, batch: pd.DataFrame) -> Milliseconds:
    write_files(first, batch)
    lines = subprocess.check_output([TOOL.with_name("bench_calls_with_reader")], text=True)
    return {name: float(time) for name, time in (line.split("\t") for line in lines.splitlines())}


def in_the_tool(first: pd.DataFrame, batch: pd.DataFrame) -> Features:
    package = str(Path(keepfit.__file__).parents[1])
    reading = os.environ | {"KEEPFIT_PYTHON": sys.executable, "PYTHONPATH": package}

    def command(line: str) -> Callable[[], object]:
        words = [str(TOOL), *line.split(), "--threads=1", "--quiet"]
        return partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL, env=reading)

    write_files(first, batch)
    first.to_csv("first.csv.gz", index=False)
    first.to_parquet("first.parquet")
    yield "train", command("train first.csv --target y -o model.kf")
    yield "update with a tenth more", command("update model.kf batch.csv -o new.kf")
    yield "predict", command("predict model.kf first.csv")
    yield "predict from gzip", command("predict model.kf first.csv.gz")
    yield "predict from Parquet", command("predict model.kf first.parquet")
    yield "intervals", command("predict model.kf first.csv --interval 0.9")
    yield "explain 100 rows", command("explain model.kf few.csv -o why.csv")
    yield "monitor", command("monitor model.kf first.csv")
    command("train batch.csv --target y -o other.kf")()
    yield "merge", command("merge model.kf other.kf -o merged.kf")
    yield "export as C", command("export model.kf --format c -o model.c")
    yield "load", command("info model.kf")
    command("train sales.csv --target y -o sales.kf --set effort=fast")()
    yield "forecast 28 steps", command("forecast sales.kf --horizon 28")


def in_xgboost(first: pd.DataFrame, batch: pd.DataFrame) -> Features:
    import xgboost

    both = pd.concat([first, batch], ignore_index=True)
    X, y = split(both.assign(day=both["day"].astype("int64")))
    old, model = X[: len(first)], xgboost.XGBRegressor(n_jobs=1, enable_categorical=True)
    yield "train", lambda: model.fit(old, y[: len(first)])
    yield "update with a tenth more", lambda: model.fit(X, y)
    yield "predict", lambda: model.predict(old)
    yield "predict 100 single rows", lambda: [model.predict(X[i : i + 1]) for i in range(FEW_ROWS)]
    few = xgboost.DMatrix(X[:FEW_ROWS], enable_categorical=True)
    yield "explain 100 rows", lambda: model.get_booster().predict(few, pred_contribs=True)
    yield "save", lambda: model.save_model("model.ubj")
    yield "load", lambda: xgboost.Booster(model_file="model.ubj")


def time_each(features: Features) -> Milliseconds:
    milliseconds = {}
    for name, feature in features:
        start = time.perf_counter()
        feature()
        milliseconds[name] = 1000 * (time.perf_counter() - start)
    return milliseconds


SYSTEMS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], Milliseconds]] = {
    "keepfit": lambda first, batch: time_each(in_python(first, batch)),
    "keepfit-c": in_c,
    "keepfit-tool": lambda first, batch: time_each(in_the_tool(first, batch)),
    "xgboost": lambda first, batch: time_each(in_xgboost(first, batch)),
}


def measure(job: Job) -> Figures:
    count = SIZES[job.case]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # each job has a process of its own
        return {"milliseconds": SYSTEMS[job.system](orders(count, 0), orders(count // 10, 1))}


def times(results: Results, case: str) -> pd.DataFrame:
    records = results.select(suite="interfaces", case=case)
    found = {record["system"]: pd.Series(record["milliseconds"]) for record in records}
    return pd.concat({system: found.get(system, pd.Series()) for system in SYSTEMS}, axis=1)


def goals(results: Results) -> Iterator[Goal]:
    large = times(results, "large").reindex(["train", "update with a tenth more", "predict"])
    train, update, predict = large.astype(float).itertuples()
    yield Goal("an update against training", update.keepfit / train.keepfit, 0.1)
    yield Goal("predicting against XGBoost", predict.keepfit / predict.xgboost, 1)


INTERFACES = Suite(
    name="interfaces",
    title="The time of each feature",
    method="""Generated tables of 2,000 and 200,000 rows, with twelve numbers, two categories and a
    date. keepfit is the Python package, and keepfit-c the library, given tables that have been read
    from CSV. keepfit-tool is the command, whose times include starting,
    loading the model, reading CSV and writing the result. XGBoost's update is a retrain. Forecasts
    are for 10 and 1,000 series. Each figure is the time of one call.""",
    cases=list(SIZES),
    systems=dict.fromkeys(SYSTEMS, 1),
    measure=measure,
    goals=goals,
    tables=lambda results: {
        f"Milliseconds for {count:,} rows": times(results, case) for case, count in SIZES.items()
    },
    tables_shown=2,
    alone=True,
)
