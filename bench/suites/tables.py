"""The first model: accuracy, time and size on whole tables."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from .. import data
from ..measures import Figures, peak_memory, scores, seconds_a_call, timed
from ..suite import Goal, Job, Results, Suite, geometric_mean, wins, with_ratios
from ..systems import Keepfit, Library
from ..updaters import keepfit_for, make_system

NAMES = [line["name"] for line in data.index("tables")]

# Loading their code at the first call would be a large part of their time, so they warm up.
QUICK_SYSTEMS = ("keepfit-fast", "xgboost", "lightgbm")


def measure(job: Job) -> Figures:
    (train, test), system = data.table(job.case), make_system(job)
    assert isinstance(system, Library)
    if job.system in QUICK_SYSTEMS:
        make_system(job).learn(train[:100])
    figures: Figures = {}
    with peak_memory(figures), timed(figures):
        system.learn(train)
    figures |= scores(test, system.predict(test))
    figures["rows_a_second"] = len(test) / seconds_a_call(system.predict, [test])
    figures["row_microseconds"] = 1e6 * seconds_a_call(*system.row_calls(test[:500]))
    memory = system.model.info()["memory_bytes"] if isinstance(system, Keepfit) else 0
    return figures | {"model_mb": system.file_mb() - memory / 1e6}


def goals(results: Results) -> Iterator[Goal]:
    def ratio(key: str, system: str, peer: str = "catboost") -> pd.Series:
        return results.ratios("tables", peer, key, system)

    fast, normal, best = (ratio("loss", f"keepfit{name}") for name in ("-fast", "", "-best"))
    yield Goal("fast: error against CatBoost's", fast, 0.98)
    yield Goal(
        "time of training with `effort=fast`, over XGBoost's",
        ratio("cpu_seconds", "keepfit-fast", "xgboost"),
        1.5,
        shown=True,
    )
    yield Goal("normal: error against CatBoost's", normal, 0.875)
    yield Goal("normal: tables with a lower error", normal, at_least=12, over_cases=wins)
    yield Goal("normal: error on the worst table", normal, 1.03, over_cases=max)
    yield Goal("normal: time against CatBoost's", ratio("cpu_seconds", "keepfit"), 0.15)
    yield Goal("best: error against CatBoost's", best, 0.85)
    yield Goal("best: tables with a lower error", best, at_least=13, over_cases=wins)
    yield Goal("best: time against CatBoost's", ratio("cpu_seconds", "keepfit-best"), 2)
    latency = ratio("row_microseconds", "keepfit", "xgboost-onnx")
    yield Goal("time to predict one row, over XGBoost's in ONNX Runtime", latency, 1, shown=True)
    speed = ratio("rows_a_second", "keepfit", "xgboost")
    yield Goal("rows predicted a second, over XGBoost's", speed, at_least=1, shown=True)
    size = ratio("model_mb", "keepfit")
    yield Goal("size of the file without the memory, over CatBoost's", size, 2, shown=True)


def tables(results: Results) -> dict[str, pd.DataFrame]:
    def table(key: str, peer: str, onnx: bool = False) -> pd.DataFrame:
        grid = results.grid("tables", key)
        return with_ratios(grid if onnx else grid.drop(columns="xgboost-onnx"), peer)

    losses = results.grid("tables", "loss").drop(columns="xgboost-onnx")
    calibration = results.grid("tables", "calibration").drop(columns="xgboost-onnx")
    return {
        "RMSE or log loss against CatBoost's": losses.div(losses.pop("catboost"), axis=0),
        "Test error, as RMSE or log loss": table("loss", "catboost"),
        "Training time in seconds": table("cpu_seconds", "catboost"),
        "Calibration error: the mean gap between confidence and accuracy, in 10 bins": calibration,
        "Rows predicted a second": table("rows_a_second", "xgboost"),
        "Microseconds for one row from Python": table("row_microseconds", "xgboost-onnx", True),
        "Peak memory of training in MB, beyond the table": table("peak_mb", "catboost"),
        "Model size in MB, without keepfit's memory of past rows": table("model_mb", "catboost"),
    }


def plot(results: Results, figure: Figure) -> None:
    losses, times = (results.grid("tables", key) for key in ("loss", "cpu_seconds"))
    axes = figure.subplots()
    for line, system in enumerate(losses.columns.drop("xgboost-onnx")):
        x, y = times[system] / times["catboost"], losses[system] / losses["catboost"]
        axes.scatter(x, y, s=12, color=f"C{line}", alpha=0.35)
        mean = geometric_mean(x), geometric_mean(y)
        axes.scatter(*mean, s=110, color=f"C{line}", ec="black", label=system)
    axes.axhline(1, color="grey", linewidth=0.5)
    axes.set(xlabel="training time against CatBoost's", ylabel="error against CatBoost's")
    axes.set(xlim=(0.003, 30), xscale="log")
    figure.legend(loc="outside right upper", title="large: mean\nsmall: one table")


TABLES = Suite(
    name="tables",
    title="Whole tables",
    method="""Each system learns a table's training rows and predicts its test rows. keepfit has
    the default effort, and keepfit-fast and keepfit-best the other two. One row is given in the
    form that each system takes most quickly: for keepfit, with its categories as text.
    xgboost-onnx is XGBoost's model in ONNX Runtime.""",
    cases=NAMES,
    systems={"keepfit-fast": 3, "keepfit": 3, "keepfit-best": 3}
    | dict.fromkeys(["xgboost", "lightgbm", "catboost", "xgboost-onnx"], 1),
    measure=measure,
    goals=goals,
    tables=tables,
    plot=plot,
    quick=("concrete", "kin8nm", "phoneme", "magic"),
)


def measure_threads(job: Job) -> Figures:
    train, _ = data.table(job.case)
    figures: Figures = {}
    with timed(figures):
        keepfit_for(job, threads=2 if job.system == "keepfit-two" else 1).learn(train)
    return figures


def thread_goals(results: Results) -> Iterator[Goal]:
    speed_up = results.ratios("threads", "keepfit-two", "wall_seconds")
    yield Goal("time on one thread, over that on two", speed_up, at_least=1.6, shown=True)


THREADS = Suite(
    name="threads",
    title="Two threads",
    method="keepfit trains on one thread, and keepfit-two on two, while no other job runs.",
    cases=NAMES,
    systems={"keepfit": 1, "keepfit-two": 1},
    measure=measure_threads,
    goals=thread_goals,
    tables=lambda results: {
        "Wall time in seconds": with_ratios(results.grid("threads", "wall_seconds"), "keepfit")
    },
    tables_shown=0,
    quick=("kin8nm",),
    alone=True,
)
