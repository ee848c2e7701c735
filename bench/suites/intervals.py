"""How often prediction intervals hold the target."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from .. import data
from ..measures import Figures
from ..suite import Goal, Job, Results, Suite
from ..updaters import keepfit_for

LEVEL, STREAM = 0.9, "bike stream"
TABLES = [line["name"] for line in data.index("tables") if line["task"] == "regression"]


def measure(job: Job) -> Figures:
    system = keepfit_for(job)
    batches = data.stream("bike") if job.case == STREAM else list(data.table(job.case))
    intervals = []
    for past, batch in pairwise(batches):
        system.learn(past)
        intervals.append(system.model.predict_interval(batch.X, LEVEL))
    (lower, upper), y = np.concatenate(intervals).T, data.join(batches[1:]).y
    covered = float(np.mean((lower <= y) & (y <= upper)))
    return {"rows": len(y), "covered": covered, "width": float(np.mean(upper - lower))}


def figures(results: Results) -> pd.DataFrame:
    keys = ("rows", "covered", "width")
    return pd.DataFrame({key: results.grid("intervals", key)["keepfit"] for key in keys})


def goals(results: Results) -> Iterator[Goal]:
    found = figures(results)
    rows, covered = found["rows"].reindex(TABLES), found["covered"]
    pooled = (rows * covered.reindex(TABLES)).sum(skipna=False) / max(rows.sum(), 1)
    yield Goal("share of the tables' test rows covered, pooled", pooled or np.nan, 0.92, 0.88)
    yield Goal("share of the bike stream covered", covered.get(STREAM, np.nan), 0.93, 0.87)


INTERVALS = Suite(
    name="intervals",
    title="Prediction intervals",
    method="""Intervals at the level 0.9, for the test rows of each regression table, and for each
    batch of the bike stream before it is learned. The width is the mean, in the target's units.""",
    cases=[*TABLES, *data.present(STREAM)],
    systems={"keepfit": 3},
    measure=measure,
    goals=goals,
    tables=lambda results: {"Coverage": figures(results)},
    quick=("concrete",),
)
