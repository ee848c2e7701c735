"""Generated series, for the tests of forecasting."""

import numpy as np
import pandas as pd

from keepfit import KeepfitRegressor

START = pd.Timestamp("2024-01-01")
NOISE = 0.05


def regressor(**keywords):
    return KeepfitRegressor(effort="fast", n_jobs=1, **keywords)


def shops(days, count=12, seed=0):
    """A row for each shop and day. Each shop has its own size, week and growth.

    "mean" is what "sales" would be without their noise.
    """
    shape = np.random.default_rng(seed)
    size, week = shape.lognormal(4, 1, count), shape.uniform(0.6, 1.4, (count, 7))
    growth = shape.uniform(0, 0.004, count)
    day, shop = np.repeat(days, count), np.tile(np.arange(count), len(days))
    mean = size[shop] * week[shop, day % 7] * (1 + growth[shop] * day)
    noise = np.random.default_rng([seed, days[0]]).normal(1, NOISE, len(day))
    return pd.DataFrame(
        {
            "day": START + pd.to_timedelta(day, "D"),
            "shop": [f"s{index:02d}" for index in shop],
            "sales": mean * noise,
            "mean": mean,
        }
    )


def examples(rows):
    return rows.drop(columns=["sales", "mean"]), rows["sales"]


def miss(model, rows):
    """The mean error, as a share of the true mean."""
    return np.mean(abs(model.predict(examples(rows)[0]) / rows["mean"] - 1))
