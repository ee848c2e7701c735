"""The protocol of the drifting streams: predict each part after the first, and then learn it."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .data import Rows
from .measures import Figures, coverage, scores, timed

if TYPE_CHECKING:  # importing it needs every peer
    from .systems import System

LEVEL = 0.9
FLOOR = 1e-4  # of a probability, so that one unseen class does not decide the log loss
DELAY = 3  # of the labels, in parts, for `late_loss`


def follow(
    system: "System", rows: Rows, ends: list[int], retrains: bool = False, series: str | None = None
) -> Figures:
    """A system that `retrains` is given all rows so far. Cutting the rows is never timed."""
    learning: Figures = {}
    predicting: Figures = {}
    predictions, intervals, late = [], [], []
    parts = list(pairwise([0, *ends]))
    for index, (start, end) in enumerate(parts):
        part, learned = rows[start:end], rows[0 if retrains else start : end]
        if start:
            with timed(predicting):
                predictions.append(system.predict(part))
            intervals.append(system.intervals(part, LEVEL))
        if start and index + DELAY < len(parts):
            late.append(system.predict(rows[slice(*parts[index + DELAY])]))
        with timed(learning):
            system.learn(learned)
    with timed(learning):
        system.flush()

    predicted = rows[ends[0] :]
    figures = scores(predicted, np.concatenate(predictions), FLOOR) | learning
    if given := [part for part in intervals if part is not None]:
        figures |= coverage(predicted, np.concatenate(given), series)
    if late:
        figures["late_loss"] = scores(rows[ends[DELAY] :], np.concatenate(late), FLOOR)["loss"]
    return figures | {"predict_seconds": predicting["cpu_seconds"]}
