"""A kf_model. It never changes, so threads and copies can share it."""

import os
from collections.abc import Callable, Sequence
from ctypes import c_double, c_size_t
from functools import cached_property
from typing import Any

import numpy as np

from ._calls import Run, call, log_notices
from ._cells import Array, encode
from ._header import (
    Buffer,
    ModelHandle,
    Report,
    ScorerHandle,
    SpreadOptions,
    UpdateOptions,
    function,
)
from ._settings import Settings
from ._table import Table

FilePath = str | os.PathLike[str]

BRIEF_ROWS = 20_000  # fewer are predicted before anyone could press Ctrl-C


def c_path(path: FilePath) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError(f"The path {path!r} holds a zero character.")
    return encoded


class Model(ModelHandle):
    def __init__(self, content: bytes | None = None) -> None:
        """Loads the bytes of a model file. Without them, it is for a call to fill."""
        super().__init__()
        if content is not None:
            call("kf_model_from_bytes", content, len(content), self)

    @classmethod
    def train(
        cls, table: Table, valid: Table | None, settings: Settings, run: Run
    ) -> tuple["Model", Report]:
        model, report = cls(), Buffer()
        run.call("kf_train", table, valid, settings, run, model, report)
        return model, log_notices(report.json())

    @classmethod
    def merge(cls, models: Sequence["Model"], run: Run) -> tuple["Model", Report]:
        merged, report = cls(), Buffer()
        run.call("kf_merge", (ModelHandle * len(models))(*models), len(models), run, merged, report)
        return merged, log_notices(report.json())

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        model = cls()
        call("kf_model_load", c_path(path), model)
        return model

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        """Pickles of formats 1 and 2 name this."""
        return cls(content)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        content, size = Buffer(), c_size_t()
        call("kf_model_to_bytes", self, content, size)
        return Model, (content.read(size),)  # skops takes no other function than the class

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def describe(self) -> Report:
        described = Buffer()
        call("kf_model_describe", self, described)
        return described.json()

    @cached_property
    def info(self) -> Report:
        """One description for all readers, who leave it as it is."""
        return self.describe()

    @cached_property
    def columns(self) -> list[str]:
        return [column["name"] for column in self.info["columns"]]

    @property
    def outputs(self) -> int:
        return int(function("kf_model_outputs")(self))

    def decide(self, probabilities: Sequence[float]) -> int:
        """The output of the class that is predicted."""
        cells = (c_double * len(probabilities))(*probabilities)
        return int(function("kf_model_decide")(self, cells))

    def save(self, path: FilePath) -> None:
        call("kf_model_save", self, c_path(path))

    def export(self, format: str) -> bytes:
        content, size = Buffer(), c_size_t()
        call("kf_export", self, encode(format), content, size)
        return content.read(size)

    def update(
        self, batch: Table | None, options: UpdateOptions, run: Run
    ) -> tuple["Model", Report]:
        """The model that stands afterwards: this one, unless the batch was learned."""
        updated, report = Model(), Buffer()
        run.call("kf_update", self, batch, options, run, updated, report)
        return updated or self, log_notices(report.json())

    def predict(self, table: Table, run: Run) -> Array:
        return self._fill(self.outputs, "kf_predict", table, None, run)

    def predict_spread(self, table: Table, spread: SpreadOptions, run: Run) -> Array:
        width = 1 + 2 * spread.level_count + spread.quantile_count
        return self._fill(width, "kf_predict_spread", table, spread, run)

    def new_categories(self, table: Table, run: Run) -> Report:
        report = Buffer()
        run.call("kf_new_categories", self, table, run, report)
        return report.json()

    def monitor(self, table: Table, run: Run) -> Report:
        report = Buffer()
        run.call("kf_monitor", self, table, run, report)
        return log_notices(report.json())

    def reasons(self, table: Table, count: int, run: Run) -> list[dict[str, float]]:
        out = np.empty((table.rows, count), [("column", np.int64), ("effect", np.float64)])
        run.call("kf_reasons", self, table, count, run, out.ctypes, out.size)
        names = self.columns
        return [{names[at]: effect for at, effect in row if at >= 0} for row in out.tolist()]

    def importances(self, run: Run) -> list[Report]:
        """Over rows that are drawn from the model's memory."""
        report = Buffer()
        run.call("kf_explain", self, None, None, run, report)
        return list(report.json()["importances"])

    def evaluate(self, table: Table, run: Run) -> Report:
        scorer, report = ScorerHandle(), Buffer()
        scorer.borrows = self
        call("kf_scorer_new", self, scorer)
        run.call("kf_scorer_add", scorer, table, run)
        call("kf_scorer_report", scorer, report)
        return log_notices(report.json())

    def _fill(self, width: int, name: str, table: Table, argument: Any, run: Run) -> Array:
        out = np.empty((table.rows, width))
        caller = run.call_briefly if table.rows < BRIEF_ROWS else run.call
        caller(name, self, table, argument, run, out.ctypes, out.size)
        return out
