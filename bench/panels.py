"""Many series in one table, and how their forecasts are scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from . import data
from .data import Array, Rows


@dataclass(frozen=True)
class Panel:
    """Its rows have the columns "series" and "date". A step is the rank of a date."""

    rows: Rows
    step: Array
    horizon: int
    season: int

    @classmethod
    def named(cls, name: str) -> "Panel":
        line = data.entry("panels", name)
        frame = data.read(f"panels/{name}").astype({"date": "datetime64[s]"})
        rows = data.to_rows(frame, line["target"], "regression")
        step = pd.factorize(frame["date"], sort=True)[0]
        return cls(rows, step, int(line["horizon"]), int(line["mase_season"]))

    @property
    def length(self) -> int:
        return int(self.step.max()) + 1

    def between(self, first: int, end: int) -> Rows:
        return self.rows[(first <= self.step) & (self.step < end) & ~np.isnan(self.rows.y)]

    def steps_of(self, rows: Rows) -> Array:
        return np.asarray(self.step[rows.X.index])

    def values_before(self, end: int) -> pd.DataFrame:
        """A row for each step and a column for each series, by its code."""
        rows = self.between(0, end)
        values = np.full((end, len(rows.X["series"].cat.categories)), np.nan)
        values[self.steps_of(rows), rows.X["series"].cat.codes] = rows.y
        return pd.DataFrame(values)

    def ahead_of(self, origin: int) -> Rows:
        """The rows of the horizon that starts at the step `origin`."""
        return self.between(origin, origin + self.horizon)

    def seasonal_naive(self, origin: int) -> Array:
        past, ahead = self.values_before(origin), self.ahead_of(origin)
        last = past.groupby(past.index % self.season).last().to_numpy()
        return np.asarray(last[self.steps_of(ahead) % self.season, ahead.X["series"].cat.codes])

    def mase(self, origin: int, predicted: Array) -> float:
        ahead = self.ahead_of(origin)
        scales = self.values_before(origin).diff(self.season).abs().mean()
        errors = pd.Series(abs(predicted - ahead.y)).groupby(np.array(ahead.X["series"].cat.codes))
        return float((errors.mean() / scales[scales > 0]).mean())
