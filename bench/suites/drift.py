"""Real streams in time order, against retraining: by batch, and by smaller steps."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from .. import data, lags
from ..measures import Figures
from ..prequential import follow
from ..suite import Goal, Job, Results, Suite, geometric_mean, wins, with_ratios
from ..systems import Keepfit
from ..updaters import make_system

NAMES = [line["name"] for line in data.index("drift")]
UNITS = {"drift": "batch", "drift-steps": "step"}
CAREFUL = ["lightgbm-stopped", "lightgbm-history"]
RIVER_STREAMS = ("avocado_prices", "bank_marketing", "beijing_air", "turbine_nox")

# The column that tells one series of a stream from another.
SERIES = {"avocado_prices": "region", "singapore_flats": "town", "texas_sales": "city"}


def measure(job: Job) -> Figures:
    (rows, ends), system = data.drifting(job.case, UNITS[job.suite]), make_system(job)
    if isinstance(system, Keepfit):
        return follow(system, rows, ends, series=SERIES.get(job.case)) | {"refused": system.refused}
    if job.system == "lightgbm-history":
        rows = lags.with_history(rows, ends, lags.STREAMS[job.case])
    return follow(system, data.dates_as_numbers(rows), ends, job.system.startswith("lightgbm"))


def own_figures(results: Results, suite: str) -> pd.DataFrame:
    keys = {"refused": "refused", "covered": "covered", "worst series covered": "worst_covered"}
    return pd.DataFrame({name: results.grid(suite, key)["keepfit"] for name, key in keys.items()})


def tables(suite: str, peer: str, results: Results) -> dict[str, pd.DataFrame]:
    losses, times = (results.grid(suite, key) for key in ("loss", "cpu_seconds"))
    ratios = {
        "error": losses["keepfit"],
        "its ratio": results.ratios(suite, peer, "loss"),
        "seconds of learning": times["keepfit"],
        "their ratio": results.ratios(suite, peer, "cpu_seconds"),
    }
    return {
        f"keepfit against {peer}": pd.DataFrame(ratios),
        "RMSE or log loss": with_ratios(losses, peer),
        "Seconds of learning": with_ratios(times, peer),
        "Seconds of predicting": with_ratios(results.grid(suite, "predict_seconds"), peer),
        "Calibration error": results.grid(suite, "calibration"),
        "keepfit's refusals, and the share that its 90% intervals cover": own_figures(
            results, suite
        ),
    }


def against_the_better(results: Results, key: str) -> pd.Series:
    """keepfit's figure over that of the careful LightGBM with the lower error on each stream."""
    errors = results.grid("drift", "loss")
    history_wins = errors["lightgbm-history"] < errors["lightgbm-stopped"]
    plain, with_history = (results.ratios("drift", peer, key) for peer in CAREFUL)
    return plain.mask(history_wins, with_history)


def batch_tables(results: Results) -> dict[str, pd.DataFrame]:
    keys = {"error": "loss", "time": "cpu_seconds"}
    ratios = pd.DataFrame({name: against_the_better(results, key) for name, key in keys.items()})
    ratios.loc["**geometric mean**"] = ratios.apply(geometric_mean)
    others = tables("drift", "lightgbm-stopped", results)
    first = {"keepfit over the better LightGBM": ratios}
    return first | {"RMSE or log loss": others.pop("RMSE or log loss")} | others


