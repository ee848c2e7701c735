"""Forecasting many series: the last horizon of each panel, and ten origins in turn."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from .. import data
from ..measures import Figures, timed
from ..panels import Panel
from ..suite import Goal, Job, Results, Suite, with_ratios
from ..updaters import keepfit_for

NAMES = [line["name"] for line in data.index("panels")]
ETS_PYTHON = data.ROOT / ".venv/ets/bin/python"
TIMED_SHARE, ORIGINS, LEVEL = 40, 10, 0.9


def recorded(system: str) -> pd.Series:
    """A peer's MASE on each panel, as it comes with the data."""
    lines = (line for line in data.index("peers") if line["suite"] == "panels")
    errors = {line["case"]: line["error"] for line in lines if line["system"] == system}
    return pd.Series(errors, NAMES, float)


def auto_ets_seconds(panel: Panel) -> float:
    """It fits each series alone, so a sample of them gives its time."""
    past = panel.values_before(panel.length - panel.horizon).interpolate(limit_area="inside")
    sample = [past[code].dropna().tolist() for code in past.columns[::TIMED_SHARE]]
    task = json.dumps({"series": sample, "season": panel.season, "horizon": panel.horizon})
    command = [str(ETS_PYTHON), "-m", "bench.auto_ets"]
    seconds = subprocess.check_output(command, input=task, text=True, cwd=data.ROOT)
    return float(seconds) * len(past.columns) / len(sample)


def median_settings(panel: Panel) -> dict[str, object]:
    return {"loss": "quantile", "horizon": panel.horizon}


def measure_last(job: Job) -> Figures:
    panel = Panel.named(job.case)
    origin = panel.length - panel.horizon
    if job.system == "auto-ets":
        return {"cpu_seconds": auto_ets_seconds(panel)}
    if job.system == "seasonal-naive":
        return {"mase": panel.mase(origin, panel.seasonal_naive(origin))}
    system = keepfit_for(job, **({} if job.system == "keepfit-plain" else median_settings(panel)))
    past, ahead = panel.between(0, origin), panel.ahead_of(origin)
    figures: Figures = {}
    with timed(figures):
        system.learn(past)
        predicted = system.predict(ahead)
    return figures | {"mase": panel.mase(origin, predicted)}


def errors(results: Results) -> pd.DataFrame:
    peers = {name: recorded(name) for name in ("auto-ets", "lightgbm-history")}
    return results.grid("panels", "mase").assign(**peers)


def last_tables(results: Results) -> dict[str, pd.DataFrame]:
    seconds = results.grid("panels", "cpu_seconds").drop(columns="seasonal-naive")
    return {
        "MASE": with_ratios(errors(results), "lightgbm-history"),
        "Seconds": pd.concat([seconds, seconds.sum(skipna=False).to_frame("**all**").T]),
    }


def last_goals(results: Results) -> Iterator[Goal]:
    mase, seconds = errors(results), results.grid("panels", "cpu_seconds").sum(skipna=False)
    for peer in "auto-ets", "lightgbm-history":
        yield Goal(f"worst MASE against {peer}", mase["keepfit"] / mase[peer], 1, over_cases=max)
    yield Goal("MASE against lightgbm-history", mase["keepfit"] / mase["lightgbm-history"], 0.95)
    plain = mase["keepfit-plain"] / mase["seasonal-naive"]
    yield Goal("worst MASE of keepfit-plain against seasonal-naive", plain, 1, over_cases=max)
    yield Goal("time against auto-ets", seconds["keepfit"] / (seconds["auto-ets"] or np.nan), 0.1)


