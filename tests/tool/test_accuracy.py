"""At the default settings, models are as accurate as they were: trained, and then updated.

The targets hold no noise, so all of an error is the model's. Another seed or instruction set moves
one table's error by several percent, and the mean of the tables by less: hence two margins, and
figures that are recorded as the mean of several seeds. To record them anew:

    KEEPFIT_RECORD=1 .venv/bin/python -m pytest tests/tool/test_accuracy.py
"""

import json
import math
import os
import random
import statistics
from pathlib import Path

import pytest

RECORD = Path(__file__).parents[1] / "fixtures/accuracy.json"
RECORDED_SEEDS = range(8)
TABLE_MARGIN, MEAN_MARGIN = 0.10, 0.03
BATCH_ROWS, UPDATES, TEST_ROWS = 1000, 2, 10000
STAGES = ("trained", "updated")


def numbers(draw, count):
    return {f"x{j}": round(draw.uniform(-1, 1), 3) for j in range(count)}


def effect(level, salt):
    """A fixed number from -1 to 1 that neighbouring levels say nothing about."""
    return math.sin(salt * (level + 1) ** 2)


def curves(row):
    return sum(math.sin((1 + j % 4) * x + j) for j, x in enumerate(row.values()))


def waves(draw):
    """Regression on numbers: a curve of each, and products of pairs."""
    row = numbers(draw, 12)
    x = list(row.values())
    return row | {"y": curves(row) + sum(x[j] * x[j - 1] for j in range(12))}


def shops(draw):
    """Regression on categories, of which many are seen only a few times."""
    row = numbers(draw, 3)
    shop, item = int(400 * draw.random() ** 2), int(300 * draw.random() ** 2)
    y = curves(row) + effect(shop, 1) + effect(item, 2) * (1 + row["x0"])
    return row | {"shop": f"s{shop}", "item": f"i{item}", "y": y}


def sides(draw):
    """Two classes, on either side of a curved surface."""
    row = numbers(draw, 16)
    return row | {"y": "over" if curves(row) + row["x0"] * row["x1"] > 0 else "under"}


def kinds(draw):
    """Three classes, from numbers and a category."""
    row = numbers(draw, 3)
    group = int(200 * draw.random())
    scores = [effect(group, k + 1) + math.sin(2 * x) for k, x in enumerate(row.values())]
    return row | {"group": f"g{group}", "y": "abc"[scores.index(max(scores))]}


TABLES = {table.__name__: table for table in (waves, shops, sides, kinds)}


def error_of(predictions, targets):
    """Log loss or RMSE."""
    pairs = list(zip(predictions, targets, strict=True))
    if isinstance(targets[0], str):
        return statistics.fmean(-math.log(float(row[f"p_{y}"])) for row, y in pairs)
    return math.sqrt(statistics.fmean((float(row["prediction"]) - y) ** 2 for row, y in pairs))


def errors_of(keepfit, write_csv, table, seed):
    """Each stage's error on rows that are never learned. The rows are the same for every seed."""
    draw = random.Random(0)
    fresh = [table(draw) for _ in range(TEST_ROWS)]
    test = write_csv("test.csv", fresh)

    def batch():
        return write_csv("batch.csv", [table(draw) for _ in range(BATCH_ROWS)])

    def error():
        return error_of(keepfit.rows("predict", "model.kf", test), [row["y"] for row in fresh])

    keepfit("train", batch(), "--target", "y", "-o", "model.kf", "--seed", seed, "--threads", 1)
    trained = error()
    for _ in range(UPDATES):
        keepfit("update", "model.kf", batch(), "--threads", 1)
    return {"trained": trained, "updated": error()}


def measure(keepfit, write_csv, seeds):
    errors = {stage: {} for stage in STAGES}
    for name, table in TABLES.items():
        runs = [errors_of(keepfit, write_csv, table, seed) for seed in seeds]
        for stage in STAGES:
            errors[stage][name] = round(statistics.geometric_mean(run[stage] for run in runs), 4)
    return errors


def losses(errors):
    """Names each error that lies beyond its margin."""
    for stage, recorded in json.loads(RECORD.read_text()).items():
        ratios = {name: errors[stage][name] / recorded[name] for name in TABLES}
        ratios["mean"] = statistics.geometric_mean(ratios.values())
        for name, ratio in ratios.items():
            if not ratio <= 1 + (MEAN_MARGIN if name == "mean" else TABLE_MARGIN):
                yield f"{stage}, {name}: {ratio:.3f} of the recorded error"


def test_errors_are_no_worse_than_recorded(keepfit, write_csv):
    if os.environ.get("KEEPFIT_RECORD"):
        RECORD.write_text(json.dumps(measure(keepfit, write_csv, RECORDED_SEEDS), indent=2) + "\n")
    assert list(losses(measure(keepfit, write_csv, [0]))) == []


@pytest.mark.parametrize("stage", STAGES)
def test_five_percent_more_is_beyond_the_margins(stage):
    errors = json.loads(RECORD.read_text())
    errors[stage] = {name: 1.05 * error for name, error in errors[stage].items()}
    assert list(losses(errors)) == [f"{stage}, mean: 1.050 of the recorded error"]
