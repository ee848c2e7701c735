"""History columns for a peer, on the streams in which keepfit finds series."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .data import Array, Rows

HALF_LIVES = (2, 8, 32)  # in values of the series


class Series(NamedTuple):
    keys: list[str]
    time: str
    phases: list[str]  # for each season, the format of a date that gives its phase


STREAMS = {
    "avocado_prices": Series(["type", "region"], "Date", ["%V"]),
    "beijing_air": Series([], "time", ["%H", "%u %H"]),
    "metro_traffic": Series([], "date_time", ["%H", "%u %H"]),
    "texas_sales": Series(["city"], "date", ["%m"]),
}


def origins(ends: list[int]) -> Array:
    """Where each row's part starts. The first is cut like the second, so that it has history."""
    starts = np.array([*range(0, ends[0], ends[1] - ends[0]), *ends])
    return np.repeat(starts[:-1], np.diff(starts))


def known_before(origin: Array, groups: pd.Series, y: Array, seconds: pd.Series) -> pd.DataFrame:
    """For each row, its group's latest values and decayed means as they stood at its origin."""
    values = pd.Series(y).groupby(groups)
    lags = {f"lag_{lag + 1}": values.shift(lag) for lag in range(3)}
    means = {f"mean_{life}": values.ewm(halflife=life).mean().droplevel(0) for life in HALF_LIVES}
    known = pd.DataFrame({"group": groups, "age": seconds, **lags, **means}).sort_index()
    asked = pd.DataFrame({"group": groups, "row": origin})
    found = pd.merge_asof(
        asked, known.reset_index(names="row"), on="row", by="group", allow_exact_matches=False
    )
    return found.drop(columns=["group", "row"]).assign(age=seconds - found["age"])


def with_history(rows: Rows, ends: list[int], series: Series) -> Rows:
    """Each row gets only what was known before its part, as when that part is predicted.

    Trees cannot extrapolate, so the target and the history are taken from the series' level.
    That leaves each error as it is.
    """
    dates, origin = rows.X[series.time], origins(ends)
    seconds = (dates - pd.Timestamp(0)).dt.total_seconds()
    keys = [rows.X[key] for key in series.keys]
    columns = []
    for index, phase in enumerate(["", *series.phases]):
        groups = dates.groupby([dates.dt.strftime(phase), *keys], observed=True).ngroup()
        columns.append(known_before(origin, groups, rows.y, seconds).add_suffix(f"_{index}"))
    history = pd.concat(columns, axis=1)
    level = history.pop(f"mean_{HALF_LIVES[0]}_0").fillna(rows.y[: ends[0]].mean())
    values = history.filter(regex="^(lag|mean)").sub(level, axis=0)
    X = pd.concat([rows.X, level, values, history.filter(like="age")], axis=1)
    return replace(rows, X=X, y=rows.y - level.to_numpy())
