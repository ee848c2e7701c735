"""First fits on what businesses have: rare events, many categories, and known directions."""

from collections.abc import Iterator

import numpy as np

from .. import data
from ..measures import Figures, scores, timed
from ..suite import Goal, Job, Results, Suite, with_ratios
from ..systems import Library
from ..updaters import keepfit_for, make_system

TREES = ["xgboost", "lightgbm", "catboost"]

INCREASING = {
    "california_housing": ["median_income"],
    "concrete": ["cement", "age"],
    "diamonds": ["carat"],
    "generated": ["x3", "x4"],
}


def measure(job: Job) -> Figures:
    rows = data.dates_as_numbers(data.drifting(job.case, "batch")[0])
    rows, system = rows[np.random.default_rng(0).permutation(len(rows))], make_system(job)
    assert isinstance(system, Library)
    train, test = rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
    figures: Figures = {}
    with timed(figures):
        system.learn(train)
    return figures | scores(test, system.predict(test)) | {"file_mb": system.file_mb()}


def goals(results: Results) -> Iterator[Goal]:
    loss = results.grid("business", "loss")
    ratio = loss["keepfit"] / loss[TREES].min(axis=1, skipna=False)
    yield Goal("worst error against the best tree library", ratio, 1.03, over_cases=max)


BUSINESS = Suite(
    name="business",
    title="Rare events and many categories",
    method="""Four streams are shuffled, and a fifth of each is the test. 6% of claims_fraud and
    0.5% of fashion_clicks are positive. flight_delays has columns of 4,690 and 3,756 categories,
    and football_results one of 2,000 and four of hundreds.""",
    cases=data.present("claims_fraud", "fashion_clicks", "flight_delays", "football_results"),
    systems={"keepfit": 3} | dict.fromkeys(TREES, 1),
    measure=measure,
    goals=goals,
    tables=lambda results: {
        "Log loss": with_ratios(results.grid("business", "loss"), "catboost"),
        "File size in MB": results.grid("business", "file_mb"),
    },
    quick=("claims_fraud",),
)


def measure_constraints(job: Job) -> Figures:
    if job.case == "generated":
        train, test = data.generated(10_000, 10, job.seed), data.generated(10_000, 10, 99)
    else:
        train, test = data.table(job.case)
    system = keepfit_for(job)
    if job.system == "keepfit-increasing":
        system.parameters["increasing"] = INCREASING[job.case]
    figures: Figures = {}
    with timed(figures):
        system.learn(train)
    return figures | scores(test, system.predict(test))


def constraint_goals(results: Results) -> Iterator[Goal]:
    cost = results.ratios("constraints", "keepfit", "loss", "keepfit-increasing")
    yield Goal("worst error against no constraint", cost, 1.03, over_cases=max)


CONSTRAINTS = Suite(
    name="constraints",
    title="Monotone constraints",
    method="""The prediction may only rise with median_income; with cement and age; with carat; and
    in Friedman's first function, with its two linear terms.""",
    cases=[*data.present("california_housing", "concrete", "diamonds"), "generated"],
    systems={"keepfit": 3, "keepfit-increasing": 3},
    measure=measure_constraints,
    goals=constraint_goals,
    tables=lambda results: {"RMSE": with_ratios(results.grid("constraints", "loss"), "keepfit")},
    quick=("generated",),
)
