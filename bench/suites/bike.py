"""Hourly bike rentals, as Mohr et al. 2023 split them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import data
from ..data import Rows
from ..measures import Figures, error, timed
from ..suite import Goal, Job, Results, Suite
from ..systems import Keepfit
from ..updaters import keepfit_for, make_system


def split() -> tuple[Rows, Rows]:
    frame = data.read("papers/bike_hour")
    late = (pd.to_datetime(frame["dteday"]).dt.day >= 20).to_numpy()
    rows = data.to_rows(frame, "cnt", "regression")
    rows = rows.without("instant", "dteday", "casual", "registered")
    return rows[~late], rows[late]


def measure_split(job: Job) -> Figures:
    (train, test), system = split(), make_system(job)
    figures: Figures = {}
    with timed(figures):
        system.learn(train)
    return {"error": error(test, system.predict(test))} | figures


def split_goals(results: Results) -> Iterator[Goal]:
    errors = results.grid("bike", "error")
    yield Goal("RMSE by default", errors["keepfit"], 56)
    yield Goal("RMSE with the preset mann", errors["keepfit-mann"], 60)


SPLIT = Suite(
    name="bike",
    title="Bike rentals",
    method="""The split of Mohr et al. 2023: the test rows are the 20th and later of each month.
    keepfit-mann is the paper's recipe, `preset=mann`, with its `stop_error=1`.""",
    cases=data.present("bike"),
    systems={"keepfit": 3, "keepfit-mann": 3, "xgboost": 1, "catboost": 1},
    measure=measure_split,
    goals=split_goals,
    tables=lambda results: {"RMSE": results.grid("bike", "error")},
)


def measure_years(job: Job) -> Figures:
    def by_year(rows: Rows) -> list[Rows]:
        years = [rows[(rows.X["yr"] == year).to_numpy()] for year in (0, 1)]
        return years if job.case == "with-yr" else [year.without("yr") for year in years]

    (train, test), system = map(by_year, split()), make_system(job)
    figures: Figures = {}
    with timed(figures):
        system.learn_each(train)
    for year, rows in zip(("2011", "2012"), test, strict=True):
        figures[year] = error(rows, system.predict(rows))
    return figures | ({"refused": system.refused} if isinstance(system, Keepfit) else {})


def year_goals(results: Results) -> Iterator[Goal]:
    for case, year, limit in ("with-yr", 2011, 50), ("with-yr", 2012, 67), ("without-yr", 2012, 72):
        errors = results.grid("years", str(year))["keepfit"]
        yield Goal(f"{case}: RMSE on {year}", errors.get(case), limit)
    yield Goal("batches refused", results.grid("years", "refused")["keepfit"], 0, over_cases=sum)


YEARS = Suite(
    name="years",
    title="Bike rentals, 2011 and then 2012",
    method="The same split, learned a year at a time, with and without the column of the year.",
    cases=data.present("with-yr", "without-yr"),
    systems={"keepfit": 3, "xgboost-continued": 1, "xgboost-all-rows": 1},
    measure=measure_years,
    goals=year_goals,
    tables=lambda results: {
        f"RMSE on {year}, after both years": results.grid("years", year)
        for year in ("2011", "2012")
    },
    tables_shown=2,
    quick=("with-yr",),
)


def measure_refusal(job: Job) -> Figures:
    months, system = data.stream("bike"), keepfit_for(job)
    system.learn_each(months[:3])
    system.refused = 0
    system.learn(replace(months[3], y=np.random.default_rng(job.seed).permutation(months[3].y)))
    return {"refused": system.refused}


REFUSAL = Suite(
    name="refusal",
    title="A month with shuffled labels",
    method="After three months of bike rentals, the fourth arrives with its labels shuffled.",
    cases=data.present("bike"),
    systems={"keepfit": 3},
    measure=measure_refusal,
    goals=lambda results: [
        Goal("share refused", results.grid("refusal", "refused")["keepfit"], at_least=1, shown=True)
    ],
    tables=lambda results: {"Share refused": results.grid("refusal", "refused")},
    tables_shown=0,
    quick=("bike",),
)