LAST = Suite(
    name="panels",
    title="Panels of series",
    method="""All but the last horizon of each panel is learned, and that is then forecast. MASE is
    each series' mean absolute error, over its mean absolute change across a season in training,
    averaged over the series. keepfit has `loss=quantile`, which predicts the median, and the
    panel's horizon. keepfit-plain has no setting at all. auto-ets is statsforecast 2.1.1's AutoETS.
    lightgbm-history has 400 trees on scaled lags, decayed means and seasonal values. The errors of
    these two come with the data. AutoETS is timed here on every 40th series, and scaled up.""",
    cases=NAMES,
    systems={"keepfit": 3, "keepfit-plain": 1, "seasonal-naive": 1, "auto-ets": 1},
    measure=measure_last,
    goals=last_goals,
    tables=last_tables,
    tables_shown=2,
    quick=("tourism_quarterly",),
)


def origins_of(panel: Panel) -> range:
    """A quarter of a horizon apart, or a step where series are too short for that."""
    stride = max(min(panel.horizon // 4, panel.length // (8 * ORIGINS)), 1)
    last = panel.length - panel.horizon
    return range(last - (ORIGINS - 1) * stride, last + 1, stride)


def measure_rolling(job: Job) -> Figures:
    """What is learned before the first origin is the same for both systems, and is not timed."""
    panel, figures = Panel.named(job.case), dict[str, float]()
    system, origins = keepfit_for(job, **median_settings(panel)), origins_of(panel)
    refits = job.system == "keepfit-refit"
    scores, covered = [], []
    for origin in origins:
        is_first = origin == origins[0]
        rows = panel.between(0 if refits or is_first else origin - origins.step, origin)
        system.model = None if refits else system.model
        with timed({} if is_first else figures):
            system.learn(rows)
        ahead = panel.ahead_of(origin)
        scores.append(panel.mase(origin, system.predict(ahead)))
        lower, upper = system.model.predict_interval(ahead.X, LEVEL).T
        covered.append(
            pd.Series((lower <= ahead.y) & (ahead.y <= upper), panel.steps_of(ahead) - origin)
        )
    by_step = pd.concat(covered).groupby(level=0).mean()
    shares = {"covered_first": by_step.iloc[0], "covered_last": by_step.iloc[-1]}
    return figures | shares | {"mase": float(np.mean(scores[1:])), "refused": system.refused}


def rolling_tables(results: Results) -> dict[str, pd.DataFrame]:
    ratios = partial(results.ratios, "panels-rolling", "keepfit-refit")
    own = partial(results.grid, "panels-rolling")
    columns = {
        "MASE": own("mase")["keepfit"],
        "its ratio": ratios("mase"),
        "ratio of time": ratios("cpu_seconds"),
        "covered at the first step": own("covered_first")["keepfit"],
        "at the last": own("covered_last")["keepfit"],
    }
    return {"Updating against refitting": pd.DataFrame(columns)}


def rolling_goals(results: Results) -> Iterator[Goal]:
    ratios = partial(results.ratios, "panels-rolling", "keepfit-refit")
    yield Goal("MASE over that of refitting", ratios("mase"), 1.02, shown=True)
    yield Goal("time over that of refitting", ratios("cpu_seconds"), 0.2, shown=True)
    for step in "first", "last":
        covered = results.grid("panels-rolling", f"covered_{step}")["keepfit"]
        yield Goal(f"share covered at the {step} step", covered, 0.94, 0.86, pd.Series.mean, True)
    refused = results.grid("panels-rolling", "refused")["keepfit"]
    yield Goal("updates refused", refused, 0, over_cases=sum)


ROLLING = Suite(
    name="panels-rolling",
    title="Panels, origin by origin",
    method="""The same panels and settings, forecast from ten origins that lie up to a quarter of a
    horizon apart. keepfit is updated with the rows between one origin and the next, and
    keepfit-refit is trained afresh on all rows so far. MASE and time are over the nine later
    origins. The intervals have the level 0.9.""",
    cases=NAMES,
    systems={"keepfit": 1, "keepfit-refit": 1},
    measure=measure_rolling,
    goals=rolling_goals,
    tables=rolling_tables,
    quick=("tourism_quarterly",),
)
