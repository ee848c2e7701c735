"""Hundreds of updates from a generated stream that does not drift."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from .. import data
from ..measures import Figures, error, timed
from ..suite import Goal, Job, Results, Suite
from ..updaters import keepfit_for, make_system
from .streams import replay

CURVES = {"file_mb": "file size in MB", "seconds": "seconds an update", "errors": "test RMSE"}


def measure_steady(job: Job) -> Figures:
    first, *batches = data.generated(501 * 200, 10, job.seed).cut(501)
    system, test = keepfit_for(job), data.generated(2000, 10, job.seed + 1000)
    system.learn(first)
    curves: Figures = {key: [] for key in CURVES}
    for batch in batches:
        times: Figures = {}
        with timed(times):
            system.learn(batch)
        curves["seconds"].append(times["cpu_seconds"])
        curves["file_mb"].append(system.model.info()["bytes"] / 1e6)
        curves["errors"].append(error(test, system.predict(test)))
    return curves | {"refused": system.refused}


def curves(results: Results) -> pd.DataFrame:
    found = {name: results.curve("steady", "500", "keepfit", key) for key, name in CURVES.items()}
    return pd.DataFrame(found, index=range(1, 501))


def hundreds(results: Results) -> pd.DataFrame:
    return curves(results).groupby(lambda at: (at - 1) // 100 + 1).mean()


def steady_goals(results: Results) -> Iterator[Goal]:
    means = hundreds(results)
    for name, limit in zip(CURVES.values(), (1.2, 1.2, 1.02), strict=True):
        yield Goal(
            f"{name}: the mean of updates 401 to 500, over that of 101 to 200",
            means[name][5] / means[name][2],
            limit,
            shown=True,
        )
    yield Goal("batches refused", results.grid("steady", "refused")["keepfit"], 0)


def plot_steady(results: Results, figure: Figure) -> None:
    for axes, (name, curve) in zip(figure.subplots(1, 3), curves(results).items(), strict=True):
        axes.plot(curve, linewidth=0.8)
        axes.set(title=name, xlabel="update", ylim=(0, None))


STEADY = Suite(
    name="steady",
    title="500 updates",
    method="Batches of 200 generated rows of 10 columns. No model can have an RMSE much below 1.",
    cases=["500"],
    systems={"keepfit": 1},
    measure=measure_steady,
    goals=steady_goals,
    tables=lambda results: {"The mean of each hundred updates": hundreds(results)},
    tables_shown=0,
    plot=plot_steady,
)


def long_goals(results: Results) -> Iterator[Goal]:
    time = results.ratios("long", "xgboost-all-rows", "cpu_seconds")
    yield Goal("time against XGBoost retrained", time, 1)


LONG = Suite(
    name="long",
    title="200 batches",
    method="A stream of 200 batches, each of 1,000 generated rows of 20 columns.",
    cases=["200"],
    systems={"keepfit": 1, "xgboost-all-rows": 1},
    measure=lambda job: replay(make_system(job), data.generated(201_000, 20, job.seed).cut(201)),
    goals=long_goals,
    tables=lambda results: {
        "Seconds of learning": results.grid("long", "cpu_seconds"),
        "RMSE": results.grid("long", "error"),
    },
    tables_shown=2,
)
