"""All that an estimator has learned, in one value that never changes.

An update swaps it whole, so a thread that predicts meanwhile sees the old state or the new one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ._calls import Run
from ._cells import Array, encode, is_missing, spell
from ._header import Report
from ._labels import Labels, split_labels
from ._layout import Layout
from ._model import Model
from ._row import Row, RowPredictor, RowReader, learn_row
from ._settings import Spelled
from ._table import Table


@dataclass(frozen=True)
class Fitted:
    model: Model
    layout: Layout
    labels: Labels  # empty for regression
    settings: Spelled  # the estimator's, when it last learned
    report: Report | None

    def __post_init__(self) -> None:
        if "key" not in vars(self.layout):  # it comes from the pickle of an earlier release
            object.__setattr__(self, "layout", self.layout.following(self.model))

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
        labels = Labels.of(model.info["classes"], *known_labels, declared=declared)
        return cls(model, layout.following(model), labels, settings, report)

    @classmethod
    def merge(cls, parts: Sequence["Fitted"], run: Run) -> "Fitted":
        model, report = Model.merge([part.model for part in parts], run)
        known = [part.labels.classes for part in parts]
        declared = [label for labels in known for label in labels]
        return cls.of(model, parts[0].layout, parts[0].settings, report, known, declared)

    def __reduce__(self) -> tuple[type["Fitted"], tuple[Any, ...]]:
        return Fitted, tuple(getattr(self, field.name) for field in fields(self))

    def changes_in(self, settings: Spelled) -> Spelled:
        """Those of `settings` that differ from when the model last learned."""
        return {name: now for name, now in settings.items() if now != self.settings.get(name)}

    def features(self, X: Any, spelling: Spelled) -> Table:
        table = self.layout.features(X, self.model.columns)
        table.respell(spelling)
        return table

    def has_only_features(self, row: Row) -> bool:
        """Whether the model's own columns are all that learning would read of the row."""
        features, harmless = self.row_names
        names = row.keys() if hasattr(row, "keys") else self.layout.orders().get(len(row), features)
        return bool(features) and features <= set(names) <= harmless

    def with_row(self, row: Row, y: Any, run: Run) -> "Fitted":
        """What stands once the row is learned too. Describing a model would cost far more."""
        target = spell(y) if self.layout.classifies and not is_missing(y) else y
        model = learn_row(self.model, self.reader, row, target, run)
        if model.outputs > self.model.outputs:
            known = [self.labels.classes, split_labels([y])[0]]
            return Fitted.of(model, self.layout, self.settings, None, known, list(known[0]))
        learned = Fitted(model, self.layout, self.labels, self.settings, None)
        for name in ("reader", "has_threshold", "row_names"):
            vars(learned)[name] = getattr(self, name)
        return learned

    def importances(self, run: Run) -> Array:
        """Each column's share, in the order of X. It is computed once."""
        if "_importances" not in vars(self):
            found = {encode(each["name"]): each["share"] for each in self.model.importances(run)}
            shares = [found.get(encode(name.strip()), 0.0) for name in self.layout.names]
            vars(self)["_importances"] = shares
        return np.array(vars(self)["_importances"], float)

    @cached_property
    def row_names(self) -> tuple[set[str], set[str]]:
        """The columns that a row must have to be all features, and those that it may have."""
        info = self.model.info
        if info["settings"]["key"] or any(each["type"] == "empty" for each in info["columns"]):
            return set(), set()
        unwanted = {each["name"] for each in info["ignored_columns"] if each["reason"] == "asked"}
        return set(self.model.columns), {*self.model.columns, *unwanted}

    @cached_property
    def reader(self) -> RowReader:
        return RowReader(self.model.info["columns"], self.layout)

    @cached_property
    def row(self) -> RowPredictor:
        return RowPredictor(self.model, self.reader)

    @cached_property
    def threshold(self) -> tuple[int, float] | None:
        """The output of the positive class, and the probability from which it is predicted."""
        info = self.model.info
        if not info.get("threshold"):
            return None
        return info["classes"].index(info["positive"]), info["threshold"]

    @cached_property
    def has_threshold(self) -> bool:
        return self.threshold is not None

    @cached_property
    def outputs_by_class(self) -> dict[int, Any]:
        """Each output's label, in the order of the classes."""
        positions, classes = self.labels.positions, self.labels.classes
        return {int(output): classes[positions[output]] for output in np.argsort(positions)}
