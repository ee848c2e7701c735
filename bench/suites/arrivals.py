"""A table that arrives in eight batches."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from .. import data
from ..measures import Figures, error, scores, timed
from ..suite import Goal, Job, Results, Suite, with_ratios
from ..systems import Keepfit
from ..updaters import make_system

TABLE_OF = {f"{line['name']}/{line['sort_by']}": line["name"] for line in data.index("arrivals")}
SHUFFLED = [case for case in TABLE_OF if case.endswith("/-")]


def measure(job: Job) -> Figures:
    train, test = data.table(*job.case.split("/"))
    system, batches = make_system(job, small_memory=train.float32_bytes // 10), train.cut(8)
    figures: Figures = {}
    if not isinstance(system, Keepfit):
        system.learn_each(batches)
        return scores(test, system.predict(test))
    for stage, batch in enumerate(batches, 1):
        with timed(figures):
            system.learn(batch)
        if stage in (1, 4):
            figures[f"stage_{stage}"] = error(test, system.predict(test))
    with timed(figures):
        system.flush()
    return scores(test, system.predict(test)) | figures | {"refused": system.refused}


def final(results: Results, key: str = "error") -> pd.DataFrame:
    return results.beside_all_rows("arrivals", key, TABLE_OF)


def loss_against_all_rows(results: Results) -> pd.Series:
    """The share wrong hides lost calibration, which the log loss shows."""
    losses = final(results, "loss")
    return losses["keepfit"] / losses["keepfit-all-rows"]


def stages(results: Results) -> pd.DataFrame:
    keys = {"stage 1": "stage_1", "stage 4": "stage_4", "stage 8": "error"}
    return pd.DataFrame(
        {name: results.grid("arrivals", key)["keepfit"] for name, key in keys.items()}
    )


def goals(results: Results) -> Iterator[Goal]:
    errors, shuffled = final(results), stages(results).loc[SHUFFLED]
    ours, xgboost = errors["keepfit"], errors["xgboost-all-rows"]
    yield Goal("error against XGBoost on all rows", ours / xgboost, 1.05)
    yield Goal("error against keepfit on all rows", ours / errors["keepfit-all-rows"], 1.15)
    losses = loss_against_all_rows(results)
    yield Goal("RMSE or log loss against keepfit on all rows", losses, 1.07)
    yield Goal("the same, in the worst case", losses, 1.15, over_cases=max)
    yield Goal(
        "small memory: error against XGBoost on all rows", errors["keepfit-small"] / xgboost, 1.25
    )
    steps = (shuffled / shuffled.shift(axis=1)).max(axis=1)
    yield Goal("shuffled: worst step in error, stage 1 to 4 or 4 to 8", steps, 1, over_cases=max)
    yield Goal("batches refused", results.grid("arrivals", "refused")["keepfit"], 0, over_cases=sum)


def tables(results: Results) -> dict[str, pd.DataFrame]:
    calibration = final(results, "calibration")[["keepfit", "keepfit-all-rows", "xgboost-all-rows"]]
    losses = with_ratios(final(results, "loss"), "keepfit-all-rows")
    return {
        "RMSE or log loss against keepfit on all rows": losses.iloc[-1].to_frame("mean"),
        "keepfit's, by case": loss_against_all_rows(results).to_frame("ratio"),
        "Final error, as RMSE or share wrong": with_ratios(final(results), "xgboost-all-rows"),
        "Final RMSE or log loss": losses,
        "keepfit's error by stage": stages(results),
        "Final calibration error": calibration,
    }


def plot(results: Results, figure: Figure) -> None:
    errors, axes = final(results), figure.subplots()
    ratios = errors.div(errors.pop("xgboost-all-rows"), axis=0)
    for line, (system, values) in enumerate(ratios.items()):
        color = "tab:blue" if system.startswith("keepfit") else "tab:grey"
        axes.scatter(values, [line] * len(values), color=color, alpha=0.6)
    axes.axvline(1, color="black", linewidth=0.5)
    axes.set(xlim=(0.3, 40), xscale="log", xticks=[0.5, 1, 2, 5, 10, 20])
    axes.set_xlabel("final error against XGBoost on all rows, a dot for each case")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set_yticks(range(ratios.shape[1]), ratios.columns)
    axes.invert_yaxis()


ARRIVALS = Suite(
    name="arrivals",
    title="Tables that arrive in batches",
    method="""A case `table/column` sorts the training rows by that column, and `table/-` leaves
    them shuffled. They are learned in eight batches, and then the test rows are predicted.
    xgboost-continued adds 100 trees a batch, and xgboost-gentle does so with eta 0.03 and depth 4.
    xgboost-reservoir retrains on the batch and on as many past rows as fit keepfit's 1 MB of memory
    as float32. The small systems have a tenth of the table's size instead. sklearn-mlp makes 20
    passes of `partial_fit` over each batch.""",
    cases=list(TABLE_OF),
    systems={"keepfit": 3, "keepfit-small": 3}
    | dict.fromkeys(["xgboost-continued", "xgboost-gentle", "xgboost-last-batch"], 1)
    | dict.fromkeys(["xgboost-reservoir", "xgboost-reservoir-small", "sklearn-mlp"], 3),
    measure=measure,
    goals=goals,
    tables=tables,
    plot=plot,
    tables_shown=2,
    quick=("kin8nm/-", "magic/fAlpha"),
    needs=tuple(
        Job("tables", name, system, seed)
        for name in TABLE_OF.values()
        for system, seed in [("xgboost", 0), ("keepfit", 0), ("keepfit", 1), ("keepfit", 2)]
    ),
)
