"""How X, y and sample_weight become the named columns of one table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._cells import Array
from ._columns import categories
from ._labels import flatten, split_labels
from ._model import Model
from ._settings import Spelled
from ._table import Frame, Table, to_frame


def unused_name(name: str, taken: Collection[str]) -> str:
    folded = {other.strip().casefold() for other in taken}
    while name.strip().casefold() in folded:
        name += "_"
    return name


def _numbered(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


class Examples(Table):
    """A table with a target."""

    labels: Array = np.empty(0)  # the distinct labels of a classifier's y


@dataclass(frozen=True)
class Layout:
    names: list[str]  # of the columns of X, by position
    named: bool  # whether the user gave those names
    target: str
    weight: str | None
    classifies: bool

    @classmethod
    def of_data(cls, frame: Frame, y: Any, classifies: bool) -> "Layout":
        names = frame.names or _numbered(len(frame.columns))
        name = getattr(y, "name", None)
        target = unused_name(name if isinstance(name, str) and name.strip() else "target", names)
        return cls(names, frame.names is not None, target, None, classifies)

    @classmethod
    def of_model(cls, model: Model) -> "Layout":
        info = model.info
        seen = {column["name"] for column in info["columns"] + info["ignored_columns"]}
        named = seen != set(_numbered(len(seen)))
        names = model.columns if named else _numbered(len(seen))
        classifies = info["task"] == "classification"
        return cls(names, named, info["target"], info["settings"]["weight"], classifies)

    def weighted(self, *weights: Any) -> "Layout":
        """With a column for weights, if any are given."""
        if self.weight or all(given is None for given in weights):
            return self
        return replace(self, weight=unused_name("sample_weight", [*self.names, self.target]))

    def settings(self) -> Spelled:
        task = "classification" if self.classifies else "regression"
        weight = {"weight": [self.weight]} if self.weight else {}
        return {"task": [task], "target": [self.target], **weight}

    def features(self, X: Any, needed: Collection[str] | None = None) -> Table:
        """The columns of X. If it has each of the `needed` ones, the others are not converted."""
        frame = self._named(to_frame(X))
        names = frame.names or []
        if needed is not None and set(needed) < set(names):
            frame = _without(frame, set(names).difference(needed))
        table = Table(frame.rows)
        table.add_all(frame.names or [], frame.columns)
        return table

    def examples(self, X: Any, y: Any, sample_weight: Any = None) -> Examples:
        """Without `y` or `sample_weight`, a column of X with that name serves."""
        frame = self._named(to_frame(X))
        given = {self.target: y, self.weight: sample_weight}
        frame = _without(frame, {name for name, data in given.items() if data is not None})
        names = frame.names or []
        if y is None and self.target in names:
            y = frame.columns[names.index(self.target)]
            frame = _without(frame, {self.target})

        table = Examples(frame.rows)
        table.add_all(frame.names or [], frame.columns)
        if y is not None and self.classifies:
            table.labels, codes = split_labels(flatten(y))
            table.add(self.target, categories(table.labels, codes))
        elif y is not None:
            table.add(self.target, flatten(y))
        if self.weight and self.weight not in names:
            table.add(self.weight, _weights(sample_weight, frame.rows))
        return table

    def _named(self, frame: Frame) -> Frame:
        if frame.names is not None and (self.named or set(self.names) <= set(frame.names)):
            return frame
        if len(frame.columns) != len(self.names):
            estimator = "KeepfitClassifier" if self.classifies else "KeepfitRegressor"
            raise ValueError(
                f"X has {len(frame.columns)} features, but {estimator} is expecting "
                f"{len(self.names)} features as input."
            )
        return replace(frame, names=self.names)


def _without(frame: Frame, unwanted: Collection[str | None]) -> Frame:
    names = frame.names or []
    kept = [position for position, name in enumerate(names) if name not in unwanted]
    if len(kept) == len(names):
        return frame
    return Frame(frame.rows, [names[at] for at in kept], [frame.columns[at] for at in kept])


def _weights(sample_weight: Any, rows: int) -> Array:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
    if weights.size and not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return np.full(rows, weights) if weights.ndim == 0 else weights
