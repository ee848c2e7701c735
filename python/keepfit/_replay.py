"""Replaying a table in batches."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._calls import log_notices
from ._cells import Array, encode
from ._estimator import KeepfitEstimator
from ._header import Buffer, ReplayOptions, Report
from ._layout import Examples, unused_name
from ._settings import Settings, Spelled
from ._table import to_frame

ERRORS = ("error", "without_fast_layer", "frozen", "retrained", "test", "retrained_test")


@dataclass(frozen=True)
class Replay:
    """A table, how to cut it into batches, and the settings to learn them with."""

    table: Examples
    options: ReplayOptions
    settings: Spelled
    test: Examples | None  # `options` points to it

    @classmethod
    def of(
        cls,
        estimator: KeepfitEstimator,
        data: tuple[Any, Any, Any],
        batch_by: Any,
        batches: int | None,
        test: tuple[Any, Any] = (None, None),
        horizon: int | None = None,
    ) -> "Replay":
        """`data` is X, y and sample_weight. `batch_by` names a column, or has a value a row."""
        if (batch_by is None) == (batches is None) and (batches is not None or horizon is None):
            raise ValueError("Pass either batch_by or batches.")
        for keyword, count in ("batches", batches), ("horizon", horizon):
            if count is not None and count < 1:
                raise ValueError(f"{keyword} must be positive, not {count}.")
        frame, y, sample_weight = to_frame(data[0]), data[1], data[2]
        layout = estimator._first_layout(frame, y, sample_weight)
        table = layout.examples(frame, y, sample_weight)
        if batch_by is not None and not isinstance(batch_by, str):
            values, batch_by = batch_by, unused_name("batch", [*layout.names, layout.target])
            table.add(batch_by, values)
        test_table = None if test[0] is None else layout.in_zones(table.zones).examples(*test)
        name = None if batch_by is None else encode(batch_by)
        options = ReplayOptions(
            batch_by=name, batches=batches or 0, test=test_table, horizon=horizon or 0
        )
        return cls(table, options, estimator._first_settings(layout), test_table)


@dataclass(frozen=True)
class Backtest:
    """What `backtest` found. `pandas.DataFrame(result.batches)` makes a frame of the table.

    Attributes
    ----------
    overall, frozen, retrained : dict
        Scores over every row that was predicted before it was learned: of the updated model, of
        the first batch's, and of one retrained on all earlier rows (None unless asked for).
    batches : dict of arrays
        A row for each batch. An error that was not measured is NaN. The columns that end in
        "_score" are in the terms of the setting `metric`.
    matrix : array or None
        With test rows, `matrix[batch, stage]` is the error on a batch once `stage` is learned.
    report : dict
        The whole report, as `keepfit backtest --json` prints it.
    """

    overall: Report
    frozen: Report
    retrained: Report | None
    batches: dict[str, Array]
    matrix: Array | None
    report: Report = field(repr=False)

    @property
    def without_fast_layer(self) -> Report:
        """The scores of the updated model's networks alone."""
        scores: Report = self.report["without_fast_layer"]
        return scores

    @property
    def forecasts(self) -> Report | None:
        """With a horizon: "mase", "error" and "coverage", overall and for each of "steps"."""
        scores: Report | None = self.report["forecasts"]
        return scores


def backtest(
    estimator: KeepfitEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    batch_by: Any = None,
    batches: int | None = None,
    X_test: Any = None,
    y_test: Any = None,
    retrain: bool = False,
    period: str | None = None,
    warm_up: int = 1,
    horizon: int | None = None,
) -> Backtest:
    """Predicts each batch and then learns it, with the parameters of `estimator`.

    Rows with one value of `batch_by` form a batch: it names a column of X, which is then no
    feature, or has a value for each row. Or `batches` cuts the rows into that many runs.
    With a `period` of "day", "week" or "month", `batch_by` names a column of dates, which stays a
    feature. The first `warm_up` batches are learned as one.
    The test rows are scored after each batch. `retrain` adds a model retrained on all rows so far.

    With a `horizon`, so many steps of each series are also forecast after each batch. Without
    `batch_by` the batches are then cut by date, and `batches` is the number of origins.
    """
    if warm_up < 1:
        raise ValueError(f"warm_up must be positive, not {warm_up}.")
    if period is not None and not isinstance(batch_by, str):
        raise ValueError("With a period, batch_by must name a column of X.")
    data, test = (X, y, sample_weight), (X_test, y_test)
    replay = Replay.of(estimator, data, batch_by, batches, test, horizon)
    replay.options.retrain = bool(retrain)
    replay.options.period = None if period is None else encode(period)
    replay.options.warm_up = warm_up
    run, text = estimator._run, Buffer()
    run.call("kf_backtest", replay.table, replay.options, Settings(replay.settings), run, text)
    report = log_notices(text.json())
    table = {
        key: np.array([batch[key] for batch in report["batches"]], float if key in ERRORS else None)
        for key in report["batches"][0]
        if key != "score"
    }
    for key in report["batches"][0]["score"]:
        table[f"{key}_score"] = np.array([each["score"][key] for each in report["batches"]], float)
    matrix = None if report["matrix"] is None else np.array(report["matrix"], float)
    return Backtest(report["overall"], report["frozen"], report["retrained"], table, matrix, report)
