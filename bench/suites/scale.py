"""Many rows, many columns, many categories and many classes."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from .. import data
from ..data import Rows
from ..measures import Figures, error, peak_memory, timed
from ..suite import Goal, Job, Results, Suite
from ..systems import Library
from ..updaters import make_system

TEST_ROWS = 10_000


def many_categories(count: int, seed: int) -> Rows:
    rows, random = data.generated(count, 10, seed), np.random.default_rng(seed + 1)
    codes = random.permutation(count) % 100_000
    column = pd.Categorical.from_codes(codes, [f"shop {code}" for code in range(100_000)])
    return Rows(rows.X.assign(shop=column), rows.y + random.normal(size=100_000)[codes], 0)


def many_classes(count: int, seed: int) -> Rows:
    random = np.random.default_rng(seed)
    y = random.integers(200, size=count)
    X = random.normal(size=(200, 20))[y] + random.normal(size=(count, 20))
    return Rows(pd.DataFrame(X).add_prefix("x"), y, 200)


CASES: dict[str, tuple[int, Callable[[int, int], Rows]]] = {
    "100k-rows": (100_000, lambda count, seed: data.generated(count, 50, seed)),
    "1m-rows": (1_000_000, lambda count, seed: data.generated(count, 50, seed)),
    "500-columns": (10_000, lambda count, seed: data.generated(count, 500, seed)),
    "100k-categories": (400_000, many_categories),
    "200-classes": (20_000, many_classes),
}


def measure(job: Job) -> Figures:
    count, make = CASES[job.case]
    rows, system = make(count + TEST_ROWS, job.seed), make_system(job)
    assert isinstance(system, Library)
    train, test = rows[:count], rows[count:]
    figures: Figures = {"data_mb": train.float32_bytes / 1e6}
    with peak_memory(figures), timed(figures):
        system.learn(train)
    figures["peak_mb"] += figures["data_mb"]
    return figures | {"file_mb": system.file_mb(), "error": error(test, system.predict(test))}


def goals(results: Results) -> Iterator[Goal]:
    keys = "cpu_seconds", "peak_mb", "file_mb", "data_mb"
    time, peak, size, table = (results.grid("scale", key)["keepfit"] for key in keys)
    yield Goal("ten times the rows: growth in time", time["1m-rows"] / time["100k-rows"], 11)
    yield Goal("ten times the rows: growth in memory", peak["1m-rows"] / peak["100k-rows"], 11)
    yield Goal(
        "peak memory on 1m-rows, over the table as float32",
        (peak / table)["1m-rows"],
        3,
        shown=True,
    )
    errors = results.ratios("scale", "xgboost", "error")
    for case in ("500-columns", "100k-categories"):
        yield Goal(f"{case}: error against XGBoost's", errors[case], 1)
    for case in ("500-columns", "100k-categories", "200-classes"):
        yield Goal(f"{case}: time against 100k-rows", time[case] / time["100k-rows"], 10)
        yield Goal(f"{case}: file size against 100k-rows", size[case] / size["100k-rows"], 10)


SCALE = Suite(
    name="scale",
    title="Large tables",
    method="""Generated tables: 100,000 and 1,000,000 rows of 50 columns; 10,000 rows of 500;
    400,000 rows in which each of 100,000 categories shifts the target; and 20,000 rows from 200
    overlapping normal classes.""",
    cases=list(CASES),
    systems={"keepfit": 1, "xgboost": 1},
    measure=measure,
    goals=goals,
    tables=lambda results: {
        "Test error, as RMSE or share wrong": results.grid("scale", "error"),
        "Training time in seconds": results.grid("scale", "cpu_seconds"),
        "Peak memory in MB, the table included": results.grid("scale", "peak_mb"),
        "File size in MB": results.grid("scale", "file_mb"),
    },
    tables_shown=2,
)