def plot(results: Results, figure: Figure) -> None:
    ratios = partial(against_the_better, results)
    order = ratios("loss").sort_values(ascending=False).index
    titles = {"loss": "error", "cpu_seconds": "time of learning"}
    for axes, (key, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        values = ratios(key)[order]
        colours = ["tab:blue" if value < 1 else "tab:orange" for value in values]
        bars = axes.barh(order, values, color=colours)
        axes.bar_label(bars, fmt="%.3f", padding=4, backgroundcolor="white", fontsize="small")
        axes.axvline(1, color="black", linewidth=0.8)
        axes.margins(x=0.15, y=0.02)
        axes.set_xlabel(title)
    figure.suptitle("keepfit against the better LightGBM, retrained at each batch")


def own_goals(results: Results, suite: str) -> Iterator[Goal]:
    own = own_figures(results, suite)
    regressions = [line["name"] for line in data.index("drift") if line["task"] == "regression"]
    covered, city = own["covered"][regressions], own["worst series covered"].get("texas_sales")
    text = "share of a stream's rows within their 90% intervals, at"
    yield Goal(f"{text} least", covered, at_least=0.87, over_cases=min, shown=True)
    yield Goal(f"{text} most", covered, 0.93, over_cases=max, shown=True)
    yield Goal("texas_sales: share of the worst city covered", city, at_least=0.8)
    yield Goal("updates refused", own["refused"], 0, over_cases=sum, shown=True)


def batch_goals(results: Results) -> Iterator[Goal]:
    ratios = partial(results.ratios, "drift", "lightgbm-stopped")
    yield Goal("error against lightgbm-stopped", ratios("loss"), 0.94)
    yield Goal("streams with a lower error", ratios("loss"), at_least=8, over_cases=wins)
    yield Goal("error on the worst stream", ratios("loss"), 1.03, over_cases=max)
    late = results.ratios("drift", "keepfit-frozen", "late_loss")
    text = "error over keepfit-frozen's if labels come three batches late, on the worst stream"
    yield Goal(text, late, 1.01, over_cases=max, shown=True)
    yield Goal("time against lightgbm-stopped", ratios("cpu_seconds"), 0.5)
    yield from own_goals(results, "drift")


def step_goals(results: Results) -> Iterator[Goal]:
    ratios = partial(results.ratios, "drift-steps", "lightgbm")
    yield Goal("error against lightgbm", ratios("loss"), 0.89)
    yield Goal("error on the worst stream", ratios("loss"), 1.05, over_cases=max)
    yield Goal("time against lightgbm", ratios("cpu_seconds"), 0.3)
    ratios = partial(results.ratios, "drift-steps", "river-forest")
    yield Goal("worst error against river-forest", ratios("loss"), 1, over_cases=max)
    yield Goal("time against river-forest", ratios("cpu_seconds"), 0.25)
    yield from own_goals(results, "drift-steps")


BY_BATCH = Suite(
    name="drift",
    title="Real streams, by batch",
    method="""Each batch after the first is predicted and then learned. The error is the RMSE, or
    the log loss with probabilities floored at 1e-4. keepfit is given text as categories and dates
    as dates, and keepfit-frozen learns only the first batch. lightgbm retrains on all rows so far,
    with a date as seconds, month, weekday and hour. lightgbm-stopped does so with up to 600 trees,
    rate 0.06, 70% of columns, 80% of rows and an L2 penalty of 5, and stops after 25 rounds without
    gain on a random 12% of the rows. lightgbm-history is lightgbm-stopped with history columns, on
    the four streams in which keepfit finds series. It gets the latest three values, three decayed
    means and their age, for the series and for each of its seasons, as known before the batch, and
    predicts the change from the series' level. Making those columns is not timed. The better
    LightGBM is whichever of these two has the lower error on a stream. For coverage, a series is a
    region of avocado_prices, a town of singapore_flats or a city of texas_sales.""",
    cases=NAMES,
    systems={"keepfit": 3, "keepfit-frozen": 1, "lightgbm": 1} | dict.fromkeys(CAREFUL, 1),
    measure=measure,
    goals=batch_goals,
    tables=batch_tables,
    tables_shown=2,
    plot=plot,
    quick=("texas_sales",),
    only={"lightgbm-history": tuple(lags.STREAMS)},
)

BY_STEP = Suite(
    name="drift-steps",
    title="Real streams, by step",
    method="""The same streams, with each batch after the first cut into up to eight steps that
    never split a day. river-forest is River's adaptive random forest, which is slow and so runs on
    four streams.""",
    cases=NAMES,
    systems={"keepfit": 1, "lightgbm": 1, "river-forest": 1},
    measure=measure,
    goals=step_goals,
    tables=partial(tables, "drift-steps", "lightgbm"),
    quick=("texas_sales",),
    only={"river-forest": RIVER_STREAMS},
)
