"""Broken batches in real streams: is each refused, harmless or harmful?"""

import copy
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .. import data
from ..data import Array, Rows
from ..measures import Figures, scores
from ..prequential import FLOOR
from ..suite import Goal, Job, Results, Suite
from ..systems import Keepfit
from ..updaters import keepfit_for
from .drift import NAMES

LATER = 5  # the batch after the broken one on which harm is measured
MOST_HARM = 1.03


@dataclass(frozen=True)
class Batch:
    X: pd.DataFrame
    y: Array
    weights: Array | None = None


@dataclass(frozen=True)
class Scene:
    """The sound batch, and what a fault may draw on."""

    batch: Batch
    before: Rows
    classes: int
    columns: list[str]  # the numbers, the most important first
    random: np.random.Generator


def with_target(scene: Scene, y: Array) -> Batch:
    return replace(scene.batch, y=y)


def with_one(values: Array, value: float) -> Array:
    return np.where(np.arange(len(values)) == len(values) // 2, value, values)


def scaled_column(scene: Scene) -> Batch:
    X, name = scene.batch.X, scene.columns[0]
    return replace(scene.batch, X=X.assign(**{name: 100 * X[name]}))


def swapped_columns(scene: Scene) -> Batch:
    X, (a, b) = scene.batch.X, scene.columns[:2]
    return replace(scene.batch, X=X.assign(**{a: X[b], b: X[a]}))


def overlapping(scene: Scene) -> Batch:
    batch = scene.batch
    again = scene.before[-len(batch.y) :]
    return Batch(pd.concat([again.X, batch.X]), np.concatenate([again.y, batch.y]))


def faults_for(scene: Scene) -> dict[str, Callable[[], Batch]]:
    y = scene.batch.y
    faults = {
        "target all 0": lambda: with_target(scene, 0 * y),
        "shuffled": lambda: with_target(scene, scene.random.permutation(y)),
        "one weight": lambda: replace(scene.batch, weights=with_one(np.ones(len(y)), 1e6)),
        "overlap": lambda: overlapping(scene),
    }
    if scene.classes:
        faults["inverted"] = lambda: with_target(scene, scene.classes - 1 - y)
        faults["renamed"] = lambda: with_target(scene, y + scene.classes)
    else:
        largest = max(y.max(), scene.before.y.max())
        faults["target x 100"] = lambda: with_target(scene, 100 * y)
        faults["target x 0.01"] = lambda: with_target(scene, y / 100)
        faults["one target"] = lambda: with_target(scene, with_one(y, 1000 * largest))
    if scene.columns:
        faults["column x 100"] = lambda: scaled_column(scene)
    if len(scene.columns) >= 2:
        faults["columns swapped"] = lambda: swapped_columns(scene)
    return faults


def important_numbers(system: Keepfit, rows: Rows) -> list[str]:
    importances = system.model.explain(rows.X[-200:], contributions=False).report["importances"]
    numbers = rows.X.select_dtypes("number")
    return [each["name"] for each in importances if each["name"] in numbers]


def offer(model: Any, batch: Batch, **options: bool) -> Figures:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The update was refused")
        return dict(model.update(batch.X, batch.y, batch.weights, **options))


def later_loss(system: Keepfit, later: list[Rows]) -> float:
    for rows in later[:-1]:
        system.learn(rows)
    last = later[-1]
    if not last.classes:
        return float(scores(last, system.predict(last))["loss"])
    with_renamed = replace(last, classes=2 * last.classes)
    return float(scores(last, system.predict(with_renamed), FLOOR)["loss"])


def measure(job: Job) -> Figures:
    rows, ends = data.drifting(job.case, "batch")
    batches, middle = [rows[a:b] for a, b in pairwise([0, *ends])], len(ends) // 2
    start, later = keepfit_for(job), batches[middle + 1 : middle + 1 + LATER]
    start.learn_each(batches[:middle])
    before, sound = rows[: ends[middle - 1]], Batch(batches[middle].X, batches[middle].y)
    columns, random = important_numbers(start, before), np.random.default_rng(job.seed)
    clean = copy.deepcopy(start)
    usual_notices = offer(clean.model, sound)["notices"]
    clean_loss, outcomes = later_loss(clean, later), []
    for name, make in faults_for(Scene(sound, before, rows.classes, columns, random)).items():
        system = copy.deepcopy(start)
        report = offer(system.model, make())
        refused = report["action"] == "refused"
        outcome = {
            "fault": name,
            "refused": refused,
            "ratio": None if refused else later_loss(system, later) / clean_loss,
            "noticed": bool(set(report["notices"]) - set(usual_notices)),
        }
        outcomes.append(outcome)
    return {"faults": outcomes}


def outcomes_of(results: Results) -> pd.DataFrame:
    found = pd.DataFrame(
        [
            {"stream": record["case"], **outcome}
            for record in results.select(suite="faults")
            for outcome in record["faults"]
        ],
        columns=["stream", "fault", "refused", "ratio", "noticed"],
    ).astype({"refused": bool, "ratio": float, "noticed": bool})
    harmful = found["ratio"] > MOST_HARM
    return found.assign(
        harmless=~found["refused"] & ~harmful, harmful=harmful, silent=harmful & ~found["noticed"]
    )


def tables(results: Results) -> dict[str, pd.DataFrame]:
    found = outcomes_of(results)
    counts = found.groupby("fault")[["refused", "harmless", "harmful"]].sum()
    harmful = found[found["harmful"]]
    names = harmful["stream"] + ": " + harmful["fault"]
    return {
        "Streams, by what came of each fault": counts.assign(
            **{"worst ratio": found.groupby("fault")["ratio"].max()}
        ),
        "The harmful ones, with 1 for those that had a notice": harmful.set_axis(names)[
            ["ratio", "noticed"]
        ].astype(float),
    }


def goals(results: Results) -> Iterator[Goal]:
    found = outcomes_of(results)
    yield Goal("share of faults not harmful", 1 - found["harmful"].mean(), at_least=0.95)
    yield Goal("harmful without a notice", found["silent"].sum() if len(found) else np.nan, 0)


FAULTS = Suite(
    name="faults",
    title="Broken batches",
    method="""The middle batch of each real stream is broken in each way that applies, and offered
    to `update`. If it is learned, the error on the fifth batch after it is compared with that of a
    run on the sound batch: a ratio above 1.03 is harmful. One target is 1,000 times the largest,
    and one weight is 1e6. The broken columns are the numbers that matter most. An overlapping batch
    starts with as many rows from before it, and no key is set. A notice counts if the sound batch
    does not get it too.""",
    cases=NAMES,
    systems={"keepfit": 1},
    measure=measure,
    goals=goals,
    tables=tables,
    tables_shown=2,
    quick=("texas_sales",),
)
