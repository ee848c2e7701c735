"""How X, y and sample_weight become the named columns of one table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._cells import Array, encode
from ._columns import Learned, categories, is_numeric
from ._keys import exact_keys
from ._labels import flatten, split_labels
from ._model import Model
from ._settings import Spelled
from ._table import Frame, Table, to_frame


def _folded(name: str) -> str:
    return encode(name.strip().casefold()).decode()


def unused_name(name: str, taken: Collection[str]) -> str:
    folded = set(map(_folded, taken))
    while _folded(name) in folded:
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
    aliases: tuple[str, ...] = ()  # the integers that stood for the names, if any did
    with_ignored: tuple[str, ...] = ()  # where `names` lacks them: all the columns that were fitted
    zones: Mapping[str, str] | None = None  # by folded name
    format_1_labels: bool = False
    optional: tuple[str, ...] = ()  # of the names: left out at first, and learned since
    key: str | None = None

    @classmethod
    def of_data(cls, frame: Frame, y: Any, classifies: bool) -> "Layout":
        names = frame.names or _numbered(len(frame.columns))
        name = getattr(y, "name", None)
        target = unused_name(name if isinstance(name, str) and name.strip() else "target", names)
        return cls(names, frame.names is not None, target, None, classifies, frame.aliases)

    @classmethod
    def of_model(cls, model: Model) -> "Layout":
        info = model.info
        seen = {column["name"] for column in info["columns"] + info["ignored_columns"]}
        named = seen != set(_numbered(len(seen)))
        names = model.columns if named else _numbered(len(seen))
        classifies = info["task"] == "classification"
        inputs = info["input_columns"]
        gained = sorted(set(names) - set(inputs), key=names.index) if inputs else []
        with_ignored = (*inputs, *gained) if named else ()
        weight, aliases = info["settings"]["weight"], tuple(info["aliases"])
        return cls(names, named, info["target"], weight, classifies, aliases, with_ignored)

    def following(self, model: Model) -> "Layout":
        """Brought up to date with the columns that `model` has gained, and what it remembers."""
        info, known = model.info, {encode(name.strip()) for name in self.names}
        gained = [name for name in model.columns if encode(name.strip()) not in known]
        zoned = (column for column in info["columns"] if "time_zone" in column)
        optional = {encode(each["name"].strip()) for each in info["columns"] if "optional" in each}
        names = self.names + gained
        return replace(
            self.in_zones({column["name"]: column["time_zone"] for column in zoned}),
            names=names,
            with_ignored=self.with_ignored and tuple(dict.fromkeys([*self.with_ignored, *gained])),
            optional=tuple(name for name in names if encode(name.strip()) in optional),
            weight=info["settings"]["weight"],
            format_1_labels=info["format_1_labels"],
            key=info["settings"]["key"],
        )

    def in_zones(self, zones: Mapping[str, str]) -> "Layout":
        """One that converts the times of those columns to those zones."""
        return replace(self, zones={_folded(name): zone for name, zone in zones.items()})

    def orders(self) -> dict[int, Sequence[str]]:
        """The columns of a row without names, by its length."""
        orders: dict[int, Sequence[str]] = {}
        for count in range(len(self.optional) + 1):
            names = [name for name in self.names if name not in self.optional[count:]]
            orders[len(names)] = names
        return orders | ({len(self.with_ignored): self.with_ignored} if self.with_ignored else {})

    def weighted(self, *weights: Any) -> "Layout":
        """With a column for weights, if any are given."""
        if self.weight or all(given is None for given in weights):
            return self
        return replace(self, weight=unused_name("sample_weight", [*self.names, self.target]))

    def keyed(self, settings: Spelled) -> "Layout":
        return replace(self, key=settings["key"][0]) if settings.get("key") else self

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
        self._add_columns(table, frame)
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
        self._add_columns(table, frame)
        if y is not None and self.classifies:
            table.labels, codes = split_labels(flatten(y))
            table.add(self.target, categories(table.labels, codes))
        elif y is not None:
            table.add(self.target, flatten(y))
        if self.weight and self.weight not in names:
            table.add(self.weight, _weights(sample_weight, frame.rows))
        return table

    def _add_columns(self, table: Table, frame: Frame) -> None:
        names, columns = frame.names or [], frame.columns
        if isinstance(columns, np.ndarray) and is_numeric(columns):
            table.add_matrix(names, columns)
            return
        alias_of = dict(zip(self.names, self.aliases, strict=False))
        for name, column in zip(names, columns, strict=True):
            zone = self.zones.get(_folded(name)) if self.zones else None
            is_key = self.key is not None and _folded(name) == _folded(self.key)
            cells = exact_keys(column) if is_key else column
            table.add(name, cells, Learned(zone, self.format_1_labels), alias_of.get(name))

    def _named(self, frame: Frame) -> Frame:
        if frame.names is not None and (self.named or set(self.names) <= set(frame.names)):
            return frame
        fitted = self.aliases or self.names  # a file's header may be numbers too
        if frame.aliases and sorted(frame.aliases) == sorted(fitted) and self._has_all(fitted):
            name_of = dict(zip(fitted, self.names, strict=True))
            return replace(frame, names=[name_of[alias] for alias in frame.aliases])
        if (order := self.orders().get(len(frame.columns))) is None:
            estimator = "KeepfitClassifier" if self.classifies else "KeepfitRegressor"
            raise ValueError(
                f"X has {len(frame.columns)} features, but {estimator} is expecting "
                f"{len(self.names)} features as input."
            )
        return replace(frame, names=list(order))

    def _has_all(self, aliases: Collection[str]) -> bool:
        return len(set(aliases)) == len(aliases) == len(self.names)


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
