"""Handwritten digits, under the two protocols of Bullinaria 2009."""

from collections.abc import Iterator

import numpy as np

from .. import data
from ..measures import Figures, scores, timed
from ..suite import Goal, Job, Results, Suite
from ..systems import Keepfit
from ..updaters import make_system

# The rows of each digit in each batch.
PROTOCOLS = {
    "six-batches": [[20] * 10] * 6,
    "varying-classes": [
        [100, 0, 100, 0, 100, 0, 100, 0, 100, 0],
        [50, 150, 50, 150, 50, 150, 50, 0, 0, 50],
        [50, 50, 50, 50, 50, 50, 0, 150, 0, 100],
        [25, 0, 25, 25, 0, 25, 100, 50, 150, 50],
    ],
}


def draw(train: data.Rows, counts: list[list[int]], seed: int) -> list[data.Rows]:
    random = np.random.default_rng(seed)
    batch_of = np.full(len(train), -1)
    for digit, column in enumerate(np.transpose(counts)):
        chosen = random.choice(np.flatnonzero(train.y == digit), column.sum(), replace=False)
        batch_of[chosen] = np.repeat(range(len(counts)), column)
    return [train[batch_of == batch] for batch in range(len(counts))]


def measure(job: Job) -> Figures:
    train, test = data.read_pair("papers/digits", "digit", "classification")
    system, batches = make_system(job), draw(train, PROTOCOLS[job.case], job.seed)
    figures: Figures = {}
    with timed(figures):
        system.learn_each(batches)
    figures |= scores(test, system.predict(test))
    figures["accuracy"] = 100 * (1 - figures["error"])
    return figures | ({"refused": system.refused} if isinstance(system, Keepfit) else {})


def goals(results: Results) -> Iterator[Goal]:
    accuracy = results.grid("digits", "accuracy")["keepfit"]
    yield Goal("six batches: % right", accuracy.get("six-batches"), at_least=96.8)
    yield Goal("varying classes: % right", accuracy.get("varying-classes"), at_least=97.5)
    yield Goal("batches refused", results.grid("digits", "refused")["keepfit"], 0, over_cases=sum)


DIGITS = Suite(
    name="digits",
    title="Digits",
    method="""The protocols of Bullinaria 2009: six batches of 200 rows, and four batches whose
    classes vary. The paper does not print the second split, so it is reconstructed. Each seed draws
    other batches, and the test rows are the official 1,797.""",
    cases=data.present(*PROTOCOLS),
    systems={"keepfit": 10, "xgboost-all-rows": 10},
    measure=measure,
    goals=goals,
    tables=lambda results: {"% right after the last batch": results.grid("digits", "accuracy")},
    quick=("six-batches",),
)
