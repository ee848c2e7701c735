"""Forecasts, and the intervals and quantiles that go with them."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._calls import Run
from ._cells import Array
from ._header import (
    ColumnOptions,
    ForecastOptions,
    Forecasts,
    ForecastsHandle,
    SpreadOptions,
    Type,
)
from ._layout import unused_name
from ._model import Model
from ._table import Table

Shares = float | Sequence[float]


class Spread(SpreadOptions):
    """What to write after each prediction: the ends of each interval, and then each quantile."""

    def __init__(self, interval: Shares = (), quantile: Shares = ()) -> None:
        levels, quantiles = (np.array(given, float).ravel() for given in (interval, quantile))
        self.borrows = levels, quantiles
        super().__init__(
            levels=levels.ctypes.data,
            level_count=len(levels),
            quantiles=quantiles.ctypes.data,
            quantile_count=len(quantiles),
        )

    @property
    def names(self) -> list[str]:
        levels, quantiles = self.borrows
        suffixes = [""] if len(levels) == 1 else [f"_{level:.15g}" for level in levels]
        ends = [f"{end}{suffix}" for suffix in suffixes for end in ("lower", "upper")]
        return ["prediction", *ends, *(f"q_{quantile:.15g}" for quantile in quantiles)]


def _copy(address: int | None, dtype: Any, count: int) -> Array:
    content = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address or 0)
    return np.array(np.frombuffer(content, dtype))


def _cells(column: ColumnOptions, rows: int) -> Array:
    if column.type == Type.CODES:
        labels = [column.labels[code].decode() for code in range(column.label_count)]
        return np.array([*labels, None], object)[_copy(column.values, np.int32, rows)]
    numbers = _copy(column.values, float, rows)
    if column.type == Type.TIME:
        return np.round(numbers * 1e6).astype("datetime64[us]")
    is_whole = np.all((numbers == np.floor(numbers)) & (abs(numbers) < 2**53))
    return numbers.astype(np.int64) if is_whole else numbers


def forecast(
    model: Model, horizon: int | None, future: Table | None, spread: Spread, past: int, run: Run
) -> dict[str, Array]:
    """The work of the regressor's method `forecast`."""
    if (horizon is not None and horizon < 1) or past < 0:
        raise ValueError(f"horizon must be positive and past not negative, not {horizon}, {past}.")
    options = ForecastOptions(
        horizon=horizon or 0, future=future, spread=ctypes.addressof(spread), past=past
    )
    handle = ForecastsHandle()
    run.call("kf_forecast", model, options, run, handle)
    result = Forecasts.from_address(handle.value or 0)
    named = result.columns[: result.column_count]
    columns = {column.name.decode(): _cells(column, result.rows) for column in named}
    steps = _copy(result.steps, np.int32, result.rows)
    values = _copy(result.values, float, result.rows * result.width).reshape(-1, result.width)
    own = {"step": steps} | ({"actual": np.where(steps < 1, values[:, 0], np.nan)} if past else {})
    values[steps < 1] = np.nan
    own |= zip(spread.names, values.T, strict=True)
    return columns | {unused_name(name, columns): cells for name, cells in own.items()}
