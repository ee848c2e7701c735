"""The plots of `--report`, through matplotlib.

Each takes a report, or a result that has one as `.report`, and returns the axes that it drew on:
`ax`, or else those of a new figure.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._header import Report

try:
    from matplotlib import dates, pyplot, ticker
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("keepfit.plots needs matplotlib: pip install 'keepfit[plots]'") from error

__all__ = [
    "backtest",
    "calibration",
    "confusion",
    "evolution",
    "forecast",
    "forecast_errors",
    "forgetting",
    "genes",
    "importances",
    "learning_curves",
    "predicted_against_actual",
]

MOST_NUMBERED, MOST_DOTTED = 12, 40


def _literal(text: str) -> str:
    """matplotlib would read what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _part(source: Any, key: str, origin: str) -> Any:
    report = getattr(source, "report", source)
    if not isinstance(report, Mapping) or not report.get(key):
        raise ValueError(f"This plot needs {key!r}, from {origin}.")
    return report[key]


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def _metric(source: Any) -> str:
    name = str(_part(source, "metric", "a backtest or an evolution"))
    return name.upper() if name == "rmse" else name.replace("_", " ")


def _name_ticks(axis: Any, names: Sequence[str], most: int) -> None:
    ticks = range(0, len(names), -(-len(names) // most))
    axis.set_ticks(ticks, [_literal(names[tick]) for tick in ticks])


def _lines(ax: Axes, lines: Mapping[str, Sequence[float | None]], first: int) -> Axes:
    for label, values in lines.items():
        if np.isfinite(y := np.array(values, float)).any():
            marker = "." if len(y) <= MOST_DOTTED else None
            ax.plot(np.arange(len(y)) + first, y, marker=marker, label=label)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if ax.lines:
        ax.legend(frameon=False)
    return ax


def _columns(rows: Sequence[Report], labels: Mapping[str, str]) -> dict[str, list[Any]]:
    return {label: [row[key] for row in rows] for key, label in labels.items()}


def _with_diagonal(ax: Axes) -> Axes:
    low, high = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    ax.axline((low, low), slope=1, color="grey", linestyle="--", linewidth=1)
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    return ax


def _heatmap(ax: Axes, cells: Any, names: Sequence[str], label: str) -> Axes:
    values = np.array(cells, float)
    image = ax.imshow(values, cmap="Blues")
    ax.figure.colorbar(image, ax=ax, label=label)
    low, high = image.get_clim()
    _name_ticks(ax.xaxis, names, 12)
    _name_ticks(ax.yaxis, names, 26)
    ax.tick_params("x", labelrotation=90 if max(map(len, names)) > 3 else 0)
    for row, column in np.argwhere(np.isfinite(values)) if len(names) <= MOST_NUMBERED else []:
        value = values[row, column]
        colour = "white" if value - low > 0.6 * (high - low) else "black"
        text = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    return ax


def learning_curves(report: Any, ax: Axes | None = None) -> Axes:
    """The loss after each round, from an estimator's `report_`."""
    curves = _part(report, "curves", "the report_ of an estimator that has just learned")
    lines = {"rows held back": curves["valid"], "rows learned": curves["train"]}
    return _lines(_axes(ax, "round", "loss"), lines, first=1)


def predicted_against_actual(scores: Any, ax: Axes | None = None) -> Axes:
    """Up to 1,000 rows, from a regressor's `evaluate`."""
    sample = _part(scores, "sample", "a regressor's evaluate")
    ax = _axes(ax, "actual", "predicted")
    ax.scatter(sample["actual"], sample["predicted"], s=10, alpha=0.4, linewidths=0)
    return _with_diagonal(ax)


def confusion(scores: Any, ax: Axes | None = None) -> Axes:
    """Rows by actual and predicted class, from a classifier's `evaluate`."""
    counts = _part(scores, "confusion", "the evaluate of a classifier of up to 256 classes")
    return _heatmap(_axes(ax, "predicted", "actual"), counts, scores["classes"], "rows")


def calibration(scores: Any, ax: Axes | None = None) -> Axes:
    """How often a probability came true, from a classifier's `evaluate`."""
    bins = _part(scores, "calibration", "a classifier's evaluate")
    ax = _axes(ax, "predicted probability", "came true")
    ax.plot([each["predicted"] for each in bins], [each["observed"] for each in bins], marker="o")
    return _with_diagonal(ax)


def importances(explanation: Any, ax: Axes | None = None, *, most: int = 20) -> Axes:
    """The `most` important columns, from `explain`."""
    columns = _part(explanation, "importances", "explain")[:most]
    ax = _axes(ax, "mean size of the contribution", "")
    ax.barh(range(len(columns)), [column["importance"] for column in columns])
    _name_ticks(ax.yaxis, [column["name"] for column in columns], most)
    ax.invert_yaxis()
    return ax


def backtest(result: Any, ax: Axes | None = None) -> Axes:
    """The error on each batch before it was learned, beside the baselines."""
    batches = _part(result, "batches", "backtest")
    labels = {
        "error": "updated at each batch",
        "frozen": "frozen after the first",
        "retrained": "retrained on all rows",
        "without_fast_layer": "updated, without the fast layer",
    }
    # For a model with no fast layer, this figure repeats the first.
    if all(batch["without_fast_layer"] == batch["error"] for batch in batches):
        del labels["without_fast_layer"]
    ax = _lines(_axes(ax, "batch", _metric(result)), _columns(batches, labels), first=0)
    _name_ticks(ax.xaxis, [batch["name"] for batch in batches], 6)
    ax.set_ylim(bottom=0)
    return ax


def forecast(columns: Any, ax: Axes | None = None, *, series: Any = None) -> Axes:
    """One series with its forecast and bands, from a regressor's `forecast`, best with `past`.

    `series` is its label, or a tuple of its labels. By default it is the first.
    """
    if "step" not in (names := list(columns)):
        raise ValueError("This plot needs the result of a regressor's forecast.")
    *keys, time = names[: names.index("step")]
    cells = {name: np.asarray(columns[name]) for name in names}
    labels = (
        [cells[key][0] for key in keys] if series is None else np.ravel(np.array(series, object))
    )
    chosen = np.ones(len(cells[time]), bool)
    for key, label in zip(keys, labels, strict=True):
        chosen &= cells[key].astype(str) == str(label)
    if not chosen.any():
        raise ValueError(f"There is no series {series!r}.")
    rows = np.flatnonzero(chosen)[np.argsort(cells[time][chosen])]
    x, ax = cells[time][rows], _axes(ax, _literal(time), "")
    if "actual" in cells:
        ax.plot(x, cells["actual"][rows], color="C0", label="actual")
    ax.plot(x, cells["prediction"][rows], color="C1", label="forecast")
    for lower in (name for name in names[len(keys) + 1 :] if name.startswith("lower")):
        ends = cells[lower][rows], cells[lower.replace("lower", "upper")][rows]
        ax.fill_between(x, *ends, color="C1", alpha=0.2, linewidth=0)
    if x.dtype.kind == "M":
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_title(_literal(", ".join(map(str, labels))))
    ax.legend(frameon=False)
    return ax


def forecast_errors(result: Any, ax: Axes | None = None) -> Axes:
    """MASE at each step ahead, beside that of repeating the last season."""
    steps = _part(result, "forecasts", "a backtest with a horizon")["steps"]
    labels = {
        "updated": "updated at each batch",
        "seasonal_naive": "seasonal naive",
        "retrained": "retrained on all rows",
    }
    lines = _columns([step["mase"] for step in steps], labels)
    ax = _lines(_axes(ax, "steps ahead", "MASE"), lines, first=1)
    ax.set_ylim(bottom=0)
    return ax


def forgetting(result: Any, ax: Axes | None = None) -> Axes:
    """The error on each batch's own rows as later batches are learned."""
    matrix = _part(result, "matrix", "a backtest with test rows and up to 200 batches")
    names = [batch["name"] for batch in _part(result, "batches", "backtest")]
    return _heatmap(_axes(ax, "after learning", "batch"), matrix, names, _metric(result))


def evolution(result: Any, ax: Axes | None = None) -> Axes:
    """The error in each generation of `evolve`."""
    history = _part(result, "history", "evolve")
    lines = _columns(history, {key: key for key in ("best", "unevolved", "median")})
    return _lines(_axes(ax, "generation", _metric(result)), lines, history[0]["generation"])


def genes(result: Any, ax: Axes | None = None, *, names: Sequence[str] | None = None) -> Axes:
    """The mean of each gene, or of those in `names`, shaded from its lowest to its highest."""
    history, found = _part(result, "history", "evolve"), _part(result, "genes", "evolve")
    logarithmic = {gene["name"]: gene["scale"] == "log" for gene in found}
    names = list(names or logarithmic)
    means = np.array([[step["genes"][name] for step in history] for name in names], float)
    labels = [
        f"{name} ({row.min():.3g} to {row.max():.3g})"
        for name, row in zip(names, means, strict=True)
    ]
    np.log(means, out=means, where=np.array([[logarithmic[name]] for name in names]) & (means > 0))
    spread = np.ptp(means, axis=1, keepdims=True)
    shares = (means - means.min(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    ax, first = _axes(ax, "generation", ""), history[0]["generation"]
    extent = (first - 0.5, first + len(history) - 0.5, len(names) - 0.5, -0.5)
    ax.imshow(shares, cmap="Blues", aspect="auto", extent=extent)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.set_yticks(range(len(names)), labels, fontsize="small")
    return ax
