"""The optical digits, and which of their rows evolution and the final runs may see."""

import functools

import numpy as np

from .. import data
from ..data import Array, Rows
from ..suites.digits import PROTOCOLS, draw

# The rows of each digit in each batch.
COUNTS = {
    "six": np.array(PROTOCOLS["six-batches"]),
    "varying": np.array(PROTOCOLS["varying-classes"]),
    "200": np.full((1, 10), 20),
    "1200": np.full((1, 10), 120),
}
VALIDATION_ROWS = 1423


@functools.cache
def load() -> tuple[Rows, Rows]:
    return data.read_pair("papers/digits", "digit", "classification")


@functools.cache
def unseen() -> Rows:
    """The 1,200 training rows that are kept for the final runs."""
    return draw(load()[0], COUNTS["1200"].tolist(), seed=0)[0]


def for_final_run(protocol: str, seed: int) -> list[Rows]:
    """Varying classes take 2,200 rows, so theirs cannot be unseen."""
    rows = load()[0] if protocol == "varying" else unseen()
    return draw(rows, COUNTS[protocol].tolist(), seed)


def for_evolution(protocol: str) -> tuple[list[Rows], float]:
    """Oversized batches, and the share of each to hold back so that the protocol's size is left."""
    train, counts = load()[0], COUNTS[protocol]
    if protocol == "varying":
        batches = draw(train, np.ceil(1.49 * counts).astype(int).tolist(), seed=0)
    else:
        pool = np.random.default_rng(0).permutation(train.X.index.difference(unseen().X.index))
        pool = pool[: counts.sum() + VALIDATION_ROWS]
        pool = pool[np.argsort(train.y[pool], kind="stable")]
        batches = [train[pool[first :: len(counts)]] for first in range(len(counts))]
    return batches, round(1 - int(counts.sum()) / sum(map(len, batches)), 4)


def as_one_table(batches: list[Rows]) -> tuple[Array, Array, Array]:
    """X, y and each row's batch."""
    rows, sizes = data.join(batches), [len(batch) for batch in batches]
    return rows.X.to_numpy(float), rows.y, np.repeat(range(len(batches)), sizes)
