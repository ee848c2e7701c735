"""All that an estimator has learned, in one value that never changes.

An update swaps it whole, so a thread that predicts meanwhile sees the old state or the new one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ._calls import Run
from ._cells import Array, encode
from ._header import Report
from ._labels import Labels
from ._layout import Layout
from ._model import Model
from ._row import RowPredictor
from ._settings import Spelled
from ._table import Table


@dataclass(frozen=True)
class Fitted:
    model: Model
    layout: Layout
    labels: Labels  # empty for regression
    settings: Spelled  # the estimator's, when it last learned
    report: Report | None

    @classmethod
    def of(
        cls,
        model: Model,
        layout: Layout,
        settings: Spelled,
        report: Report | None,
        known_labels: Sequence[Array] = (),
        declared: Sequence[Any] = (),
    ) -> "Fitted":
        """Brings `layout` up to date with the columns that `model` has gained."""
        names = {encode(name.strip()) for name in layout.names}
        gained = [name for name in model.columns if encode(name.strip()) not in names]
        weight = model.info["settings"]["weight"]
        layout = replace(layout, names=layout.names + gained, weight=weight)
        labels = Labels.of(model.info["classes"], *known_labels, declared=declared)
        return cls(model, layout, labels, settings, report)

    @classmethod
    def merge(cls, parts: Sequence["Fitted"], run: Run) -> "Fitted":
        model, report = Model.merge([part.model for part in parts], run)
        known = [part.labels.classes for part in parts]
        return cls.of(model, parts[0].layout, parts[0].settings, report, known)

    def __reduce__(self) -> tuple[type["Fitted"], tuple[Any, ...]]:
        return Fitted, tuple(getattr(self, field.name) for field in fields(self))

    def features(self, X: Any) -> Table:
        return self.layout.features(X, self.model.columns)

    @cached_property
    def row(self) -> RowPredictor:
        return RowPredictor(self.model, self.layout.names)

    @cached_property
    def outputs_by_class(self) -> dict[int, Any]:
        """Each output's label, in the order of the classes."""
        positions, classes = self.labels.positions, self.labels.classes
        return {int(output): classes[positions[output]] for output in np.argsort(positions)}
