"""Streams that drift: each batch is predicted, and then learned."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import data
from ..measures import Figures, error, scores, timed
from ..suite import Goal, Results, Suite, with_ratios
from ..systems import Keepfit, System
from ..updaters import make_system

NAMES = [line["name"] for line in data.index("streams")]
MOST_ERROR = {"bike": 57, "electricity": 0.217, "gas": 0.16}


def replay(system: System, batches: list[data.Rows]) -> Figures:
    figures: Figures = {"errors": []}
    predictions = []
    for past, batch in pairwise(batches):
        with timed(figures):
            system.learn(past)
        predictions.append(system.predict(batch))
        figures["errors"].append(error(batch, predictions[-1]))
    with timed(figures):
        system.flush()
    if isinstance(system, Keepfit):
        figures["refused"] = system.refused
    return scores(data.join(batches[1:]), np.concatenate(predictions)) | figures


def goals(results: Results) -> Iterator[Goal]:
    errors = results.grid("streams", "error")
    for name, ratio in results.ratios("streams", "xgboost-all-rows", "error").items():
        yield Goal(f"{name}: error against XGBoost retrained on all rows", ratio, 1)
    calibration = results.grid("streams", "calibration")["keepfit"]
    for name, most in MOST_ERROR.items():
        yield Goal(f"{name}: error", errors["keepfit"].get(name), most)
    for name in ("electricity", "gas"):
        yield Goal(f"{name}: calibration error", calibration.get(name), 0.04)
    yield Goal("batches refused", results.grid("streams", "refused")["keepfit"], 0, over_cases=sum)


def tables(results: Results) -> dict[str, pd.DataFrame]:
    errors, times = (results.grid("streams", key) for key in ("error", "cpu_seconds"))
    return {
        "Error, as RMSE or share wrong": with_ratios(errors, "xgboost-all-rows").T,
        "Seconds of learning": with_ratios(times, "xgboost-all-rows").T,
        "Calibration error": results.grid("streams", "calibration").dropna(how="all").T,
    }


def plot(results: Results, figure: Figure) -> None:
    for name, axes in zip(NAMES, figure.subplots(1, len(NAMES), squeeze=False)[0], strict=True):
        for system in ("keepfit", "xgboost-all-rows", "xgboost-continued"):
            errors = results.curve("streams", name, system, "errors")
            axes.plot(errors.index + 1, errors, label=system)
        axes.set(title=name, xlabel="batch", ylim=(0, None))
    figure.axes[0].set_ylabel("error before the batch is learned")
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=3)


STREAMS = Suite(
    name="streams",
    title="Three more streams",
    method="""Each batch after the first is predicted and then learned, and the error is over all
    rows so predicted. The peers are those of the last section. The calibration error is the mean
    gap between confidence and accuracy, in 10 bins.""",
    cases=NAMES,
    systems={"keepfit": 3}
    | dict.fromkeys(["xgboost-all-rows", "xgboost-last-batch"], 1)
    | dict.fromkeys(["xgboost-continued", "xgboost-gentle"], 1)
    | {"xgboost-reservoir": 3, "sklearn-mlp": 3},
    measure=lambda job: replay(make_system(job), data.stream(job.case)),
    goals=goals,
    tables_shown=3,
    tables=tables,
    plot=plot,
    quick=("bike",),
)
