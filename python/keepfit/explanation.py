"""Importances and Shapley contributions."""

from ctypes import c_void_p, cast
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._calls import Run, log_notices
from ._cells import Array
from ._fitted import Fitted
from ._header import Buffer, ExplainOptions, Report
from ._table import Table


@dataclass(frozen=True)
class Explanation:
    """What moves a model's predictions, or their change from an earlier model's.

    Attributes
    ----------
    importances : dict
        The mean size of each column's contribution, largest first.
    columns : list of str
        The columns that the model reads, in the order of `contributions`. For series, "recent
        level", "season" and "trend" follow them.
    base : float or array
        The mean prediction for the background, or the mean probability of each of `classes_`.
    contributions : array or None
        Shaped (rows, columns) or (rows, columns, classes). `base + contributions.sum(axis=1)` is
        the prediction.
    words : dict
        For each column of text, a list with a dict for each row: the words that moved its
        prediction most, each with its effect on the value or on the predicted class's log odds.
    report : dict
        The whole report, as `keepfit explain --json` prints it.
    """

    importances: dict[str, float]
    columns: list[str]
    base: float | Array
    contributions: Array | None = field(repr=False)
    words: dict[str, list[dict[str, float]]] = field(repr=False)
    report: Report = field(repr=False)


def explain(
    fitted: Fitted, table: Table, run: Run, against: Fitted | None, contributions: bool
) -> Explanation:
    """The work of the estimators' method `explain`."""
    model, text = fitted.model, Buffer()
    series = None if against else model.info["series"]
    names = [*model.columns, *(series["topics"] if series else ())]
    values = np.empty((table.rows if contributions else 0, model.outputs, len(names) + 1))
    options = ExplainOptions(
        against=cast(against.model, c_void_p) if against else None,
        contributions=values.ctypes.data if contributions else None,
        capacity=values.size,
    )
    run.call("kf_explain", model, table, options, run, text)
    report = log_notices(text.json())
    texts = report.pop("words", {}).get("columns", {})

    def by_class(outputs: Array) -> Any:
        return fitted.labels.arrange(outputs) if report["classes"] else outputs.take(0, axis=-1)

    return Explanation(
        importances={column["name"]: column["importance"] for column in report["importances"]},
        columns=names,
        base=by_class(np.array(report["base"], float)),
        contributions=by_class(values[..., :-1].swapaxes(1, 2)) if contributions else None,
        words={
            name: [{each["word"]: each["effect"] for each in row} for row in rows]
            for name, rows in texts.items()
        },
        report=report,
    )
