"""At the default settings, models are as accurate as they were: trained, updated, and on streams.

The targets that are scored hold no noise, so all of an error is the model's. Another seed or
instruction set moves one table's error by several percent, and the mean of the tables by less:
hence two margins, and figures that are recorded as the mean of several seeds. To record them anew:

    KEEPFIT_RECORD=1 .venv/bin/python -m pytest tests/tool/test_accuracy.py
"""

import datetime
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
STAGES = ("trained", "updated", "streams")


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


def drift(draw, batch):
    """The level and one slope wander."""
    rows = [numbers(draw, 4) for _ in range(150)]
    return [(row, curves(row) + math.sin(batch / 3) * (1 + row["x0"])) for row in rows]


def noise(draw, _):
    """Many columns say a little each, and the labels are mostly noise."""
    rows = [numbers(draw, 12) for _ in range(150)]
    return [(row, sum(row.values()) / 4) for row in rows]


def history(draw, _):
    """Nothing changes, over many small batches."""
    rows = [numbers(draw, 4) for _ in range(30)]
    return [(row, curves(row) + row["x0"] * row["x1"]) for row in rows]


def panel(draw, batch):
    """A row a week for each of 120 shops, which grow at rates of their own."""
    week = datetime.date(2024, 1, 1) + datetime.timedelta(weeks=batch)
    rows = [numbers(draw, 1) | {"shop": f"s{shop}", "week": week} for shop in range(120)]
    levels = [3 * effect(shop, 1) + batch * (1 + effect(shop, 2)) / 10 for shop in range(120)]
    return [(row, level + row["x0"]) for row, level in zip(rows, levels, strict=True)]


# Each with its batches, and the deviation of the noise in the labels that are learned.
STREAMS = {drift: (16, 0.2), noise: (12, 2), history: (100, 0.2), panel: (20, 0.3)}
FIRST_BATCHES = 4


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


def stream_error(keepfit, write_csv, stream, seed):
    """Each later batch is predicted, and then learned."""
    draw, (count, deviation) = random.Random(0), STREAMS[stream]
    batches = [stream(draw, batch) for batch in range(count)]

    def file_of(pairs):
        return write_csv(
            "batch.csv", [row | {"y": y + draw.gauss(0, deviation)} for row, y in pairs]
        )

    first = file_of([pair for batch in batches[:FIRST_BATCHES] for pair in batch])
    keepfit("train", first, "--target", "y", "-o", "model.kf", "--seed", seed, "--threads", 1)
    predictions, truths = [], []
    for batch in batches[FIRST_BATCHES:]:
        predictions += keepfit.rows("predict", "model.kf", path := file_of(batch))
        truths += [y for _, y in batch]
        keepfit("update", "model.kf", path, "--threads", 1)
    return error_of(predictions, truths)


def measure(keepfit, write_csv, seeds):
    errors = {stage: {} for stage in STAGES}
    for name, table in TABLES.items():
        runs = [errors_of(keepfit, write_csv, table, seed) for seed in seeds]
        for stage in runs[0]:
            errors[stage][name] = round(statistics.geometric_mean(run[stage] for run in runs), 4)
    for stream in STREAMS:
        found = [stream_error(keepfit, write_csv, stream, seed) for seed in seeds]
        errors["streams"][stream.__name__] = round(statistics.geometric_mean(found), 4)
    return errors


def losses(errors):
    """Names each error that lies beyond its margin."""
    for stage, recorded in json.loads(RECORD.read_text()).items():
        ratios = {name: errors[stage][name] / recorded[name] for name in recorded}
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
