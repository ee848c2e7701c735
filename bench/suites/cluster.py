"""Four partitions on a Dask cluster of worker processes."""

from collections.abc import Iterator

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client, get_task_stream

import keepfit.dask

from .. import data
from ..data import Rows
from ..measures import Figures, error, timed
from ..suite import Goal, Job, Results, Suite
from ..updaters import keepfit_for

WORKERS = {"keepfit-one-worker": 1, "keepfit-two-workers": 2}
TABLE_OF = {
    f"{name}/{order}": name
    for name in data.present("adult", "magic", "letter")
    for order in ("shuffled", "by-class", "one-empty")
}


def local_cluster(workers: int) -> Client:
    """Everything listens on loopback."""
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return Client(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=scheduler
    )


def on_cluster(job: Job, parts: list[Rows], test: Rows) -> Figures:
    system, frames = keepfit_for(job), [part.X.assign(target=part.y) for part in parts]
    figures: Figures = {}
    with local_cluster(WORKERS[job.system]) as client:
        client.run(lambda: keepfit.dask.FAN_IN)  # so that importing is not timed
        table = dd.from_delayed(client.scatter(frames), meta=frames[0].iloc[:0], verify_meta=False)
        with get_task_stream(client) as tasks, timed(figures):
            system.model = keepfit.dask.fit(system.estimator(test), table, "target")
        logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    merges = [task["startstops"][-1] for task in tasks.data if "merge" in str(task["key"])]
    return {
        "error": error(test, system.predict(test)),
        "wall_seconds": figures["wall_seconds"],
        "merge_seconds": sum(merge["stop"] - merge["start"] for merge in merges),
        "moved_mb": sum(transfer["total"] for log in logs.values() for transfer in log) / 1e6,
        "file_mb": system.file_mb(),
    }


def measure_partitions(job: Job) -> Figures:
    name, order = job.case.split("/")
    train, test = data.table(name)
    if order == "by-class":
        train = train[np.argsort(train.y, kind="stable")]
    return on_cluster(
        job, [train[:0], *train.cut(3)] if order == "one-empty" else train.cut(4), test
    )


def partition_errors(results: Results) -> pd.DataFrame:
    return results.beside_all_rows("partitions", "error", TABLE_OF)


def partition_goals(results: Results) -> Iterator[Goal]:
    errors = partition_errors(results)
    ratios = errors["keepfit-two-workers"] / errors["xgboost-all-rows"]
    yield Goal("worst error against XGBoost on all rows", ratios, 1.1, over_cases=max)


PARTITIONS = Suite(
    name="partitions",
    title="Awkward partitions",
    method="""`keepfit.dask.fit` on four partitions of a table: shuffled, sorted by class, or with
    one of them empty.""",
    cases=list(TABLE_OF),
    systems={"keepfit-two-workers": 1},
    measure=measure_partitions,
    goals=partition_goals,
    tables=lambda results: {"Share wrong": partition_errors(results)},
    quick=("magic/by-class",),
    needs=tuple(
        Job("tables", name, system, 0)
        for name in TABLE_OF.values()
        for system in ("keepfit", "xgboost")
    ),
)


def large_table(job: Job) -> Rows:
    if job.case == "1m-rows":
        return data.generated(1_030_000, 20, job.seed)
    frame = data.read("papers/rain").drop(columns="RISK_MM").sample(frac=1, random_state=job.seed)
    frame["Date"] = pd.to_datetime(frame["Date"])
    return data.to_rows(frame, "RainTomorrow", "classification")


def measure_cluster(job: Job) -> Figures:
    rows = large_table(job)
    train, test = rows[:-30_000], rows[-30_000:]
    if job.system in WORKERS:
        return on_cluster(job, train.cut(4), test) | {"table_mb": train.float32_bytes / 1e6}
    system = keepfit_for(job)
    figures: Figures = {}
    with timed(figures):
        system.learn(train)
    return figures | {"error": error(test, system.predict(test))}


def cluster_goals(results: Results) -> Iterator[Goal]:
    for case, ratio in results.ratios("cluster", "keepfit", "error", "keepfit-two-workers").items():
        yield Goal(f"{case}: error against one process", ratio, 1.03)


def cluster_tables(results: Results) -> dict[str, pd.DataFrame]:
    names = {
        "merge_seconds": "seconds to merge",
        "moved_mb": "MB moved between workers",
        "file_mb": "MB of the model",
        "table_mb": "MB of the table as float32",
    }
    costs = {
        name: results.grid("cluster", key)["keepfit-two-workers"] for key, name in names.items()
    }
    speed_up = results.ratios(
        "cluster", "keepfit-two-workers", "wall_seconds", "keepfit-one-worker"
    )
    return {
        "Test error, as RMSE or share wrong": results.grid("cluster", "error"),
        "Two workers": pd.DataFrame({"speed-up over one": speed_up} | costs),
        "Wall time in seconds": results.grid("cluster", "wall_seconds"),
    }


CLUSTER = Suite(
    name="cluster",
    title="Dask",
    method="""keepfit learns all rows in one process. The others learn four shuffled partitions on
    a cluster on loopback, with a thread for each worker, while no other job runs. 1m-rows is
    generated, with 20 columns. Each case has 30,000 test rows.""",
    cases=[*data.present("rain"), "1m-rows"],
    systems=dict.fromkeys(["keepfit", *WORKERS], 1),
    measure=measure_cluster,
    goals=cluster_goals,
    tables=cluster_tables,
    tables_shown=2,
    alone=True,
)
